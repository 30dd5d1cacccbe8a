"""Choosing among candidate answers, and the calibrated chance that the chosen one is right."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from measures import calibration
from measures.open_qa.candidates import Candidate
from measures.open_qa.drafts import Drafts
from measures.open_qa.features import CandidateContext
from measures.open_qa.question import Form, Question
from measures.open_qa.support import SupportModel
from measures.open_qa.uncertainty import FAMILIES, each_seen, take_all

Curves = Mapping[str, calibration.Curve]


@dataclass(frozen=True)
class Choice:
    seen: CandidateContext
    margin: float
    confidence: float
    influences: dict[str, float]
    """How far each family of measures moved the log-odds of being right."""


def strata(seen: CandidateContext) -> tuple[str, str]:
    """What an answer is calibrated with: its form, with "yes" and "no" apart, and within that its topic."""
    question, says = seen.question, seen.answer.says
    form = (
        f"{question.form}/{'no' if says is False else 'yes'}"
        if question.form is Form.YES_OR_NO
        else question.form.value
    )
    return form, f"{form}/{question.topic.name}{'' if says is None else '?'}"


def calibrated(curves: Curves, seen: CandidateContext, margin: float) -> float:
    form, topic = strata(seen)
    return float(expit(calibration.apply(curves.get(topic, curves.get(form, curves[""])), np.array(margin))))


def shap_values(trees: Any, seen: Sequence[CandidateContext]) -> NDArray[np.floating]:
    """Tree SHAP values, one row for each candidate. With the last column, they sum to its margin."""
    import xgboost

    names = trees.feature_names
    return trees.predict(xgboost.DMatrix(take_all(seen, names), feature_names=names), pred_contribs=True)


def by_family(trees: Any, row: NDArray[np.floating], earlier: Mapping[str, float]) -> dict[str, float]:
    totals = dict(earlier)
    for name, push in zip(trees.feature_names, row.tolist(), strict=False):
        totals[FAMILIES[name]] = totals.get(FAMILIES[name], 0) + push
    return totals


@dataclass(frozen=True)
class AnswerModel:
    """Monotone trees over the measures that need no language model. `--quick` stops here."""

    error_rates: Mapping[str, float]
    trees: Any
    curves: Curves
    support: SupportModel

    def choose(self, question: Question, found: Sequence[Candidate]) -> Choice:
        seen = each_seen(question, found, self.error_rates)
        rows = shap_values(self.trees, seen)
        best = int(rows.sum(axis=1).argmax())
        margin = float(rows[best].sum())
        confidence = calibrated(self.curves, seen[best], margin)
        return Choice(seen[best], margin, confidence, by_family(self.trees, rows[best], {}))


@dataclass(frozen=True)
class DraftModel:
    """Monotone trees over every measure, which start from the margin of the `AnswerModel`."""

    language_model: str
    trees: Any
    curves: Curves

    def judge(self, choice: Choice, drafts: Drafts) -> Choice:
        seen = replace(choice.seen, drafts=drafts)
        (row,) = shap_values(self.trees, [seen])
        margin = choice.margin + float(row.sum())
        influences = by_family(self.trees, row, choice.influences)
        return Choice(seen, margin, calibrated(self.curves, seen, margin), influences)
