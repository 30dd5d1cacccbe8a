"""The one error that is shown to users."""

from retrieval.text import Text


class UnusableInputError(Exception):
    """A message, file, setting or model that cannot be used. `str(error)` is one line naming the cause."""

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self.text = text
