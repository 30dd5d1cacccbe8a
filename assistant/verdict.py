"""What the gate lets through for a claim, and its JSON form (docs/reference.md lists the fields)."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from assistant.assessment import NO_EXPLANATION, Basis, Citation, Explanation, Section, Statement
from assistant.claims import (
    Aspect,
    Claim,
    Kind,
    OccurrenceClaim,
    RecordsClaim,
    Refusal,
    is_introduced_only,
    is_native_only,
    open_question,
)
from retrieval.evidence import OccurrenceStatus
from retrieval.text import Text


class Outcome(StrEnum):
    ANSWERED = "answered"
    WITHHELD = "withheld"
    CLARIFY = "clarify"
    DECLINED = "declined"


def question_of(claim: Claim) -> str:
    """Which question of presence a claim asks, as the sentences' keys name it."""
    return "native" if is_native_only(claim) else "introduced" if is_introduced_only(claim) else "wild"


def occurrence_fact(claim: Claim, present: bool, question: str = "") -> Text:
    """The clause that answers `question`, which is by default the claim's own."""
    key = f"{question or question_of(claim)}.{'yes' if present else 'no'}"
    return Text(f"answers.{key}", taxon=claim.taxon_name, place=claim.place)


def is_put_plainly(claim: Claim) -> bool:
    """Whether a bare "yes" would be taken to mean that the taxon is there."""
    assert isinstance(claim, OccurrenceClaim)
    return claim.aspect is Aspect.PRESENCE and not (claim.negated or claim.on_grid)


def occurrence_answer(claim: Claim, present: bool) -> Text:
    """The sentence for an occurrence claim. Only a question that was put plainly gets "yes" or "no"."""
    opening = "bare" if not is_put_plainly(claim) else "yes" if present else "no"
    return Text(f"answers.{opening}", fact=occurrence_fact(claim, present))


class Cell(NamedTuple):
    """One gated pair, such as a place of a map or a member of a list. The fields mirror the output's."""

    claim: Claim
    present: bool | None
    """None if it is withheld."""
    confidence: float | None
    sources: tuple[Citation, ...]
    origin: OccurrenceStatus | None = None
    basis: Basis | None = None
    text: Text | None = None
    """The answer, where it is not the usual sentence. There are thousands of cells, so that is not kept."""
    facts: tuple[Statement, ...] = ()
    """What sources say of a member besides, such as its Red List category."""
    notes: tuple[Text, ...] = ()

    @property
    def answer(self) -> Text | None:
        return None if self.present is None else self.text or occurrence_answer(self.claim, self.present)

    def as_record(self) -> dict[str, Any]:
        outcome = Outcome.WITHHELD if self.present is None else Outcome.ANSWERED
        record = _record(self, Kind.OCCURRENCE, outcome, self.answer)
        return record | {"statements": _statements(self.facts), "notes": list(map(str, self.notes))}


