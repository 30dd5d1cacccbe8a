"""Known records, to lay on a map. They are shown as they are, and move no confidence."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Records:
    points: tuple[tuple[float, float], ...] = ()
    """Longitude and latitude."""
    places: tuple[int, ...] = ()
    """The gazetteer's numbers of places that have records."""
