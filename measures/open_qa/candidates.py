"""A possible answer: one sentence, from one source."""

from dataclasses import dataclass
from enum import IntEnum
from math import nan

from retrieval.documents.passages import Passage
from retrieval.taxa.taxonomy import Taxon


class PassageRelation(IntEnum):
    """Whom a passage is about, from the question's subject outwards."""

    OWN = 0
    NAMES_IT = 1
    """Another page, or the body of an article, that mentions the subject."""
    MEMBER = 2
    GROUP = 3
    ELSEWHERE = 4


@dataclass(frozen=True)
class Candidate:
    """The scores are those that measures.toml explains, and NaN where one was not computed."""

    text: str
    """The answer as it would be given."""
    taxon: Taxon
    """The taxon whose page, or entry in the taxonomy, gives the answer."""
    passage: Passage | None = None
    """None for an answer from the classification."""
    relation: PassageRelation = PassageRelation.OWN
    says: bool | None = None
    """Yes or no, for a question that asks for one."""
    relevance: float = nan
    span: str = ""
    """The words that answer the question."""
    span_margin: float = nan
    entails: float = nan
    contradicts: float = nan
    one_sided: float = nan
    page_doubt: float = nan
    uncovered: float = nan
    rarest_uncovered: float = nan
    uncovered_by_page: float = nan
    dispute: float = nan
    """For the classification: 0 if the page agrees, 1 if it is silent, and 2 if it differs."""

    @property
    def evidence(self) -> str:
        """The sentence as the models are given it."""
        return self.passage.in_context if self.passage else self.text

    @property
    def surroundings(self) -> str:
        return self.passage.surroundings if self.passage else self.taxon.lead

    def support_for(self, answer: bool) -> float:
        """The probability that the passage entails the statement (True), or contradicts it (False)."""
        return self.entails if answer else self.contradicts
