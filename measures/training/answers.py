"""Fitting and calibrating the confidence models for open questions."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xgboost

from measures import calibration
from measures.arrays import Mask
from measures.calibration import Curves
from measures.open_qa.candidates import Candidate
from measures.open_qa.confidence import AnswerModel, DraftModel, strata
from measures.open_qa.drafts import DraftRequest
from measures.open_qa.question import Question
from measures.open_qa.support import SupportModel
from measures.open_qa.uncertainty import (
    OPEN_MEASURES,
    QUICK_MEASURES,
    CandidateContext,
    contexts_of,
    feature_matrix,
)
from measures.training.grading import Gold
from measures.trees import Trees

TREES = {"objective": "binary:logistic", "base_score": 0.5, "eta": 0.04, "subsample": 0.8}
ANSWER_TREES = {"max_depth": 3, "colsample_bytree": 0.4, "min_child_weight": 2, "rounds": 300}
DRAFT_TREES = {"max_depth": 2, "colsample_bytree": 0.5, "min_child_weight": 5, "rounds": 40}
FOLDS = 10
PRIOR_ANSWERS, PRIOR_ERROR = 4, 0.7
"""A topic's error rate starts as if from this many answers, mostly wrong."""
FEWEST_TOPIC_ROWS = 15


@dataclass(frozen=True)
class LabelledQuestion:
    """A question with its gold answer, and the candidates that were retrieved for it."""

    text: str
    question: Question
    gold: Gold
    candidates: Sequence[Candidate]

    @property
    def fold(self) -> int:
        """The cross-validation fold. Questions about one taxon share one."""
        name = self.question.subjects[0].name if self.question.subjects else self.text
        return zlib.crc32(name.encode()) % FOLDS

    def accepts(self, reply: str) -> bool:
        return self.gold.accepts(self.text, reply)


@dataclass(frozen=True)
class OutOfFoldAnswer:
    """The answer to a labelled question, chosen by trees that never saw its taxon."""

    labelled: LabelledQuestion
    context: CandidateContext
    margin: float
    right: bool

    @property
    def draft_request(self) -> DraftRequest:
        return DraftRequest.about(self.context.question, self.labelled.candidates)


Answers = Sequence[OutOfFoldAnswer]


def fit_answers(
    labelled: Sequence[LabelledQuestion], support: SupportModel
) -> tuple[AnswerModel, list[OutOfFoldAnswer]]:
    """Fit the `AnswerModel` on every candidate, and calibrate it on those chosen out of fold."""
    contexts = [context for item in labelled for context in contexts_of(item.question, item.candidates, {})]
    right = np.array([item.accepts(candidate.text) for item in labelled for candidate in item.candidates])
    question_of = np.repeat(np.arange(len(labelled)), [len(item.candidates) for item in labelled])
    fold = np.array([item.fold for item in labelled])[question_of]
    weight = np.bincount(question_of)[question_of] ** -0.5  # So that many candidates do not dominate.
    keys = np.array([context.error_key for context in contexts])
    values = feature_matrix(contexts, QUICK_MEASURES)

    def fit(rows: Mask) -> tuple[dict[str, float], Trees]:
        """Error rates and trees from these rows. The rates are also written into `values`, for all rows."""
        asked, wrong = Counter(keys[rows].tolist()), Counter(keys[rows & ~right].tolist())
        rates = {k: (wrong[k] + PRIOR_ANSWERS * PRIOR_ERROR) / (asked[k] + PRIOR_ANSWERS) for k in asked}
        values[:, QUICK_MEASURES.index("errors_by_topic")] = [rates.get(key, PRIOR_ERROR) for key in keys]
        data = xgboost.DMatrix(values[rows], right[rows], weight=weight[rows], feature_names=QUICK_MEASURES)
        return rates | {"": PRIOR_ERROR}, Trees(_train(ANSWER_TREES, data).save_raw())

    margins = np.empty(len(contexts))
    for held in np.unique(fold):
        rates, trees = fit(fold != held)
        rows = np.flatnonzero(fold == held)
        margins[rows] = trees.margins(values[rows])
        for row in rows:
            contexts[row] = replace(contexts[row], error_rates=rates)
    best = {int(question_of[row]): row for row in np.argsort(margins)}  # The highest margin is written last.
    chosen = [
        OutOfFoldAnswer(labelled[n], contexts[r], margins[r], bool(right[r])) for n, r in sorted(best.items())
    ]
    rates, trees = fit(np.ones_like(right))
    return AnswerModel(rates, trees, fit_curves(chosen), support), chosen


def fit_drafts(chosen: Answers, language_model: str) -> tuple[DraftModel, list[OutOfFoldAnswer]]:
    """Fit the `DraftModel` on answers that have their drafts, and give them its out-of-fold margins."""
    names = [measure.name for measure in OPEN_MEASURES]
    data = xgboost.DMatrix(
        feature_matrix([one.context for one in chosen], names),
        [one.right for one in chosen],
        base_margin=[one.margin for one in chosen],
        feature_names=names,
    )
    fold, margins = np.array([one.labelled.fold for one in chosen]), np.empty(len(chosen))
    for held in np.unique(fold):
        trees = _train(DRAFT_TREES, data.slice(np.flatnonzero(fold != held)))
        margins[fold == held] = trees.predict(data.slice(np.flatnonzero(fold == held)), output_margin=True)
    judged = [replace(one, margin=margin) for one, margin in zip(chosen, margins, strict=True)]
    return DraftModel(language_model, Trees(_train(DRAFT_TREES, data).save_raw()), fit_curves(judged)), judged


def _train(settings: dict[str, Any], data: xgboost.DMatrix) -> Any:
    parameters = TREES | settings | {"monotone_constraints": (-1,) * data.num_col()}
    rounds = parameters.pop("rounds")
    return xgboost.train(parameters, data, rounds)


def fit_curves(chosen: Answers) -> Curves:
    """Each form's curve is shrunk towards that of all, and each topic's towards its form's."""
    margin, right = np.array([one.margin for one in chosen]), np.array([one.right for one in chosen])
    forms, topics = np.array([strata(one.context) for one in chosen]).T
    overall = calibration.fit(margin, right)
    curves = {"": np.minimum(overall, 0)}  # A form that no labelled question had.
    for form in np.unique(forms).tolist():
        rows = forms == form
        curve = calibration.fit(margin[rows], right[rows], overall)
        top = calibration.ceiling(margin[rows], right[rows])
        curves[form] = np.minimum(curve, top)
        for topic in np.unique(topics[rows]).tolist():
            if FEWEST_TOPIC_ROWS <= (some := topics == topic).sum() < rows.sum():
                curves[topic] = np.minimum(calibration.fit(margin[some], right[some], curve), top)
    return curves
