"""The gate: from an assessment and a threshold to what may be shown. Nothing else leaves the assistant.

It calls no model, so moving the slider only gates the same assessments again.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from statistics import fmean
from typing import Any

from assistant.assessment import (
    Answer,
    Assessment,
    Brief,
    Citation,
    Grid,
    Prediction,
    Quotation,
    RangeMap,
    Statement,
)
from assistant.claims import BriefClaim, Clarification, Refusal, SafetyReferral, is_native_only
from assistant.settings import checked_threshold
from assistant.verdict import Cell, Outcome, Verdict, occurrence_answer
from retrieval.places.gazetteer import Level
from retrieval.text import Text

NOT_SURE = Text("answers.withheld")


def gate(assessment: Assessment, threshold: float) -> Verdict:
    """Answer if the confidence is at least `threshold`. Otherwise show nothing that gives the answer away."""
    checked_threshold(threshold)
    claim = assessment.claim
    if isinstance(claim, Clarification) and (asked := claim.unresolved):
        return Verdict(claim, Outcome.CLARIFY, asked.question, threshold, choices=asked.choices)
    if isinstance(claim, Refusal | SafetyReferral):
        why = claim.why if isinstance(claim, Refusal) else claim.advice
        return _verdict(assessment, threshold, Outcome.DECLINED, why)

    answered = partial(_verdict, assessment, threshold, Outcome.ANSWERED)
    match assessment:
        case Prediction() | Answer() if assessment.confidence < threshold:
            # A town is only ever ruled out, so a figure would show that the answer was "no".
            is_town = claim.place is not None and claim.place.level is Level.LOCALITY
            return _withheld(assessment, threshold, None if is_town else assessment.confidence)
        case Prediction(present=present):
            return answered(
                occurrence_answer(claim, present),
                present=present,
                confidence=assessment.confidence,
                explanation=assessment.explanation,
                elsewhere=None if present else assessment.elsewhere,
                sources=assessment.sources,
            )
        case Answer():
            return answered(
                assessment.text,
                confidence=assessment.confidence,
                explanation=assessment.explanation,
                sources=(assessment.cited,),
                statements=assessment.further,
            )
        case Quotation(sentences=(first, *rest)):
            sources = tuple(replace(source, quote="") for source in first.sources)
            return answered(first.text, quoted=True, sources=sources, statements=tuple(rest))
        case RangeMap():
            return _map(assessment, threshold)
        case Grid():
            return _list(assessment, threshold)
        case Brief():
            return _brief(assessment, threshold)
    return _withheld(assessment, threshold)


def _notes(assessment: Assessment) -> tuple[Text, ...]:
    return (*assessment.claim.notes, *assessment.cautions)


@lru_cache(1_000)  # The thousands of places on a map share their sources.
def _links(sources: tuple[Citation, ...]) -> tuple[Citation, ...]:
    """Where to read on, without the quotations and counts that would give a withheld answer away."""
    links: dict[str, Citation] = {}
    for source in sources:
        links.setdefault(source.url, replace(source, quote=""))
    return tuple(link for link in links.values() if link.url)


def _verdict(of: Assessment, threshold: float, outcome: Outcome, text: Text | str, **shown: Any) -> Verdict:
    """A verdict with the notes and links that are safe at any threshold, and the fields in `shown`."""
    safe: dict[str, Any] = {"sources": _links(of.sources), "notes": _notes(of)}
    return Verdict(of.claim, outcome, text, threshold, **safe | shown)


def _withheld(of: Assessment, threshold: float, confidence: float | None = None) -> Verdict:
    shown = {"confidence": confidence, "missing": of.missing, "choices": of.instead}
    return _verdict(of, threshold, Outcome.WITHHELD, NOT_SURE, **shown)


def _cell(assessment: Assessment, threshold: float) -> Cell:
    if not isinstance(assessment, Prediction):
        return Cell(assessment.claim, None, None, _links(assessment.sources))
    if assessment.confidence < threshold:
        return Cell(assessment.claim, None, assessment.confidence, _links(assessment.sources))
    return Cell(assessment.claim, assessment.present, assessment.confidence, assessment.sources)


def _mean(stated: Iterable[Cell | Verdict]) -> float | None:
    """The share of some statements that is expected to be right. Quotations have no part in it."""
    given = [one.confidence for one in stated if one.confidence is not None]
    return round(fmean(given), 4) if given else None


def _map(whole: RangeMap, threshold: float) -> Verdict:
    """The caption is gated by itself, and so is each place."""
    cells = tuple(_cell(cell, threshold) for cell in whole.cells)
    verdict = replace(gate(whole.caption, threshold), claim=whole.claim, notes=_notes(whole), cells=cells)
    if verdict.outcome is Outcome.WITHHELD and cells:
        return replace(verdict, text=Text("answers.map_only"), missing=(), choices=())
    return verdict


def _list(whole: Grid, threshold: float) -> Verdict:
    """Only the members that are answered as present are named, the surest first."""
    claim, cells = whole.claim, [_cell(cell, threshold) for cell in whole.cells]
    listed = sorted((cell for cell in cells if cell.present), key=lambda cell: -(cell.confidence or 0))
    withheld, absent = (sum(cell.present is side for cell in cells) for side in (None, False))
    if listed:
        key = "lists.native" if is_native_only(claim) else "lists.wild"
        text = Text(key, count=len(listed), group=claim.taxon_name, place=claim.place)
        verdict = _verdict(whole, threshold, Outcome.ANSWERED, text, confidence=_mean(listed))
    else:
        # If no member could be assessed at all, as in a sea, the first one says why.
        missing = () if any(cell.confidence for cell in cells) else whole.cells[0].missing
        verdict = replace(_withheld(whole, threshold), text=Text("lists.none"), missing=missing)
    caveat = Text("lists.incomplete", withheld=withheld, absent=absent, count=len(cells))
    statements = (Statement(occurrence_answer(c.claim, True), c.sources, c.confidence) for c in listed)
    return replace(
        verdict,
        cells=tuple(listed),
        statements=tuple(statements),
        withheld=withheld,
        notes=(*verdict.notes, caveat),
    )


def _brief(whole: Brief, threshold: float) -> Verdict:
    """A species that was picked for being likely there is not even named unless that is an answer."""
    gated = [(part, gate(part.assessment, threshold)) for part in whole.parts]
    unsure = {part.given for part, verdict in gated if part.given == verdict.claim and not verdict.present}
    findings = tuple(replace(v, section=part.section) for part, v in gated if part.given not in unsure)
    if answered := [finding for finding in findings if finding.outcome is Outcome.ANSWERED]:
        assert isinstance(whole.claim, BriefClaim)
        text = Text("briefs.some", title=brief_title(whole.claim))
        verdict = _verdict(whole, threshold, Outcome.ANSWERED, text, confidence=_mean(answered))
    else:
        verdict = replace(_withheld(whole, threshold), text=Text("briefs.none"))
    return replace(verdict, findings=findings, withheld=len(unsure))


def brief_title(claim: BriefClaim) -> Text | str:
    """What a brief is on: "pangolins (Manidae)", "wildlife in Ecuador"."""
    named = (
        Text("briefs.title.taxon", taxon=claim.taxon_name) if claim.taxon else Text("briefs.title.wildlife")
    )
    subject = claim.title or named
    return Text("briefs.title.within", subject=subject, place=claim.place) if claim.place else subject
