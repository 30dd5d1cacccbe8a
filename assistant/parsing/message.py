"""A message as a sequence of words, and the entities (names of taxa and places) found in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby
from typing import Any

from assistant.claims import TaxonName
from assistant.parsing.english import PLAIN, WORDS
from retrieval.normalization import WORD, fold
from retrieval.resolution import Found, Unresolved

JOINING_GAPS, HYPHEN_OR_POSSESSIVE = ("", "&", "×"), ("-", "' ", "’ ")


class Slot(StrEnum):
    """The values stand for the names in a clause's words, which are otherwise lower case."""

    TAXON = "TAXON"
    PLACE = "PLACE"


@dataclass(frozen=True)
class Entity:
    """A name, from word `first` up to but not including word `stop`."""

    slot: Slot
    first: int
    stop: int
    name: Found[Any] | Unresolved
    fit: int = 1
    """How well it suits its position, to choose between meanings of the same words."""
    written: str = ""
    salience: int = 0
    """How surely the words are meant as a name: 2 for a binomial, and 0 for a word such as "legs"."""

    @property
    def span(self) -> range:
        return range(self.first, self.stop)


class Message:
    def __init__(self, text: str, qualifiers: frozenset[int] = frozenset()) -> None:
        """`qualifiers` has the positions of the characters that the screening model marked as qualifying."""
        self.text = text
        self.bounds = [match.span() for match in WORD.finditer(text)]
        self.words = [fold(text[start:end]) for start, end in self.bounds]
        self.qualifying = {n for n, span in enumerate(self.bounds) if not qualifiers.isdisjoint(range(*span))}
        # In ALL CAPITALS or Title Case, a capital letter marks no name.
        grammar = [
            text[start]
            for (start, _), word in zip(self.bounds[1:], self.words[1:], strict=True)
            if word in PLAIN
        ]
        self.cased = 2 * sum(map(str.isupper, grammar)) <= len(grammar) and not text.isupper()

    def word(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def written(self, first: int, stop: int) -> str:
        return self.text[self.bounds[first][0] : self.bounds[stop - 1][1]]

    def gap(self, index: int) -> str:
        """What stands between a word and the one before it."""
        return self.text[self.bounds[index - 1][1] : self.bounds[index][0]]

    def joined(self, index: int) -> bool:
        """Whether a word and the one before it could be parts of one name."""
        if not 0 < index < len(self.words):
            return False
        gap, before = self.gap(index), self.words[index - 1]
        abbreviated = gap.strip() == "." and (before in ("st", "mt", "ft") or len(before) == 1)
        return abbreviated or gap in HYPHEN_OR_POSSESSIVE or gap.strip(" \t\xa0") in JOINING_GAPS

    def starts_upper(self, index: int) -> bool:
        return self.text[self.bounds[index][0]].isupper()

    def capitalised(self, index: int) -> bool:
        """Whether a word has a capital that the start of a sentence does not explain."""
        opens = index == 0 or any(mark in self.gap(index) for mark in ".?!\n")
        return self.cased and self.starts_upper(index) and not opens

    def before(self, index: int) -> str:
        """The word before, passing over an article."""
        return self.word(index - 1 - (self.word(index - 1) in WORDS["articles"]))

    def phrases(self, longest: int) -> Iterator[tuple[int, int]]:
        """Every unbroken run of up to `longest` words."""
        for first in range(len(self.words)):
            stop = first + 1
            yield first, stop
            while stop - first < longest and self.joined(stop):
                stop += 1
                yield first, stop

    def titles(self) -> Iterator[tuple[int, int]]:
        """Runs of two or more words with capitals, and the words that hyphens tie to them."""
        first = 0
        while first < len(self.words):
            stop = first + 1
            if self.capitalised(first) and self.words[first] not in ("i", "im", "the"):
                while self.joined(stop) and (self.capitalised(stop) or self.gap(stop) == "-"):
                    stop += 1
            if stop > first + 1:
                yield first, stop
            first = stop

    def loose_runs(self, entities: Sequence[Entity]) -> Iterator[tuple[int, int]]:
        """Runs of words that are neither names nor plain English."""
        taken = covered(entities)
        loose = [n not in taken and word not in PLAIN and word.isalpha() for n, word in enumerate(self.words)]
        for first in range(len(loose)):
            if loose[first] and not (self.joined(first) and loose[first - 1]):
                stop = first + 1
                while self.joined(stop) and (loose[stop] or self.words[stop] == "county"):
                    stop += 1
                yield first, stop

    def qualifiers(self, first: int, stop: int, entities: Sequence[Entity]) -> tuple[str, ...]:
        """The runs of qualifying words in this stretch that are no part of a name."""
        loose = self.qualifying - covered(entities)
        runs = (list(run) for marked, run in groupby(range(first, stop), loose.__contains__) if marked)
        return tuple(self.written(run[0], run[-1] + 1) for run in runs)

    def listed_with(self, first: int, stop: int, entities: Sequence[Entity]) -> bool:
        """Whether "and" or "or" ties these words to one of the entities."""
        links = [first - 1 for entity in entities if entity.stop == first - 1]
        links += [stop for entity in entities if entity.first == stop + 1]
        return any(self.word(link) in ("and", "or") for link in links)


def as_written(name: TaxonName, written: str) -> TaxonName:
    """Keep the user's own word for a group, such as "piranhas", so that the answer can use it."""
    if not isinstance(name, Found) or name.note or not name.value.is_group:
        return name
    return name if name.value.name.lower() in written.lower().split() else replace(name, written=written)


def covered(entities: Sequence[Entity]) -> set[int]:
    """The positions of the words that are part of some entity."""
    return {index for entity in entities for index in entity.span}
