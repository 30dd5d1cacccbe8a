"""How a place relates to the places that a taxon's own page names."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retrieval.ranges.grounding import Role
from retrieval.ranges.range_index import EARTH_KM, RangeIndex, Shapes

Columns = dict[str, NDArray[np.floating]]
COVERED, INSIDE = 0.3, 0.9
NEAR_KM = 600


def arc_km(cosine: NDArray[np.floating]) -> NDArray[np.floating]:
    return EARTH_KM * np.arccos(np.clip(cosine, -1, 1))


def range_text(
    range_index: RangeIndex, own: Sequence[slice], shapes: Shapes, nested: NDArray[np.integer], native: bool
) -> Columns:
    """`own` holds each pair's rows of the atlas. No text gives NaN.

    `nested` holds the rows of `shapes` for each pair's place, its state and its country.
    Where a place has no state or country, it stands in for them.
    """
    place, state, country = nested
    # One entry for each mention of each pair.
    rows = np.concatenate([np.arange(span.start, span.stop) for span in own])
    pair = np.repeat(np.arange(len(own)), [span.stop - span.start for span in own])
    mentions, at = range_index.mentions[rows], place[pair]
    area, role, lived, specific = (
        mentions["area"],
        mentions["role"],
        range_index.lived[rows],
        range_index.specific[rows],
    )

    def most(values: NDArray, where: NDArray[np.bool_]) -> NDArray[np.floating]:
        result = np.full(len(own), np.nan)
        np.fmax.at(result, pair[where], values[where].astype(float))
        return result

    def least(values: NDArray, where: NDArray[np.bool_]) -> NDArray[np.floating]:
        return -most(-values, where)

    def total(values: NDArray, where: NDArray[np.bool_]) -> NDArray[np.floating]:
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
    towards, centre = range_index.centre[area], shapes.centre[at]
    cosine = np.sum(towards * centre, axis=1)
    relation = towards - cosine[:, None] * centre
    relation /= np.linalg.norm(relation, axis=1, keepdims=True) + 1e-9
    pull = 1 / (km + NEAR_KM)
    lopsided = np.linalg.norm([total(pull * axis, specific) for axis in relation.T], axis=0) / total(
        pull, specific
    )
    north = np.arcsin(towards[:, 2]) - np.arcsin(centre[:, 2])
    east = np.angle((towards[:, 0] + 1j * towards[:, 1]) * (centre[:, 0] - 1j * centre[:, 1]))
    climate = np.abs(
        np.abs(np.arcsin(range_index.sample[area][:, :, 2])) - np.abs(np.arcsin(centre[:, 2:]))
    ).min(axis=1)
    middle = np.array([total(axis, specific) for axis in towards.T]).T
    middle /= np.linalg.norm(middle, axis=1, keepdims=True) + 1e-9
    from_middle = arc_km(np.sum(middle * shapes.centre[place], axis=1))
    poleward = np.abs(np.arcsin(shapes.centre[place, 2])) - np.abs(np.arcsin(middle[:, 2]))
    reach = most(arc_km(np.sum(middle[pair] * towards, axis=1)) + np.sqrt(size / np.pi), specific)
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
        "distance.latitude": least(climate, specific),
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
        columns |= {f"{name}.km": least(km, where)}
    return columns
