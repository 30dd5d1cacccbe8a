"""Features of how a place relates to the areas that a text on a taxon names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measures.arrays import Indices, Mask, Values
from retrieval.mention import Role
from retrieval.ranges.range_index import MentionTable
from retrieval.ranges.shapes import EARTH_KM, INSIDE, Overlaps

Columns = dict[str, Values]
"""Features by name, each with a value for every pair of a batch."""
COVERED = 0.3
"""An area covers a place if it holds more than this share of it."""
NEAR_KM = 600
STRETCH_REACH = 4


def arc_km(cosine: Values) -> Values:
    return EARTH_KM * np.arccos(np.clip(cosine, -1, 1))


def range_text(table: MentionTable, own: Sequence[slice], overlaps: Overlaps, nested: Indices) -> Columns:
    """Each feature sums up one pair's mentions of areas, and is NaN if there are none of its kind.

    `own` holds each pair's rows of the table. `nested` holds the rows of `overlaps` for each pair's
    place, its state and its country. Where a place has no state or country, it stands in for them.
    """
    (place, state, country), shapes, areas = nested, overlaps.shapes, table.areas
    # One entry for each mention of each pair.
    rows = np.concatenate([np.arange(span.start, span.stop) for span in own])
    pair = np.repeat(np.arange(len(own)), [span.stop - span.start for span in own])
    mentions, at = table.mentions[rows], place[pair]
    area, role = mentions["area"], mentions["role"]
    lived, specific = table.lived[rows], table.specific[rows]

    def most(values: NDArray[Any], where: Mask) -> Values:
        result = np.full(len(own), np.nan)
        np.fmax.at(result, pair[where], values[where].astype(float))
        return result

    def least(values: NDArray[Any], where: Mask) -> Values:
        return -most(-values, where)

    def total(values: NDArray[Any], where: Mask) -> Values:
        sums = np.bincount(pair[where], values[where], len(own))
        return np.where(np.bincount(pair[where], minlength=len(own)), sums, np.nan)

    shared, size = overlaps.shared_km2[at, area], areas.km2[area]
    inside, cover = shared / size, shared / shapes.km2[at]
    natural = lived
    established = (role == Role.INTRODUCED) & (inside > INSIDE)  # To be introduced there is to live there.
    lived, specific = lived | established, specific | established
    match = np.maximum(inside, cover)
    around = overlaps.shared_surroundings_km2[at, area]
    km = np.zeros(len(rows))
    km[shared == 0] = _closest_km(overlaps, at[shared == 0], area[shared == 0])
    # Points on the globe are unit vectors.
    area_centre, centre = areas.centre[area], shapes.centre[at]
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
    distinct, position = np.unique(area, return_inverse=True)
    from_equator = np.abs(np.arcsin(areas.sample[distinct, :, 2]))[position]
    latitude_gap = np.abs(from_equator - np.abs(np.arcsin(centre[:, 2:], dtype=np.float32))).min(axis=1)
    middle = np.array([total(axis, specific) for axis in area_centre.T]).T
    middle /= np.linalg.norm(middle, axis=1, keepdims=True) + 1e-9
    from_middle = arc_km(np.sum(middle * shapes.centre[place], axis=1))
    poleward = np.abs(np.arcsin(shapes.centre[place, 2])) - np.abs(np.arcsin(middle[:, 2]))
    reach = most(arc_km(np.sum(middle[pair] * area_centre, axis=1)) + np.sqrt(size / np.pi), specific)
    small = specific & (size < 3e6)
    off_line, detour = _off_stretch(mentions, pair, specific, area_centre, centre)
    stretch = np.isfinite(detour)

    columns = {
        "named.inside": most(inside, lived),
        "named.native": most(match, natural),
        "named.native_inside": most(inside, natural),
        "named.inside_resident": most(inside, lived & (role != Role.SEASONAL)),
        "named.inside_specific": most(inside, specific),
        "named.inside_state": most(overlaps.shared_km2[state[pair], area] / size, lived),
        "named.in_country": most(overlaps.shared_km2[country[pair], area] / size, lived),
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
        "distance.stretch_km": least(off_line - np.sqrt(shapes.km2[at] / np.pi), stretch),
        "distance.detour": least(detour, stretch),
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
    columns["introduced.same_place"] = most(np.minimum(inside, cover), role == Role.INTRODUCED)
    return columns


def _closest_km(overlaps: Overlaps, place: Indices, area: Indices) -> Values:
    """The gap between each place and its area. Each distinct pair is measured once."""
    count = len(overlaps.areas.km2)
    distinct, position = np.unique(place * count + area, return_inverse=True)
    cosines = overlaps.areas.sample[distinct % count] @ overlaps.shapes.sample[distinct // count].mT
    return arc_km(cosines.max(axis=(1, 2), initial=-1)).round()[position]


def _off_stretch(
    mentions: NDArray[np.void], pair: Indices, specific: Mask, ends: Values, place: Values
) -> tuple[Values, Values]:
    """How far a place lies off a stretch such as "Mexico to Peru", and how much longer it is by way of it.

    Each mention that ends a stretch is tried with the few before it in its sentence. Others give infinity.
    """
    off_line, detour = np.full((2, len(pair)), np.inf)
    kept = np.flatnonzero(specific)
    for back in range(1, STRETCH_REACH + 1):
        start, end = kept[:-back], kept[back:]
        joined = (pair[start] == pair[end]) & (mentions["sentence"][start] == mentions["sentence"][end])
        start, end = (rows[joined & mentions["span"][end]] for rows in (start, end))
        first, chord = ends[start], ends[end] - ends[start]
        length = np.linalg.norm(chord, axis=1) + 1e-6
        along = np.clip(np.sum((place[end] - first) * chord, axis=1) / length**2, 0, 1)
        nearest = first + along[:, None] * chord
        km = arc_km(np.sum(nearest * place[end], axis=1) / (np.linalg.norm(nearest, axis=1) + 1e-9))
        by_way = sum(np.linalg.norm(ends[rows] - place[end], axis=1) for rows in (start, end)) / length
        off_line[end], detour[end] = np.minimum(off_line[end], km), np.minimum(detour[end], by_way)
    return off_line, detour
