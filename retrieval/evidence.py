"""What sources return: counts of records, checklist entries and chunks of text, each with its origin."""

from dataclasses import dataclass
from enum import StrEnum

from retrieval.places.gazetteer import Place

ITSELF, ALL_LIFE = "itself", "life"
"""The ranks at which records are counted, besides "genus", "family" and so on."""


@dataclass(frozen=True)
class Origin:
    """Where a fact came from, so that an answer can cite it."""

    source: str
    url: str
    date: str
    """When the fact was fetched or imported, in ISO form."""


@dataclass(frozen=True)
class Chunk:
    """A paragraph or so of a whole Wikipedia article, or of a user's document."""

    text: str
    title: str
    origin: Origin
    subject: str = ""
    """The scientific name of the taxon that the document is about, if it is about one."""
    opening: bool = False
    """The chunk is from the start of the document, and so is like a lead."""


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
    """What is said of a taxon in a place. Where a table's row says several, the earliest of these wins."""

    UNKNOWN = "unknown"
    """The words are not in the vocabulary, or contradict one another."""
    FOSSIL = "fossil"
    NOT_WILD = "not_wild"
    UNCERTAIN = "uncertain"
    ABSENT = "absent"
    INTRODUCED = "introduced"
    PRESENT = "present"


@dataclass(frozen=True)
class ChecklistEntry:
    place: Place
    status: OccurrenceStatus
    origin: Origin


PRESENCES = frozenset({OccurrenceStatus.PRESENT, OccurrenceStatus.INTRODUCED})
Counts = dict[Place | None, Count]
