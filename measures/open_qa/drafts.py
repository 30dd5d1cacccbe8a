"""What a language model writes from the passages, and how steadily it writes it."""

from __future__ import annotations

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np

from measures.llm.reading import TOP_P, TaxonomyProbe, quizzes
from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.question import Question
from measures.open_qa.readers import CONTRADICTS, ENTAILS, JUDGE, Readers
from measures.open_qa.sentences import stems, verdict_and_reason
from retrieval.documents.passages import subject_of

if TYPE_CHECKING:
    from measures.llm.models import LanguageModel
    from retrieval.pretrained import Encoder

PROMPT = "{passages}\n\nAnswer from the text above, in one short sentence. {question}"
SAMPLES, DROPOUT_SAMPLES, DROPOUT_RATE = 10, 5, 0.05
MOST_PASSAGES, LONGEST_DRAFT, MOST_CLUSTERS = 3, 32, 3
DRAFTING = hashlib.sha256(
    json.dumps([PROMPT, SAMPLES, DROPOUT_SAMPLES, DROPOUT_RATE, LONGEST_DRAFT, TOP_P, JUDGE]).encode()
).hexdigest()[:16]
"""Identifies how drafts are taken. A profile is valid for one model under one procedure."""
CONTROL_TOKEN = re.compile(r"<\||\|>")


@dataclass(frozen=True)
class Request:
    question: str
    passages: tuple[str, ...]
    quizzes: tuple[TaxonomyProbe, ...] = ()

    @classmethod
    def about(cls, question: Question, found: Sequence[Candidate]) -> Request:
        """The best passages by rank, so that drafts do not depend on any fitted model."""
        own = next((subject_of(c.taxon) for c in found if c.relation is PassageRelation.OWN), question.name)
        asked = question.asked_of(own) if question.is_plain else question.text
        if question.statement:
            asked = f"{asked}{'' if asked.endswith('?') else '. Is that true?'} Begin with yes or no."
        lineage = question.subjects[0].ranked if question.subjects else {}
        return cls(
            asked,
            tuple(candidate.evidence for candidate in found[:MOST_PASSAGES]),
            quizzes({rank: group.name for rank, group in lineage.items()}),
        )

    @property
    def prompt(self) -> str:
        """No text can pass for one of the chat template's own tokens."""
        return CONTROL_TOKEN.sub(
            " ", PROMPT.format(passages="\n".join(self.passages), question=self.question)
        )

    def key(self, model: str) -> str:
        return hashlib.sha256(json.dumps([model, DRAFTING, astuple(self)]).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Drafts:
    text: str
    """The greedy draft, or nothing if it ran past the limit."""
    samples: list[str]
    perplexity: float = nan
    token_entropy: float = nan
    semantic_entropy: float = nan
    dropout_perplexity_variance: float = nan
    dropout_bertscore_variance: float = nan
    draft_not_entailed: float = nan
    draft_contradicted: float = nan
    misplaced_taxon: float = nan


class Drafter:
    def __init__(self, model: LanguageModel, readers: Readers, embedder: Encoder) -> None:
        self.model, self.readers, self.embedder = model, readers, embedder

    def write(self, request: Request) -> Drafts:
        """Only the draft, for a model that has no profile to use its measures."""
        (greedy,) = self.model.write(request.prompt, 0, 0, 0, LONGEST_DRAFT)
        return Drafts(greedy.text if greedy.finished else "", [])

    def read(self, request: Request) -> Drafts:
        greedy, *others = self.model.write(
            request.prompt, SAMPLES, DROPOUT_SAMPLES, DROPOUT_RATE, LONGEST_DRAFT
        )
        samples, dropped = [reply.text for reply in others[:SAMPLES]], others[SAMPLES:]
        reason = verdict_and_reason(greedy.text)[1]
        (verdict,) = self.readers.verdicts([" ".join(request.passages)], [reason]) if reason else [[nan, nan]]
        right = self.model.quiz(request.quizzes)
        return Drafts(
            text=greedy.text if greedy.finished else "",
            samples=samples,
            perplexity=greedy.perplexity,
            token_entropy=greedy.entropy,
            semantic_entropy=semantic_entropy(samples, self.readers),
            dropout_perplexity_variance=_variance([reply.perplexity for reply in dropped]),
            dropout_bertscore_variance=_variance(
                bertscores([r.text for r in dropped], greedy.text, self.embedder)
            ),
            draft_not_entailed=1 - float(verdict[ENTAILS]),
            draft_contradicted=float(verdict[CONTRADICTS]),
            misplaced_taxon=1 - float(np.mean(right)) if right else nan,
        )


def _variance(values: Sequence[float]) -> float:
    return float(np.var(values)) if values else nan


def semantic_entropy(samples: Sequence[str], readers: Readers) -> float:
    """Kuhn et al., on cluster counts. Two replies mean the same if each entails the other.

    The commonest wordings gather their clusters first. Any left after `MOST_CLUSTERS` stand alone.
    """
    alike: dict[frozenset[str], list[str]] = defaultdict(list)
    for sample in samples:
        alike[frozenset(stems(sample))].append(sample)
    left = sorted(alike.values(), key=len, reverse=True)
    sizes: list[int] = []
    while len(left) > 1 and len(sizes) < MOST_CLUSTERS:
        first, *left = left
        same = left
        for direction in (1, -1):
            pairs = [(first[0], other[0])[::direction] for other in same]
            chances = readers.verdicts([a for a, _ in pairs], [b for _, b in pairs])[:, ENTAILS]
            same = [other for other, chance in zip(same, chances, strict=True) if chance > 0.5]
        sizes.append(len(first) + sum(map(len, same)))
        left = [other for other in left if other not in same]
    shares = np.array([*sizes, *map(len, left)]) / len(samples)
    return float(-(shares * np.log(shares)).sum())


def bertscores(texts: Sequence[str], reference: str, embedder: Encoder) -> list[float]:
    """BERTScore F1 of each text against the reference. An empty text scores zero."""
    from bert_score.utils import bert_cos_score_idf

    tokenizer: Any = embedder.tokenizer
    weights = defaultdict(lambda: 1.0, dict.fromkeys([tokenizer.sep_token_id, tokenizer.cls_token_id], 0.0))
    scored = [text for text in dict.fromkeys(texts) if text.strip() and reference.strip()]
    if not scored:
        return [0.0] * len(texts)
    with embedder.lock:
        scores = bert_cos_score_idf(
            embedder.model,
            [reference] * len(scored),
            scored,
            tokenizer,
            weights,
            device=embedder.model.device,
        )
    found = dict(zip(scored, scores[:, 2].tolist(), strict=True))
    return [found.get(text, 0.0) for text in texts]
