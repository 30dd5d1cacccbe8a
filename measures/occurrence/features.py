"""The offline evidence on each taxon-place pair, as columns. A name's prefix is the kind of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from measures.arrays import Indices, Mask, Values
from measures.occurrence.range_text import Columns, range_text
from measures.occurrence.record_features import RecordFeatures
from measures.occurrence.relatives import AreaCounts, Relatives, kin_and_family
from retrieval.documents.passages import sentences
from retrieval.library import Library
from retrieval.places.gazetteer import Level, Place
from retrieval.ranges.grounding import TRAITS, traits
from retrieval.ranges.notes import notes
from retrieval.ranges.range_index import MentionTable
from retrieval.ranges.shapes import Overlaps
from retrieval.taxa.taxonomy import UNLISTED, Taxon

CHUNK = 1024
SMALL_GROUP = 100
"""A group of at most this many species counts as widely introduced if any member is."""
WELL_KNOWN_LEAD = 300
"""A taxon with a common name and a lead of this many characters counts as well known."""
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
    note: str
    """The range note that goes with that lead, if notes are in use."""
    well_known: bool
    values: dict[str, float]
    """The features named "taxon.*"."""


class Features:
    """Computes the feature columns from the library's indexes.

    Without `with_notes`, a taxon's own model-written range note and status are left out.
    """

    def __init__(self, library: Library, with_notes: bool = True) -> None:
        self.library, self.range_index = library, library.range_index
        self.relatives, self.records = Relatives(self.range_index), RecordFeatures(library)
        self._with_notes = with_notes
        status = library.status if with_notes else {name: [] for name in library.status}
        self._widely_introduced = {
            group.id
            for taxon in status["introduced"]
            for group in taxon.ancestry()
            if group.species <= SMALL_GROUP
        }
        self._extinct = {  # A group is extinct too if all its species are.
            group
            for taxon in status["extinct"]
            for group in taxon.ancestry()
            if group == taxon
            or (group.is_group and group.species == taxon.species and taxon.rank != "subspecies")
        }
        self.summary = lru_cache(20_000)(self._summary)

    def text_of(self, page: Taxon) -> tuple[slice, str]:
        """A page's rows of the range index, and its range note if that is in use."""
        rows, note = self.range_index.rows(page.id, page.id), notes().get(page.name, "")
        if self._with_notes or not note:
            return rows, note
        in_lead = self.range_index.mentions["sentence"][rows] < len(sentences(page.lead, ""))
        return slice(rows.start, rows.start + int(in_lead.sum())), ""  # A note's mentions come last.

    def _summary(self, taxon: Taxon) -> TaxonSummary:
        page, listed = self.library.taxonomy.described_as(taxon), taxon.namesake or taxon
        rows, note = self.text_of(page)
        kin, family = kin_and_family(taxon)
        area_counts = (
            self.relatives.of(kin, without=self.range_index.rows(page.id, page.id)),
            self.relatives.of(family),
        )
        own_traits = traits(page.lead)
        if not self._widely_introduced.isdisjoint((taxon.id, page.id)):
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
            "noted": bool(note),
            **{name: 1 if name in own_traits else 0 if page.lead else np.nan for name in TRAITS},
        }
        well_known = bool(page.common_name) and len(page.lead) >= WELL_KNOWN_LEAD
        return TaxonSummary(page, rows, area_counts, own_traits, note, well_known, values)

    def columns(self, taxa: Sequence[Taxon], places: Sequence[Place]) -> Columns:
        starts = range(0, len(taxa), CHUNK)
        chunks = [self._chunk(taxa[at : at + CHUNK], places[at : at + CHUNK]) for at in starts]
        return {name: np.concatenate([one[name] for one in chunks], dtype=np.float32) for name in chunks[0]}

    def text_columns(
        self, table: MentionTable, own: Sequence[slice], places: Sequence[Place]
    ) -> tuple[Columns, Overlaps, Indices]:
        """The features of `range_text`, the overlaps behind them, and each pair's row of those."""
        outer = [[p.within(level) or p for p in places] for level in (Level.STATE, Level.COUNTRY)]
        position = {place: row for row, place in enumerate(dict.fromkeys(chain(places, *outer)))}
        overlaps = self.range_index.shapes(list(position)).overlaps(table.areas)
        nested = np.array([[position[p] for p in some] for some in (places, *outer)])
        return range_text(table, own, overlaps, nested), overlaps, nested[0]

    def _chunk(self, taxa: Sequence[Taxon], places: Sequence[Place]) -> Columns:
        summaries = [self.summary(taxon) for taxon in taxa]
        of_page, overlaps, place = self.text_columns(self.range_index, [s.rows for s in summaries], places)
        shapes = overlaps.shapes
        values = np.array([list(summary.values.values()) for summary in summaries], dtype=float).T
        return {
            **of_page,
            **self.relatives.columns([summary.area_counts for summary in summaries], overlaps, place),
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
