"""The uncertainty measures of an open answer. Higher always means less sure, and NaN means missing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import log, nan

import numpy as np
from numpy.typing import NDArray

from measures.measure import Measure, Needs
from measures.open_qa import features
from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.features import CandidateContext
from measures.open_qa.question import Question


def _retrieved(
    name: str, family: str, explanation: str, take: Callable[[CandidateContext], float]
) -> Measure[CandidateContext]:
    return Measure(name, family, explanation, Needs.EVIDENCE, take)


def _drafted(
    name: str, family: str, explanation: str, take: Callable[[CandidateContext], float] | None = None
) -> Measure[CandidateContext]:
    """Unless told otherwise, it is the field of `Drafts` that has its name."""
    return Measure(
        name, family, explanation, Needs.LANGUAGE_MODEL, take or (lambda s: getattr(s.drafts, name, nan))
    )


OPEN_MEASURES: tuple[Measure[CandidateContext], ...] = (
    _retrieved(
        "low_relevance",
        "relevance",
        "The reranker's log-odds against the passage",
        lambda s: -s.answer.relevance,
    ),
    _retrieved(
        "outranked",
        "relevance",
        "How far another passage is ranked above it",
        lambda s: features.lead(s, "relevance"),
    ),
    _retrieved(
        "other_subject",
        "subject",
        "Whose page it is: the taxon's, one that names it, a member's, its group's, or another's",
        lambda s: s.answer.relation if s.question.name else nan,
    ),
    _retrieved(
        "group_size",
        "subject",
        "The number of species that a group's passage speaks for",
        lambda s: log(s.answer.taxon.species + 1) if s.answer.relation is PassageRelation.GROUP else 0,
    ),
    _retrieved(
        "name_doubt",
        "reading",
        "The name was corrected, is loose, or is not in the taxonomy",
        lambda s: s.question.guessed,
    ),
    _retrieved(
        "question_length",
        "reading",
        "How much the question says besides its subject and topic",
        lambda s: len(s.question.words),
    ),
    _retrieved(
        "no_answer",
        "answers",
        "The extractor's log-odds that the passage holds no answer",
        lambda s: -s.answer.span_margin,
    ),
    _retrieved(
        "better_answer",
        "answers",
        "How far another passage's answer is ahead",
        lambda s: features.lead(s, "span_margin"),
    ),
    _retrieved(
        "echo", "answers", "The share of the answer's words that only repeat the question", features.echo
    ),
    _retrieved(
        "wrong_kind",
        "answers",
        "The passage lacks the kind of thing asked for, such as a weight or a year",
        lambda s: features.lacks(s, s.question.topic.answers),
    ),
    _retrieved(
        "indirect",
        "answers",
        "The passage touches the topic without stating the fact",
        lambda s: features.lacks(s, s.question.topic.states),
    ),
    _retrieved(
        "several_answers",
        "answers",
        "How many things of the kind asked for the passage holds",
        features.several,
    ),
    _retrieved(
        "narrowed",
        "answers",
        "Asked for a record, the passage gives a narrower one (“one of the largest”), or none",
        features.narrowed,
    ),
    _retrieved(
        "uncovered",
        "coverage",
        "The share of the question's words, by rarity, that the passage lacks",
        lambda s: s.answer.uncovered,
    ),
    _retrieved(
        "rarest_uncovered",
        "coverage",
        "The rarity of the rarest such word",
        lambda s: s.answer.rarest_uncovered,
    ),
    _retrieved(
        "uncovered_by_page",
        "coverage",
        "The share that its whole page lacks",
        lambda s: s.answer.uncovered_by_page,
    ),
    _retrieved(
        "not_entailed",
        "entailment",
        "The chance that the passage does not entail the answer",
        lambda s: 1 - features.settles(s.answer, s.answer.says is not False),
    ),
    _retrieved(
        "contradicted",
        "entailment",
        "The highest chance that another passage settles it the other way",
        features.opposed,
    ),
    _retrieved(
        "one_sided",
        "entailment",
        "The chance that the passage does not settle the opposite statement the opposite way",
        lambda s: s.answer.one_sided,
    ),
    _retrieved(
        "page_doubt",
        "entailment",
        "How far the whole page, read at once, goes against a yes or no",
        lambda s: s.answer.page_doubt,
    ),
    _retrieved("uncorroborated", "agreement", "How little the other passages agree", features.alone),
    _retrieved(
        "hedged",
        "wording",
        "Words such as “may”, “some” and “formerly” in the passage",
        lambda s: len(features.HEDGE.findall(s.answer.evidence.lower())),
    ),
    _retrieved(
        "absolute",
        "wording",
        "Negations and words such as “all” and “only” in the question",
        lambda s: len(features.NEGATION.findall(s.question.text.lower())),
    ),
    _retrieved(
        "classification_disputed",
        "classification",
        "The page agrees with the taxonomy, is silent, or differs",
        lambda s: s.answer.dispute,
    ),
    Measure(
        "errors_by_topic",
        "track record",
        "Share of past answers that were wrong, on the same topic and from the same kind of source",
        Needs.HISTORY,
        lambda s: s.error_rates.get(s.track, s.error_rates.get("", nan)),
    ),
    _drafted(
        "perplexity", "fluency", "Perplexity of the language model's draft (Mora-Cross and Calderón, eq. 3)"
    ),
    _drafted("token_entropy", "fluency", "Mean entropy of its next-token distributions"),
    _drafted(
        "sample_disagreement",
        "sampling",
        "The share of sampled drafts that do not give the answer",
        features.sample_disagreement,
    ),
    _drafted("semantic_entropy", "sampling", "Entropy of the samples, clustered by entailment both ways"),
    _drafted(
        "dropout_perplexity_variance", "dropout", "Variance of perplexity over drafts written with dropout"
    ),
    _drafted(
        "dropout_bertscore_variance", "dropout", "Variance of their BERTScore against the undropped draft"
    ),
    _drafted(
        "draft_disagrees",
        "draft",
        "How much of the extracted answer the draft lacks",
        features.draft_disagrees,
    ),
    _drafted("draft_not_entailed", "draft", "The chance that the passages do not entail the draft"),
    _drafted("draft_contradicted", "draft", "The chance that they contradict it"),
    _drafted(
        "misplaced_taxon",
        "expertise",
        "The mean chance of a wrong reply to the taxonomy questions about the subject",
    ),
)
QUICK_MEASURES = [measure.name for measure in OPEN_MEASURES if measure.needs is not Needs.LANGUAGE_MODEL]
FAMILIES = {measure.name: measure.family for measure in OPEN_MEASURES}
_BY_NAME = {measure.name: measure for measure in OPEN_MEASURES}


def each_seen(
    question: Question, found: Sequence[Candidate], error_rates: Mapping[str, float]
) -> list[CandidateContext]:
    return [
        CandidateContext(question, c, [*found[:n], *found[n + 1 :]], error_rates) for n, c in enumerate(found)
    ]


def take_all(seen: Sequence[CandidateContext], names: Sequence[str]) -> NDArray[np.float32]:
    """One row for each candidate, and one column for each named measure."""
    return np.array([[_BY_NAME[name].take(one) for name in names] for one in seen], dtype=np.float32)
