"""Fitting the profiles for open questions from labelled ones."""

import json
import tomllib
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from measures.llm.models import load_model
from measures.llm.store import stored
from measures.metrics import OpenScores
from measures.open_qa import profile
from measures.open_qa.confidence import AnswerModel, Curves, calibrated
from measures.open_qa.drafts import Drafter, DraftRequest, Drafts
from measures.open_qa.extraction import Extractor
from measures.open_qa.passage_models import PassageModels
from measures.open_qa.question import Form, Question
from measures.open_qa.rewording import reworded
from measures.open_qa.status import IS_ENDANGERED
from measures.training.answers import LabelledQuestion, OutOfFoldAnswer, fit_answers, fit_drafts
from measures.training.grading import Gold
from measures.training.support import doubts_of, fit_support, labelled_sentences
from retrieval.errors import UnusableInputError
from retrieval.text import Text

OWN_QUESTIONS = Path(__file__).with_name("questions.toml")
Parse = Callable[[str], Question | None]


def gold_answers(path: Path) -> Iterator[tuple[str, Gold]]:
    """The file's questions that have a gold answer, and Surefinch's own."""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            item = json.loads(line)
            gold = Gold(tuple(item["gold"]), tuple(item.get("wrong", ())), item.get("range"))
            if gold.answers:
                yield item["question"], gold
            # People ask "is it endangered?" more often than they ask for the category.
            if item.get("topic") == "status" and (says := IS_ENDANGERED.get(gold.answers[0])) is not None:
                yield f"Is {item['taxon']} endangered?", Gold(("yes" if says else "no",))
        except (ValueError, KeyError, TypeError) as error:
            raise UnusableInputError(Text("models.bad_question", line=number, path=path)) from error
    for line in tomllib.loads(OWN_QUESTIONS.read_text(encoding="utf-8"))["questions"].splitlines():
        text, answers = map(str.strip, line.split("|"))
        yield text, Gold(tuple(filter(None, answers.split("/"))))


def refit_answers(
    questions: Path, out: Path, parse: Parse, extractor: Extractor, language_model: str | None, drafts: Path
) -> list[Path]:
    """Write the answer profile, and the language model's if one is named."""
    models, labelled = extractor.models, []
    for text, gold in tqdm(
        list(gold_answers(questions)), str(Text("models.progress.answers")), mininterval=5
    ):
        if (question := parse(text)) and (candidates := extractor.candidates(question)):
            labelled.append(LabelledQuestion(text, question, gold, candidates))
    sentences = labelled_sentences()
    support = fit_support(doubts_of(sentences, models), np.array([one.supported for one in sentences]))
    model, chosen = fit_answers(labelled, support)
    paths = [out / profile.ANSWERS_FILE]
    profile.save_answers(model, paths[0], about(chosen, model.curves))
    if not language_model:
        return paths

    def drafter() -> Drafter:
        return Drafter(load_model(language_model), models, extractor.documents.embedder)

    # Answers from the classification are many and alike, so half of them are enough.
    kept = [
        one
        for one in chosen
        if one.context.question.form is not Form.CLASSIFICATION
        or zlib.crc32(one.labelled.text.encode()) % 2 == 0
    ]
    drafted = with_drafts(kept, model, models, language_model, drafts, drafter)
    full, judged = fit_drafts(drafted, language_model)
    paths.append(out / profile.drafts_file(language_model))
    profile.save_drafts(full, paths[1], paths[0], about(judged, full.curves) | {"precision": "float32"})
    return paths


def with_drafts(
    chosen: Sequence[OutOfFoldAnswer],
    model: AnswerModel,
    models: PassageModels,
    name: str,
    path: Path,
    load: Callable[[], Drafter],
) -> list[OutOfFoldAnswer]:
    """Each answer with the language model's drafts, and right or wrong as it would then be worded."""
    requests = [DraftRequest.about(one.context.question, one.labelled.candidates) for one in chosen]
    drafted = []
    for one, fields in zip(
        chosen, stored(requests, name, path, lambda: load().write_and_measure), strict=True
    ):
        drafts = Drafts(**fields)
        text, _ = reworded(one.context.question, one.context.answer, drafts, model.support, models)
        drafted.append(
            replace(one, context=replace(one.context, drafts=drafts), right=one.labelled.accepts(text))
        )
    return drafted


def about(chosen: Sequence[OutOfFoldAnswer], curves: Curves) -> dict[str, Any]:
    """What a profile's header says of its fit."""
    confidence = np.array([calibrated(curves, one.context, one.margin) for one in chosen])
    scores = OpenScores(confidence, np.array([one.right for one in chosen]))
    return {
        "questions": len(chosen),
        "base_rate": round(float(scores.right.mean()), 3),
        "evidence": ["Wikipedia leads", "NCBI Taxonomy"],
        "auroc": round(scores.auroc, 4),
        "calibration_error": round(scores.calibration_error, 4),
    }
