"""What a message asks: one `Claim` for each request in it, with a type for each kind of request."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from measures.open_qa.question import Question
from measures.screening.screening import Concern
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Found, Unresolved
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text, catalogue

TaxonName = Found[Taxon] | Unresolved
PlaceName = Found[Place] | Unresolved


class Kind(StrEnum):
    """The `kind` field of the output."""

    OCCURRENCE = "occurrence"
    OPEN = "open"
    RANGE = "range"
    LIST = "list"
    BRIEF = "brief"
    CLARIFY = "clarify"
    OFF_TOPIC = "off_topic"


@dataclass(frozen=True)
class Claim:
    """The names that a request is about. Each subclass adds what is asked of them."""

    kind: ClassVar[Kind] = Kind.OFF_TOPIC
    taxon_name: TaxonName | None = None
    place_name: PlaceName | None = None

    @property
    def taxon(self) -> Taxon | None:
        return self.taxon_name.value if isinstance(self.taxon_name, Found) else None

    @property
    def place(self) -> Place | None:
        return self.place_name.value if isinstance(self.place_name, Found) else None

    @property
    def unresolved(self) -> Unresolved | None:
        """The first thing that the user must be asked before this can be assessed."""
        return next((n for n in (self.taxon_name, self.place_name) if isinstance(n, Unresolved)), None)

    @property
    def notes(self) -> tuple[Text, ...]:
        """How the names were taken, where that differs from how they were written."""
        return tuple(n.note for n in (self.taxon_name, self.place_name) if isinstance(n, Found) and n.note)

    @property
    def request(self) -> Claim:
        """What the user asked for: the claim itself, unless it stands in for one that cannot go ahead."""
        return self


class Aspect(StrEnum):
    """What an occurrence claim asks. Each is scored as presence is, and the gate answers the rest."""

    PRESENCE = "presence"
    ORIGIN = "origin"
    """Is it native there, or introduced?"""
    INVASIVE = "invasive"
    EXTINCT = "extinct"
    """Has it died out there?"""
    FORMER = "former"
    """Did it use to live there?"""


@dataclass(frozen=True)
class Filters:
    """What narrows a list or a brief. A species must meet all of them."""

    native: bool = False
    introduced: bool = False
    invasive: bool = False
    endemic: bool = False
    categories: tuple[str, ...] = ()
    """Red List codes, such as "EN", of which the species must have one."""
    not_in: tuple[PlaceName, ...] = ()

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def excluded(self) -> list[Place]:
        """The places of `not_in`, once their names are settled."""
        return [name.value for name in self.not_in if isinstance(name, Found)]


@dataclass(frozen=True, kw_only=True)
class OccurrenceClaim(Claim):
    """Does the taxon live wild in the place?"""

    kind = Kind.OCCURRENCE
    native_only: bool = False
    introduced_only: bool = False
    """Asks whether it lives there because people brought it."""
    aspect: Aspect = Aspect.PRESENCE
    negated: bool = False
    """Asked in the negative, so that a bare "yes" or "no" could be taken either way."""
    on_grid: bool = False
    """One of the many pairs of a map or a list. Few of those are present, so they are calibrated apart."""


@dataclass(frozen=True, kw_only=True)
class OpenClaim(Claim):
    """Any other question, whose answer is looked for in passages of text."""

    kind = Kind.OPEN
    question: Question
    is_loose: bool = False
    """The subject's name is no one taxon, but can be searched for without asking the user."""
    is_caption: bool = False
    """The answer is the sentence above a map, which does not wait for the language model."""

    @property
    def unresolved(self) -> Unresolved | None:
        return None if self.is_loose else super().unresolved


@dataclass(frozen=True, kw_only=True)
class MapClaim(Claim):
    """Where does the taxon live, in the world or within the place?"""

    kind = Kind.RANGE
    by: Level | None = None
    """The units to draw the map in, if not the usual ones."""
    question: Question | None = None
    """The question as a chat message put it. Its answer becomes the map's caption."""


@dataclass(frozen=True, kw_only=True)
class RecordsClaim(Claim):
    """How many records do the sources hold of the taxon, in the place or anywhere?"""

    kind = Kind.OPEN
    latest: bool = False
    """Asks when it was last recorded."""
    question: Question | None = None
    """The same as an open question, for the taxon's page to answer if there are no records."""


@dataclass(frozen=True, kw_only=True)
class SightingsClaim(Claim):
    """What has been observed of the taxon in a town or a park? No model is calibrated on such places."""

    kind = Kind.OPEN
    locality: str
    within: Place | None = None


@dataclass(frozen=True, kw_only=True)
class FilteredClaim(Claim):
    """A request for the species of a place. With `filters` it needs no taxon."""

    filters: Filters = Filters()

    @property
    def unresolved(self) -> Unresolved | None:
        excluded = (name for name in self.filters.not_in if isinstance(name, Unresolved))
        return super().unresolved or next(excluded, None)

    @property
    def notes(self) -> tuple[Text, ...]:
        return (*super().notes, *(n.note for n in self.filters.not_in if isinstance(n, Found) and n.note))


@dataclass(frozen=True, kw_only=True)
class ListClaim(FilteredClaim):
    """Which species of the taxon live in the place?"""

    kind = Kind.LIST


@dataclass(frozen=True, kw_only=True)
class BriefClaim(FilteredClaim):
    """A summary of a taxon, a place, a taxon in a place, or the rows of a table."""

    kind = Kind.BRIEF
    title: Text | str = ""
    rows: tuple[Claim, ...] = ()
    """The taxon and any place of each usable row."""
    unused: tuple[Text, ...] = ()
    """Why each other row could not be used."""


@dataclass(frozen=True, kw_only=True)
class Clarification(Claim):
    """A question back to the user. Their reply completes the `pending` request."""

    kind = Kind.CLARIFY
    pending: Claim
    doubt: Unresolved | None = None
    """Asks whether to go on without some of the user's words. It comes after any question about a name."""

    @property
    def unresolved(self) -> Unresolved | None:
        return self.pending.unresolved or self.doubt

    @property
    def request(self) -> Claim:
        return self.pending


@dataclass(frozen=True, kw_only=True)
class Refusal(Claim):
    """A reply that says why a message, or one request in it, gets no answer."""

    why: Text
    refused: Claim = Claim()

    @classmethod
    def of(cls, claim: Claim, why: Text) -> Refusal:
        return cls(claim.taxon_name, claim.place_name, why=why, refused=claim)

    @property
    def request(self) -> Claim:
        return self.refused


@dataclass(frozen=True, kw_only=True)
class SafetyReferral(Claim):
    """An emergency, or a question for an expert on the spot. It gets fixed advice in place of an answer."""

    kind = Kind.OPEN
    concern: Concern
    language: str

    @property
    def advice(self) -> str:
        """The advice, in the language of the message."""
        return catalogue(self.language)(Text(f"safety.{self.concern}"))


def open_question(claim: Claim) -> Question | None:
    """The question in words that a claim holds, if it is of a kind that has one."""
    return claim.request.question if isinstance(claim.request, OpenClaim | MapClaim) else None


def is_native_only(claim: Claim) -> bool:
    if isinstance(claim.request, ListClaim):
        return claim.request.filters.native
    return isinstance(claim.request, OccurrenceClaim) and claim.request.native_only


def is_introduced_only(claim: Claim) -> bool:
    if isinstance(claim.request, ListClaim):
        return claim.request.filters.introduced
    return isinstance(claim.request, OccurrenceClaim) and claim.request.introduced_only