@dataclass(frozen=True)
class Verdict:
    """The reply to one claim at one threshold. The fields mirror the output's."""

    claim: Claim
    outcome: Outcome
    text: Text | str
    """The answer, or else the question back or the reason why there is none."""
    threshold: float
    present: bool | None = None
    confidence: float | None = None
    origin: OccurrenceStatus | None = None
    """With a "yes": native or introduced, if that is sure enough too."""
    basis: Basis | None = None
    quoted: bool = False
    """The answer is a source's own sentence, so it has no confidence."""
    explanation: Explanation = NO_EXPLANATION
    elsewhere: Text | None = None
    missing: tuple[Text, ...] = ()
    sources: tuple[Citation, ...] = ()
    notes: tuple[Text, ...] = ()
    choices: tuple[Text | str, ...] = ()
    """Messages that the user could send next."""
    statements: tuple[Statement, ...] = ()
    cells: tuple[Cell, ...] = ()
    """Every place of a map, or the members of a list that are answered as present."""
    unsure: tuple[Cell, ...] = ()
    """The withheld members of a list that may be named, the best known first."""
    map_note: Text | None = None
    """Why a map shows no presence, or is drawn in coarser units than usual. It is among the `notes` too."""
    withheld: int = 0
    """How many species a list or a brief leaves out for want of confidence."""
    findings: tuple[Verdict, ...] = ()
    """The parts of a brief. Each has a `section`."""
    section: Section | None = None

    @property
    def message(self) -> str:
        return str(self.text)

    @property
    def kind(self) -> Kind:
        """A refused request keeps its own kind."""
        return self.claim.refused.kind if isinstance(self.claim, Refusal) else self.claim.kind

    @property
    def read_as(self) -> Text | None:
        """The question as it was understood."""
        claim = self.claim.request
        if question := open_question(claim):
            if not (question.is_plain and claim.taxon):
                return Text("read_as.other", question=question)
            return Text(f"read_as.topics.{question.topic.name}", subject=claim.taxon_name, rank=question.rank)
        if isinstance(claim, OccurrenceClaim) and claim.taxon and claim.place:
            key = question_of(claim) if claim.aspect is Aspect.PRESENCE else claim.aspect
            return Text(f"read_as.{key}", taxon=claim.taxon_name, place=claim.place)
        if isinstance(claim, RecordsClaim) and claim.taxon:
            where = Text("sightings.where.in", place=claim.place) if claim.place else ""
            return Text(
                "read_as.latest" if claim.latest else "read_as.records", taxon=claim.taxon, where=where
            )
        return None

    def as_record(self) -> dict[str, Any]:
        """The verdict as `ask --json` prints it."""
        answered, kind = self.outcome is Outcome.ANSWERED, self.kind
        record = _record(self, kind, self.outcome, self.text if answered else None) | {
            "statements": _statements(self.statements),
            "confidence_of": None if self.confidence is None else "answer",
            "quoted": self.quoted,
            "threshold": self.threshold,
            "read_as": _worded(self.read_as),
            "message": None if answered else self.message,
            "choices": list(map(str, self.choices)),
            "notes": list(map(str, self.notes)),
            "elsewhere": _worded(self.elsewhere),
            "reasons": [
                {"text": str(reason.text), "effect": "raised" if reason.raised else "lowered"}
                for reason in self.explanation.reasons
            ],
            "missing": list(map(str, self.missing)),
        }
        if kind in (Kind.RANGE, Kind.LIST):
            record["places" if kind is Kind.RANGE else "members"] = [cell.as_record() for cell in self.cells]
        if kind is Kind.LIST:
            record["withheld_taxa"] = [cell.claim.taxon.name for cell in self.unsure if cell.claim.taxon]
        if kind is Kind.BRIEF:
            record["findings"] = [finding.as_record() for finding in self.findings]
        if kind in (Kind.LIST, Kind.BRIEF):
            record["withheld"] = self.withheld
        return record


def _record(of: Verdict | Cell, kind: Kind, outcome: Outcome, answer: Text | str | None) -> dict[str, Any]:
    """The fields that a cell shares with a whole verdict."""
    taxon, place = of.claim.taxon, of.claim.place
    return {
        "kind": kind.value,
        "taxon": taxon.name if taxon else None,
        "place": place.code if place else None,
        "place_name": place.name if place else None,
        "outcome": outcome.value,
        "native_only": is_native_only(of.claim),
        "introduced_only": is_introduced_only(of.claim),
        "present": of.present,
        "answer": _worded(answer),
        "confidence": of.confidence,
        "origin": of.origin.value if of.origin else None,
        "basis": of.basis.value if of.basis else None,
        "sources": _sources(of.sources),
    }


def _statements(statements: tuple[Statement, ...]) -> list[dict[str, Any]]:
    return [
        {"text": str(s.text), "confidence": s.confidence, "sources": _sources(s.sources)} for s in statements
    ]


def _sources(sources: tuple[Citation, ...]) -> list[dict[str, Any]]:
    return [
        {"name": str(s.name), "url": s.url, "quote": _worded(s.quote), "date": s.date or None}
        for s in sources
    ]


def _worded(text: Text | str | None) -> str | None:
    return str(text) if text else None
