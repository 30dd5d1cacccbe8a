"""The offline evidence on each taxon-place pair, as columns. A name's prefix is the kind of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from measures.arrays import Indices, Mask, Values
from measures.occurrence.range_text import Columns, range_text
from measures.occurrence.relatives import AreaCounts, Relatives, kin_and_family
from retrieval.library import Library
from retrieval.places.gazetteer import Level, Place
from retrieval.ranges.grounding import TRAITS, traits
from retrieval.ranges.notes import notes
from retrieval.taxa.taxonomy import UNLISTED, Taxon

CHUNK = 1024
SMALL_GROUP = 100
"""A group of at most this many species counts as widely introduced if any member is."""
SCALE = {Level.COUNTY: 0, Level.STATE: 1, Level.FEATURE: 1, Level.COUNTRY: 2, Level.REGION: 3}


@dataclass(frozen=True)
class TaxonSummary:
    """What is known of a taxon, whatever the place."""

    page: Taxon
    """The taxon whose Wikipedia lead describes this one."""
    rows: slice
    """That lead's mentions in the range index."""
    area_counts: tuple[AreaCounts, ...]
    """The areas that relatives' pages name, for each group of `kin_and_family`."""
    traits: frozenset[str]
    widely_introduced: bool
    values: dict[str, float]
    """The features named "taxon.*"."""


class Features:
    """Computes the feature columns from the library's indexes."""

    def __init__(self, library: Library) -> None:
        self.library, self.range_index = library, library.range_index
        self.relatives = Relatives(self.range_index)
        self._widely_introduced = {
            group.id
            for taxon in library.status["introduced"]
            for group in taxon.ancestry()
            if group.species <= SMALL_GROUP
        }
        self._extinct = {  # A group is extinct too if all its species are.
            group
            for taxon in library.status["extinct"]
            for group in taxon.ancestry()
            if group == taxon
            or (group.is_group and group.species == taxon.species and taxon.rank != "subspecies")
        }
        self.summary = lru_cache(20_000)(self._summary)

    def _summary(self, taxon: Taxon) -> TaxonSummary:
        page, listed = self.library.taxonomy.described_as(taxon), taxon.namesake or taxon
        rows = self.range_index.rows(page.id, page.id)
        kin, family = kin_and_family(taxon)
        own_traits = traits(page.lead)
        if widely_introduced := not self._widely_introduced.isdisjoint((taxon.id, page.id)):
            own_traits |= {"spread"}
        if not self._extinct.isdisjoint(taxon.ancestry()) or page in self._extinct:
            own_traits |= {"extinct"}
        values = {
            "group": taxon.is_group,
            "species": taxon.species,
            "unlisted": taxon.id == UNLISTED,
            "namesake": taxon.namesake is not None,
            "page_length": len(page.lead),
            "genus_species": kin.species,
            "ncbi_number": listed.ncbi or np.nan,  # Well-known species range widely, and were numbered first.
            "subspecies": np.nan if taxon.is_group else listed.last - listed.id,
            "common_name": bool(listed.common_name),
            "noted": page.name in notes(),
            **{name: 1 if name in own_traits else 0 if page.lead else np.nan for name in TRAITS},
        }
        area_counts = (self.relatives.of(kin, without=rows), self.relatives.of(family))
        return TaxonSummary(page, rows, area_counts, own_traits, widely_introduced, values)

    def columns(self, taxa: Sequence[Taxon], places: Sequence[Place], native: bool = False) -> Columns:
        """With `native`, a place that a taxon was introduced to is not one where it lives."""
        starts = range(0, len(taxa), CHUNK)
        chunks = [self._chunk(taxa[at : at + CHUNK], places[at : at + CHUNK], native) for at in starts]
        return {name: np.concatenate([one[name] for one in chunks], dtype=np.float32) for name in chunks[0]}

    def _chunk(self, taxa: Sequence[Taxon], places: Sequence[Place], native: bool) -> Columns:
        summaries = [self.summary(taxon) for taxon in taxa]
        outer = [[p.within(level) or p for p in places] for level in (Level.STATE, Level.COUNTRY)]
        position = {place: row for row, place in enumerate(dict.fromkeys(chain(places, *outer)))}
        shapes = self.range_index.shapes(list(position))
        nested = np.array([[position[p] for p in some] for some in (places, *outer)])
        place = nested[0]
        values = np.array([list(summary.values.values()) for summary in summaries], dtype=float).T
        return {
            **range_text(self.range_index, [summary.rows for summary in summaries], shapes, nested, native),
            **self.relatives.columns([summary.area_counts for summary in summaries], shapes, place),
            **{f"taxon.{name}": column for name, column in zip(summaries[0].values, values, strict=True)},
            "place.scale": np.array([SCALE[p.level] for p in places], dtype=float),
            "place.km2": shapes.km2[place],
            "place.coast": shapes.coast[place],
            "place.surroundings_km2": shapes.surroundings_km2[place],
            "place.from_equator": np.abs(shapes.centre[place, 2]),
            **{f"position.{axis}": shapes.centre[place, n] for n, axis in enumerate("xyz")},
        }


def is_county(columns: Columns) -> Mask:
    return columns["place.scale"] == SCALE[Level.COUNTY]


def is_within_country(columns: Columns) -> Mask:
    return columns["place.scale"] < SCALE[Level.COUNTRY]


def matrix(columns: Columns, names: Sequence[str], rows: Mask | Indices | slice = slice(None)) -> Values:
    """The named columns side by side, as trees take them."""
    return np.column_stack([columns[name][rows] for name in names]).astype(np.float32, copy=False)
