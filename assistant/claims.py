"""What a message asks, one claim at a time."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from measures.open_qa.question import Question
from measures.screening.screening import Concern
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Found, Unresolved
from retrieval.taxa.taxonomy import Taxon

TaxonName = Found[Taxon] | Unresolved
PlaceName = Found[Place] | Unresolved


class Kind(StrEnum):
    OCCURRENCE = "occurrence"
    OPEN = "open"
    RANGE = "range"
    LIST = "list"
    BRIEF = "brief"
    CLARIFY = "clarify"
    OFF_TOPIC = "off_topic"


@dataclass(frozen=True)
class Claim:
    asked: Kind
    taxon_name: TaxonName | None = None
    place_name: PlaceName | None = None
    native_only: bool = False
    negated: bool = False
    """Asked in the negative, so that a bare "yes" or "no" could be taken either way."""
    doubt: Unresolved | None = None
    """Set when the names are clear but what is asked about them is not."""
    refusal: str = ""
    """Why the input could not be used at all."""
    concern: Concern | None = None
    """Set when the refusal is advice on safety."""
    question: Question | None = None
    """What is asked, where the answer is to be found in the pages."""
    loose_name: Unresolved | None = None
    """The subject of an open question, where that is no one taxon but need not be asked about."""
    on_grid: bool = False
    """It is one pair of a whole map or list, and was not asked about for any reason of its own."""
    by: Level | None = None
    """The units that a map is drawn in, where they are not the usual ones."""
    title: str = ""
    rows: tuple[Claim, ...] = ()
    unused: tuple[str, ...] = ()
    """A brief on a table has its name, its usable rows, and why each other row is not."""
    section: str = ""
    """Where it belongs in a brief."""
    given: Claim | None = None
    """It is shown only if that is answered as present."""

    @property
    def taxon(self) -> Taxon | None:
        return self.taxon_name.value if isinstance(self.taxon_name, Found) else None

    @property
    def place(self) -> Place | None:
        return self.place_name.value if isinstance(self.place_name, Found) else None

    @property
    def unresolved(self) -> Unresolved | None:
        """The first thing that must be asked back."""
        names = (self.taxon_name, self.place_name, self.doubt)
        return next((name for name in names if isinstance(name, Unresolved)), None)

    @property
    def kind(self) -> Kind:
        return Kind.CLARIFY if self.unresolved else self.asked

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(
            str(name.note)
            for name in (self.taxon_name, self.place_name)
            if isinstance(name, Found) and name.note
        )
