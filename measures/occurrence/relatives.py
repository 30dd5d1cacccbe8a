"""Features from the areas that the pages of a taxon's relatives, or of a group's members, name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from measures.arrays import Indices, Values
from measures.occurrence.range_text import Columns, arc_km
from retrieval.ranges.range_index import RangeIndex
from retrieval.ranges.shapes import INSIDE, Overlaps
from retrieval.taxa.taxonomy import Taxon


@lru_cache(20_000)
def kin_and_family(taxon: Taxon) -> tuple[Taxon, Taxon]:
    """The taxon's "kin" (a species' genus, or a group itself) and its "family" (or the next wider group)."""
    groups = [group for group in taxon.listed.ancestry() if group.is_group]
    kin = groups[0] if taxon.is_group else taxon.ranked.get("genus", groups[0])
    wider = (group for group in groups if group.rank in ("family", "order", "class", "phylum"))
    return kin, next((group for group in wider if group.holds(kin)), kin)


@dataclass(frozen=True)
class AreaCounts:
    """For each of `areas`, the sums of the mention weights of `RangeIndex` over a group's pages."""

    areas: Indices
    share: Values
    lived: Values
    specific: Values
    pages: float
    breadth: float
    log_km2: float
    """The sum of each page's mean log area, as `breadth` is of each page's number of specific areas."""


class Relatives:
    def __init__(self, range_index: RangeIndex) -> None:
        self.range_index = range_index
        self._counts = lru_cache(20_000)(self._count)

    def _count(self, *spans: tuple[int, int]) -> AreaCounts:
        index = self.range_index
        rows = np.concatenate([np.arange(*span) for span in spans])
        rows = rows[index.lived[rows]]
        areas, position = np.unique(index.mentions["area"][rows], return_inverse=True)
        share, lived, specific = (
            np.bincount(position, weights[rows], len(areas)).astype(np.float32)
            for weights in (index.share, index.lived, index.specific)
        )
        pages, log_km2 = round(float(share.sum())), float(share @ np.log(index.areas.km2[areas]))
        return AreaCounts(areas, share, lived, specific, pages, float(specific.sum()), log_km2)

    def of(self, group: Taxon, without: slice | None = None) -> AreaCounts:
        """The counts over a group's pages, `without` the mentions on the asked taxon's own page."""
        rows = self.range_index.rows(group.id, group.last)
        if without is None or without.start == without.stop or not rows.start <= without.start < rows.stop:
            return self._counts((rows.start, rows.stop))
        return self._counts((rows.start, without.start), (without.stop, rows.stop))

    def columns(self, counted: Sequence[Sequence[AreaCounts]], overlaps: Overlaps, place: Indices) -> Columns:
        """The features "kin.*" and "family.*", from each pair's counts for those two groups."""
        columns: Columns = {}
        for name, of_pairs in zip(("kin", "family"), zip(*counted, strict=True), strict=True):
            # Relatives share their cached counts, so each distinct group and place is worked out once.
            keys = list(zip(map(id, of_pairs), place.tolist(), strict=True))
            distinct = dict(zip(keys, of_pairs, strict=True))
            position = {key: index for index, key in enumerate(distinct)}
            places = np.array([row for _, row in distinct])
            values = self._overlaps(list(distinct.values()), overlaps, places, is_kin=name == "kin")
            picks = [position[key] for key in keys]
            columns |= {f"{name}.{key}": column[picks] for key, column in values.items()}
        return columns

    def _overlaps(
        self, counted: list[AreaCounts], overlaps: Overlaps, place: Indices, is_kin: bool
    ) -> Columns:
        shapes, areas = overlaps.shapes, overlaps.areas
        area, share, lived, specific = (
            np.concatenate([getattr(counts, key) for counts in counted])
            for key in ("areas", "share", "lived", "specific")
        )
        pair = np.repeat(np.arange(len(counted)), [len(counts.areas) for counts in counted])
        cell = place[pair] * len(areas.km2) + area
        shared, around = overlaps.shared_km2.take(cell), overlaps.shared_surroundings_km2.take(cell)
        touching = np.flatnonzero(shared + around)
        pages = np.array([counts.pages or np.nan for counts in counted])

        def per_page(values: Values) -> Values:
            return np.bincount(pair[touching], values, len(counted)) / pages

        shared, size = shared[touching], areas.km2[area[touching]]
        inside, cover = shared / size, shared / shapes.km2[place[pair[touching]]]
        columns = {
            "pages": np.nan_to_num(pages),
            "share": per_page(share[touching] * inside),
            "density": per_page(share[touching] * inside) / shapes.km2[place] * 1e6,
            "naming": per_page(lived[touching] * (inside > INSIDE)),
            "cover": per_page(specific[touching] * cover),
            "nearby": per_page(share[touching] * (shared + around[touching]) / size),
            "breadth": np.array([counts.breadth for counts in counted]) / pages,
            "log_km2": np.array([counts.log_km2 for counts in counted]) / pages,
        }
        if is_kin:
            to_centre = arc_km(np.sum(areas.centre[area] * shapes.centre[place[pair]], axis=1))
            to_edge = to_centre - np.sqrt(areas.km2[area] / np.pi)
            columns["km"] = np.full(len(counted), np.nan)
            np.fmin.at(columns["km"], pair[specific > 0], to_edge[specific > 0])
            columns["mean_km"] = np.bincount(pair, share * to_centre, len(counted)) / pages
            columns["named"] = columns["naming"] * pages
            columns["covering"] = columns["cover"] * pages
        return columns
