"""What the services and the imports say of each pair, as numbers. NaN is "not known", and never a zero."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import isnan, log2, nan

import numpy as np

from measures.occurrence.range_text import Columns
from retrieval.documents.document import Chunk
from retrieval.library import Library
from retrieval.places.gazetteer import COUNTED_LEVELS, Level, Place, split_area
from retrieval.ranges.grounding import Mention, Role, sentences
from retrieval.sources.registry import EFFORT, Counts, SourceResults
from retrieval.sources.source import ALL_LIFE, ITSELF, ChecklistEntry, Count, OccurrenceStatus
from retrieval.taxa.taxonomy import Taxon

DIRECT = ("here", "total", "effort", "effort_total")
CONTEXT = (
    "family_total", "phylum_total", "county", "state", "country",
    "genus_here", "genus_state", "family_here", "family_state", "class_here", "class_state",
    "phylum_here", "phylum_state", "life_here", "life_state",
)  # fmt: skip
SAID = ("imported_listing", "listed", "introduced", "unlisted", "documented", "disputed")
NAMES = [f"records.{name}" for name in (*DIRECT, *CONTEXT, *SAID)]
Tallies = Mapping[tuple[Taxon, str], Counts]


@dataclass(frozen=True)
class PairEvidence:
    """All that was found on one pair."""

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

    def pair_evidence(self, findings: SourceResults, taxon: Taxon, place: Place) -> PairEvidence:
        own = {key: tallies.get((taxon, ITSELF), {}) for key, tallies in findings.counts.items()}
        return PairEvidence(
            {key: (counts[place], counts[None]) for key, counts in own.items() if place in counts},
            {
                key: [listing for listing in listings if _bears_on(listing, place)]
                for key, listings in findings.listings.get(taxon, {}).items()
            },
            {
                key: list(self._naming(chunks, place))
                for key, chunks in findings.chunks.get(taxon, {}).items()
            },
        )

    def _naming(self, chunks: Sequence[Chunk], place: Place) -> Iterator[tuple[Chunk, Mention]]:
        for chunk in chunks:
            for mention in self._mentions(chunk):
                named = self._places[split_area(mention.area)[0]]
                lives = mention.role <= Role.INTRODUCED and place in named.ancestry()
                if lives or (mention.role is Role.DOUBTFUL and named == place):
                    yield chunk, mention

    def columns(
        self,
        findings: SourceResults,
        taxa: Sequence[Taxon],
        places: Sequence[Place],
        only: Collection[str] | None = None,
    ) -> Columns:
        """`only` holds the keys of the sources to go by. Sources overlap, so their counts are never added."""
        values = np.full((len(taxa), len(NAMES)), nan)
        if findings.speakers:
            counts = {key: tallies for key, tallies in findings.counts.items() if only is None or key in only}
            for row, (taxon, place) in enumerate(zip(taxa, places, strict=True)):
                each = [_counted(tallies, taxon, place) for tallies in counts.values()]
                if each:
                    best = max(each, key=lambda own: np.nan_to_num(own[: len(DIRECT)], nan=-1).tolist())
                    values[row, : len(best)] = [*best[: len(DIRECT)], *np.fmax.reduce(each)[len(DIRECT) :]]
                values[row, -len(SAID) :] = _said(self.pair_evidence(findings, taxon, place), only)
        return dict(zip(NAMES, values.T, strict=True))


def _texts(chunk: Chunk) -> tuple[str, str]:
    """The first sentence of a lead gives a range without saying so. That of a later chunk does not."""
    return (chunk.text, "") if chunk.opening else ("", chunk.text)


def sentence_of(chunk: Chunk, mention: Mention) -> str:
    return sentences(*_texts(chunk))[mention.sentence]


def _bears_on(listing: ChecklistEntry, place: Place) -> bool:
    """Presence in a part is presence in the whole, and absence from the whole is absence from a part."""
    if listing.status is OccurrenceStatus.ABSENT:
        return listing.place in place.ancestry()
    return listing.place == place or (
        listing.status is not OccurrenceStatus.UNCERTAIN and place in listing.place.ancestry()
    )


def _counted(tallies: Tallies, taxon: Taxon, place: Place) -> list[float]:
    def count(rank: str, where: Place | None) -> float:
        found = tallies.get((taxon, rank), {}).get(where)
        return found.records if found else nan

    def others(rank: str, where: Place | None) -> float:
        """Without its own, which may have made its label, and rounded so that the gap does not show."""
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


def _said(pair_evidence: PairEvidence, only: Collection[str] | None) -> list[float]:
    listings = {key: some for key, some in pair_evidence.listings.items() if only is None or key in only}
    standings = {listing.status for some in listings.values() for listing in some}
    imported = {listing.status for key, some in listings.items() if key != "gbif" for listing in some}
    roles = {
        m.role for key, some in pair_evidence.mentions.items() if only is None or key in only for _, m in some
    }
    there = {OccurrenceStatus.PRESENT, OccurrenceStatus.INTRODUCED}
    return [
        bool(imported & there) and OccurrenceStatus.ABSENT not in imported,
        bool(standings & there),
        OccurrenceStatus.INTRODUCED in standings or (Role.INTRODUCED in roles and Role.NATIVE not in roles),
        OccurrenceStatus.ABSENT in imported or (bool(standings) and not standings & there),
        bool(roles - {Role.DOUBTFUL}),
        roles == {Role.DOUBTFUL},
    ]
