"""What was found for a claim, before any threshold is applied: a type for each kind of result.

Only the gate may turn these into something that a user sees.
"""

from dataclasses import dataclass
from enum import StrEnum

from assistant.claims import Claim
from retrieval.evidence import OccurrenceStatus
from retrieval.places.gazetteer import Place
from retrieval.text import Text


@dataclass(frozen=True)
class Citation:
    name: Text | str
    url: str
    """Empty for an import or a range note."""
    quote: Text | str = ""
    title: Text | str = ""
    date: str = ""
    """When the source was copied, in ISO form."""

    @property
    def short_name(self) -> Text | str:
        """The name without a pack's edition, to stand in a sentence."""
        return str(self.name.facts.get("title", self.name)) if isinstance(self.name, Text) else self.name

    @property
    def basis(self) -> Basis:
        """What a source's word rests on. A page or a document has its own title, and a checklist none."""
        return Basis.PASSAGE if isinstance(self.title, str) else Basis.CHECKLIST


@dataclass(frozen=True)
class Statement:
    """A further sentence under an answer: a member of a list, a species' origin, or a quotation."""

    text: Text | str
    sources: tuple[Citation, ...]
    confidence: float | None = None
    """None for a quotation or an attributed fact, which is its source's word and no prediction."""
    is_attributed: bool = False
    """The sentence is Surefinch's, but says only what the source that it names says."""


@dataclass(frozen=True)
class Reason:
    text: Text
    raised: bool
    """Whether it raised the confidence in the prediction, or lowered it."""


@dataclass(frozen=True)
class Explanation:
    """Why a prediction was made, with the evidence itself for those who want to see it."""

    reasons: tuple[Reason, ...] = ()
    remark: Text | None = None
    """What the language model said, and how much that counted."""
    passages: tuple[Citation, ...] = ()
    votes: tuple[tuple[str, float, float], ...] = ()
    """Each phrasing that was put to the language model, with its chances of "yes" and of "no"."""
    dropout: tuple[float, ...] = ()
    """The language model's chance of "yes" under each dropout mask."""
    agreeing: tuple[bool, ...] = ()
    """Whether each of the language model's sampled drafts gave the answer."""
    steps: tuple[tuple[str, float], ...] = ()
    """The log-odds of presence after each step of scoring. Only the last is calibrated."""


NO_EXPLANATION = Explanation()


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """All that may be shown when there is no answer, so none of these fields may give one away.

    This class by itself is the result when nothing could be assessed.
    """

    claim: Claim
    sources: tuple[Citation, ...] = ()
    cautions: tuple[Text, ...] = ()
    missing: tuple[Text, ...] = ()
    """What would have helped."""
    instead: tuple[Text | str, ...] = ()
    """Related questions that could be assessed."""

    @property
    def size(self) -> int:
        """How many assessments this is made of, as a measure of its memory."""
        return 1


class Basis(StrEnum):
    """What an answer rests on: the `basis` field of the output."""

    CHECKLIST = "checklist"
    RECORDS = "records"
    PASSAGE = "passage"
    CLASSIFICATION = "classification"
    INFERENCE = "inference"
    MODEL = "model"


@dataclass(frozen=True)
class SourceWord:
    """What one source says outright of a taxon in a place. It claims nothing beyond that source."""

    status: OccurrenceStatus
    place: Place | None
    """The place that the source names, which may lie in or around the one asked about. None is everywhere."""
    cited: Citation
    is_own: bool = False
    """The source is a checklist that the user imported."""
    survives_in_captivity: bool = False
    """With FORMER everywhere: the source gives it as extinct only in the wild."""


@dataclass(frozen=True, kw_only=True)
class Prediction(Assessment):
    """Whether a taxon lives in a place."""

    present: bool
    confidence: float
    explanation: Explanation = NO_EXPLANATION
    elsewhere: Text | None = None
    """Where the taxon's page puts it, to show with a "no"."""
    basis: Basis = Basis.INFERENCE
    native: float | None = None
    introduced: float | None = None
    """The chances that the taxon lives there as a native, and that it does as an introduction."""
    words: tuple[SourceWord, ...] = ()
    """What checklists and pages say outright of this pair, the user's own first."""


@dataclass(frozen=True, kw_only=True)
class Answer(Assessment):
    """The best answer to an open question."""

    text: str
    confidence: float
    cited: Citation
    """The passage that the answer rests on."""
    explanation: Explanation
    further: tuple[Statement, ...] = ()
    basis: Basis = Basis.PASSAGE


@dataclass(frozen=True, kw_only=True)
class Quotation(Assessment):
    """A source's own sentences, for a request such as "tell me about otters" that asks for no one fact."""

    sentences: tuple[Statement, ...]


@dataclass(frozen=True, kw_only=True)
class RecordFacts(Assessment):
    """Counts or dates of records, each attributed to the source that holds them."""

    facts: tuple[Statement, ...]
    prediction: Prediction | None = None
    """For a town, the judgement that the place around it rules the taxon out."""


@dataclass(frozen=True, kw_only=True)
class Member(Assessment):
    """A species of a list or a brief, with all else that its filters claim of it."""

    here: Assessment
    elsewhere: tuple[Assessment, ...] = ()
    """The species in each place that it must be absent from."""
    facts: tuple[Statement, ...] = ()
    """The sources' words by which it meets the other filters, such as its Red List category."""

    @property
    def size(self) -> int:
        return 1 + len(self.elsewhere)


@dataclass(frozen=True, kw_only=True)
class Grid(Assessment):
    """A list, with a cell for each species of a group; or a map, with one for each place."""

    cells: tuple[Assessment, ...]

    @property
    def size(self) -> int:
        return 1 + len(self.cells)


@dataclass(frozen=True, kw_only=True)
class SpeciesList(Grid):
    is_shortlist: bool = False
    """The species were picked for being likely there, so to name a withheld one would give it away."""


@dataclass(frozen=True, kw_only=True)
class RangeMap(Grid):
    caption: Assessment
    coarser: tuple[tuple[Assessment, ...], ...] = ()
    """The cells of the same map at each coarser level, to fall back on: states, and then the country."""
    refined: frozenset[int] = frozenset()
    """The positions of the cells that the language model has been asked about."""


class Section(StrEnum):
    """The parts of a brief. Most are named after the topic of the open question that fills them."""

    OVERVIEW = "overview"
    OCCURRENCE = "occurrence"
    RANGE = "range"
    STATUS = "status"
    REPORTED = "reported"
    """What a page says of a species' status, for when the status itself is not certain enough."""
    THREATS = "threats"
    MAP = "map"


@dataclass(frozen=True)
class BriefPart:
    section: Section
    assessment: Assessment
    given: Claim | None = None
    """The part is shown only if this occurrence claim is answered as present."""


@dataclass(frozen=True, kw_only=True)
class Brief(Assessment):
    parts: tuple[BriefPart, ...]

    @property
    def size(self) -> int:
        return 1 + sum(part.assessment.size for part in self.parts)
