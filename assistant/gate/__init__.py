"""The gate: from an assessment and a threshold to what may be shown. Nothing else leaves the assistant.

It calls no model, so moving the slider only gates the same assessments again. Each kind of result has its
file here; pairs.py, for one taxon in one place, is what the others build on.
"""

from dataclasses import replace
from functools import partial

from assistant.assessment import (
    Answer,
    Assessment,
    Basis,
    Brief,
    Member,
    Prediction,
    Quotation,
    RangeMap,
    RecordFacts,
    SpeciesList,
)
from assistant.claims import Clarification, Refusal, SafetyReferral
from assistant.gate.briefs import gate_brief
from assistant.gate.lists import gate_list, gate_member
from assistant.gate.maps import gate_map
from assistant.gate.occurrence import gate_occurrence
from assistant.gate.withholding import verdict_on, withheld
from assistant.settings import checked_threshold
from assistant.verdict import Outcome, Verdict


def gate(assessment: Assessment, threshold: float) -> Verdict:
    """Answer if the confidence is at least `threshold`. Otherwise show nothing that gives the answer away."""
    checked_threshold(threshold)
    claim = assessment.claim
    if isinstance(claim, Clarification) and (asked := claim.unresolved):
        notes = assessment.cautions
        return Verdict(claim, Outcome.CLARIFY, asked.question, threshold, choices=asked.choices, notes=notes)
    if isinstance(claim, Refusal | SafetyReferral):
        why = claim.why if isinstance(claim, Refusal) else claim.advice
        return verdict_on(assessment, threshold, Outcome.DECLINED, why, choices=assessment.instead)

    answered = partial(verdict_on, assessment, threshold, Outcome.ANSWERED)
    match assessment:
        case Prediction():
            return gate_occurrence(assessment, threshold)
        case Answer() if assessment.confidence < threshold:
            return withheld(assessment, threshold, confidence=assessment.confidence)
        case Answer():
            return answered(
                assessment.text,
                confidence=assessment.confidence,
                basis=assessment.basis,
                explanation=assessment.explanation,
                sources=(assessment.cited,),
                statements=assessment.further,
            )
        case Quotation(sentences=(first, *rest)):
            sources = tuple(replace(source, quote="") for source in first.sources)
            return answered(
                first.text, quoted=True, basis=sources[0].basis, sources=sources, statements=tuple(rest)
            )
        case RecordFacts(facts=(first, *rest)):
            predicted = gate(assessment.prediction, threshold) if assessment.prediction else None
            if predicted and predicted.outcome is Outcome.ANSWERED:
                return replace(predicted, statements=(*predicted.statements, first, *rest))
            return answered(
                first.text, basis=Basis.RECORDS, sources=assessment.sources, statements=tuple(rest)
            )
        case RangeMap():
            return gate_map(assessment, gate(assessment.caption, threshold))
        case SpeciesList():
            return gate_list(assessment, threshold)
        case Member():
            return gate_member(assessment, threshold)
        case Brief():
            return gate_brief(
                assessment, [gate(part.assessment, threshold) for part in assessment.parts], threshold
            )
    return withheld(assessment, threshold)
