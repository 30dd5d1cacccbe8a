"""Reading coordinates, and finding the country, state or county that they lie in."""

import re
from collections import defaultdict
from collections.abc import Sequence
from math import inf, nan

import numpy as np
from numpy.typing import NDArray

from retrieval.places.gazetteer import COUNTED_LEVELS, Floats, Place
from retrieval.places.outlines import outline

NOWHERE = -1
NUMBER = r"(\d+(?:\.\d+)?)"
COORDINATE = re.compile(rf"(?i)([-−–])?{NUMBER}(?:[°º] ?(?:{NUMBER}['′] ?(?:{NUMBER}[\"″])?)?)? ?([NSEW])?")


def degrees(text: str) -> float:
    """Parse "−72,58", "72.58 W" or "72°34′48″W". Other text is infinite if it has digits, and else NaN."""
    if not (match := COORDINATE.fullmatch(text.strip().replace(",", "."))):
        return inf if re.search(r"\d", text) else nan
    sign, *parts, side = match.groups()
    value = sum(float(part) / 60**power for power, part in enumerate(parts) if part)
    return -value if sign or (side or "N").upper() in "SW" else value


def locate(
    places: Sequence[Place], stated: NDArray[np.integer], lon: Floats, lat: Floats
) -> NDArray[np.integer]:
    """For each row, the index of the smallest place, inside the `stated` one, that holds its coordinates.

    Outlines are coarse, so they never overrule the country or the state that a row gives.
    """
    import shapely

    found, located = stated.copy(), ~np.isnan(lon)
    for level in COUNTED_LEVELS:
        parts = defaultdict(list)
        for place in (place for place in places if place.level is level):
            outer = place.state_or_country
            parts[outer.index if outer and outer != place else NOWHERE].append(place)
        for number in set(np.unique(found[located]).tolist()) & set(parts):
            rows = np.flatnonzero(located & (found == number))
            rows = rows[np.argsort(lon[rows])]
            x, y = lon[rows], lat[rows]
            for place in parts[number]:
                for outer_ring, *holes in outline(place):
                    span = slice(*x.searchsorted([outer_ring[:, 0].min(), outer_ring[:, 0].max()]))
                    if span.start < span.stop and len(outer_ring) > 2:
                        shape = shapely.Polygon(outer_ring, [hole for hole in holes if len(hole) > 2])
                        shapely.prepare(shape)
                        found[rows[span][shapely.contains_xy(shape, x[span], y[span])]] = place.index
    return found
