"""How each measure of measures.toml is computed. Higher always means less sure, and NaN means missing."""

import tomllib
from collections.abc import Callable, Sequence
from functools import partial
from math import log, nan
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from measures.measure import Measure, MeasureInput
from measures.open_qa import features
from measures.open_qa.candidates import PassageRelation
from measures.open_qa.features import CandidateContext
from measures.open_qa.negation import ABSOLUTE

FORMULAS: dict[str, Callable[[CandidateContext], float]] = {
    "low_relevance": lambda c: -c.answer.relevance,
    "outranked": lambda c: features.rival_lead(c, "relevance"),
    "other_subject": lambda c: c.answer.relation if c.question.name else nan,
    "group_size": lambda c: (
        log(c.answer.taxon.species + 1) if c.answer.relation is PassageRelation.GROUP else 0
    ),
    "name_doubt": lambda c: c.question.guessed,
    "question_length": lambda c: len(c.question.words),
    "no_answer": lambda c: -c.answer.span_margin,
    "better_answer": lambda c: features.rival_lead(c, "span_margin"),
    "echo": features.echo,
    "wrong_kind": lambda c: features.unmatched(c, c.question.topic.answers),
    "indirect": lambda c: features.unmatched(c, c.question.topic.states),
    "several_answers": features.several_answers,
    "narrowed": features.narrowed,
    "uncovered": lambda c: c.answer.uncovered,
    "rarest_uncovered": lambda c: c.answer.rarest_uncovered,
    "uncovered_by_page": lambda c: c.answer.uncovered_by_page,
    "not_entailed": lambda c: 1 - c.answer.support_for(c.answer.says is not False),
    "contradicted": features.contradicted,
    "one_sided": lambda c: c.answer.one_sided,
    "page_doubt": lambda c: c.answer.page_doubt,
    "uncorroborated": features.uncorroborated,
    "hedged": lambda c: len(features.HEDGE.findall(c.answer.evidence.lower())),
    "absolute": lambda c: len(ABSOLUTE.findall(c.question.text.lower())),
    "classification_disputed": lambda c: c.answer.dispute,
    "errors_by_topic": lambda c: c.error_rates.get(c.error_key, c.error_rates.get("", nan)),
    "sample_disagreement": features.sample_disagreement,
    "draft_disagrees": features.draft_disagrees,
}
"""Any other measure is the field of `Drafts` that has its name."""


def _of_drafts(name: str, context: CandidateContext) -> float:
    return getattr(context.drafts, name) if context.drafts else nan


_DECLARED = tomllib.loads(Path(__file__).with_name("measures.toml").read_text(encoding="utf-8"))
OPEN_MEASURES = tuple(
    Measure(name, family, explanation, MeasureInput[needs], FORMULAS.get(name, partial(_of_drafts, name)))
    for needs, families in _DECLARED.items()
    for family, explanations in families.items()
    for name, explanation in explanations.items()
)
QUICK_MEASURES = [
    measure.name for measure in OPEN_MEASURES if measure.needs is not MeasureInput.LANGUAGE_MODEL
]
BY_NAME = {measure.name: measure for measure in OPEN_MEASURES}


def feature_matrix(contexts: Sequence[CandidateContext], names: Sequence[str]) -> NDArray[np.float32]:
    """One row for each candidate, and one column for each named measure."""
    return np.array([[BY_NAME[name].take(context) for name in names] for context in contexts], np.float32)
