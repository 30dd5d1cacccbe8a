"""Something to tell the user, held as a catalogue key and its facts until `ui.locales` words it."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property
from importlib.metadata import distribution
from typing import overload

DEFAULT_LANGUAGE = "en"


class Text:
    """`Text("files.too_large", name="birds.csv", megabytes=5)` is the entry `too_large` of files.toml.

    A fact is a hashable value: a string, a number, a taxon, a place, another `Text`, or a tuple of them.
    `str(text)` gives the sentence in the default language.
    """

    def __init__(self, key: str, /, **facts: object) -> None:
        self.key, self.facts = key, facts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Text) and (self.key, self.facts) == (other.key, other.facts)

    def __hash__(self) -> int:
        return hash((self.key, frozenset(self.facts.items())))

    def __repr__(self) -> str:
        return f"Text({self.key!r}, **{self.facts!r})"

    def __str__(self) -> str:
        return self._in_default_language

    @cached_property
    def _in_default_language(self) -> str:
        return catalogue(DEFAULT_LANGUAGE)(self)


@overload
def joined(first: Text, /, *texts: Text | None) -> Text: ...
@overload
def joined(*texts: Text | None) -> Text | None: ...
def joined(*texts: Text | None) -> Text | None:
    """Several sentences as one text. Missing ones are skipped, and None is returned if all are missing."""
    given = tuple(filter(None, texts))
    return Text("general.sentences", sentences=given) if given[1:] else next(iter(given), None)


def first_few(items: Iterable[object], most: int, rest: str) -> tuple[object, ...]:
    """Shorten a long list to `most` items and the entry `rest`, such as "{count} other places"."""
    distinct = tuple(dict.fromkeys(items))
    if len(distinct) <= most + 1:
        return distinct
    return (*distinct[:most], Text(rest, count=len(distinct) - most))


@cache
def catalogue(language: str) -> Callable[[Text], str]:
    """A language's catalogue. Each is an entry point in pyproject.toml, so no lower layer imports `ui`."""
    return distribution("surefinch").entry_points.select(group="surefinch.languages")[language].load()
