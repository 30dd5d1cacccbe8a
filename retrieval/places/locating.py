"""The place that a row of someone's table is in: by its codes and names, and then by its coordinates."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from math import inf, nan

import numpy as np
from numpy.typing import NDArray

from retrieval.places.gazetteer import Level, Place
from retrieval.places.names import PlaceNames
from retrieval.places.outlines import outline
from retrieval.records import COUNTED_LEVELS
from retrieval.resolution import Found

PLACE_FIELDS = ("code", "place", "country_code", "country", "state", "state_gid", "county")
NOWHERE = -1
LONGEST_NAME = 300
NUMBER = r"(\d+(?:\.\d+)?)"
COORDINATE = re.compile(rf"(?i)([-−–])?{NUMBER}(?:[°º] ?(?:{NUMBER}['′] ?(?:{NUMBER}[\"″])?)?)? ?([NSEW])?")


def degrees(text: str) -> float:
    """ "−72,58", "72.58 W" or "72°34′48″W". Infinite if it is none of these, and NaN if it is empty."""
    if not (match := COORDINATE.fullmatch(text.strip().replace(",", "."))):
        return inf if re.search(r"\d", text) else nan
    sign, *parts, side = match.groups()
    value = sum(float(part) / 60**power for power, part in enumerate(parts) if part)
    return -value if sign or (side or "N").upper() in "SW" else value


def place_of(fields: Mapping[str, str], names: PlaceNames) -> Place | None:
    """The smallest country, state or county that the row is sure to lie in."""
    code, named, country_code, country, state, gid, county = (
        fields.get(field, "").strip()[:LONGEST_NAME] for field in PLACE_FIELDS
    )
    if coded := names.gazetteer.by_code.get(code.upper()):
        return coded
    if named and isinstance(found := names.resolve(named), Found):
        return next((place for place in found.value.ancestry() if place.level in COUNTED_LEVELS), None)
    place = next(filter(None, map(names.country, (country_code, country, gid.partition(".")[0]))), None)
    if place is None and state and not (country or country_code):
        states = [p for p in names.candidates(state.partition("(")[0].strip()) if p.level is Level.STATE]
        best = [p for p in states if names.prominence(p) == min(map(names.prominence, states))]
        place = best[0].parent if len(best) == 1 else None
    if place and state:
        place = names.division(state, place) or place
    if place and county and place.level is Level.STATE:
        place = names.division(county, place) or place
    return place


def narrowed(
    places: Sequence[Place], stated: NDArray[np.integer], lon: NDArray[np.floating], lat: NDArray[np.floating]
) -> NDArray[np.integer]:
    """Each row's place number, made smaller where its coordinates lie in a part of it.

    Outlines are coarse, so they never overrule the country or the state that a row gives.
    """
    import shapely

    found, located = stated.copy(), ~np.isnan(lon)
    for level in COUNTED_LEVELS:
        units: dict[int, list[Place]] = {}
        for place in (place for place in places if place.level is level):
            outer = place.state_or_country
            units.setdefault(outer.index if outer and outer != place else NOWHERE, []).append(place)
        for number in set(np.unique(found[located]).tolist()) & set(units):
            rows = np.flatnonzero(located & (found == number))
            rows = rows[np.argsort(lon[rows])]
            x, y = lon[rows], lat[rows]
            for place in units[number]:
                for outer_ring, *holes in outline(place):
                    span = slice(*x.searchsorted([outer_ring[:, 0].min(), outer_ring[:, 0].max()]))
                    if span.start < span.stop and len(outer_ring) > 2:
                        shape = shapely.Polygon(outer_ring, [hole for hole in holes if len(hole) > 2])
                        shapely.prepare(shape)
                        found[rows[span][shapely.contains_xy(shape, x[span], y[span])]] = place.index
    return found
