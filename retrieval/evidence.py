"""What sources return: counts of records, checklist entries and chunks of text, each with its origin."""

from dataclasses import dataclass
from enum import StrEnum

from retrieval.mention import Mention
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
    edition: str = ""
    """The publisher's name for the release of a pack, such as "v2.4"."""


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
class RangeDescription:
    """A checklist's account of a range in prose, with a line for each subspecies, and the areas it names."""

    text: str
    mentions: tuple[Mention, ...]
    origin: Origin


@dataclass(frozen=True)
class Sightings:
    """What a service's members have observed of a taxon in a place. It is quoted, and never scored."""

    place: str
    """The service's own name for the place."""
    species: tuple[tuple[str, str, int], ...]
    """The most observed species, each with its scientific name, common name and number of observations."""
    total_species: int
    origin: Origin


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
    last_seen: str = ""
    """The date of the latest record in ISO form, to the day, month or year. Empty if it is not known."""


class OccurrenceStatus(StrEnum):
    """What is said of a taxon in a place. Where a table's row says several, the earliest of these wins."""

    UNKNOWN = "unknown"
    """The words are not in the vocabulary, or contradict one another."""
    FOSSIL = "fossil"
    NOT_WILD = "not_wild"
    UNCERTAIN = "uncertain"
    FORMER = "former"
    """The taxon has died out there."""
    ABSENT = "absent"
    INVASIVE = "invasive"
    INTRODUCED = "introduced"
    NATIVE = "native"
    PRESENT = "present"


@dataclass(frozen=True)
class ChecklistEntry:
    place: Place
    status: OccurrenceStatus
    origin: Origin
    area: str = ""
    """The name of a wider area that the entry is really about, of which `place` is only one part."""


INTRODUCTIONS = frozenset({OccurrenceStatus.INTRODUCED, OccurrenceStatus.INVASIVE})
PRESENCES = INTRODUCTIONS | {OccurrenceStatus.NATIVE, OccurrenceStatus.PRESENT}
ABSENCES = frozenset({OccurrenceStatus.ABSENT, OccurrenceStatus.FORMER})
Counts = dict[Place | None, Count]
