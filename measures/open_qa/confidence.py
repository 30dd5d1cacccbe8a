"""Choosing among candidate answers, and the calibrated chance that the chosen one is right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from measures import calibration
from measures.calibration import Curves
from measures.open_qa.candidates import Candidate
from measures.open_qa.drafts import Drafts
from measures.open_qa.question import Form, Question
from measures.open_qa.support import SupportModel
from measures.open_qa.uncertainty import BY_NAME, CandidateContext, contexts_of, feature_matrix
from measures.trees import Trees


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
    """By stratum, and under "" for any other answer."""
    support: SupportModel

    def choose(self, question: Question, candidates: Sequence[Candidate]) -> Choice:
        return _best(self, contexts_of(question, candidates, self.error_rates), 0, {})


@dataclass(frozen=True)
class DraftModel:
    """Monotone trees over every measure, which start from the margin of the `AnswerModel`."""

    language_model: str
    trees: Trees
    curves: Curves

    def judge(self, choice: Choice, drafts: Drafts) -> Choice:
        """The same candidate, with a confidence that also weighs the language model's drafts."""
        return _best(self, [replace(choice.context, drafts=drafts)], choice.margin, choice.influences)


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


def _best(
    model: AnswerModel | DraftModel, contexts: list[CandidateContext], margin: float, so_far: dict[str, float]
) -> Choice:
    """The model's best candidate. Its SHAP values are added to `margin` and to the influences `so_far`."""
    rows = model.trees.shap_values(feature_matrix(contexts, model.trees.feature_names))
    best = int(rows.sum(axis=1).argmax())
    context, shap_values = contexts[best], rows[best]
    margin, totals = margin + float(shap_values.sum()), dict(so_far)
    for name, value in zip(model.trees.feature_names, shap_values[:-1].tolist(), strict=True):
        family = BY_NAME[name].family
        totals[family] = totals.get(family, 0) + value
    return Choice(context, margin, calibrated(model.curves, context, margin), totals)
