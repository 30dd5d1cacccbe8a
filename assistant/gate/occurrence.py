"""The verdict on a question about one pair: its presence, and then its origin and history.

Each sentence has its own confidence. No model is calibrated on "invasive" or "formerly present", so those
are only ever a source's word.
"""

from collections.abc import Iterator

from assistant.assessment import Prediction, SourceWord, Statement
from assistant.claims import Aspect, OccurrenceClaim
from assistant.containment import lies_in
from assistant.gate.pairs import cited_first, gate_pair, history, sure_origin
from assistant.gate.source_words import as_statement, attributed, having, implied, origin_of
from assistant.gate.withholding import notes_of, verdict_on, withheld
from assistant.verdict import Cell, Outcome, Verdict, occurrence_fact, question_of
from retrieval.evidence import OccurrenceStatus
from retrieval.places.gazetteer import Level
from retrieval.text import Text

INVASIVE, FORMER = OccurrenceStatus.INVASIVE, OccurrenceStatus.FORMER


def gate_occurrence(prediction: Prediction, threshold: float) -> Verdict:
    claim, pair = prediction.claim, gate_pair(prediction, threshold)
    assert isinstance(claim, OccurrenceClaim)
    if pair.present is None and claim.place and claim.place.level is Level.LOCALITY:
        # A town has a prediction only if that is "no", so any sign of one would give it away.
        return withheld(prediction, threshold)
    match claim.aspect:
        case Aspect.ORIGIN if pair.present:
            return _origin(prediction, pair, threshold)
        case Aspect.INVASIVE:
            cell = invasion(prediction, threshold)
        case Aspect.FORMER:
            cell = _former(prediction, pair)
        case Aspect.EXTINCT if pair.present is None:
            cell = _extinction(prediction)
        case _:
            cell = pair
    if cell is None:
        return _unsaid(prediction, pair, threshold)
    if cell.present is None and cell.text is None:
        notes = (*notes_of(prediction), *pair.notes)
        return withheld(prediction, threshold, confidence=pair.confidence, notes=notes)
    return _answered(prediction, cell, pair, threshold)


def invasion(prediction: Prediction, threshold: float) -> Cell | None:
    """The word of a source that gives the taxon as invasive there, or None if none does.

    A word on a wider place counts where the taxon is surely an introduction in this part of it.
    """
    claim, pair = prediction.claim, gate_pair(prediction, threshold)
    is_denied = pair.present is False and any(
        w.is_own and implied(w, claim) is False for w in prediction.words
    )
    is_introduced = pair.origin is OccurrenceStatus.INTRODUCED
    for word in [] if is_denied else having(prediction, [INVASIVE]):
        if (is_inside := lies_in(word.place, claim.place)) or is_introduced:
            cell = _by_word(prediction, word, True, says_yes=is_inside)
            return cell._replace(origin=OccurrenceStatus.INTRODUCED, notes=pair.notes)
    return None


def _by_word(prediction: Prediction, word: SourceWord, present: bool | None, says_yes: bool) -> Cell:
    """An answer that is a source's word, and so has no confidence."""
    claim = prediction.claim
    assert isinstance(claim, OccurrenceClaim)
    opening = "yes" if says_yes and not (claim.negated or claim.on_grid) else "bare"
    text = Text(f"answers.{opening}", fact=attributed(word, claim))
    return Cell(claim, present, None, cited_first([word], prediction.sources), None, word.cited.basis, text)


def _former(prediction: Prediction, pair: Cell) -> Cell | None:
    """A taxon that was lost from part of a place did live in that place. It may since have come back."""
    place = prediction.claim.place
    for word in having(prediction, [FORMER]):
        if lies_in(word.place, place):
            present = False if pair.present is None and word.place == place else pair.present
            return _by_word(prediction, word, present, says_yes=True)
    return None


def _extinction(prediction: Prediction) -> Cell:
    """Where the prediction is not sure enough, a source may still say that the taxon has died out."""
    if word := history(prediction):
        return _by_word(prediction, word, False, says_yes=True)
    return Cell(prediction.claim, None, prediction.confidence, ())


