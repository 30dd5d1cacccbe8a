"""Cutting a message into clauses, each with its names picked out."""

from __future__ import annotations

from dataclasses import dataclass, field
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

    def says(self, pattern: str) -> bool:
        return bool(PATTERNS[pattern].search(" ".join(self.words)))

    def has(self, word_list: str) -> bool:
        return not WORDS[word_list].isdisjoint(self.words)

    def names(self, slot: Slot) -> list[Any]:
        return [spot.name for spot in self.spots if spot.slot is slot]

    @property
    def is_plain(self) -> bool:
        return not strange(self.words)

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
    taxa, places = TaxonSpotter(message, library), PlaceSpotter(message, library.places)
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
    return [*living, *where, *taxa.unknown(living, where)]


def read_clauses(text: str, library: Library) -> list[Clause]:
    message = Message(text)
    starting = {spot.first: spot for spot in find_names(message, library)}
    breaks = [match.start() for match in PATTERNS["clause"].finditer(text)]
    clauses, index = [Clause()], 0
    while index < len(message.words):
        if index and any(message.bounds[index - 1][1] <= at < message.bounds[index][0] for at in breaks):
            # The full stop of "Fagus sylvatica L. in Denmark" ends no sentence.
            abbreviated = (
                message.gap(index) == ". "
                and message.starts_upper(index - 1)
                and not message.starts_upper(index)
            )
            if not (abbreviated and clauses[-1].words[-1] == Slot.TAXON):
                clauses.append(Clause())
        if spot := starting.get(index):
            clauses[-1].spots.append(spot)
        clauses[-1].words.append(spot.slot if spot else message.words[index])
        index = spot.stop if spot else index + 1
    return clauses
