"""What the sources say of each taxon and place, as features. NaN is "not known", and never a zero."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import isnan, log2, nan

import numpy as np

from measures.occurrence.range_text import Columns
from retrieval.documents.passages import sentences
from retrieval.evidence import (
    ABSENCES,
    ALL_LIFE,
    ITSELF,
    PRESENCES,
    ChecklistEntry,
    Chunk,
    Count,
    Counts,
)
from retrieval.library import Library
from retrieval.mention import Mention, Role
from retrieval.places.gazetteer import COUNTED_LEVELS, Level, Place, split_area
from retrieval.ranges.shapes import units_within
from retrieval.sources.registry import EFFORT, SourceResults
from retrieval.taxa.taxonomy import Taxon

DIRECT = ("here", "total", "effort", "effort_total")
"""The taxon's records in the place and anywhere, and the same two counts for its class."""
CONTEXT = (
    "family_total", "phylum_total", "county", "state", "country",
    "genus_here", "genus_state", "family_here", "family_state", "class_here", "class_state",
    "phylum_here", "phylum_state", "life_here", "life_state",
)  # fmt: skip
STATED = ("listed", "documented")
LARGEST_SHARE_OF_CLASS = 0.05
"""A file in which one taxon has more of its class's records is about that taxon, and shows no effort."""
NAMES = [f"records.{name}" for name in (*DIRECT, *CONTEXT, *STATED)]


@dataclass(frozen=True)
class PairEvidence:
    """What the sources say of one taxon in one place, by source key."""

    counts: dict[str, tuple[Count, Count]]
    """For each source that knows the taxon: its records in the place, and anywhere."""
    listings: dict[str, list[ChecklistEntry]]
    mentions: dict[str, list[tuple[Chunk, Mention]]]

    def __bool__(self) -> bool:
        return bool(self.counts or any(self.listings.values()) or any(self.mentions.values()))


NO_PAIR_EVIDENCE = PairEvidence({}, {}, {})


class RecordFeatures:
    def __init__(self, library: Library) -> None:
        self._places = library.gazetteer.places
        self.mentions = lru_cache(20_000)(lambda chunk: library.grounder.ground(*_texts(chunk)))

    def pair_evidence(self, results: SourceResults, taxon: Taxon, place: Place) -> PairEvidence:
        own = {key: counts.get((taxon, ITSELF), {}) for key, counts in results.counts.items()}
        listings, chunks = results.listings.get(taxon, {}), results.chunks.get(taxon, {})
        return PairEvidence(
            {
                key: (counts[place], counts[None])
                for key, counts in own.items()
                if {place, None} <= counts.keys()
            },
            {key: entries_on(listings[key], place) for key in listings},
            {key: list(self._mentions_of(chunks[key], place)) for key in chunks},
        )

    def _mentions_of(self, chunks: Sequence[Chunk], place: Place) -> Iterator[tuple[Chunk, Mention]]:
        for chunk in chunks:
            for mention in self.mentions(chunk):
                named = self._places[split_area(mention.area)[0]]
                lives = mention.role <= Role.INTRODUCED and place in named.ancestry()
                if lives or (mention.role is Role.DOUBTFUL and named == place):
                    yield chunk, mention

    def columns(
        self,
        results: SourceResults,
        taxa: Sequence[Taxon],
        places: Sequence[Place],
        only: Collection[str] | None = None,
    ) -> Columns:
        """The features, from the sources in `only` if it is given. Counts are never added together."""
        values = np.full((len(taxa), len(NAMES)), nan)
        if results.contributors:
            keys = results.contributors if only is None else results.contributors.intersection(only)
            counts = [results.counts[key] for key in keys if key in results.counts]
            for row, (taxon, place) in enumerate(zip(taxa, places, strict=True)):
                if counts:
                    values[row, : len(DIRECT)] = _fullest([_direct(one, taxon, place) for one in counts])
                    context = np.fmax.reduce([_context(one, taxon, place) for one in counts])
                    values[row, len(DIRECT) : -len(STATED)] = context
                evidence = self.pair_evidence(results, taxon, place)
                values[row, -len(STATED) :] = _stated_features(evidence, keys)
        return dict(zip(NAMES, values.T, strict=True))


