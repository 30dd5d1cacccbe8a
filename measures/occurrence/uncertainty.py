"""The uncertainty measures. Higher always means less sure, and NaN means that a measure is missing.

The feature matrix, the monotone constraints, the explanations and the table in the docs all derive from
`MEASURES`. Codes and equations are those of Elliott and Fortes, Table I.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from measures.llm.reading import VOTES, Reading
from measures.measure import Measure, Needs
from measures.occurrence.range_text import Columns

Values = NDArray[np.floating]
OWN_RECORDS = "own records"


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


def _context(code: str, subject: str, column: str) -> Measure[Observations]:
    """Eq. 13."""
    return Measure(
        f"{code}_few_records_of_{subject}",
        "context",
        f"How few records there are for the {subject}",
        Needs.RECORDS,
        lambda seen: 1 / (1 + seen.columns[f"records.{column}"]),
    )


def _outside(name: str, family: str, what: str, column: str, per: str = "") -> Measure[Observations]:
    def take(seen: Observations) -> Values:
        values = seen.columns[f"records.{column}"]
        return seen.against(values / (1 + seen.columns[f"records.{per}"]) if per else values)

    return Measure(name, family, f"{what}, counted against the prediction", Needs.RECORDS, take)


def _kin_records(rank: str, where: str, share: bool) -> Measure[Observations]:
    what = f"Its {rank}'s other records in the {'place' if where == 'here' else where}"
    name, per = f"{rank}_{'share' if share else 'records'}_{where}", f"life_{where}" * share
    return _outside(name, "kin records", what + " as a share of all there" * share, f"{rank}_{where}", per)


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
    _context("e1", "species", "total"),
    _context("e2", "family", "family_total"),
    _context("e3", "phylum", "phylum_total"),
    _context("e4", "county", "county"),
    _context("e5", "state", "state"),
    _context("e6", "country", "country"),
    _intrinsic(
        "dropout_variance",
        "dropout",
        "Variance of the chance of “yes” when parts of the model are switched off at random",
        lambda seen: np.array([expit(r.dropout_log_odds or [np.nan]).var() for r in seen.readings]),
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
    _outside("records_here", OWN_RECORDS, "Its records in the place", "here"),
    _outside("records_per_total", OWN_RECORDS, "Those as a share of all its records", "here", "total"),
    _outside("records_per_effort", OWN_RECORDS, "Those as a share of its class's there", "here", "effort"),
    _outside("checklist_has_it", OWN_RECORDS, "Whether a checklist has it there", "listed"),
    *(
        _kin_records(rank, where, share=rank in ("class", "phylum"))
        for rank in ("genus", "family", "class", "phylum")
        for where in ("here", "state")
    ),
    _kin_records("family", "here", share=True),
    _kin_records("family", "state", share=True),
    _outside(
        "document_names_it", "documents", "Whether an article or an import names the place", "documented"
    ),
)


BY_NAME = {measure.name: measure for measure in MEASURES}
PAPER = [measure.name for measure in MEASURES if re.match(r"[a-e]\d_", measure.name)]
"""Its twenty."""


def take_all(seen: Observations, names: Sequence[str]) -> NDArray[np.float32]:
    """One column for each named measure."""
    return np.column_stack([BY_NAME[name].take(seen) for name in names]).astype(np.float32)
