"""The geometry of places, and of the areas that texts name. Each is a set of the gazetteer's points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from retrieval.places.gazetteer import COUNTED_LEVELS, Floats, Place, area_of, gazetteer

EARTH_KM = 6371.0
AREA_SAMPLE, PLACE_SAMPLE = 48, 16  # How many points stand for a shape when distances are measured.
INSIDE = 0.9
"""An area is inside a place if more than this share of it lies there."""
Points = NDArray[np.integer]


def membership(sets: Sequence[Points]) -> sparse.csr_array:
    """A matrix with a row for each set, and a 1 in the column of each of its points."""
    ends, points = np.cumsum([0, *map(len, sets)]), len(gazetteer().km2)
    return sparse.csr_array((np.ones(ends[-1], np.float32), np.concatenate(sets), ends), (len(sets), points))


@cache
def geometry(area: int) -> tuple[float, Floats, Floats]:
    """An area's size, its centre and an even sample of its points."""
    points, vectors = gazetteer().points(area), gazetteer().vectors
    km2 = gazetteer().km2[points]
    centre = km2 @ vectors[points]
    sample = vectors[points[np.arange(AREA_SAMPLE) % len(points)]].astype(np.float32)
    return float(km2.sum()), centre / np.linalg.norm(centre), sample


@cache
def units_within(place: Place) -> frozenset[int]:
    """The indexes of the countries, states and counties in a place: by borders, or for a region by shape."""
    if place.level in COUNTED_LEVELS:
        return frozenset(_parts().get(place.index, ()))
    units, shares = _shares_within(place)
    return frozenset(units[shares > INSIDE].tolist())


@cache
def units_touching(place: Place) -> frozenset[int]:
    units, shares = _shares_within(place)
    return frozenset(units[shares > 0].tolist())


@cache
def _parts() -> dict[int, list[int]]:
    parts: dict[int, list[int]] = {}
    for unit in (place for place in gazetteer().places if place.level in COUNTED_LEVELS):
        for outer in unit.ancestry():
            parts.setdefault(outer.index, []).append(unit.index)
    return parts


def _shares_within(place: Place) -> tuple[Points, Floats]:
    units, points = _unit_points()
    inside = np.zeros(len(gazetteer().km2))
    inside[gazetteer().points(area_of(place.index))] = 1
    return units, points @ inside / points.sum(axis=1)


@cache
def _unit_points() -> tuple[Points, sparse.csr_array]:
    units = [place.index for place in gazetteer().places if place.level in COUNTED_LEVELS]
    return np.array(units), membership([np.array(gazetteer().entries[unit]["points"]) for unit in units])


@dataclass(frozen=True)
class Areas:
    """Some areas, one to a row."""

    numbers: Points
    """As `area_of` gives them."""
    km2: Floats
    centre: Floats
    sample: Floats
    covering: sparse.csr_array
    """For each point, the areas that cover it."""

    @classmethod
    def of(cls, numbers: Points) -> Self:
        km2, centre, sample = map(np.array, zip(*map(geometry, numbers.tolist()), strict=True))
        covering = membership(list(map(gazetteer().points, numbers.tolist()))).T.tocsr()
        return cls(numbers, km2, centre, sample, covering)


@dataclass(frozen=True)
class Shapes:
    """Some places, one to a row."""

    km2: Floats
    centre: Floats
    sample: Floats
    coast: Floats
    """The share of the place that is near the sea."""
    surroundings_km2: Floats
    """The land just outside the place."""
    inner: sparse.csr_array
    outer: sparse.csr_array
    """The size of each point of the place, and of each point of its surroundings."""

    def overlaps(self, areas: Areas) -> Overlaps:
        return Overlaps(
            self, areas, *((some @ areas.covering).toarray() for some in (self.inner, self.outer))
        )


@dataclass(frozen=True)
class Overlaps:
    """How much land each place shares with each area."""

    shapes: Shapes
    areas: Areas
    shared_km2: Floats
    shared_surroundings_km2: Floats
