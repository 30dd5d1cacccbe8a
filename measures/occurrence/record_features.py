"""What the sources say of each taxon and place, as features. NaN is "not known", and never a zero."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import isnan, log2, nan

import numpy as np

from measures.occurrence.range_text import Columns
from retrieval.documents.passages import sentences
from retrieval.evidence import (
    ALL_LIFE,
    ITSELF,
    PRESENCES,
    ChecklistEntry,
    Chunk,
    Count,
    Counts,
    OccurrenceStatus,
)
from retrieval.library import Library
from retrieval.mention import Mention, Role
from retrieval.places.gazetteer import COUNTED_LEVELS, Level, Place, split_area
from retrieval.sources.registry import EFFORT, SourceResults
from retrieval.taxa.taxonomy import Taxon

DIRECT = ("here", "total", "effort", "effort_total")
"""The taxon's records in the place and anywhere, and the same two counts for its class."""
CONTEXT = (
    "family_total", "phylum_total", "county", "state", "country",
    "genus_here", "genus_state", "family_here", "family_state", "class_here", "class_state",
    "phylum_here", "phylum_state", "life_here", "life_state",
)  # fmt: skip
STATED = ("imported_listing", "listed", "introduced", "unlisted", "documented", "disputed")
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
        self._mentions = lru_cache(20_000)(lambda chunk: library.grounder.ground(*_texts(chunk)))

    def pair_evidence(self, results: SourceResults, taxon: Taxon, place: Place) -> PairEvidence:
        own = {key: counts.get((taxon, ITSELF), {}) for key, counts in results.counts.items()}
        listings, chunks = results.listings.get(taxon, {}), results.chunks.get(taxon, {})
        return PairEvidence(
            {
                key: (counts[place], counts[None])
                for key, counts in own.items()
                if {place, None} <= counts.keys()
            },
            {key: [entry for entry in listings[key] if _bears_on(entry, place)] for key in listings},
            {key: list(self._mentions_of(chunks[key], place)) for key in chunks},
        )

    def _mentions_of(self, chunks: Sequence[Chunk], place: Place) -> Iterator[tuple[Chunk, Mention]]:
        for chunk in chunks:
            for mention in self._mentions(chunk):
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
        """The features, from the sources in `only` if it is given.

        Sources overlap, so counts are never added: `DIRECT` is from the source with the most records there.
        """
        values = np.full((len(taxa), len(NAMES)), nan)
        if results.contributors:
            keys = results.contributors if only is None else results.contributors.intersection(only)
            counts = [results.counts[key] for key in keys if key in results.counts]
            for row, (taxon, place) in enumerate(zip(taxa, places, strict=True)):
                if each := [_count_features(one, taxon, place) for one in counts]:
                    best = max(each, key=lambda own: np.nan_to_num(own[: len(DIRECT)], nan=-1).tolist())
                    values[row, : len(best)] = [*best[: len(DIRECT)], *np.fmax.reduce(each)[len(DIRECT) :]]
                evidence = self.pair_evidence(results, taxon, place)
                values[row, -len(STATED) :] = _stated_features(evidence, keys, results.trusted_checklists)
        return dict(zip(NAMES, values.T, strict=True))


def _texts(chunk: Chunk) -> tuple[str, str]:
    """A chunk as (lead, body). Only a lead's first sentence gives a range without saying that it does."""
    return (chunk.text, "") if chunk.opening else ("", chunk.text)


def sentence_of(chunk: Chunk, mention: Mention) -> str:
    return sentences(*_texts(chunk))[mention.sentence]


def _bears_on(entry: ChecklistEntry, place: Place) -> bool:
    """Presence in a part is presence in the whole, and absence from the whole is absence from a part."""
    if entry.status is OccurrenceStatus.ABSENT:
        return entry.place in place.ancestry()
    return entry.place == place or (entry.status in PRESENCES and place in entry.place.ancestry())


def _count_features(counts: Mapping[tuple[Taxon, str], Counts], taxon: Taxon, place: Place) -> list[float]:
    """`DIRECT` and `CONTEXT`, from one source's counts."""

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
        *(count(rank, where) for rank in (ITSELF, EFFORT) for where in (place, None)),
        others("family", None),
        others("phylum", None),
        *(within(ALL_LIFE, level) for level in reversed(COUNTED_LEVELS)),
        *(
            n
            for rank in ("genus", "family", EFFORT, "phylum", ALL_LIFE)
            for n in (others(rank, place), within(rank, Level.STATE))
        ),
    ]


def _stated_features(evidence: PairEvidence, keys: set[str], fitted_keys: set[str]) -> list[float]:
    """`STATED`: what the checklists and the documents of these sources say outright."""
    statuses = {entry.status for key in keys for entry in evidence.listings.get(key, ())}
    fitted = {entry.status for key in keys & fitted_keys for entry in evidence.listings.get(key, ())}
    roles = {mention.role for key in keys for _, mention in evidence.mentions.get(key, ())}
    return [
        bool(fitted & PRESENCES) and OccurrenceStatus.ABSENT not in fitted,
        bool(statuses & PRESENCES),
        OccurrenceStatus.INTRODUCED in statuses or (Role.INTRODUCED in roles and Role.NATIVE not in roles),
        OccurrenceStatus.ABSENT in fitted or (bool(statuses) and not statuses & PRESENCES),
        bool(roles - {Role.DOUBTFUL}),
        roles == {Role.DOUBTFUL},
    ]
