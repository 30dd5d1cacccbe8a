"""What may be shown of a claim, and its fields in docs/reference.md."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from assistant import wording
from assistant.assessment import Citation, EvidenceDetail, Reason, Statement
from assistant.claims import Claim, Kind


class Outcome(StrEnum):
    ANSWERED = "answered"
    WITHHELD = "withheld"
    CLARIFY = "clarify"
    DECLINED = "declined"


class Cell(NamedTuple):
    """One place of a map or one member of a list. There are thousands, so it holds little."""

    claim: Claim
    present: bool | None
    """None if it is withheld."""
    confidence: float | None
    sources: tuple[Citation, ...]

    @property
    def answer(self) -> str:
        return "" if self.present is None else wording.answer(self.claim, self.present)

    def as_record(self) -> dict[str, Any]:
        outcome = Outcome.WITHHELD if self.present is None else Outcome.ANSWERED
        return _record(self.claim, outcome, self.present, self.answer, self.confidence, self.sources)


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    outcome: Outcome
    message: str
    """The answer, or else the question or the reason why there is none."""
    threshold: float
    """The one that it was gated at."""
    present: bool | None = None
    confidence: float | None = None
    reasons: tuple[Reason, ...] = ()
    remark: str = ""
    elsewhere: str = ""
    missing: tuple[str, ...] = ()
    sources: tuple[Citation, ...] = ()
    notes: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    statements: tuple[Statement, ...] = ()
    quoted: bool = False
    detail: EvidenceDetail | None = None
    cells: tuple[Cell, ...] = ()
    """Every place of a map, or the members of a list that are answered as present."""
    withheld: int = 0
    """How many species a list or a brief leaves out for want of confidence."""
    findings: tuple[Verdict, ...] = ()
    """Of a brief."""

    def as_record(self) -> dict[str, Any]:
        answered = self.outcome is Outcome.ANSWERED
        answer = self.message if answered else ""
        record = _record(self.claim, self.outcome, self.present, answer, self.confidence, self.sources) | {
            "statements": [
                {"text": s.text, "confidence": s.confidence, "sources": _sources(s.sources)}
                for s in self.statements
            ],
            "confidence_of": None if self.confidence is None else "support" if self.quoted else "answer",
            "threshold": self.threshold,
            "read_as": wording.read_as(self.claim) or None,
            "message": None if answered else self.message,
            "choices": list(self.choices),
            "notes": list(self.notes),
            "elsewhere": self.elsewhere or None,
            "reasons": [
                {"text": r.text, "effect": "raised" if r.raised else "lowered"} for r in self.reasons
            ],
            "missing": list(self.missing),
        }
        cells = [cell.as_record() for cell in self.cells]
        wholes: dict[Kind, dict[str, Any]] = {
            Kind.RANGE: {"places": cells},
            Kind.LIST: {"members": cells, "withheld": self.withheld},
            Kind.BRIEF: {
                "findings": [found.as_record() for found in self.findings],
                "withheld": self.withheld,
            },
        }
        return record | wholes.get(self.claim.kind, {})


def _record(
    claim: Claim,
    outcome: Outcome,
    present: bool | None,
    answer: str,
    confidence: float | None,
    sources: tuple[Citation, ...],
) -> dict[str, Any]:
    taxon, place = claim.taxon, claim.place
    return {
        "kind": claim.kind.value,
        "taxon": taxon.name if taxon else None,
        "place": place.code if place else None,
        "place_name": place.name if place else None,
        "outcome": outcome.value,
        "native_only": claim.native_only,
        "present": present,
        "answer": answer or None,
        "confidence": confidence,
        "sources": _sources(sources),
    }


def _sources(sources: tuple[Citation, ...]) -> list[dict[str, Any]]:
    return [{"name": s.name, "url": s.url, "quote": s.quote or None, "date": s.date or None} for s in sources]
