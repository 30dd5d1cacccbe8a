"""Cutting a message into clauses, each with its names picked out."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from assistant.reading.english import PATTERNS, PLAIN, WORDS
from assistant.reading.message import Message, Slot, Spot, covered
from assistant.reading.place_spots import PlaceSpotter
from assistant.reading.taxon_spots import TaxonSpotter
from retrieval.library import Library


@dataclass(frozen=True)
class Clause:
    words: list[str] = field(default_factory=list)
    """Folded, with TAXON or PLACE standing for each name."""
    spots: list[Spot] = field(default_factory=list)
    text: str = ""
    asked: bool = False
    """It ends in a question mark."""
    to_confirm: bool = False
    """It is a statement that "is that true?" follows."""
    riddle: bool = False
    """It is a description that "what is it?" follows."""
    qualifiers: tuple[str, ...] = ()
    """Words such as "deadly" and "but not", which ask for more than where something lives today."""

    @property
    def is_question(self) -> bool:
        return self.asked or self.says("question")

    @property
    def beyond_presence(self) -> tuple[str, ...]:
        """A claim for each place answers "in Peru but not in Chile", though it cannot narrow a list."""
        several = len(self.spots) > 2
        return tuple(
            said for said in self.qualifiers if not (several and PATTERNS["exclusion"].fullmatch(said))
        )

    def says(self, pattern: str) -> bool:
        return bool(PATTERNS[pattern].search(" ".join(self.words)))

    def has(self, word_list: str) -> bool:
        return not WORDS[word_list].isdisjoint(self.words)

    def names(self, slot: Slot) -> list[Any]:
        return [spot.name for spot in self.spots if spot.slot is slot]

    @property
    def is_plain(self) -> bool:
        return not strange(self.words)

    def subjects(self) -> list[Any]:
        """The taxa that an open question is about: the surest name, or all that "and" lists at the start."""
        spots, text = [spot for spot in self.spots if spot.slot is Slot.TAXON], " ".join(self.words)
        if self.says("which_member"):
            return []
        listed = PATTERNS["listed"].search(text)
        if listed and Slot.TAXON not in text[: listed.start()] and not self.says("comparison"):
            return [spot.name for spot in spots[: listed[0].count(Slot.TAXON)]]
        if not (best := max(spots, key=lambda spot: spot.standing, default=None)):
            return []
        # In "is a killer whale a dolphin?" and "are badgers related to weasels?" the order decides.
        return [spots[0].name if self.says("membership") or self.says("relation") else best.name]

    def pairs(self) -> list[tuple[Any, Any]]:
        """In "emus in Peru and llamas in Bolivia", each run of taxa goes with the run of places beside it."""
        runs = [
            (slot, [spot.name for spot in spots]) for slot, spots in groupby(self.spots, lambda s: s.slot)
        ]
        if len(runs) < 4 or len(runs) % 2:
            return []
        halves = [dict(runs[at : at + 2]) for at in range(0, len(runs), 2)]
        return [(taxon, place) for half in halves for taxon in half[Slot.TAXON] for place in half[Slot.PLACE]]

    def says_more_than_presence(self) -> bool:
        """Whether something else is said of the taxon: "do bears hibernate in Florida?"."""
        subjects = (Slot.TAXON,) if Slot.TAXON in self.words else ("it", "they")
        for at in (at for at, word in enumerate(self.words) if word in subjects):
            rest = self.words[at + 1 :]
            if strange(rest[: rest.index(Slot.PLACE)] if Slot.PLACE in rest else rest[:2]):
                return True
        return False


def strange(words: list[str]) -> bool:
    return any(word.islower() and word not in PLAIN for word in words)


def find_names(message: Message, library: Library) -> list[Spot]:
    """Longer names win over those inside them, so "Canada goose" names no place."""
    taxa, places = TaxonSpotter(message, library), PlaceSpotter(message, library.places, library.english)
    chosen: list[Spot] = []
    for spot in sorted([*taxa.candidates(), *places.candidates()], key=lambda s: (-len(s.span), -s.fit)):
        if covered(chosen).isdisjoint(spot.span):
            chosen.append(spot)
    chosen.sort(key=lambda spot: spot.first)
    living, where = ([spot for spot in chosen if spot.slot is slot] for slot in Slot)
    where = places.completed(where, living)
    living = [spot for spot in living if not places.stands_for_a_place(spot, where)]
    living = taxa.completed([spot for spot in living if covered(where).isdisjoint(spot.span)], where)
    where += places.unknown(where, living)
    living += taxa.unknown(living, where)
    return [*(replace(spot, standing=taxa.standing(spot)) for spot in living), *where]


def read_clauses(text: str, qualifiers: frozenset[int], library: Library) -> list[Clause]:
    message = Message(text, qualifiers)
    starting = {spot.first: spot for spot in find_names(message, library)}
    breaks = [match.start() for match in PATTERNS["clause"].finditer(text)]
    clauses: list[Clause] = []
    words: list[str] = []
    spots: list[Spot] = []
    first = index = 0
    while index < len(message.words):
        if spot := starting.get(index):
            spots.append(replace(spot, written=message.written(spot.first, spot.stop)))
        words.append(spot.slot if spot else message.words[index])
        index = spot.stop if spot else index + 1
        if index == len(message.words) or _ends_before(
            index, message, breaks, after_taxon=words[-1] == Slot.TAXON
        ):
            gap = message.gap(index) if index < len(message.words) else text[message.bounds[-1][1] :]
            written = message.written(first, index) + "".join(mark for mark in gap if mark in ")’'\"”")
            more = message.qualifiers(first, index, spots)
            clause = Clause(words, spots, written + "?" * ("?" in gap), "?" in gap, qualifiers=more)
            clauses = _with(clause, clauses)
            words, spots, first = [], [], index
    return clauses


def _ends_before(index: int, message: Message, breaks: list[int], after_taxon: bool) -> bool:
    if not any(message.bounds[index - 1][1] <= at < message.bounds[index][0] for at in breaks):
        return False
    # The full stops of "Fagus sylvatica L. in Denmark" and "J. E. Gray" end no sentence.
    if message.words[index - 1] in WORDS["doubt_marks"]:
        return False
    abbreviated = message.gap(index) == ". " and message.starts_upper(index - 1)
    initial = len(message.words[index - 1]) == 1 and not after_taxon and message.words[index - 1] != "i"
    return not (abbreviated and (initial or (after_taxon and not message.starts_upper(index))))


def _with(clause: Clause, earlier: list[Clause]) -> list[Clause]:
    """Add a clause. A tag such as "is that true?" only turns what it follows into a question."""
    start = len(earlier)
    while start and not (earlier[start - 1].asked or earlier[start - 1].says("instruction")):
        start -= 1
    if start == len(earlier):
        return [*earlier, clause]
    if clause.says("tag"):
        return [*earlier[:-1], replace(earlier[-1], asked=True, to_confirm=True)]
    if clause.says("riddle"):
        parts = earlier[start:]
        words, spots = [w for part in parts for w in part.words], [s for part in parts for s in part.spots]
        text = ". ".join([*(part.text for part in parts), "What is it?"])
        return [*earlier[:start], Clause(words, spots, text, asked=True, riddle=True)]
    return [*earlier, clause]
