"""Fitting the profiles for open questions from labelled ones."""

import json
import tomllib
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from measures.calibration import Curves
from measures.llm.models import Loader
from measures.llm.store import stored
from measures.metrics import OpenScores
from measures.open_qa import profile
from measures.open_qa.confidence import AnswerModel, calibrated
from measures.open_qa.drafts import Drafter, Drafts
from measures.open_qa.extraction import Extractor
from measures.open_qa.question import Form, Question
from measures.open_qa.rewording import reworded
from measures.open_qa.status import IS_ENDANGERED
from measures.training.answers import Answers, LabelledQuestion, OutOfFoldAnswer, fit_answers, fit_drafts
from measures.training.grading import Gold
from measures.training.support import fit_support, labelled_sentences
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
            if not gold.answers:
                continue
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
    questions: Path, out: Path, parse: Parse, extractor: Extractor, name: str, load: Loader, drafts: Path
) -> Iterator[Path]:
    """Write the answer profile, and that of the language model `name` if there is one."""
    labelled, rows = [], list(gold_answers(questions))
    for text, gold in tqdm(rows, str(Text("models.progress.answers")), mininterval=5):
        if (question := parse(text)) and (candidates := extractor.candidates(question)):
            labelled.append(LabelledQuestion(text, question, gold, candidates))
    model, chosen = fit_answers(labelled, fit_support(labelled_sentences(), extractor.models))
    yield (base := profile.save_answers(model, out / profile.ANSWERS_FILE, about(chosen, model.curves)))
    if not name:
        return
    # Answers from the classification are many and alike, so half of them are enough.
    kept = [
        one
        for one in chosen
        if one.context.question.form is not Form.CLASSIFICATION
        or zlib.crc32(one.labelled.text.encode()) % 2 == 0
    ]
    full, judged = fit_drafts(with_drafts(kept, model, extractor, name, load, drafts), name)
    facts = about(judged, full.curves) | {"precision": "float32"}
    yield profile.save_drafts(full, out / profile.drafts_file(name), base, facts)


def with_drafts(
    chosen: Answers, model: AnswerModel, extractor: Extractor, name: str, load: Loader, path: Path
) -> list[OutOfFoldAnswer]:
    """Each answer with the language model's drafts, and right or wrong as it would then be worded."""
    models, documents, drafted = extractor.models, extractor.documents, []
    requests = [one.draft_request for one in chosen]
    kept = stored(requests, name, path, lambda: Drafter(load(), models, documents.embedder).write_and_measure)
    for one, fields in zip(chosen, kept, strict=True):
        drafts = Drafts(**fields)
        text, _ = reworded(one.context.question, one.context.answer, drafts, model.support, models)
        drafted.append(
            replace(one, context=replace(one.context, drafts=drafts), right=one.labelled.accepts(text))
        )
    return drafted


def about(chosen: Answers, curves: Curves) -> dict[str, Any]:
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
