"""Calibrating open answers on the user's questions and gold answers."""

import re
import sys
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from assistant.calibration.comparison import Comparison
from assistant.calibration.measuring import Consent, show_cost
from assistant.claims import MapClaim, OpenClaim
from assistant.parsing.context import Context
from assistant.parsing.parser import parse
from assistant.pipelines.occurrence.profiles import ask_to_renew
from assistant.pipelines.open_qa.pipeline import OpenQAPipeline, answers_file
from assistant.pipelines.pipeline import Job
from measures import profile_file
from measures.llm.models import HOSTED
from measures.llm.store import unstored
from measures.metrics import OpenScores
from measures.open_qa import profile
from measures.open_qa.confidence import AnswerModel, DraftModel, calibrated, strata
from measures.open_qa.drafts import SAMPLES, Drafter, DraftRequest
from measures.training.answers import LabelledQuestion, OutOfFoldAnswer, fit_curves, fit_drafts
from measures.training.grading import Gold
from measures.training.refit_answers import about, with_drafts
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.sources.http import ServiceDownError
from retrieval.tables.files import has_header, open_table
from retrieval.tables.headings import RequiredFields
from retrieval.tables.row_counts import RowCounts
from retrieval.text import Text, joined

Rows = list[tuple[str, Gold]]
GOLD = RequiredFields(({"question", "gold"},), Text("calibration.needs.gold"))
FEWEST_QUESTIONS = 60


def open_claim(message: str, library: Library) -> OpenClaim | None:
    """The open question that a message begins with, if it does."""
    with suppress(UnusableInputError):
        first, *_ = parse(message, Context(), library)
        if isinstance(first, MapClaim) and first.question:
            return OpenClaim(first.taxon_name, question=first.question)
        return first if isinstance(first, OpenClaim) else None
    return None


def read_gold(path: Path) -> Rows:
    """The questions and gold answers of a table, where "|" separates right answers, or of a profile."""
    if path.suffix == ".safetensors":
        kept = profile_file.unpack_json(profile_file.stored_rows(path)[1][profile_file.ROWS])
        return [
            (text, Gold(tuple(right), tuple(wrong), within and tuple(within)))
            for text, (right, wrong, within) in kept
        ]
    rows, row_counts = [], RowCounts()
    with open_table(path, GOLD) as file:
        for row in file.rows:
            answers, wrong = (_several(cell) for cell in (row.fields.get("gold"), row.given.get("wrong")))
            within: Any = row.given.get("range")
            if row.fault:
                row_counts.leave_out_faulty(row.fault)
            elif not (answers and row.fields["question"]):
                row_counts.leave_out("calibration.left_out.no_gold")
            else:
                gold = Gold(answers, wrong, tuple(within) if isinstance(within, list) else None)
                rows.append((row.fields["question"], gold))
    if report := joined(row_counts.report, *file.skipped):
        print(report, file=sys.stderr)
    return rows


def _several(cell: object) -> tuple[str, ...]:
    parts = cell if isinstance(cell, list) else [] if cell is None else re.split(r" *\| *", str(cell))
    return tuple(filter(None, map(str, parts)))


def holds_questions(path: Path) -> bool:
    if path.suffix == ".safetensors":
        return "scope" not in profile_file.stored_rows(path)[0]
    return has_header(path, GOLD)


def calibrate_questions(
    rows: Rows, most: int, pipeline: OpenQAPipeline, quick: bool, consent: Consent, renewing: bool = False
) -> tuple[Path, int, Comparison]:
    """Fit the language model's profile or, if `quick`, recalibrate the one that needs none.

    It is written only if it does better. One that is being renewed is always written, to keep its rows.
    """
    settings, own = pipeline.settings, pipeline.settings.data_dir / "profiles" / profile.ANSWERS_FILE
    # A calibration starts from the shipped trees, and not from an earlier calibration's copy of them.
    base = answers_file(settings)
    if quick and base == own and (renewing or _was_calibrated(own)):
        base = profile_file.SHIPPED / profile.ANSWERS_FILE
    model = profile.load_answers(base)
    # Nor is a profile of format 1 a rival: it was never tested, and may have been fitted on these very rows.
    out = own if quick else own.with_name(profile.drafts_file(settings.model_id))
    afresh = renewing or (out.exists() and profile_file.read_header(out)["format"] == 1)
    in_use = (model, None) if afresh else pipeline.models
    chosen = _chosen(rows, most, pipeline, model)
    kept = {
        profile_file.ROWS: profile_file.pack_json(
            [(c.labelled.text, astuple(c.labelled.gold)) for c in chosen]
        )
    }
    if quick:
        judged = chosen
    else:
        chosen = _drafted(chosen, pipeline, model, consent)
        full, judged = fit_drafts(chosen, settings.model_id)
    comparison = _compared(judged, *in_use)
    facts = {"in_use": comparison.is_better, "shipped": profile_file.checksum(base)}
    if not (comparison.is_better or renewing):
        return out, len(chosen), comparison
    if quick:
        forms = tuple({strata(one.context)[0] for one in chosen})
        others = {key: curve for key, curve in model.curves.items() if not key.startswith(forms)}
        model = replace(model, curves=others | dict(fit_curves(chosen)))
        profile.save_answers(model, out, about(chosen, model.curves) | facts, kept)
    else:
        profile.save_drafts(full, out, base, about(judged, full.curves) | facts, kept)
    return out, len(chosen), comparison


