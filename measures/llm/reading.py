"""What is asked of a language model about one claim, and what comes back."""

from __future__ import annotations

import hashlib
import json
import tomllib
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from itertools import pairwise
from pathlib import Path

from retrieval.places.gazetteer import Place
from retrieval.taxa.taxonomy import Taxon

PROMPTS = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
TOP_P = 0.8
VOTES = 10
DROPOUT_RATE = 0.02  # Chosen by benchmarks/dropout_rate.py.
DROPOUT_SAMPLES = 16
QUIZ_RANKS = ("genus", "family", "order", "class", "phylum")
PROCEDURE = hashlib.sha256(
    json.dumps([PROMPTS, TOP_P, DROPOUT_RATE, DROPOUT_SAMPLES, "float32"]).encode()
).hexdigest()[:16]
"""Identifies how readings are taken. A profile is valid for one model under one procedure."""


@dataclass(frozen=True)
class TaxonomyProbe:
    """A taxonomy question whose answer is known: which `parent_rank` holds `name`?"""

    rank: str
    name: str
    parent_rank: str
    parent: str


@dataclass(frozen=True)
class Query:
    species: str
    place: str
    quizzes: tuple[TaxonomyProbe, ...] = ()

    @classmethod
    def about(cls, taxon: Taxon, place: Place) -> Query:
        return cls(
            taxon.name, place.label, quizzes({rank: group.name for rank, group in taxon.ranked.items()})
        )

    def key(self, model: str) -> str:
        return hashlib.sha256(json.dumps([model, PROCEDURE, astuple(self)]).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Reading:
    yes: list[float]
    """For each phrasing, the chance that a reply sampled at `TOP_P` is "yes"."""
    no: list[float]
    log_odds: list[float]
    """For each phrasing, log P(yes) − log P(no) before the nucleus is cut. Empty if votes were sampled."""
    dropout_log_odds: list[float]
    """The same for the original question, once for each dropout mask."""
    answer_perplexity: float
    name_perplexity: float
    quiz_accuracy: dict[str, float]
    """By rank, the probability of the known answer."""

    @property
    def sampled(self) -> bool:
        return not self.log_odds


@dataclass(frozen=True)
class Reply:
    text: str
    perplexity: float
    """Mora-Cross and Calderón, eq. 3."""
    entropy: float
    finished: bool


def quizzes(lineage: Mapping[str, str]) -> tuple[TaxonomyProbe, ...]:
    """One question for each rank from genus to class, about the next rank that the taxon has."""
    ranks = [rank for rank in QUIZ_RANKS if rank in lineage]
    return tuple(TaxonomyProbe(rank, lineage[rank], above, lineage[above]) for rank, above in pairwise(ranks))
