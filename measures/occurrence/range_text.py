"""Features of how a place relates to the areas that a taxon's own page names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measures.arrays import Indices, Mask, Values
from retrieval.mention import Role
from retrieval.ranges.range_index import EARTH_KM, RangeIndex, Shapes

Columns = dict[str, Values]
"""Features by name, each with a value for every pair of a batch."""
COVERED = 0.3
"""An area covers a place if it holds more than this share of it."""
INSIDE = 0.9
"""An area is inside a place if more than this share of it lies there."""
NEAR_KM = 600


def arc_km(cosine: Values) -> Values:
    return EARTH_KM * np.arccos(np.clip(cosine, -1, 1))


def range_text(
    range_index: RangeIndex, own: Sequence[slice], shapes: Shapes, nested: Indices, native: bool
) -> Columns:
    """Each feature sums up one pair's mentions of areas, and is NaN if there are none of its kind.

    `own` holds each pair's mentions in the range index. `nested` holds the rows of `shapes` for each pair's
    place, its state and its country. Where a place has no state or country, it stands in for them.
    """
    place, state, country = nested
    # One entry for each mention of each pair.
    rows = np.concatenate([np.arange(span.start, span.stop) for span in own])
    pair = np.repeat(np.arange(len(own)), [span.stop - span.start for span in own])
    mentions, at = range_index.mentions[rows], place[pair]
    area, role = mentions["area"], mentions["role"]
    lived, specific = range_index.lived[rows], range_index.specific[rows]

    def most(values: NDArray[Any], where: Mask) -> Values:
        result = np.full(len(own), np.nan)
        np.fmax.at(result, pair[where], values[where].astype(float))
        return result

    def least(values: NDArray[Any], where: Mask) -> Values:
        return -most(-values, where)

    def total(values: NDArray[Any], where: Mask) -> Values:
        sums = np.bincount(pair[where], values[where], len(own))
        return np.where(np.bincount(pair[where], minlength=len(own)), sums, np.nan)

    shared, size = shapes.shared_km2[at, area], range_index.km2[area]
    inside, cover = shared / size, shared / shapes.km2[at]
    if not native:  # To have been introduced to this very place is to live there.
        established = (role == Role.INTRODUCED) & (inside > INSIDE)
        lived, specific = lived | established, specific | established
    match = np.maximum(inside, cover)
    around = shapes.shared_surroundings_km2[at, area]
    closest = (range_index.sample[area] @ shapes.sample[at].transpose(0, 2, 1)).max(axis=(1, 2))
    km = np.where(shared > 0, 0, arc_km(closest)).round()
    # Points on the globe are unit vectors.
    area_centre, centre = range_index.centre[area], shapes.centre[at]
    cosine = np.sum(area_centre * centre, axis=1)
    bearing = area_centre - cosine[:, None] * centre
    bearing /= np.linalg.norm(bearing, axis=1, keepdims=True) + 1e-9
    nearness = 1 / (km + NEAR_KM)
    # 0 where the named areas surround the place, and 1 where they all lie in one direction.
    lopsided = np.linalg.norm([total(nearness * x, specific) for x in bearing.T], axis=0) / total(
        nearness, specific
    )
    north = np.arcsin(area_centre[:, 2]) - np.arcsin(centre[:, 2])
    east = np.angle((area_centre[:, 0] + 1j * area_centre[:, 1]) * (centre[:, 0] - 1j * centre[:, 1]))
    from_equator = np.abs(np.arcsin(range_index.sample[area][:, :, 2]))
    latitude_gap = np.abs(from_equator - np.abs(np.arcsin(centre[:, 2:]))).min(axis=1)
    middle = np.array([total(axis, specific) for axis in area_centre.T]).T
    middle /= np.linalg.norm(middle, axis=1, keepdims=True) + 1e-9
    from_middle = arc_km(np.sum(middle * shapes.centre[place], axis=1))
    poleward = np.abs(np.arcsin(shapes.centre[place, 2])) - np.abs(np.arcsin(middle[:, 2]))
    reach = most(arc_km(np.sum(middle[pair] * area_centre, axis=1)) + np.sqrt(size / np.pi), specific)
    small = specific & (size < 3e6)

    columns = {
        "named.inside": most(inside, lived),
        "named.inside_resident": most(inside, lived & (role != Role.SEASONAL)),
        "named.inside_specific": most(inside, specific),
        "named.inside_state": most(shapes.shared_km2[state[pair], area] / size, lived),
        "named.in_country": most(shapes.shared_km2[country[pair], area] / size, lived),
        "named.count": total(inside > INSIDE, lived),
        "named.cover": most(cover, lived),
        "named.cover_specific": most(cover, specific),
        "named.cover_resident": most(cover, specific & (role != Role.SEASONAL)),
        "named.cover_exclusive": most(match, lived & mentions["exclusive"]),
        "named.tightest_km2": least(np.where(cover > COVERED, size, 1e9), lived),
        "named.tightest_specific_km2": least(np.where(cover > COVERED, size, 1e9), specific),
        "named.share_of_range": total(shared, specific) / total(size, specific),
        "distance.km": least(km, lived),
        "distance.specific_km": least(km, specific),
        "distance.small_km": least(km, small),
        "distance.centre_km": least(arc_km(cosine), specific),
        "distance.relative": least(arc_km(cosine) / np.sqrt(size + shapes.km2[at]), specific),
        "distance.near_count": total(km < NEAR_KM, specific),
        "distance.surroundings": total(around, specific) / (shapes.surroundings_km2[place] + 1),
        "distance.bordering": total((around + shared) / size, specific),
        "distance.lopsided": lopsided,
        "distance.beyond_north_south": np.maximum(least(north, specific), -most(north, specific)),
        "distance.beyond_east_west": np.maximum(least(east, specific), -most(east, specific)),
        "distance.latitude": least(latitude_gap, specific),
        "distance.middle_km": from_middle,
        "distance.middle_relative": from_middle / reach,
        "distance.middle_latitude": np.abs(poleward),
        "distance.poleward": poleward,
        "range.reach_km": reach,
        "range.places": total(np.ones(len(rows)), specific),
        "range.small_places": total(small, specific),
        "range.km2": total(size, specific),
        "range.smallest_km2": least(size, specific),
        "range.largest_km2": most(size, specific),
        "range.exclusive": most(mentions["exclusive"], lived),
        "range.span": most(mentions["span"], lived),
    }
    for other in (Role.SEASONAL, Role.INTRODUCED, Role.DOUBTFUL, Role.ASIDE):
        name, where = other.name.lower(), role == other
        columns |= {f"{name}.match": most(match, where), f"{name}.inside": most(inside, where)}
        columns[f"{name}.km"] = least(km, where)
    if native:  # For an objection, and no model: near 1 where a page says "introduced to" this very place.
        columns["introduced.same_place"] = most(np.minimum(inside, cover), role == Role.INTRODUCED)
    return columns
