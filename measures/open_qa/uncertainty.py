"""How each measure of measures.toml is computed. Higher always means less sure, and NaN means missing."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import isnan, log, nan
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from measures.measure import Measure, MeasureInput
from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.drafts import Drafts
from measures.open_qa.question import Question
from measures.open_qa.sentences import ABSOLUTE, stems, verdict_and_reason

HEDGE = re.compile(
    r"\b(?:may|might|some|sometimes|possibly|probably|thought|believed|formerly|previously|once|although|"
    r"though|but|however|unknown|unlike|other|also)\b"
)
SUPERLATIVE = re.compile(r"\b(?:most \w+|(?!forest|interest|harvest)\w{3,}est)\b")
NARROWING = re.compile(
    r"\b(?:one of|among|second|third|fourth|family|genus|order|ever|extinct|of the \w+s\b|"
    r"(?<=[fn] )[A-Z]\w+(?<!Earth)|\w+ern\b|its|their)\b"
)


@dataclass(frozen=True)
class CandidateContext:
    """Everything that the measures of one candidate are computed from."""

    question: Question
    answer: Candidate
    rivals: Sequence[Candidate]
    error_rates: Mapping[str, float]
    drafts: Drafts | None = None

    @property
    def error_key(self) -> str:
        """The answer's key in `error_rates`: its kind of question and of source. Profiles store these."""
        question, answer = self.question, self.answer
        detail = question.rank if answer.says is None else f"says {answer.says}"
        if answer.relation is PassageRelation.OWN:
            source = "own" if answer.passage else "taxonomy"
        else:
            source = "other" if answer.passage else "kind"
        return f"{question.form}/{question.topic.name}{detail}/{source}"


def contexts_of(
    question: Question, candidates: Sequence[Candidate], error_rates: Mapping[str, float]
) -> list[CandidateContext]:
    """Each candidate, with the others as its rivals."""
    return [
        CandidateContext(question, candidate, [*candidates[:n], *candidates[n + 1 :]], error_rates)
        for n, candidate in enumerate(candidates)
    ]


def rival_lead(context: CandidateContext, field: str) -> float:
    """How far the best rival is ahead of the answer on one of `Candidate`'s fields."""
    values = [value for rival in context.rivals if not isnan(value := getattr(rival, field))]
    return max(values) - getattr(context.answer, field) if values else nan


def unmatched(context: CandidateContext, pattern: str) -> float:
    return float(not context.question.matches(pattern, context.answer.evidence)) if pattern else nan


def several_answers(context: CandidateContext) -> float:
    pattern, answer = context.question.topic.answers, context.answer
    return len(context.question.matches(pattern, answer.text)) if pattern and answer.passage else nan


def echo(context: CandidateContext) -> float:
    span = stems(context.answer.span)
    return len(span & stems(context.question.text)) / len(span) if span else nan


def narrowed(context: CandidateContext) -> float:
    """0 if the passage claims the record asked for, 1 if only a narrower one, and 2 if it claims none."""
    if not (superlative := SUPERLATIVE.search(context.question.text.lower())):
        return nan
    word = "(?:larg|bigg)est" if superlative[0] in ("largest", "biggest") else re.escape(superlative[0])
    claim = rf"((?:\S+ ?){{0,3}}){word}([^,;.]*?)(?=[,;.]| and | with |$)"
    surroundings = map(" ".join, re.findall(claim, context.answer.evidence))
    limits = (stems(" ".join(NARROWING.findall(words))) for words in surroundings)
    return min((not limit <= stems(context.question.text) for limit in limits), default=2)


def uncorroborated(context: CandidateContext) -> float:
    """The rivals' net support for the opposite of a yes or no; else minus the number that share the span."""
    says, rivals = context.answer.says, context.rivals
    if says is not None:
        return sum(rival.support_for(not says) - rival.support_for(says) for rival in rivals if rival.passage)
    span = stems(context.answer.span) - stems(context.question.text)
    return -sum(2 * len(span & stems(rival.span)) > len(span) for rival in rivals) if span else nan


def contradicted(context: CandidateContext) -> float:
    if (says := context.answer.says) is None:
        return nan
    return max((rival.support_for(not says) for rival in context.rivals if rival.passage), default=0)


def lacking(question: Question, answer: Candidate, reply: str) -> float:
    """The share of the answer that a reply leaves out: 0 if the reply gives the same answer."""
    if answer.says is not None:
        return float(verdict_and_reason(reply)[0] != answer.says)
    span = stems(answer.span) - stems(question.text) or stems(answer.span)
    return len(span - stems(reply)) / len(span) if span else nan


def draft_disagrees(context: CandidateContext) -> float:
    draft = context.drafts and context.drafts.text
    return lacking(context.question, context.answer, draft) if draft else nan


def sample_disagreement(context: CandidateContext) -> float:
    samples = context.drafts.samples if context.drafts else []
    return float(np.mean([lacking(context.question, context.answer, sample) for sample in samples] or [nan]))


FORMULAS: dict[str, Callable[[CandidateContext], float]] = {
    "low_relevance": lambda c: -c.answer.relevance,
    "outranked": lambda c: rival_lead(c, "relevance"),
    "other_subject": lambda c: c.answer.relation if c.question.name else nan,
    "group_size": lambda c: (
        log(c.answer.taxon.species + 1) if c.answer.relation is PassageRelation.GROUP else 0
    ),
    "name_doubt": lambda c: c.question.guessed,
    "question_length": lambda c: len(c.question.words),
    "no_answer": lambda c: -c.answer.span_margin,
    "better_answer": lambda c: rival_lead(c, "span_margin"),
    "echo": echo,
    "wrong_kind": lambda c: unmatched(c, c.question.topic.answers),
    "indirect": lambda c: unmatched(c, c.question.topic.states),
    "several_answers": several_answers,
    "narrowed": narrowed,
    "not_entailed": lambda c: 1 - c.answer.support_for(c.answer.says is not False),
    "contradicted": contradicted,
    "uncorroborated": uncorroborated,
    "hedged": lambda c: len(HEDGE.findall(c.answer.evidence.lower())),
    "absolute": lambda c: len(ABSOLUTE.findall(c.question.text.lower())),
    "classification_disputed": lambda c: c.answer.dispute,
    "errors_by_topic": lambda c: c.error_rates.get(c.error_key, c.error_rates.get("", nan)),
    "sample_disagreement": sample_disagreement,
    "draft_disagrees": draft_disagrees,
}
"""Any other measure is the field of `Candidate` or of `Drafts` that has its name."""


def _field(name: str, context: CandidateContext) -> float:
    holder = context.answer if hasattr(context.answer, name) else context.drafts
    return getattr(holder, name) if holder else nan


_DECLARED = tomllib.loads(Path(__file__).with_name("measures.toml").read_text(encoding="utf-8"))
OPEN_MEASURES = tuple(
    Measure(name, family, explanation, MeasureInput[needs], FORMULAS.get(name, partial(_field, name)))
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
