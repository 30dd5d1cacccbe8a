"""What a reader makes of a publisher's files, in the publisher's own names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from retrieval.evidence import PRESENCES, OccurrenceStatus

RED_LIST_CODES = ("LC", "NT", "VU", "EN", "CR", "EW", "EX", "DD")
GONE_FROM_THE_WILD = ("EW", "EX")
Listing = tuple[str, OccurrenceStatus]
"""The key of a place, or the code of one of the release's `areas`, with the taxon's status there."""


@dataclass(slots=True, eq=False)
class ListedTaxon:
    """An accepted species, or one of its subspecies or varieties."""

    name: str
    groups: tuple[str, ...] = ()
    """The names of groups that hold it, widest first, ending in its family if the publisher gives that."""
    species: ListedTaxon | None = None
    """The species that a subspecies belongs to."""
    listings: list[Listing] = field(default_factory=list)
    range_text: str = ""
    red_list: str = ""
    growth_form: str = ""
    map_file: str = ""
    synonyms: list[str] = field(default_factory=list)
    weak_synonyms: Sequence[str] = ()
    """Names that count only where no taxon has them among its `synonyms`, such as later homonyms."""
    common_names: Sequence[str] = ()
    """The usual one comes first."""

    def mark_extinct(self) -> None:
        """Make every presence a former one. An assessed category is kept, as it may be more cautious."""
        self.red_list = self.red_list or "EX"
        self.listings = [(at, OccurrenceStatus.FORMER if s in PRESENCES else s) for at, s in self.listings]


class AreaPart(NamedTuple):
    """One of the gazetteer's places in a publisher's area."""

    place: str
    area: str = ""
    """The area's name, where a taxon may be in the area without being in this place."""


@dataclass(frozen=True)
class Release:
    taxa: list[ListedTaxon]
    edition: str = ""
    areas: Mapping[str, Sequence[AreaPart]] = field(default_factory=dict)
    language: str = "en"
    """The language of the common names."""


def red_list_code(text: str) -> str:
    """The category that a cell such as "CR (PE)" starts with. "Not evaluated" is none."""
    return text[:2] if text[:2] in RED_LIST_CODES and not text[2:3].isalpha() else ""
