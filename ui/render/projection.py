"""Projecting the places of a map onto a page. Both projections keep areas true."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.places.gazetteer import Level, Place, area_of, gazetteer, unit_vectors
from retrieval.places.outlines import outline

Points = NDArray[np.floating]
Projection = Callable[[Points], Points]
"""From rows of longitude and latitude to rows of x and y, with y growing downwards."""
WIDTH, TALLEST, MARGIN = 960, 640, 12
SMALLEST_SHAPE = 3
INSETS = {"US-AK": (0.0, 0.76, 0.23, 0.24), "US-HI": (0.24, 0.86, 0.13, 0.14)}
"""Left, top, width and height, as shares of the page."""


class DrawnPlace(NamedTuple):
    path: str
    """SVG path data."""
    centre: tuple[float, float]
    is_dot: bool = False
    """A country too small to see is drawn as a dot."""


class MapLayout(NamedTuple):
    height: int
    places: dict[int, DrawnPlace]
    """By `Place.index`."""
    borders: str
    """SVG path data for the states, on a map of counties."""
    project: Projection
    """Onto the page, for all but the insets."""


def _projection(name: str, lon: float = 0, lat: float = 0) -> Projection:
    """One of PROJ's projections of a sphere, centred on a point."""
    from pyproj import Proj

    proj = Proj(proj=name, lon_0=lon, lat_0=lat, R=1, axis="esu", over=True)
    return lambda lon_lat: np.column_stack(proj(*lon_lat.T))


def _azimuthal(around: Points) -> Projection:
    """Lambert's projection about the middle of some points, so that the date line cuts nothing."""
    x, y, z = unit_vectors(around[:, 1], around[:, 0]).mean(axis=0)
    return _projection("laea", np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y))))


def _fitted(project: Projection, frame: Points, box: Sequence[float]) -> Projection:
    """`project`, scaled and moved so that the points of `frame` fill a box: left, top, width and height."""
    corner, size = np.reshape(box, (2, 2))
    low, high = project(frame).min(axis=0), project(frame).max(axis=0)
    scale = (size / np.maximum(high - low, 1e-9)).min()
    shift = corner + (size - (low + high) * scale) / 2
    return lambda lon_lat: project(lon_lat) * scale + shift


@lru_cache(16)
def layout(places: tuple[Place, ...], within: Place | None) -> MapLayout:
    """The places as they are drawn: the world in Equal Earth, and any part of it in Lambert's azimuthal."""

    def inset_of(place: Place) -> str:
        code = (place.within(Level.STATE) or place).code
        return str(code) if within and within.code == "US" and code in INSETS else ""

    frame = _frame([place for place in places if not inset_of(place)], within)
    project = _azimuthal(frame) if within else _projection("eqearth")
    across, down = np.ptp(project(frame), axis=0)
    height = int(min(TALLEST, (WIDTH - 2 * MARGIN) * down / across + 2 * MARGIN))
    projections = {"": _fitted(project, frame, (MARGIN, MARGIN, WIDTH - 2 * MARGIN, height - 2 * MARGIN))}
    for code in set(map(inset_of, places)) - {""}:
        own = np.vstack([polygon[0] for polygon in outline(gazetteer().by_code[code])[:7]])
        box = np.multiply(INSETS[code], (WIDTH, height, WIDTH, height)).tolist()
        projections[code] = _fitted(_azimuthal(own), own, box)
    drawn = {place.index: _drawn(place, projections[inset_of(place)]) for place in places}
    states = dict.fromkeys(place.parent for place in places if place.level is Level.COUNTY and place.parent)
    borders = "".join(_drawn(state, projections[inset_of(state)]).path for state in states)
    return MapLayout(height, drawn, borders, projections[""])


def _frame(places: Sequence[Place], within: Place | None) -> Points:
    """The points that must be on the page. Only a place's largest polygons count, so far islets do not."""
    if within is None:
        return np.array([(-170, 0), (180, 0), (0, 84), (0, -53)], dtype=float)
    if within.level in (Level.COUNTRY, Level.STATE):
        each = max(1, 40 // len(places))
        return np.vstack([polygon[0] for place in places for polygon in outline(place)[:each]])
    points = gazetteer().points(area_of(within.index))
    middles = np.column_stack([gazetteer().lon[points], gazetteer().lat[points]])
    return np.vstack([middles - 2, middles + 2])


def _drawn(place: Place, project: Projection) -> DrawnPlace:
    rings = [project(ring).round(1) for polygon in outline(place) for ring in polygon]
    x, y = ((rings[0].min(axis=0) + rings[0].max(axis=0)) / 2).round(1).tolist()
    if place.level is not Level.COUNTY and np.ptp(rings[0], axis=0).max() < SMALLEST_SHAPE:
        return DrawnPlace(f"M{x - 2:.1f} {y}a2 2 0 1 0 4 0a2 2 0 1 0-4 0z", (x, y), is_dot=True)
    return DrawnPlace("".join(f"M{' '.join(map(str, ring.ravel().tolist()))}z" for ring in rings), (x, y))
