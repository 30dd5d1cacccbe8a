"""Calibrating open answers on the user's questions and gold answers."""

import sys
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from assistant.calibration.comparison import Comparison
from assistant.calibration.gold import Rows, read_gold
from assistant.calibration.measuring import Consent, show_cost
from assistant.claims import MapClaim, OpenClaim
from assistant.parsing.context import Context
from assistant.parsing.parser import parse
from assistant.pipelines.occurrence.profiles import ask_to_renew
from assistant.pipelines.open_qa.pipeline import OpenQAPipeline, answers_file
from assistant.pipelines.pipeline import Job
from assistant.settings import Settings
from measures import profile_file
from measures.llm.models import HOSTED
from measures.llm.store import unstored
from measures.metrics import OpenScores
from measures.open_qa import profile
from measures.open_qa.confidence import AnswerModel, DraftModel, calibrated, strata
from measures.open_qa.drafts import SAMPLES
from measures.training.answers import Answers, LabelledQuestion, OutOfFoldAnswer, fit_curves, fit_drafts
from measures.training.refit_answers import about, with_drafts
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.sources.http import ServiceDownError
from retrieval.text import Text

FEWEST_QUESTIONS = 60


def open_claim(message: str, library: Library) -> OpenClaim | None:
    """The open question that a message begins with, if it does."""
    with suppress(UnusableInputError):
        first, *_ = parse(message, Context(), library)
        if isinstance(first, MapClaim) and first.question:
            return OpenClaim(first.taxon_name, question=first.question)
        return first if isinstance(first, OpenClaim) else None
    return None


def calibrate_questions(
    rows: Rows, most: int, pipeline: OpenQAPipeline, quick: bool, consent: Consent | None
) -> tuple[Path, int, Comparison]:
    """Fit the language model's profile or, if `quick`, recalibrate the one that needs none.

    It is written only if it does better. With no `consent`, it is being renewed: no model is asked, and
    it is always written, to keep its rows.
    """
    settings, renewing = pipeline.settings, consent is None
    out, base = _own_profile(settings, "" if quick else settings.model_id), answers_file(settings)
    earlier = profile_file.read_header(out) if out.exists() else {}
    # A profile of format 1 is no rival: it was never tested, and may have been fitted on these very rows.
    unrivalled = renewing or earlier.get("format") == 1
    # A calibration starts from the shipped trees, and not from an earlier calibration's copy of them.
    if base == out and (unrivalled or "shipped" in earlier["about"]):
        base = profile_file.SHIPPED / out.name
    model = profile.load_answers(base)
    rivals = (model, None) if unrivalled else pipeline.models

    chosen = _chosen(rows, most, pipeline, model)
    if not quick:
        draft_model, chosen = fit_drafts(_drafted(chosen, pipeline, model, consent), settings.model_id)
    comparison = _compared(chosen, *rivals)

    if comparison.is_better or renewing:
        facts = {"in_use": comparison.is_better, "shipped": profile_file.checksum(base)}
        labels = [(one.labelled.text, astuple(one.labelled.gold)) for one in chosen]
        kept = {profile_file.ROWS: profile_file.pack_json(labels)}
        if quick:
            model = _recalibrated(model, chosen)
            profile.save_answers(model, out, about(chosen, model.curves) | facts, kept)
        else:
            profile.save_drafts(draft_model, out, base, about(chosen, draft_model.curves) | facts, kept)
    return out, len(chosen), comparison


def _recalibrated(model: AnswerModel, chosen: Answers) -> AnswerModel:
    """The model with new curves for each form of question that `chosen` holds."""
    forms = tuple({strata(one.context)[0] for one in chosen})
    others = {key: curve for key, curve in model.curves.items() if not key.startswith(forms)}
    return replace(model, curves=others | fit_curves(chosen))


