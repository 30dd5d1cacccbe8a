"""Compass parts of a place: "northern Peru"."""

import numpy as np
from numpy.typing import NDArray

DIRECTIONS = (
    "", "north", "south", "east", "west", "northeast", "northwest", "southeast", "southwest", "central",
)  # fmt: skip
"""The empty direction stands for the whole place."""
SIDE_SHARE, CORNER_SHARE = 0.45, 0.3  # Of a place's area, in "north" and in "northeast".
FEWEST_POINTS = 4
Floats = NDArray[np.floating]


def part(direction: str, lat: Floats, lon: Floats, km2: Floats) -> NDArray[np.bool_]:
    """Which of a place's points lie in the named part of it."""
    if not direction or len(lat) < FEWEST_POINTS:
        return np.ones(len(lat), dtype=bool)
    middle = np.degrees(np.angle(np.sum(km2 * np.exp(1j * np.radians(lon)))))  # Safe at the date line.
    north, east = _rank(lat, km2), _rank((lon - middle + 180) % 360, km2)
    along = ("north" in direction) - ("south" in direction)
    across = ("east" in direction) - ("west" in direction)
    score = -np.hypot(north, east) if direction == "central" else along * north + across * east
    chosen = _rank(score, km2) >= 0.5 - (CORNER_SHARE if along and across else SIDE_SHARE)
    return chosen | (score == score.max())


def _rank(values: Floats, weights: Floats) -> Floats:
    """The weighted quantile of each value, from −0.5 to 0.5."""
    order = np.argsort(values, kind="stable")
    ranks = np.empty(len(values))
    ranks[order] = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    return ranks - 0.5
