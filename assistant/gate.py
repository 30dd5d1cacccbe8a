"""The gate: from an assessment and a threshold to what may be shown. Nothing else leaves the assistant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from statistics import fmean
from typing import Any

from assistant import wording
from assistant.assessment import Assessment, Citation, Statement
from assistant.claims import Kind
from assistant.settings import checked_threshold
from assistant.verdict import Cell, Outcome, Verdict
from retrieval.places.gazetteer import Level

SAY = wording.SAY


def gate(assessment: Assessment, threshold: float) -> Verdict:
    checked_threshold(threshold)
    claim = assessment.claim
    if question := claim.unresolved:
        return Verdict(claim, Outcome.CLARIFY, str(question.question), threshold, choices=question.choices)
    if claim.refusal or claim.kind is Kind.OFF_TOPIC:
        message, links = claim.refusal or SAY["declined"]["off_topic"], _links(assessment.sources)
        return Verdict(claim, Outcome.DECLINED, message, threshold, sources=links, notes=claim.notes)
    whole = {Kind.RANGE: _map, Kind.LIST: _list, Kind.BRIEF: _brief}.get(claim.kind)
    verdict = _single(assessment, threshold)
    return whole(verdict, assessment.parts, threshold) if whole else verdict


@lru_cache(1_000)  # The thousands of places on a map share their sources.
def _links(sources: tuple[Citation, ...]) -> tuple[Citation, ...]:
    """Where to read on, without the quotations and counts that would give a withheld answer away."""
    return tuple({s.url: replace(s, quote="") for s in reversed(sources) if s.url}.values())[::-1]


def _clears(confidence: float | None, threshold: float) -> bool:
    return confidence is not None and confidence >= threshold


def _single(assessment: Assessment, threshold: float) -> Verdict:
    claim, present = assessment.claim, assessment.present
    shared: dict[str, Any] = {
        "notes": (*claim.notes, *assessment.cautions),
        "quoted": assessment.quoted,
    }
    if not _clears(assessment.confidence, threshold):
        # A town is only ever ruled out, so a figure would show that the answer was "no".
        is_town = claim.kind is Kind.OCCURRENCE and claim.place and claim.place.level is Level.LOCALITY
        return Verdict(
            claim,
            Outcome.WITHHELD,
            SAY["answers"]["withheld"],
            threshold,
            confidence=None if is_town else assessment.confidence,
            missing=assessment.missing,
            sources=_links(assessment.sources),
            choices=assessment.instead,
            **shared,
        )
    return Verdict(
        claim,
        Outcome.ANSWERED,
        assessment.answer if present is None else wording.answer(claim, present),
        threshold,
        present,
        assessment.confidence,
        reasons=assessment.reasons,
        remark=assessment.remark,
        elsewhere="" if present else assessment.elsewhere,
        sources=assessment.cited or assessment.sources,
        statements=tuple(s for s in assessment.statements if _clears(s.confidence, threshold)),
        detail=assessment.detail,
        **shared,
    )


def _cells(parts: Sequence[Assessment], threshold: float) -> list[Cell]:
    return [
        Cell(p.claim, p.present, p.confidence, p.sources)
        if _clears(p.confidence, threshold)
        else Cell(p.claim, None, p.confidence, _links(p.sources))
        for p in parts
    ]


def _map(verdict: Verdict, parts: Sequence[Assessment], threshold: float) -> Verdict:
    """The sentence about its range is gated by itself, and so is each place."""
    verdict = replace(verdict, cells=tuple(_cells(parts, threshold)))
    if verdict.outcome is Outcome.WITHHELD and parts:
        return replace(verdict, message=SAY["answers"]["map_only"], missing=(), choices=())
    return verdict


def _list(verdict: Verdict, parts: Sequence[Assessment], threshold: float) -> Verdict:
    """Its confidence is the share of those listed that are expected to be there."""
    cells = _cells(parts, threshold)
    listed = sorted((cell for cell in cells if cell.present), key=lambda cell: -(cell.confidence or 0))
    withheld, absent = (sum(cell.present is side for cell in cells) for side in (None, False))
    caveat = SAY["lists"]["incomplete"].format(withheld=withheld, absent=absent, known=len(cells))
    verdict = replace(verdict, cells=tuple(listed), withheld=withheld, notes=(*verdict.notes, caveat))
    if not listed:
        unassessed = [part for part in parts[:1] if not any(other.confidence for other in parts)]
        return replace(
            verdict, message=SAY["lists"]["none"], missing=unassessed[0].missing if unassessed else ()
        )
    statements = [Statement(cell.answer, cell.confidence or 0, cell.sources) for cell in listed]
    return replace(
        verdict,
        outcome=Outcome.ANSWERED,
        message=wording.list_answer(verdict.claim, len(listed)),
        confidence=round(fmean(statement.confidence for statement in statements), 4),
        statements=tuple(statements),
        missing=(),
    )


def _brief(verdict: Verdict, parts: Sequence[Assessment], threshold: float) -> Verdict:
    """A species that was picked for being likely there is not even named unless that is an answer."""
    gated = {part.claim: gate(part, threshold) for part in parts}
    unsure = {claim for claim, found in gated.items() if claim.on_grid and not found.present}
    findings = tuple(
        found for claim, found in gated.items() if claim not in unsure and claim.given not in unsure
    )
    verdict = replace(verdict, findings=findings, withheld=len(unsure), missing=())
    stated = [
        confidence
        for found in findings
        if found.outcome is Outcome.ANSWERED and found.confidence
        for confidence in (found.confidence, *(statement.confidence for statement in found.statements))
    ]
    if not stated:
        return replace(verdict, message=SAY["briefs"]["none"])
    message = SAY["briefs"]["some"].format(title=wording.brief_title(verdict.claim))
    return replace(verdict, outcome=Outcome.ANSWERED, message=message, confidence=round(fmean(stated), 4))