def _chosen(rows: Rows, most: int, pipeline: OpenQAPipeline, model: AnswerModel) -> list[OutOfFoldAnswer]:
    """The answer that the model chooses for each of up to `most` questions, and whether it is right."""
    chosen: list[OutOfFoldAnswer] = []
    for text, gold in tqdm(rows, str(Text("calibration.progress.answering")), delay=2):
        claim = open_claim(text, pipeline.sources.library) if len(chosen) < most else None
        if claim and (candidates := pipeline.gather([claim], Job())[0].candidates):
            labelled = LabelledQuestion(text, claim.question, gold, candidates)
            choice = model.choose(claim.question, candidates)
            right = labelled.accepts(choice.context.answer.text)
            chosen.append(OutOfFoldAnswer(labelled, choice.context, choice.margin, right))
    if len(chosen) < FEWEST_QUESTIONS or len({one.labelled.fold for one in chosen}) < 3:
        counts = {"found": len(chosen), "count": len(rows), "fewest": FEWEST_QUESTIONS}
        raise UnusableInputError(Text("calibration.errors.few_questions", **counts))
    return chosen


def _drafted(
    chosen: Answers, pipeline: OpenQAPipeline, model: AnswerModel, consent: Consent | None
) -> Answers:
    settings = pipeline.settings
    drafts, name = settings.data_dir / "drafts.jsonl", settings.model_id
    if new := unstored([one.draft_request for one in chosen], name, drafts):
        show_cost([request.prompt for request in new] * 2, SAMPLES, settings.model.startswith(HOSTED))
        if consent is None:
            raise UnusableInputError(Text("calibration.errors.needs_drafts"))
        consent()
    try:
        return with_drafts(chosen, model, pipeline.extractor, name, pipeline.language_model, drafts)
    except ServiceDownError as error:
        raise UnusableInputError(Text("calibration.errors.model_down", outage=error.text)) from error


def _compared(judged: Answers, model: AnswerModel, full: DraftModel | None) -> Comparison:
    """Compare the profiles in use with new curves, each fitted without the taxon that it is tried on."""
    old, new, right = np.empty(len(judged)), np.empty(len(judged)), np.array([one.right for one in judged])
    folds = {one.labelled.fold for one in judged}
    curves = {fold: fit_curves([one for one in judged if one.labelled.fold != fold]) for fold in folds}
    for row, one in enumerate(judged):
        choice = model.choose(one.context.question, one.labelled.candidates)
        if full and one.context.drafts:
            choice = full.judge(choice, one.context.drafts)
        old[row] = choice.confidence
        new[row] = calibrated(curves[one.labelled.fold], one.context, one.margin)
    subjects = [one.context.question.name or one.labelled.text for one in judged]
    return Comparison.of(old - right, new - right, subjects, OpenScores(new, right))


def renew(pipeline: OpenQAPipeline) -> None:
    """Refit the user's profiles for open questions if what they rest on has changed. No model is asked."""
    settings = pipeline.settings
    for language_model in ("",) if settings.quick else ("", settings.model_id):
        if not (path := _own_profile(settings, language_model)).exists():
            continue
        header, _ = profile_file.load(path)
        if language_model:
            is_current = profile.rests_on(path, answers_file(settings))
        else:
            shipped = profile_file.checksum(profile_file.SHIPPED / path.name)
            is_current = header["about"].get("shipped") == shipped
        if header["format"] == 1:
            ask_to_renew(path, language_model, in_use=is_current or not language_model)
        elif "shipped" in header["about"] and not is_current:
            print(Text("calibration.refitting.began", path=path), file=sys.stderr)
            try:
                rows = read_gold(path)
                *_, comparison = calibrate_questions(rows, len(rows), pipeline, not language_model, None)
                print(comparison.text, file=sys.stderr)
            except UnusableInputError:
                ask_to_renew(path, language_model, in_use=not language_model, has_rows=True)


def _own_profile(settings: Settings, language_model: str) -> Path:
    name = profile.drafts_file(language_model) if language_model else profile.ANSWERS_FILE
    return settings.data_dir / "profiles" / name
