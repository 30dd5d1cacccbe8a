"""A candidate answer among its rivals, and the measures of measures.toml that take more than a line."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan

import numpy as np

from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.drafts import Drafts
from measures.open_qa.question import Question
from measures.open_qa.sentences import stems, verdict_and_reason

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
    return len(context.question.all_matches(pattern, answer.text)) if pattern and answer.passage else nan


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
