"""What a source says of where a taxon occurs: counts of records, and checklist entries."""

from dataclasses import dataclass
from enum import StrEnum

from retrieval.origin import Origin
from retrieval.places.gazetteer import Place

ITSELF, ALL_LIFE = "itself", "life"


@dataclass(frozen=True)
class Records:
    """Known records to lay on a map: (longitude, latitude) points, or else the indexes of their places."""

    points: tuple[tuple[float, float], ...] = ()
    places: tuple[int, ...] = ()


@dataclass(frozen=True)
class Count:
    """A number of records of wild presence, which leaves out absences, fossils and captives."""

    records: int
    origin: Origin
    by_coordinates: bool = False
    """Only the records whose coordinates fall in the place were counted."""


class OccurrenceStatus(StrEnum):
    PRESENT = "present"
    INTRODUCED = "introduced"
    UNCERTAIN = "uncertain"
    ABSENT = "absent"


@dataclass(frozen=True)
class ChecklistEntry:
    place: Place
    status: OccurrenceStatus
    origin: Origin


PRESENCES = frozenset({OccurrenceStatus.PRESENT, OccurrenceStatus.INTRODUCED})
Counts = dict[Place | None, Count]
