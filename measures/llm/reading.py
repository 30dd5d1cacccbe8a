"""What a language model is asked and what it gives: a `Reading` of a pair, or a `Generation` of text."""

import hashlib
import json
import tomllib
from dataclasses import astuple, dataclass
from itertools import pairwise
from pathlib import Path

from retrieval.places.gazetteer import Place
from retrieval.taxa.taxonomy import Taxon


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:24]


PROMPTS = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
TOP_P, VOTES = 0.8, 10
"""Elliott and Fortes, section IV: ten replies to each phrasing, sampled at a top-p of 0.8."""
DROPOUT_RATE = 0.02  # At 0.05 and above, dropout begins to change the mean reply.
DROPOUT_SAMPLES = 16
PROBED_RANKS = ("genus", "family", "order", "class", "phylum")
PROCEDURE = digest(PROMPTS, TOP_P, DROPOUT_RATE, DROPOUT_SAMPLES, "float32")[:16]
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
    """The pair to take a reading of, with probes of how well the model knows the species."""

    species: str
    place: str
    probes: tuple[TaxonomyProbe, ...] = ()

    @classmethod
    def about(cls, taxon: Taxon, place: Place) -> Query:
        return cls(taxon.name, place.label, taxonomy_probes(taxon))

    def phrasings(self) -> list[str]:
        return [phrasing.format(species=self.species, place=self.place) for phrasing in PROMPTS["phrasings"]]

    def key(self, model: str) -> str:
        return digest(model, PROCEDURE, astuple(self))


@dataclass(frozen=True)
class Reading:
    """A model's probabilities for one `Query`. What a model cannot supply is empty or NaN, never zero."""

    yes: list[float]
    """For each phrasing, the chance that a reply sampled at `TOP_P` is "yes"."""
    no: list[float]
    log_odds: list[float]
    """For each phrasing, log P(yes) − log P(no) before the nucleus is cut. Empty if votes were sampled."""
    dropout_log_odds: list[float]
    """The log-odds for the first phrasing, once for each dropout mask."""
    answer_perplexity: float
    name_perplexity: float
    quiz_accuracy: dict[str, float]
    """By rank, the probability of the known answer to each `TaxonomyProbe`."""

    @property
    def sampled(self) -> bool:
        return not self.log_odds


@dataclass(frozen=True)
class Generation:
    """Text that a language model wrote."""

    text: str
    perplexity: float
    """Mora-Cross and Calderón, eq. 3."""
    entropy: float
    """The mean entropy of the next-token distributions."""
    finished: bool
    """False if the token limit cut the text short."""


def taxonomy_probes(taxon: Taxon) -> tuple[TaxonomyProbe, ...]:
    """One probe for each rank from genus to class, about the next rank that the taxon has."""
    groups = [(rank, taxon.ranked[rank].name) for rank in PROBED_RANKS if rank in taxon.ranked]
    return tuple(TaxonomyProbe(*group, *parent) for group, parent in pairwise(groups))