def _origin(prediction: Prediction, pair: Cell, threshold: float) -> Verdict:
    """Answer "native or introduced?" of a taxon that is there."""
    claim, sure = prediction.claim, sure_origin(prediction, threshold)
    own = [word for word in prediction.words if word.is_own and implied(word, claim)]
    if pair.origin and origin_of(own):
        agreed = sure[1] if sure and sure[0] is pair.origin else None
        return _answered(prediction, pair._replace(confidence=agreed), None, threshold)
    if pair.origin and sure:
        text = Text("answers.bare", fact=occurrence_fact(claim, True, sure[0]))
        cell = pair._replace(text=text, confidence=sure[1], basis=prediction.basis)
        return _answered(prediction, cell, None, threshold)
    return _unsaid(prediction, pair, threshold)


def _unsaid(prediction: Prediction, pair: Cell, threshold: float) -> Verdict:
    """Withhold the question that was asked, and offer what is sure of the pair."""
    claim = prediction.claim
    assert isinstance(claim, OccurrenceClaim)
    offered = [*_as_statements(pair), *_sure_origin(prediction, pair, threshold)]
    return withheld(
        prediction,
        threshold,
        Text(f"origins.unsaid.{claim.aspect}", taxon=claim.taxon_name, place=claim.place),
        missing=(Text(f"origins.missing.{claim.aspect}"),),
        statements=tuple(offered),
        notes=(*notes_of(prediction), *pair.notes),
    )


def _answered(prediction: Prediction, cell: Cell, pair: Cell | None, threshold: float) -> Verdict:
    """`cell` is the answer. `pair` is the gated presence, if that or the origin may be added to it."""
    claim = prediction.claim
    assert isinstance(claim, OccurrenceClaim)
    further: list[Statement] = []
    if pair:
        further += _sure_origin(prediction, pair, threshold)
        if cell.text != pair.text and not further:
            further += _as_statements(pair)
    leading = cell.sources[0] if cell.text and cell.sources else None
    told = having(
        prediction, [INVASIVE, FORMER] if cell.present or question_of(claim) == "native" else [FORMER]
    )
    for status in (INVASIVE, FORMER):
        word = next((word for word in told if word.status is status), None)
        if (
            word
            and word.cited != leading
            and not (status is INVASIVE and cell.origin is OccurrenceStatus.NATIVE)
        ):
            further.append(as_statement(word, claim))
    notes = (*notes_of(prediction), *cell.notes)
    if claim.aspect is Aspect.EXTINCT and cell.present is False and not history(prediction):
        notes += (Text("origins.never_known"),)
    # The reasons are the prediction's, so they explain no answer that goes without its confidence.
    explained = {"explanation": prediction.explanation} if cell.confidence is not None else {}
    is_absent = cell.present is False and not prediction.present and cell.confidence is not None
    return verdict_on(
        prediction,
        threshold,
        Outcome.ANSWERED,
        cell.text or cell.answer or "",
        present=cell.present,
        confidence=cell.confidence,
        origin=cell.origin,
        basis=cell.basis,
        elsewhere=prediction.elsewhere if is_absent else None,
        sources=cell.sources,
        statements=tuple(further),
        notes=notes,
        **explained,
    )


def _as_statements(pair: Cell) -> Iterator[Statement]:
    """The gated presence as a further sentence, if it was answered."""
    if pair.answer:
        yield Statement(pair.answer, pair.sources[:1], pair.confidence, is_attributed=pair.confidence is None)


def _sure_origin(prediction: Prediction, pair: Cell, threshold: float) -> Iterator[Statement]:
    """The origin with its own figure, where that adds to the answer: after "yes", or after "not native"."""
    question, sure = question_of(prediction.claim), sure_origin(prediction, threshold)
    if sure is None or sure[0] == question or origin_of(word for word in prediction.words if word.is_own):
        return
    if pair.present is (question == "wild") and not pair.notes:
        text = Text("answers.bare", fact=occurrence_fact(prediction.claim, True, sure[0]))
        agreeing = (word for word in prediction.words if origin_of([word]) is sure[0])
        yield Statement(text, cited_first(agreeing, prediction.sources)[:1], sure[1])
