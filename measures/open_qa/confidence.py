"""Choosing among candidate answers, and the calibrated chance that the chosen one is right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from measures import calibration
from measures.open_qa.candidates import Candidate
from measures.open_qa.drafts import Drafts
from measures.open_qa.features import CandidateContext, contexts_of
from measures.open_qa.question import Form, Question
from measures.open_qa.support import SupportModel
from measures.open_qa.uncertainty import BY_NAME, feature_matrix
from measures.trees import Trees

Curves = Mapping[str, calibration.Curve]
"""Calibration curves by stratum, and under "" for any other answer."""


@dataclass(frozen=True)
class Choice:
    """The chosen candidate, with the trees' log-odds that it is right and the calibrated confidence."""

    context: CandidateContext
    margin: float
    confidence: float
    influences: dict[str, float]
    """How far each family of measures moved the margin."""


@dataclass(frozen=True)
class AnswerModel:
    """Monotone trees over the measures that need no language model. `--quick` stops here."""

    error_rates: Mapping[str, float]
    trees: Trees
    curves: Curves
    support: SupportModel

    def choose(self, question: Question, candidates: Sequence[Candidate]) -> Choice:
        contexts = contexts_of(question, candidates, self.error_rates)
        rows = _shap_values(self.trees, contexts)
        best = int(rows.sum(axis=1).argmax())
        return _choice(self, contexts[best], rows[best], 0, {})


@dataclass(frozen=True)
class DraftModel:
    """Monotone trees over every measure, which start from the margin of the `AnswerModel`."""

    language_model: str
    trees: Trees
    curves: Curves

    def judge(self, choice: Choice, drafts: Drafts) -> Choice:
        """The same candidate, with a confidence that also weighs the language model's drafts."""
        context = replace(choice.context, drafts=drafts)
        return _choice(
            self, context, _shap_values(self.trees, [context])[0], choice.margin, choice.influences
        )


def strata(context: CandidateContext) -> tuple[str, str]:
    """The keys of an answer's curves: its form, with "yes" and "no" apart, and within that its topic."""
    question, says = context.question, context.answer.says
    form = question.form.value
    if question.form is Form.YES_OR_NO:
        form += "/no" if says is False else "/yes"
    return form, f"{form}/{question.topic.name}{'' if says is None else '?'}"


def calibrated(curves: Curves, context: CandidateContext, margin: float) -> float:
    """The confidence for a margin, by the curve of the narrowest stratum that has one."""
    form, topic = strata(context)
    return float(expit(calibration.apply(curves.get(topic, curves.get(form, curves[""])), np.array(margin))))


def _shap_values(trees: Trees, contexts: Sequence[CandidateContext]) -> NDArray[np.floating]:
    """Tree SHAP values, a row for each candidate. With the bias, which is last, they sum to its margin."""
    return trees.shap_values(feature_matrix(contexts, trees.feature_names))


def _choice(
    model: AnswerModel | DraftModel,
    context: CandidateContext,
    shap_values: NDArray[np.floating],
    margin: float,
    influences: Mapping[str, float],
) -> Choice:
    """Add a model's SHAP values to the margin and the influences so far."""
    margin, totals = margin + float(shap_values.sum()), dict(influences)
    for name, value in zip(model.trees.feature_names, shap_values[:-1].tolist(), strict=True):
        family = BY_NAME[name].family
        totals[family] = totals.get(family, 0) + value
    return Choice(context, margin, calibrated(model.curves, context, margin), totals)
