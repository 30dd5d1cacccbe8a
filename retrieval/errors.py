"""The one error that is shown to users."""


class UnusableInputError(Exception):
    """A message, file, setting or model that cannot be used. Its text is one line that names the cause."""
