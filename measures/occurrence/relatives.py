"""Where the pages of a taxon's relatives, or of a group's members, put them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from measures.occurrence.range_text import INSIDE, Columns, arc_km
from retrieval.ranges.range_index import RangeIndex, Shapes
from retrieval.taxa.taxonomy import Taxon

CIRCLES = ("kin", "family")


@lru_cache(20_000)
def circles(taxon: Taxon) -> tuple[Taxon, Taxon]:
    """A species' genus, or a group itself; and the family, or the next wider group that it has."""
    groups = [group for group in taxon.listed.ancestry() if group.is_group]
    kin = groups[0] if taxon.is_group else taxon.ranked.get("genus", groups[0])
    wider = (group for group in groups if group.rank in ("family", "order", "class", "phylum"))
    return kin, next((group for group in wider if group.holds(kin)), kin)


@dataclass(frozen=True)
class Tally:
    """How often some pages name each area."""

    areas: NDArray[np.integer]
    share: NDArray[np.floating]
    lived: NDArray[np.floating]
    specific: NDArray[np.floating]
    pages: float
    breadth: float
    log_km2: float


class Relatives:
    def __init__(self, range_index: RangeIndex) -> None:
        self.range_index = range_index
        self.tally = lru_cache(20_000)(self._tally)

    def _tally(self, *spans: tuple[int, int]) -> Tally:
        rows = np.concatenate([np.arange(*span) for span in spans])
        rows = rows[self.range_index.lived[rows]]
        areas, position = np.unique(self.range_index.mentions["area"][rows], return_inverse=True)
        share, lived, specific = (
            np.bincount(position, weights[rows], len(areas)).astype(np.float32)
            for weights in (self.range_index.share, self.range_index.lived, self.range_index.specific)
        )
        log_km2 = float(share @ np.log(self.range_index.km2[areas]))
        return Tally(areas, share, lived, specific, round(float(share.sum())), float(specific.sum()), log_km2)

    def of(self, group: Taxon, without: slice | None = None) -> Tally:
        rows = self.range_index.rows(group.id, group.last)
        if without is None or without.start == without.stop or not rows.start <= without.start < rows.stop:
            return self.tally((rows.start, rows.stop))
        return self.tally((rows.start, without.start), (without.stop, rows.stop))

    def columns(
        self, tallies: Sequence[Sequence[Tally]], shapes: Shapes, place: NDArray[np.integer]
    ) -> Columns:
        """`tallies` holds, for each pair, one tally for each of its circles."""
        columns: Columns = {}
        for circle, name in enumerate(CIRCLES):
            keys = [(id(own[circle]), row) for own, row in zip(tallies, place.tolist(), strict=True)]
            distinct = {key: own[circle] for key, own in zip(keys, tallies, strict=True)}
            position = {key: index for index, key in enumerate(distinct)}
            values = self._overlaps(
                list(distinct.values()), shapes, np.array([row for _, row in distinct]), circle == 0
            )
            picks = [position[key] for key in keys]
            columns |= {f"{name}.{key}": column[picks] for key, column in values.items()}
        return columns

    def _overlaps(
        self, tallies: list[Tally], shapes: Shapes, place: NDArray[np.integer], closest: bool
    ) -> Columns:
        counts = np.array([len(tally.areas) for tally in tallies])
        area, share, lived, specific = (
            np.concatenate([getattr(tally, key) for tally in tallies])
            for key in ("areas", "share", "lived", "specific")
        )
        pair = np.repeat(np.arange(len(tallies)), counts)
        cell = place[pair] * len(self.range_index.km2) + area
        shared, around = shapes.shared_km2.take(cell), shapes.shared_surroundings_km2.take(cell)
        touching = np.flatnonzero(shared + around)
        pages = np.array([tally.pages or np.nan for tally in tallies])

        def per_page(values: NDArray[np.floating]) -> NDArray[np.floating]:
            return np.bincount(pair[touching], values, len(tallies)) / pages

        shared, size = shared[touching], self.range_index.km2[area[touching]]
        inside, cover = shared / size, shared / shapes.km2[place[pair[touching]]]
        columns = {
            "pages": np.nan_to_num(pages),
            "share": per_page(share[touching] * inside),
            "density": per_page(share[touching] * inside) / shapes.km2[place] * 1e6,
            "naming": per_page(lived[touching] * (inside > INSIDE)),
            "cover": per_page(specific[touching] * cover),
            "nearby": per_page(share[touching] * (shared + around[touching]) / size),
            "breadth": np.array([tally.breadth for tally in tallies]) / pages,
            "log_km2": np.array([tally.log_km2 for tally in tallies]) / pages,
        }
        if closest:
            apart = arc_km(np.sum(self.range_index.centre[area] * shapes.centre[place[pair]], axis=1))
            nearest = np.full(len(tallies), np.nan)
            np.fmin.at(
                nearest,
                pair[specific > 0],
                (apart - np.sqrt(self.range_index.km2[area] / np.pi))[specific > 0],
            )
            columns["km"] = nearest
            columns["mean_km"] = np.bincount(pair, share * apart, len(tallies)) / pages
            columns["named"] = columns["naming"] * pages
            columns["covering"] = columns["cover"] * pages
        return columns