def _was_calibrated(path: Path) -> bool:
    header = profile_file.read_header(path)
    return header["format"] == 1 or "shipped" in header["about"]


def _chosen(rows: Rows, most: int, pipeline: OpenQAPipeline, model: AnswerModel) -> list[OutOfFoldAnswer]:
    """The answer that the model chooses for each of up to `most` questions, and whether it is right."""
    chosen: list[OutOfFoldAnswer] = []
    for text, gold in tqdm(rows, str(Text("calibration.progress.answering")), delay=2):
        claim = open_claim(text, pipeline.sources.library) if len(chosen) < most else None
        if claim and (candidates := pipeline.gather([claim], Job())[0].candidates):
            labelled = LabelledQuestion(text, claim.question, gold, candidates)
            choice = model.choose(claim.question, candidates)
            chosen.append(
                OutOfFoldAnswer(
                    labelled, choice.context, choice.margin, labelled.accepts(choice.context.answer.text)
                )
            )
    if len(chosen) < FEWEST_QUESTIONS or len({one.labelled.fold for one in chosen}) < 3:
        raise UnusableInputError(
            Text(
                "calibration.errors.few_questions",
                found=len(chosen),
                count=len(rows),
                fewest=FEWEST_QUESTIONS,
            )
        )
    return chosen


def _drafted(
    chosen: list[OutOfFoldAnswer], pipeline: OpenQAPipeline, model: AnswerModel, consent: Consent
) -> list[OutOfFoldAnswer]:
    settings = pipeline.settings
    drafts, name = settings.data_dir / "drafts.jsonl", settings.model_id
    if new := unstored(
        [DraftRequest.about(one.context.question, one.labelled.candidates) for one in chosen], name, drafts
    ):
        show_cost([request.prompt for request in new] * 2, SAMPLES, settings.model.startswith(HOSTED))
        consent()

    def drafter() -> Drafter:
        return Drafter(pipeline.language_model(), pipeline.passage_models, pipeline.documents.embedder)

    try:
        return with_drafts(chosen, model, pipeline.passage_models, name, drafts, drafter)
    except ServiceDownError as error:
        raise UnusableInputError(Text("calibration.errors.model_down", outage=error.text)) from error


def _compared(judged: list[OutOfFoldAnswer], model: AnswerModel, full: DraftModel | None) -> Comparison:
    """Compare the profiles in use with new curves, each fitted without the taxon that it is tried on."""
    old, new, right = np.empty(len(judged)), np.empty(len(judged)), np.array([one.right for one in judged])
    folds = {one.labelled.fold for one in judged}
    curves = {fold: fit_curves([one for one in judged if one.labelled.fold != fold]) for fold in folds}
    for row, one in enumerate(judged):
        choice = model.choose(one.context.question, one.labelled.candidates)
        old[row] = (
            full.judge(choice, one.context.drafts) if full and one.context.drafts else choice
        ).confidence
        new[row] = calibrated(curves[one.labelled.fold], one.context, one.margin)
    subjects = [one.context.question.name or one.labelled.text for one in judged]
    return Comparison.of(old - right, new - right, subjects, OpenScores(new, right).precisions())


def renew(pipeline: OpenQAPipeline) -> None:
    """Refit the user's profiles for open questions if what they rest on has changed. No model is asked."""
    settings = pipeline.settings
    names = {profile.ANSWERS_FILE: ""} | (
        {} if settings.quick else {profile.drafts_file(settings.model_id): settings.model_id}
    )

    def refuse() -> None:
        raise UnusableInputError(Text("calibration.errors.needs_drafts"))

    for name, language_model in names.items():
        if not (path := settings.data_dir / "profiles" / name).exists():
            continue
        header = profile_file.load(path, lambda header, _: header)
        is_current = (
            profile.rests_on(path, answers_file(settings))
            if language_model
            else (header["about"].get("shipped") == profile_file.checksum(profile_file.SHIPPED / name))
        )
        if header["format"] == 1:
            ask_to_renew(path, language_model, in_use=is_current or not language_model)
        elif "shipped" in header["about"] and not is_current:
            print(Text("calibration.refitting.began", path=path), file=sys.stderr)
            try:
                rows = read_gold(path)
                *_, comparison = calibrate_questions(
                    rows, len(rows), pipeline, not language_model, refuse, True
                )
                print(comparison.text, file=sys.stderr)
            except UnusableInputError:
                ask_to_renew(path, language_model, in_use=not language_model, has_rows=True)
