"""The uncertainty measures for occurrence. Higher always means less sure, and NaN means missing.

The feature matrix, the monotone constraints, the explanations and the table in the docs all derive from
`MEASURES`. Codes and equations are those of Elliott and Fortes, Table I.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from measures.arrays import Mask, Values
from measures.history import KEYS
from measures.llm.reading import VOTES, Reading
from measures.measure import Measure, MeasureInput
from measures.occurrence.range_text import Columns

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

    predicted: Mask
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
        """Evidence of presence, signed so that higher goes against the prediction."""
        return np.where(self.predicted, -towards_present, towards_present)


OccurrenceMeasure = Measure[Observations]
Take = Callable[[Observations], Values]


def _dissent(batch: Observations) -> Values:
    """Eq. 9, u_llm,1."""
    yes, no = batch.votes
    return np.where(batch.predicted, no[:, 0], yes[:, 0])


def _split(batch: Observations) -> Values:
    """Eq. 9, u_llm,2."""
    yes, no = (votes[:, 0] for votes in batch.votes)
    return 1 - np.abs(yes - no) / np.maximum(yes + no, 1e-9)


def _non_answers(batch: Observations) -> Values:
    """Eq. 9, u_llm,3."""
    yes, no = batch.votes
    return np.maximum(VOTES - yes[:, 0] - no[:, 0], 0).round(2)


def _changes(batch: Observations) -> Values:
    """Eq. 10."""
    return ((batch.scores[:, 1:] > 0) != (batch.scores[:, :1] > 0)).sum(axis=1).astype(float)


def _scarcity(column: str) -> Take:
    """Eq. 13: 1 for a count of none, falling towards 0."""
    return lambda batch: 1 / (1 + batch.columns[column])


def _intrinsic(name: str, family: str, explanation: str, take: Take) -> OccurrenceMeasure:
    return Measure(name, family, explanation, MeasureInput.LANGUAGE_MODEL, take)


def _retrieved(name: str, explanation: str, take: Take) -> OccurrenceMeasure:
    return Measure(name, "evidence", explanation, MeasureInput.EVIDENCE, take)


def _history(code: str, key: str) -> OccurrenceMeasure:
    """Eq. 12."""
    name = f"{code}_errors_by_{key}"
    explanation = f"Share of past predictions that were wrong, for other species in the same {key}"
    return Measure(
        name, "track record", explanation, MeasureInput.HISTORY, lambda batch: batch.error_rates[key]
    )


def _taxonomy_probe(code: str, rank: str) -> OccurrenceMeasure:
    """Eq. 14, as the expected count of wrong replies."""

    def take(batch: Observations) -> Values:
        return VOTES * (1 - np.array([reading.quiz_accuracy.get(rank, np.nan) for reading in batch.readings]))

    explanation = f"Replies out of ten that misplace the taxon's {rank} in the classification"
    return _intrinsic(f"{code}_misplaced_{rank}", "expertise", explanation, take)


def _context(code: str, subject: str, column: str) -> OccurrenceMeasure:
    name, explanation = f"{code}_few_records_of_{subject}", f"How few records there are for the {subject}"
    return Measure(name, "context", explanation, MeasureInput.RECORDS, _scarcity(f"records.{column}"))


def _records(name: str, family: str, what: str, column: str, per: str = "") -> OccurrenceMeasure:
    """A column of the record features, or its ratio to the column `per`, as evidence of presence."""

    def take(batch: Observations) -> Values:
        values = batch.columns[f"records.{column}"]
        return batch.against(values / (1 + batch.columns[f"records.{per}"]) if per else values)

    return Measure(name, family, f"{what}, counted against the prediction", MeasureInput.RECORDS, take)


def _kin_records(rank: str, where: str, share: bool) -> OccurrenceMeasure:
    what = f"Its {rank}'s other records in the {'place' if where == 'here' else where}"
    if share:
        what += " as a share of all there"
        return _records(f"{rank}_share_{where}", "kin records", what, f"{rank}_{where}", f"life_{where}")
    return _records(f"{rank}_records_{where}", "kin records", what, f"{rank}_{where}")


MEASURES = (
    _intrinsic("a1_dissenting_votes", "votes", "Replies out of ten that go against the prediction", _dissent),
    _intrinsic("a2_split_vote", "votes", "How evenly the replies divide between yes and no", _split),
    _intrinsic("a3_non_answers", "votes", "Replies out of ten that are neither yes nor no", _non_answers),
    *(_history(f"b{number}", key) for number, key in enumerate(KEYS, 1)),
    _intrinsic("c1_phrasing_changes", "phrasing", "Rephrasings that change the model's answer", _changes),
    _intrinsic(
        "c2_phrasing_variance",
        "phrasing",
        "Variance of the model's score over the seven phrasings (eq. 11)",
        lambda batch: batch.scores.var(axis=1, ddof=1),
    ),
    *(_taxonomy_probe(f"d{n}", rank) for n, rank in enumerate(("class", "order", "family", "genus"), 1)),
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
        lambda batch: np.array([expit(r.dropout_log_odds or [np.nan]).var() for r in batch.readings]),
    ),
    _intrinsic(
        "answer_perplexity",
        "perplexity",
        "Perplexity of the model's likeliest reply, over the phrasings",
        lambda batch: batch.read("answer_perplexity"),
    ),
    _intrinsic(
        "name_perplexity",
        "perplexity",
        "Perplexity of the scientific name: how unfamiliar the model finds it",
        lambda batch: batch.read("name_perplexity"),
    ),
    _retrieved(
        "evidence_doubt",
        "The evidence model's log-odds against the prediction",
        lambda batch: batch.against(batch.evidence_log_odds),
    ),
    _retrieved(
        "page_disagrees",
        "How far the places on the taxon's own page go against the prediction",
        lambda batch: batch.against(np.fmax(batch.columns["named.inside"], batch.columns["named.cover"])),
    ),
    _retrieved(
        "relatives_disagree",
        "How far the places on its relatives' pages go against the prediction",
        lambda batch: batch.against(batch.columns["kin.nearby"]),
    ),
    _retrieved(
        "range_vagueness",
        "Size of the smallest area that its page names",
        lambda batch: batch.columns["range.smallest_km2"],
    ),
    _retrieved("short_page", "How short its page is", _scarcity("taxon.page_length")),
    _retrieved("few_relatives", "How few of its relatives have range text", _scarcity("kin.pages")),
    _records("records_here", OWN_RECORDS, "Its records in the place", "here"),
    _records("records_per_total", OWN_RECORDS, "Those as a share of all its records", "here", "total"),
    _records("records_per_effort", OWN_RECORDS, "Those as a share of its class's there", "here", "effort"),
    _records("checklist_has_it", OWN_RECORDS, "Whether a checklist has it there", "listed"),
    *(
        _kin_records(rank, where, share=rank in ("class", "phylum"))
        for rank in ("genus", "family", "class", "phylum")
        for where in ("here", "state")
    ),
    _kin_records("family", "here", share=True),
    _kin_records("family", "state", share=True),
    _records(
        "document_names_it", "documents", "Whether an article or an import names the place", "documented"
    ),
)
BY_NAME = {measure.name: measure for measure in MEASURES}
PAPER = [measure.name for measure in MEASURES if re.match(r"[a-e]\d_", measure.name)]
"""The names of the twenty measures of Elliott and Fortes."""


def take_all(batch: Observations, names: Sequence[str]) -> Values:
    """One column for each named measure."""
    return np.column_stack([BY_NAME[name].take(batch) for name in names]).astype(np.float32)
