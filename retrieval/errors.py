"""The one error that is shown to users."""

from collections.abc import Iterator
from contextlib import contextmanager

from retrieval.text import Text


class UnusableInputError(Exception):
    """A message, file, setting or model that cannot be used. `str(error)` is one line naming the cause."""

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self.text = text


@contextmanager
def refusing(key: str, /, *errors: type[Exception], **facts: object) -> Iterator[None]:
    """Turn a library's `errors` into the catalogue's sentence `key`, with their message as its `cause`."""
    try:
        yield
    except errors as error:
        raise UnusableInputError(Text(key, cause=str(error), **facts)) from error
