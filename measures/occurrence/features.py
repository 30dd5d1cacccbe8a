"""The evidence for each species-place pair, as numbers. A name's prefix is the kind of evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from measures.occurrence.range_text import Columns, range_text
from measures.occurrence.relatives import Relatives, Tally, circles
from retrieval.library import Library
from retrieval.places.gazetteer import Level, Place
from retrieval.ranges.grounding import TRAITS, traits
from retrieval.ranges.notes import notes
from retrieval.taxa.taxonomy import UNLISTED, Taxon

CHUNK = 1024
SMALL_GROUP = 100
SCALE = {Level.COUNTY: 0, Level.STATE: 1, Level.FEATURE: 1, Level.COUNTRY: 2, Level.REGION: 3}
TAXON_COLUMNS = (
    "group", "species", "unlisted", "namesake", "page_length", "genus_species", "ncbi_number", "subspecies",
    "common_name", "noted", *TRAITS,
)  # fmt: skip


@dataclass(frozen=True)
class TaxonSummary:
    """What is known of a taxon, whatever the place."""

    page: Taxon
    """The taxon whose lead describes it."""
    rows: slice
    """That lead's rows of the atlas."""
    tallies: tuple[Tally, ...]
    traits: frozenset[str]
    travelled: bool
    """It is on the list of widely introduced species."""
    values: tuple[float, ...]


class Features:
    def __init__(self, library: Library) -> None:
        self.library, self.range_index = library, library.range_index
        self.relatives = Relatives(self.range_index)
        # A small group is as widely spread as its most travelled member.
        self._travelled = {
            group.id
            for taxon in library.status["introduced"]
            for group in taxon.ancestry()
            if group.species <= SMALL_GROUP
        }
        # So is a group extinct if all its species are.
        self._extinct = {
            group
            for taxon in library.status["extinct"]
            for group in taxon.ancestry()
            if group == taxon
            or (group.is_group and group.species == taxon.species and taxon.rank != "subspecies")
        }
        self.summary = lru_cache(20_000)(self._summary)

    def _summary(self, taxon: Taxon) -> TaxonSummary:
        page = self.library.taxonomy.described_as(taxon)
        rows = self.range_index.rows(page.id, page.id)
        (kin, family), listed = circles(taxon), taxon.namesake or taxon
        travelled = taxon.id in self._travelled or page.id in self._travelled
        said = traits(page.lead) | ({"spread"} if travelled else set())
        if not self._extinct.isdisjoint(taxon.ancestry()) or page in self._extinct:
            said |= {"extinct"}
        values = (
            taxon.is_group,
            taxon.species,
            taxon.id == UNLISTED,
            taxon.namesake is not None,
            len(page.lead),
            kin.species,
            listed.ncbi or np.nan,  # Well-known species range widely, and NCBI numbered them first.
            listed.last - listed.id if not taxon.is_group else np.nan,
            bool(listed.common_name),
            page.name in notes(),
            *((name in said) if page.lead or name in said else np.nan for name in TRAITS),
        )
        tallies = (self.relatives.of(kin, without=rows), self.relatives.of(family))
        return TaxonSummary(page, rows, tallies, said, travelled, tuple(map(float, values)))

    def columns(self, taxa: Sequence[Taxon], places: Sequence[Place], native: bool = False) -> Columns:
        """With `native`, a place that a taxon was introduced to is not one where it lives."""
        starts = range(0, len(taxa), CHUNK)
        chunks = [self._chunk(taxa[at : at + CHUNK], places[at : at + CHUNK], native) for at in starts]
        return {
            name: np.concatenate([chunk[name] for chunk in chunks], dtype=np.float32) for name in chunks[0]
        }

    def _chunk(self, taxa: Sequence[Taxon], places: Sequence[Place], native: bool) -> Columns:
        dossiers = [self.summary(taxon) for taxon in taxa]
        outer = [[p.within(level) or p for p in places] for level in (Level.STATE, Level.COUNTRY)]
        position = {place: row for row, place in enumerate(dict.fromkeys(chain(places, *outer)))}
        shapes = self.range_index.shapes(list(position))
        nested = np.array([[position[p] for p in some] for some in (places, *outer)])
        place = nested[0]
        values = np.array([summary.values for summary in dossiers]).T
        return {
            **range_text(self.range_index, [summary.rows for summary in dossiers], shapes, nested, native),
            **self.relatives.columns([summary.tallies for summary in dossiers], shapes, place),
            **{f"taxon.{name}": column for name, column in zip(TAXON_COLUMNS, values, strict=True)},
            "place.scale": np.array([SCALE[p.level] for p in places], dtype=float),
            "place.km2": shapes.km2[place],
            "place.coast": shapes.coast[place],
            "place.surroundings_km2": shapes.surroundings_km2[place],
            "place.from_equator": np.abs(shapes.centre[place, 2]),
            **{f"position.{axis}": shapes.centre[place, n] for n, axis in enumerate("xyz")},
        }


def matrix(columns: Columns, names: Sequence[str]) -> NDArray[np.float32]:
    return np.column_stack([columns[name] for name in names]).astype(np.float32, copy=False)
