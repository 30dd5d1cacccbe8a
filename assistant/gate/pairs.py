"""Gating one pair's presence, alike for a question, a row of a batch, and a cell of a map or a list.

The user's own checklist is believed, and is stated as its word. Otherwise the prediction is gated.
"""

from collections.abc import Iterable, Sequence

from assistant.assessment import Assessment, Basis, Citation, Prediction, SourceWord
from assistant.gate.source_words import attributed, having, implied, origin_of, source_name, status_name
from assistant.gate.withholding import links
from assistant.verdict import Cell, is_put_plainly, occurrence_fact, question_of
from retrieval.evidence import OccurrenceStatus
from retrieval.text import Text

SETTLES_NOTHING = (OccurrenceStatus.UNCERTAIN, OccurrenceStatus.NOT_WILD, OccurrenceStatus.FOSSIL)


def gate_pair(assessment: Assessment, threshold: float) -> Cell:
    if not isinstance(assessment, Prediction):
        return Cell(assessment.claim, None, None, links(assessment.sources))
    if not (own := [word for word in assessment.words if word.is_own]):
        return _predicted(assessment, threshold)
    claim = assessment.claim
    for_it, against = ([word for word in own if implied(word, claim) is side] for side in (True, False))
    if for_it and against:
        first, second = (attributed(words[0], claim) for words in (for_it, against))
        conflict = Text("origins.own.conflict", first=first, second=second)
        return _predicted(assessment, threshold)._replace(notes=(conflict,))
    if for_it or against:
        return _believed(assessment, for_it or against, bool(for_it), threshold)
    unsettled = (word for word in own if word.status in SETTLES_NOTHING)
    notes = tuple(Text("answers.bare", fact=attributed(word, claim)) for word in unsettled)
    return _predicted(assessment, threshold)._replace(notes=notes)


def sure_origin(prediction: Prediction, threshold: float) -> tuple[OccurrenceStatus, float] | None:
    """The likelier of native and introduced, with its chance, if that clears the threshold."""
    native, introduced = prediction.native or 0, prediction.introduced or 0
    chance = max(native, introduced)
    if native == introduced or chance < threshold:
        return None
    return OccurrenceStatus.NATIVE if native > introduced else OccurrenceStatus.INTRODUCED, round(chance, 4)


def cited_first(words: Iterable[SourceWord], sources: Iterable[Citation]) -> tuple[Citation, ...]:
    """The sources of an answer, led by those whose word it gives."""
    return tuple(dict.fromkeys((*(word.cited for word in words), *sources)))


def history(prediction: Prediction) -> SourceWord | None:
    """A source's word that the taxon has died out in the very place, or else everywhere."""
    lost = having(prediction, [OccurrenceStatus.FORMER])
    return next((word for word in lost if word.place in (prediction.claim.place, None)), None)


def _predicted(prediction: Prediction, threshold: float) -> Cell:
    claim, confidence, sources = prediction.claim, prediction.confidence, prediction.sources
    if confidence < threshold:
        return Cell(claim, None, confidence, links(sources))
    if prediction.present:
        sure = sure_origin(prediction, threshold)
        origin = _asked_origin(prediction) or (sure[0] if sure else None)
        return Cell(claim, True, confidence, sources, origin, prediction.basis)
    if not (prediction.words and question_of(claim) == "wild" and (lost := history(prediction))):
        return Cell(claim, False, confidence, sources, None, prediction.basis)
    # The confidence is that it is absent today. That it once was there is only the source's word.
    opening = "bare" if not is_put_plainly(claim) else "no_longer" if lost.place else "no"
    said = Text(
        "origins.died_out.here" if lost.place else "origins.died_out.everywhere",
        source=source_name(lost),
        status=status_name(lost),
    )
    text = Text(
        f"answers.{opening}", fact=Text("origins.absent_since", fact=occurrence_fact(claim, False), said=said)
    )
    return Cell(claim, False, confidence, cited_first([lost], sources), None, prediction.basis, text)


def _asked_origin(prediction: Prediction) -> OccurrenceStatus | None:
    """The origin that a "yes" to the claim itself asserts."""
    question = question_of(prediction.claim)
    return None if question == "wild" else OccurrenceStatus(question)


def _believed(prediction: Prediction, words: Sequence[SourceWord], present: bool, threshold: float) -> Cell:
    """The user's word. It has the prediction's confidence only if that is sure enough, and agrees."""
    claim = prediction.claim
    word = min(words, key=lambda word: (word.place != claim.place, word.status is OccurrenceStatus.PRESENT))
    is_lost = word.status is OccurrenceStatus.FORMER and word.place == claim.place
    opening = "bare" if not is_put_plainly(claim) else "yes" if present else "no_longer" if is_lost else "no"
    origin, sure = origin_of(words), sure_origin(prediction, threshold)
    if sure and not any(origin_of([each]) for each in words):  # The lists say only that it is present.
        origin = sure[0]
    dispute = _dispute(prediction, word, words, present, threshold)
    return Cell(
        claim,
        present,
        prediction.confidence if prediction.confidence >= threshold and not dispute else None,
        cited_first([word, *words], prediction.sources),
        origin if present else None,
        Basis.CHECKLIST,
        Text(f"answers.{opening}", fact=attributed(word, claim)),
        notes=(dispute,) if dispute else (),
    )


def _dispute(
    prediction: Prediction, word: SourceWord, own: Sequence[SourceWord], present: bool, threshold: float
) -> Text | None:
    """What surely speaks against the user's `word`: the other evidence, or another of their `own` words."""
    claim = prediction.claim
    if prediction.confidence >= threshold and prediction.present != present:
        fact = occurrence_fact(claim, prediction.present)
        return Text("origins.own.disputed", fact=fact, confidence=prediction.confidence)
    if not (origin := origin_of([word])):
        return None
    for other in own:
        if other.place == word.place and origin_of([other]) not in (origin, None):
            return Text(
                "origins.own.conflict", first=attributed(word, claim), second=attributed(other, claim)
            )
    if (sure := sure_origin(prediction, threshold)) and sure[0] is not origin:
        return Text("origins.own.disputed", fact=occurrence_fact(claim, True, sure[0]), confidence=sure[1])
    return None
