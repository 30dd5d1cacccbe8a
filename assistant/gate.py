"""The gate: from an assessment and a threshold to what may be shown. Nothing else leaves the assistant."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from assistant import wording
from assistant.assessment import Assessment, Reason, Source, Statement
from assistant.claims import Claim, Kind
from assistant.settings import checked_threshold


class Outcome(StrEnum):
    ANSWERED = "answered"
    WITHHELD = "withheld"
    CLARIFY = "clarify"
    DECLINED = "declined"


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    outcome: Outcome
    message: str
    """The answer, or else the question or the reason why there is none."""
    present: bool | None = None
    confidence: float | None = None
    reasons: tuple[Reason, ...] = ()
    remark: str = ""
    elsewhere: str = ""
    missing: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    statements: tuple[Statement, ...] = ()
    quoted: bool = False

    def as_record(self) -> dict[str, Any]:
        """The fields of docs/reference.md."""
        taxon, place, answered = self.claim.taxon, self.claim.place, self.outcome is Outcome.ANSWERED
        return {
            "kind": self.claim.kind.value,
            "taxon": taxon.name if taxon else None,
            "place": place.code if place else None,
            "place_name": place.name if place else None,
            "outcome": self.outcome.value,
            "native_only": self.claim.native_only,
            "present": self.present,
            "answer": self.message if answered else None,
            "statements": [
                {"text": s.text, "confidence": s.confidence, "sources": _records(s.sources)}
                for s in self.statements
            ],
            "confidence": self.confidence,
            "confidence_of": None if self.confidence is None else "support" if self.quoted else "answer",
            "read_as": wording.read_as(self.claim) or None,
            "message": None if answered else self.message,
            "choices": list(self.choices),
            "notes": list(self.notes),
            "elsewhere": self.elsewhere or None,
            "reasons": [
                {"text": r.text, "effect": "raised" if r.raised else "lowered"} for r in self.reasons
            ],
            "missing": list(self.missing),
            "sources": _records(self.sources),
        }


def _records(sources: tuple[Source, ...]) -> list[dict[str, Any]]:
    return [{"name": s.name, "url": s.url, "quote": s.quote or None, "date": s.date or None} for s in sources]


def gate(assessment: Assessment, threshold: float) -> Verdict:
    checked_threshold(threshold)
    claim, present, confidence = assessment.claim, assessment.present, assessment.confidence
    shared: dict[str, Any] = {
        "sources": assessment.sources,
        "notes": (*claim.notes, *assessment.cautions),
        "confidence": confidence,
        "quoted": assessment.quoted,
    }
    if question := claim.unresolved:
        return Verdict(claim, Outcome.CLARIFY, question.question, choices=question.choices)
    if claim.kind is not Kind.OCCURRENCE and not claim.question:
        return Verdict(
            claim, Outcome.DECLINED, claim.refusal or wording.SAY["declined"][claim.kind], **shared
        )
    if confidence is None or confidence < threshold:
        message = wording.SAY["answers"]["withheld"]
        return Verdict(
            claim, Outcome.WITHHELD, message, missing=assessment.missing, choices=assessment.instead, **shared
        )
    return Verdict(
        claim,
        Outcome.ANSWERED,
        assessment.answer if present is None else wording.answer(claim, present),
        present,
        reasons=assessment.reasons,
        remark=assessment.remark,
        elsewhere="" if present else assessment.elsewhere,
        statements=tuple(s for s in assessment.statements if s.confidence >= threshold),
        **shared | {"sources": assessment.cited or assessment.sources},
    )
