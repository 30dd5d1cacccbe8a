"""What the gate lets through for a claim, and its JSON form (docs/reference.md lists the fields)."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from assistant.assessment import NO_EXPLANATION, Citation, Explanation, Section, Statement
from assistant.claims import Claim, Kind, OccurrenceClaim, Refusal, is_native_only, open_question
from retrieval.text import Text


class Outcome(StrEnum):
    ANSWERED = "answered"
    WITHHELD = "withheld"
    CLARIFY = "clarify"
    DECLINED = "declined"


def occurrence_answer(claim: Claim, present: bool) -> Text:
    """The sentence for an occurrence claim. Only a question that was put plainly gets "yes" or "no"."""
    assert isinstance(claim, OccurrenceClaim)
    key = f"answers.{'native' if claim.native_only else 'wild'}.{'yes' if present else 'no'}"
    fact = Text(key, taxon=claim.taxon_name, place=claim.place)
    opening = "bare" if claim.negated or claim.on_grid else "yes" if present else "no"
    return Text(f"answers.{opening}", fact=fact)


class Cell(NamedTuple):
    """One place of a map or one member of a list. There are thousands, so it holds little."""

    claim: Claim
    present: bool | None
    """None if it is withheld."""
    confidence: float | None
    sources: tuple[Citation, ...]

    def as_record(self) -> dict[str, Any]:
        if self.present is None:
            return _record(self, Kind.OCCURRENCE, Outcome.WITHHELD, None)
        return _record(self, Kind.OCCURRENCE, Outcome.ANSWERED, occurrence_answer(self.claim, self.present))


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
            key = "read_as.native" if claim.native_only else "read_as.wild"
            return Text(key, taxon=claim.taxon, place=claim.place)
        return None

    def as_record(self) -> dict[str, Any]:
        """The verdict as `ask --json` prints it."""
        answered, kind = self.outcome is Outcome.ANSWERED, self.kind
        record = _record(self, kind, self.outcome, self.text if answered else None) | {
            "statements": [
                {"text": str(s.text), "confidence": s.confidence, "sources": _sources(s.sources)}
                for s in self.statements
            ],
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
        "present": of.present,
        "answer": _worded(answer),
        "confidence": of.confidence,
        "sources": _sources(of.sources),
    }


def _sources(sources: tuple[Citation, ...]) -> list[dict[str, Any]]:
    return [
        {"name": str(s.name), "url": s.url, "quote": _worded(s.quote), "date": s.date or None}
        for s in sources
    ]


def _worded(text: Text | str | None) -> str | None:
    return str(text) if text else None
