"""The uncertainty measures. Higher always means less sure, and NaN means that a measure is missing.

The feature matrix, the monotone constraints, the explanations and the table in the docs all derive from
`MEASURES`. Codes and equations are those of Elliott and Fortes, Table I.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from measures.evidence.range_text import Columns
from measures.language.reading import VOTES, Reading
from measures.measure import Measure, Needs

Values = NDArray[np.floating]


@dataclass(frozen=True)
class Vote:
    """The bias-corrected yes/no score a′·n_yes + b′·n_no − c′ (eq. 7), scaled as log-odds."""

    yes: float
    no: float
    bias: float

    def score(self, yes_votes: Values, no_votes: Values) -> Values:
        return self.yes * yes_votes + self.no * no_votes + self.bias


@dataclass(frozen=True)
class Observations:
    """Everything that measures are taken from, for a batch of claims."""

    predicted: NDArray[np.bool_]
    evidence_log_odds: Values
    columns: Columns
    readings: Sequence[Reading]
    vote: Vote
    error_rates: dict[str, Values]

    def read(self, field: str) -> Values:
        return np.array([getattr(reading, field) for reading in self.readings])

    @cached_property
    def votes(self) -> tuple[Values, Values]:
        """Expected counts of "yes" and of "no" in `VOTES` sampled replies, by claim and phrasing."""
        return VOTES * self.read("yes"), VOTES * self.read("no")

    @cached_property
    def scores(self) -> Values:
        return self.vote.score(*self.votes)

    def against(self, towards_present: Values) -> Values:
        return np.where(self.predicted, -towards_present, towards_present)


def _dissent(seen: Observations) -> Values:
    """Eq. 9, u_llm,1."""
    yes, no = seen.votes
    return np.where(seen.predicted, no[:, 0], yes[:, 0])


def _split(seen: Observations) -> Values:
    """Eq. 9, u_llm,2."""
    yes, no = (votes[:, 0] for votes in seen.votes)
    return 1 - np.abs(yes - no) / np.maximum(yes + no, 1e-9)


def _non_answers(seen: Observations) -> Values:
    """Eq. 9, u_llm,3."""
    yes, no = seen.votes
    return np.maximum(VOTES - yes[:, 0] - no[:, 0], 0).round(2)


def _phrasing_changes(seen: Observations) -> Values:
    """Eq. 10."""
    return ((seen.scores[:, 1:] > 0) != (seen.scores[:, :1] > 0)).sum(axis=1).astype(float)


def _history(code: str, key: str) -> Measure[Observations]:
    """Eq. 12."""
    explanation = f"Share of past predictions that were wrong, for other species in the same {key}"
    return Measure(
        f"{code}_errors_by_{key}",
        "track record",
        explanation,
        Needs.HISTORY,
        lambda seen: seen.error_rates[key],
    )


def _quiz(code: str, rank: str) -> Measure[Observations]:
    """Eq. 14, as the expected count of wrong replies."""

    def take(seen: Observations) -> Values:
        return VOTES * (1 - np.array([reading.quiz_accuracy.get(rank, np.nan) for reading in seen.readings]))

    explanation = f"Replies out of ten that misplace the taxon's {rank} in the classification"
    return Measure(f"{code}_misplaced_{rank}", "expertise", explanation, Needs.LANGUAGE_MODEL, take)


def _intrinsic(
    name: str, family: str, explanation: str, take: Callable[[Observations], Values]
) -> Measure[Observations]:
    return Measure(name, family, explanation, Needs.LANGUAGE_MODEL, take)


def _retrieved(name: str, explanation: str, take: Callable[[Observations], Values]) -> Measure[Observations]:
    return Measure(name, "evidence", explanation, Needs.EVIDENCE, take)


MEASURES = (
    _intrinsic("a1_dissenting_votes", "votes", "Replies out of ten that go against the prediction", _dissent),
    _intrinsic("a2_split_vote", "votes", "How evenly the replies divide between yes and no", _split),
    _intrinsic("a3_non_answers", "votes", "Replies out of ten that are neither yes nor no", _non_answers),
    _history("b1", "kingdom"),
    _history("b2", "phylum"),
    _history("b3", "family"),
    _history("b4", "country"),
    _history("b5", "state"),
    _intrinsic(
        "c1_phrasing_changes", "phrasing", "Rephrasings that change the model's answer", _phrasing_changes
    ),
    _intrinsic(
        "c2_phrasing_variance",
        "phrasing",
        "Variance of the model's score over the seven phrasings (eq. 11)",
        lambda seen: seen.scores.var(axis=1, ddof=1),
    ),
    _quiz("d1", "class"),
    _quiz("d2", "order"),
    _quiz("d3", "family"),
    _quiz("d4", "genus"),
    _intrinsic(
        "dropout_variance",
        "dropout",
        "Variance of the chance of “yes” when parts of the model are switched off at random",
        lambda seen: expit(seen.read("dropout_log_odds")).var(axis=1),
    ),
    _intrinsic(
        "answer_perplexity",
        "perplexity",
        "Perplexity of the model's likeliest reply, over the phrasings",
        lambda seen: seen.read("answer_perplexity"),
    ),
    _intrinsic(
        "name_perplexity",
        "perplexity",
        "Perplexity of the scientific name: how unfamiliar the model finds it",
        lambda seen: seen.read("name_perplexity"),
    ),
    _retrieved(
        "evidence_doubt",
        "The evidence model's log-odds against the prediction",
        lambda seen: seen.against(seen.evidence_log_odds),
    ),
    _retrieved(
        "page_disagrees",
        "How far the places on the taxon's own page go against the prediction",
        lambda seen: seen.against(np.fmax(seen.columns["named.inside"], seen.columns["named.cover"])),
    ),
    _retrieved(
        "relatives_disagree",
        "How far the places on its relatives' pages go against the prediction",
        lambda seen: seen.against(seen.columns["kin.nearby"]),
    ),
    _retrieved(
        "range_vagueness",
        "Size of the smallest area that its page names",
        lambda seen: seen.columns["range.smallest_km2"],
    ),
    _retrieved(
        "short_page", "How short its page is", lambda seen: 1 / (1 + seen.columns["taxon.page_length"])
    ),
    _retrieved(
        "few_relatives",
        "How few of its relatives have range text",
        lambda seen: 1 / (1 + seen.columns["kin.pages"]),
    ),
)


def take_all(seen: Observations, names: Sequence[str]) -> NDArray[np.float32]:
    """One column for each named measure."""
    measures = {measure.name: measure for measure in MEASURES}
    return np.column_stack([measures[name].take(seen) for name in names]).astype(np.float32)
