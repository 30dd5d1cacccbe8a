"""What sources of records and checklists say, whether they are services or imports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from retrieval.origin import Origin
from retrieval.places.gazetteer import Place
from retrieval.taxa.taxonomy import Taxon

ITSELF, ALL_LIFE = "itself", "life"


@dataclass(frozen=True)
class Records:
    """Known records, to lay on a map."""

    points: tuple[tuple[float, float], ...] = ()
    """Longitude and latitude."""
    places: tuple[int, ...] = ()
    """The gazetteer's numbers of places that have records."""


@dataclass(frozen=True)
class Count:
    """Of wild, present records: never of absences, fossils or captives."""

    records: int
    origin: Origin
    by_coordinates: bool = False


class OccurrenceStatus(StrEnum):
    PRESENT = "present"
    INTRODUCED = "introduced"
    UNCERTAIN = "uncertain"
    ABSENT = "absent"


@dataclass(frozen=True)
class ChecklistEntry:
    """One line of a checklist."""

    place: Place
    status: OccurrenceStatus
    origin: Origin


class RecordSource(Protocol):
    key: str
    """Identifies it in a profile."""

    def counts(self, taxon: Taxon, rank: str, places: Sequence[Place | None]) -> dict[Place | None, Count]:
        """Of the taxon's group of that rank, which may also be `ITSELF` or `ALL_LIFE`. None is the world.

        A place is left out if the taxon or the place is unknown to the source: that is not a zero.
        A service that is down raises `ServiceDownError`.
        """
