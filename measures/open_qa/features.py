"""What is seen of a candidate answer, and the signs of doubt that take more than a line to work out."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan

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
NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|without|lacks?|unable|\w+n['’]t|only|all|always|exclusively)\b"
)


@dataclass(frozen=True)
class CandidateContext:
    """Everything that the measures of one candidate are taken from."""

    question: Question
    answer: Candidate
    rivals: Sequence[Candidate]
    error_rates: Mapping[str, float]
    drafts: Drafts | None = None

    @property
    def track(self) -> str:
        """The kind of question and of source under which its errors are counted."""
        question = self.question
        kind = (
            f"{question.topic.name}{question.rank}"
            if self.answer.says is None
            else f"{question.topic.name}says {self.answer.says}"
        )
        source = ("taxonomy", "own") if self.answer.relation is PassageRelation.OWN else ("kind", "other")
        return f"{question.form}/{kind}/{source[self.answer.passage is not None]}"


def lead(seen: CandidateContext, field: str) -> float:
    """How far the best rival is ahead of this answer."""
    values = [value for rival in seen.rivals if not np.isnan(value := getattr(rival, field))]
    return max(values) - getattr(seen.answer, field) if values else nan


def lacks(seen: CandidateContext, pattern: str) -> float:
    return float(not seen.question.matches(pattern, seen.answer.evidence)) if pattern else nan


def several(seen: CandidateContext) -> float:
    pattern = seen.question.topic.answers
    return len(seen.question.found(pattern, seen.answer.text)) if pattern and seen.answer.passage else nan


def echo(seen: CandidateContext) -> float:
    span = stems(seen.answer.span)
    return len(span & stems(seen.question.text)) / len(span) if span else nan


def narrowed(seen: CandidateContext) -> float:
    """ "The largest fish in the family" and "one of the largest fish" are not the largest fish."""
    if not (asked := SUPERLATIVE.search(seen.question.text.lower())):
        return nan
    sentence, said = seen.answer.evidence, stems(seen.question.text)
    word = "(?:larg|bigg)est" if asked[0] in ("largest", "biggest") else re.escape(asked[0])
    claims = re.finditer(
        rf"(?P<before>(?:\S+ ?){{0,3}}){word}(?P<after>[^,;.]*?)(?=[,;.]| and | with |$)", sentence
    )
    return min(
        (len(stems(" ".join(NARROWING.findall(f"{c['before']} {c['after']}"))) - said) > 0 for c in claims),
        default=2,
    )


def alone(seen: CandidateContext) -> float:
    answer = seen.answer
    if answer.says is not None:
        return sum(
            settles(rival, not answer.says) - settles(rival, answer.says)
            for rival in seen.rivals
            if rival.passage
        )
    span = stems(answer.span) - stems(seen.question.text)
    return -sum(2 * len(span & stems(rival.span)) > len(span) for rival in seen.rivals) if span else nan


def settles(candidate: Candidate, says: bool | None) -> float:
    return candidate.entails if says else candidate.contradicts


def opposed(seen: CandidateContext) -> float:
    if seen.answer.says is None:
        return nan
    return max((settles(rival, not seen.answer.says) for rival in seen.rivals if rival.passage), default=0)


def lacking(question: Question, answer: Candidate, reply: str) -> float:
    """How much of the answer a reply leaves out: none, if it says the same."""
    if answer.says is not None:
        return float(verdict_and_reason(reply)[0] != answer.says)
    span = stems(answer.span) - stems(question.text) or stems(answer.span)
    return len(span - stems(reply)) / len(span) if span else nan


def draft_disagrees(seen: CandidateContext) -> float:
    return lacking(seen.question, seen.answer, seen.drafts.text) if seen.drafts and seen.drafts.text else nan


def sample_disagreement(seen: CandidateContext) -> float:
    samples = seen.drafts.samples if seen.drafts else []
    return float(np.mean([lacking(seen.question, seen.answer, sample) for sample in samples] or [nan]))
