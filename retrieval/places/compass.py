"""Compass parts of a place: "northern Peru"."""

import numpy as np
from numpy.typing import NDArray

DIRECTIONS = (
    "", "north", "south", "east", "west", "northeast", "northwest", "southeast", "southwest", "central",
)  # fmt: skip
"""The first is the whole place."""
SIDE_SHARE = 0.45
CORNER_SHARE = 0.3
FEWEST_POINTS = 4


def part(
    direction: str, lat: NDArray[np.floating], lon: NDArray[np.floating], km2: NDArray[np.floating]
) -> NDArray[np.bool_]:
    """Which of a place's points lie in the named part of it."""
    if not direction or len(lat) < FEWEST_POINTS:
        return np.ones(len(lat), dtype=bool)
    middle = np.degrees(np.angle(np.sum(km2 * np.exp(1j * np.radians(lon)))))
    north, east = _rank(lat, km2), _rank((lon - middle + 180) % 360, km2)
    along = ("north" in direction) - ("south" in direction)
    across = ("east" in direction) - ("west" in direction)
    score = -np.hypot(north, east) if direction == "central" else along * north + across * east
    chosen = _rank(score, km2) >= 0.5 - (CORNER_SHARE if along and across else SIDE_SHARE)
    return chosen | (score == score.max())


def _rank(values: NDArray[np.floating], weights: NDArray[np.floating]) -> NDArray[np.floating]:
    """The weighted quantile of each value, from −0.5 to 0.5."""
    order = np.argsort(values, kind="stable")
    ranks = np.empty(len(values))
    ranks[order] = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    return ranks - 0.5
