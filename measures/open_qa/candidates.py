"""A possible answer: one sentence, from one source."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from math import nan

from retrieval.documents.passages import Passage
from retrieval.taxa.taxonomy import Taxon


class PassageRelation(IntEnum):
    """Whom a passage is about, from the question's subject outwards."""

    OWN = 0
    NAMES_IT = 1
    MEMBER = 2
    GROUP = 3
    ELSEWHERE = 4


@dataclass(frozen=True)
class Candidate:
    text: str
    """The answer as it would be given."""
    taxon: Taxon
    """Whose page, or entry in the taxonomy, it comes from."""
    passage: Passage | None = None
    """None for an answer from the classification."""
    relation: PassageRelation = PassageRelation.OWN
    says: bool | None = None
    """Its answer to a yes-or-no question."""
    relevance: float = nan
    span: str = ""
    """The words that answer the question."""
    span_margin: float = nan
    entails: float = nan
    contradicts: float = nan
    one_sided: float = nan
    page_doubt: float = nan
    uncovered: float = nan
    """The share of the question's words, weighted by rarity, that the sentence lacks."""
    rarest_uncovered: float = nan
    uncovered_by_page: float = nan
    dispute: float = nan
    """For the classification: 0 if the page agrees, 1 if it is silent, and 2 if it differs."""

    @property
    def evidence(self) -> str:
        return self.passage.in_context if self.passage else self.text

    @property
    def surroundings(self) -> str:
        return self.passage.surroundings if self.passage else self.taxon.lead