def direct_counts(results: SourceResults, taxa: Sequence[Taxon], places: Sequence[Place]) -> Columns:
    """The features in `DIRECT`. Sources overlap, so they are from the one with the most records there.

    A user's own records may come without the recording effort. A service's are not weighed without it.
    """

    def weighable(key: str, taxon: Taxon, place: Place) -> list[float]:
        here, total, effort, everywhere = counts = _direct(results.counts[key], taxon, place)
        if key not in results.trusted_checklists:
            return [nan] * len(DIRECT) if isnan(effort) else counts
        return counts if total <= LARGEST_SHARE_OF_CLASS * everywhere else [here, total, nan, nan]

    values = np.full((len(taxa), len(DIRECT)), nan)
    if keys := [key for key, counts in results.counts.items() if any(counts.values())]:
        for row, pair in enumerate(zip(taxa, places, strict=True)):
            values[row] = _fullest([weighable(key, *pair) for key in keys])
    return dict(zip(NAMES, values.T, strict=False))


def _fullest(counts: Sequence[list[float]]) -> list[float]:
    return max(counts, key=lambda own: [-1 if isnan(count) else count for count in own])


def _direct(counts: Mapping[tuple[Taxon, str], Counts], taxon: Taxon, place: Place) -> list[float]:
    found = (counts.get((taxon, rank), {}).get(where) for rank in (ITSELF, EFFORT) for where in (place, None))
    return [count.records if count else nan for count in found]


def _texts(chunk: Chunk) -> tuple[str, str]:
    """A chunk as (lead, body). Only a lead's first sentence gives a range without saying that it does."""
    return (chunk.text, "") if chunk.opening else ("", chunk.text)


def sentence_of(chunk: Chunk, mention: Mention) -> str:
    return sentences(*_texts(chunk))[mention.sentence]


def entries_on(entries: Sequence[ChecklistEntry], place: Place) -> list[ChecklistEntry]:
    """Presence in a part is presence in the whole, and absence from the whole is absence from a part."""
    inside, around = units_within(place), {outer.index for outer in place.ancestry()}
    return [
        entry
        for entry in entries
        if entry.place.index == place.index
        or (entry.place.index in inside and entry.status in PRESENCES)
        or (entry.place.index in around and entry.status in ABSENCES and not entry.area)
    ]


def _context(counts: Mapping[tuple[Taxon, str], Counts], taxon: Taxon, place: Place) -> list[float]:
    """`CONTEXT`, from one source's counts."""

    def count(rank: str, where: Place | None) -> float:
        found = counts.get((taxon, rank), {}).get(where)
        return found.records if found else nan

    def others(rank: str, where: Place | None) -> float:
        """A group's records less the taxon's own, which may have made a training label.

        The number is rounded to half a power of two, so that what was taken off cannot be worked out.
        """
        own = count(ITSELF, where)
        rest = count(rank, where) - (own if own > 0 else 0)
        return rest if isnan(rest) else 2 ** (round(2 * log2(1 + max(rest, 0))) / 2) - 1

    def within(rank: str, level: Level) -> float:
        return others(rank, outer) if (outer := place.within(level)) else nan

    return [
        others("family", None),
        others("phylum", None),
        *(within(ALL_LIFE, level) for level in reversed(COUNTED_LEVELS)),
        *(
            n
            for rank in ("genus", "family", EFFORT, "phylum", ALL_LIFE)
            for n in (others(rank, place), within(rank, Level.STATE))
        ),
    ]


def _stated_features(evidence: PairEvidence, keys: set[str]) -> list[float]:
    """`STATED`: whether the checklists, and the documents, of these sources have the taxon there."""
    statuses = {entry.status for key in keys for entry in evidence.listings.get(key, ())}
    roles = {mention.role for key in keys for _, mention in evidence.mentions.get(key, ())}
    return [bool(statuses & PRESENCES), bool(roles - {Role.DOUBTFUL})]
