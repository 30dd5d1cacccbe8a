"""What a language model writes from the passages, and how steadily it writes it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from math import nan

import numpy as np
from scipy.special import entr

from measures.llm.models import LanguageModel
from measures.llm.reading import TOP_P, TaxonomyProbe, digest, taxonomy_probes
from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.passage_models import JUDGE, PassageModels
from measures.open_qa.question import Question
from measures.open_qa.sentences import stems, verdict_and_reason
from retrieval.documents.passages import subject_of
from retrieval.pretrained import Encoder

PROMPT = "{passages}\n\nAnswer from the text above, in one short sentence. {question}"
SAMPLES, DROPOUT_SAMPLES, DROPOUT_RATE = 10, 5, 0.05
MOST_PASSAGES, LONGEST_DRAFT, MOST_CLUSTERS = 3, 32, 3
DRAFTING = digest(PROMPT, SAMPLES, DROPOUT_SAMPLES, DROPOUT_RATE, LONGEST_DRAFT, TOP_P, JUDGE)[:16]
"""Identifies how drafts are written. A profile is valid for one model under one procedure."""
CONTROL_TOKEN = re.compile(r"<\||\|>")


@dataclass(frozen=True)
class DraftRequest:
    """A question and the passages to answer it from, with probes of how well the model knows its subject."""

    question: str
    passages: tuple[str, ...]
    probes: tuple[TaxonomyProbe, ...] = ()

    @classmethod
    def about(cls, question: Question, candidates: Sequence[Candidate]) -> DraftRequest:
        """Takes the best passages by rank, so that drafts do not depend on any fitted model."""
        names = (subject_of(c.taxon) for c in candidates if c.relation is PassageRelation.OWN)
        asked = question.asked_of(next(names, question.name)) if question.is_plain else question.text
        if question.statement:
            asked = f"{asked}{'' if asked.endswith('?') else '. Is that true?'} Begin with yes or no."
        passages = tuple(candidate.evidence for candidate in candidates[:MOST_PASSAGES])
        return cls(asked, passages, taxonomy_probes(question.subjects[0]) if question.subjects else ())

    @property
    def prompt(self) -> str:
        """With nothing left in it that could pass for one of the chat template's own tokens."""
        prompt = PROMPT.format(passages="\n".join(self.passages), question=self.question)
        return CONTROL_TOKEN.sub(" ", prompt)

    def key(self, model: str) -> str:
        return digest(model, DRAFTING, astuple(self))


@dataclass(frozen=True)
class Drafts:
    """A model's drafts for one question, and those measures of measures.toml that need nothing else."""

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


@dataclass(frozen=True)
class Drafter:
    model: LanguageModel
    passage_models: PassageModels
    embedder: Encoder

    def write(self, request: DraftRequest) -> Drafts:
        """Only the greedy draft, for a model that has no profile to use its measures."""
        (greedy,) = self.model.write(request.prompt, 0, 0, 0, LONGEST_DRAFT)
        return Drafts(greedy.text if greedy.finished else "", [])

    def write_and_measure(self, request: DraftRequest) -> Drafts:
        """The greedy draft, with the samples and every measure."""
        greedy, *rest = self.model.write(
            request.prompt, SAMPLES, DROPOUT_SAMPLES, DROPOUT_RATE, LONGEST_DRAFT
        )
        samples, dropouts = [reply.text for reply in rest[:SAMPLES]], rest[SAMPLES:]
        entails = contradicts = nan
        if claim := verdict_and_reason(greedy.text)[1]:
            ((entails, contradicts),) = self.passage_models.entailment([" ".join(request.passages)], [claim])
        accuracies = self.model.probe_accuracies(request.probes)
        similarities = bertscores([reply.text for reply in dropouts], greedy.text, self.embedder)
        return Drafts(
            text=greedy.text if greedy.finished else "",
            samples=samples,
            perplexity=greedy.perplexity,
            token_entropy=greedy.entropy,
            semantic_entropy=semantic_entropy(samples, self.passage_models),
            dropout_perplexity_variance=float(np.var([reply.perplexity for reply in dropouts] or [nan])),
            dropout_bertscore_variance=float(np.var(similarities or [nan])),
            draft_not_entailed=1 - entails,
            draft_contradicted=contradicts,
            misplaced_taxon=1 - float(np.mean(accuracies or [nan])),
        )


def semantic_entropy(samples: Sequence[str], models: PassageModels) -> float:
    """Kuhn et al., on cluster counts. Two replies mean the same if each entails the other.

    The commonest wordings gather their clusters first. Any left after `MOST_CLUSTERS` stand alone.
    """
    by_stems = defaultdict(list)
    for sample in samples:
        by_stems[frozenset(stems(sample))].append(sample)
    wordings = sorted(by_stems.values(), key=len, reverse=True)
    sizes: list[int] = []
    while len(wordings) > 1 and len(sizes) < MOST_CLUSTERS:
        first, *wordings = wordings
        same = wordings
        for direction in (1, -1):
            sides = ([first[0]] * len(same), [other[0] for other in same])
            chances = models.entailment(*sides[::direction])
            same = [other for other, chance in zip(same, chances, strict=True) if chance.entails > 0.5]
        sizes.append(len(first) + sum(map(len, same)))
        wordings = [other for other in wordings if other not in same]
    return float(entr(np.array([*sizes, *map(len, wordings)]) / len(samples)).sum())


def bertscores(texts: Sequence[str], reference: str, embedder: Encoder) -> list[float]:
    """BERTScore F1 of each text against the reference. An empty text scores zero."""
    from bert_score.utils import bert_cos_score_idf

    model, tokenizer = embedder.model, embedder.tokenizer
    weights = defaultdict(lambda: 1.0, dict.fromkeys([tokenizer.sep_token_id, tokenizer.cls_token_id], 0.0))
    distinct = [text for text in dict.fromkeys(texts) if text.strip() and reference.strip()]
    if not distinct:
        return [0.0] * len(texts)
    references = [reference] * len(distinct)
    with embedder.lock:
        scores = bert_cos_score_idf(model, references, distinct, tokenizer, weights, device=model.device)
    f1 = dict(zip(distinct, scores[:, 2].tolist(), strict=True))
    return [f1.get(text, 0.0) for text in texts]
