"""Projecting the places of a map onto a page."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from retrieval.places.gazetteer import Level, Place, area_of, gazetteer, unit_vectors
from retrieval.places.outlines import outline

Points = NDArray[np.floating]
Projection = Callable[[Points], Points]
WIDTH, TALLEST, MARGIN = 960, 640, 12
SMALLEST_SHAPE = 3
INSETS = {"US-AK": (0.0, 0.76, 0.23, 0.24), "US-HI": (0.24, 0.86, 0.13, 0.14)}
"""Left, top, width and height, as shares of the page."""
EQUAL_EARTH = (1.340264, -0.081106, 0.000893, 0.003796)


@dataclass(frozen=True)
class Shape:
    path: str
    """SVG path data."""
    centre: tuple[float, float]


@dataclass(frozen=True)
class Layout:
    height: int
    shapes: dict[int, Shape]
    """By the place's number."""
    borders: str
    """Of states, on a map of counties."""
    project: Projection
    """From longitude and latitude, for all but the insets."""


def equal_earth(lon_lat: Points) -> Points:
    """Šavrič, Patterson and Jenny (2018)."""
    a1, a2, a3, a4 = EQUAL_EARTH
    lon, lat = np.radians(lon_lat).T
    t = np.arcsin(np.sqrt(3) / 2 * np.sin(lat))
    x = 2 * np.sqrt(3) * lon * np.cos(t) / (3 * (9 * a4 * t**8 + 7 * a3 * t**6 + 3 * a2 * t**2 + a1))
    return np.column_stack([x, -(a4 * t**9 + a3 * t**7 + a2 * t**3 + a1 * t)])


def azimuthal(around: Points) -> Projection:
    """Lambert's equal-area projection about the middle of some points, so the date line cuts nothing."""
    centre = unit_vectors(around[:, 1], around[:, 0]).mean(axis=0)
    centre /= np.linalg.norm(centre)
    east = np.cross([0, 0, 1], centre)
    east /= np.linalg.norm(east)
    axes = np.column_stack([east, np.cross(east, centre)])

    def project(lon_lat: Points) -> Points:
        vectors = unit_vectors(lon_lat[:, 1], lon_lat[:, 0])
        return vectors @ axes * np.sqrt(2 / np.maximum(1 + vectors @ centre, 1e-6))[:, None]

    return project


def fitted(
    project: Projection, frame: Points, left: float, top: float, width: float, height: float
) -> Projection:
    low, high = project(frame).min(axis=0), project(frame).max(axis=0)
    scale = (np.array([width, height]) / np.maximum(high - low, 1e-9)).min()
    return lambda lon_lat: (
        (project(lon_lat) - (low + high) / 2) * scale + (left + width / 2, top + height / 2)
    )


@lru_cache(16)
def layout(places: tuple[Place, ...], within: Place | None) -> Layout:
    def inset_of(place: Place) -> str:
        code = (place.within(Level.STATE) or place).code
        return str(code) if within and within.code == "US" and code in INSETS else ""

    frame = _frame([place for place in places if not inset_of(place)], within)
    project = azimuthal(frame) if within else equal_earth
    across, down = np.ptp(project(frame), axis=0)
    height = int(min(TALLEST, (WIDTH - 2 * MARGIN) * down / across + 2 * MARGIN))
    projections = {"": fitted(project, frame, MARGIN, MARGIN, WIDTH - 2 * MARGIN, height - 2 * MARGIN)}
    for code in set(map(inset_of, places)) - {""}:
        own = np.vstack([polygon[0] for polygon in outline(gazetteer().by_code[code])[:7]])
        projections[code] = fitted(azimuthal(own), own, *np.multiply(INSETS[code], (WIDTH, height) * 2))
    shapes = {place.index: _shape(place, projections[inset_of(place)]) for place in places}
    states = dict.fromkeys(place.parent for place in places if place.level is Level.COUNTY and place.parent)
    borders = "".join(_shape(state, projections[inset_of(state)]).path for state in states)
    return Layout(height, shapes, borders, projections[""])


def _frame(places: Sequence[Place], within: Place | None) -> Points:
    """The points that must be on the page."""
    if within is None:
        return np.array([(-170, 0), (180, 0), (0, 84), (0, -53)], dtype=float)
    if within.level in (Level.COUNTRY, Level.STATE):
        return np.vstack(
            [polygon[0] for place in places for polygon in outline(place)[: max(1, 40 // len(places))]]
        )
    points = gazetteer().points(area_of(within.index))
    middles = np.column_stack([gazetteer().lon[points], gazetteer().lat[points]])
    return np.vstack([middles - 2, middles + 2])


def _shape(place: Place, project: Projection) -> Shape:
    """A country too small to see is drawn as a dot."""
    rings = [project(ring).round(1) for polygon in outline(place) for ring in polygon]
    x, y = ((rings[0].min(axis=0) + rings[0].max(axis=0)) / 2).round(1).tolist()
    if place.level is not Level.COUNTY and np.ptp(rings[0], axis=0).max() < SMALLEST_SHAPE:
        return Shape(f"M{x - 2:.1f} {y}a2 2 0 1 0 4 0a2 2 0 1 0-4 0z", (x, y))
    return Shape("".join(f"M{' '.join(map(str, ring.ravel().tolist()))}z" for ring in rings), (x, y))
