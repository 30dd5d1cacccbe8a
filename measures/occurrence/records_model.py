"""What record counts and checklists are worth. Evidence of a kind never fitted can only lower confidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit, logit

from measures import calibration
from measures.arrays import Mask, Names, Values
from measures.occurrence.range_text import Columns
from measures.occurrence.record_features import DIRECT

LONE_RECORD = float(logit(0.79))
"""The most that one record can earn: it may be a stray, a captive or a slip of the pen."""
SUREST = float(logit(calibration.HIGHEST_CONFIDENCE))
ELSEWHERE_DISCOUNT = 0.75
"""The factor on log-odds outside the domains that they were fitted in."""
NEXT_TO_NONE = 1e-9
UNSEEN_EFFORT = 10_000
"""The records of its class that are assumed for each of a species' own, where a source holds no others."""


def count_terms(log_odds: Values, columns: Columns) -> Values:
    """The terms of the regression on counts: the earlier log-odds, three logs and an intercept.

    The logs are of the count, and of its shares of the place's sampling effort and of the taxon's total.
    """
    here, total, effort, everywhere = (columns[f"records.{name}"] for name in DIRECT)
    # A download of one species shows nothing of the effort, which would then seem to be all for that species.
    effort = np.maximum(effort, UNSEEN_EFFORT * total * total / np.maximum(everywhere, total))
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log([here, here / np.maximum(effort, here), here / np.maximum(total, here)])
    return np.column_stack([log_odds, *logs, np.ones(len(here))])


def gap_terms(columns: Columns) -> Values:
    """The terms of the regression on gaps: the log of the count that effort predicts, and an intercept."""
    total, effort, everywhere = (columns[f"records.{name}"] for name in ("total", "effort", "effort_total"))
    expected = total * effort / np.maximum(everywhere, 1)
    return np.column_stack([np.log(expected + NEXT_TO_NONE), np.ones(len(total))])


@dataclass(frozen=True)
class RecordsModel:
    """Weighs counts, gaps (no record in a place that was sampled) and checklist entries."""

    counts: Sequence[float]
    """The weights of `count_terms`, fitted over every place where a species has a record."""
    count_curves: dict[str, calibration.Curve]
    """By domain. The curve under "" is for the rest: what each source supported when fitted on the other."""
    gaps: Sequence[float]
    """The weights of `gap_terms`, for the chance that a place where a species lives has no record."""
    gap_domains: Sequence[str]
    listings: calibration.Curve
    """The log-odds of a pair that a checklist has, by its log-odds before."""
    listing_domains: Sequence[str]

    def update(
        self, log_odds: Values, single: Values, columns: Columns, domains: Names, native: bool
    ) -> Values:
        """`log_odds` after each rule in turn. `single` is what the pages alone say of each pair by itself."""

        def has(name: str) -> Mask:
            return columns[f"records.{name}"] > 0

        yes = log_odds > 0
        # Just above even odds. The trace of the earlier log-odds keeps undecided pairs in their order.
        undecided = np.abs(log_odds) * calibration.UNDECIDED**2 + calibration.UNDECIDED

        # Nativeness: sources seldom say that a taxon is native, so they can only cast doubt on a "yes".
        if native:
            doubted = has("introduced") | has("unlisted") | has("disputed")
            return np.where(yes & doubted, undecided, log_odds)

        # Gap against a "yes": no record is not absence, so a gap can leave it undecided but never turns it.
        gap = np.where((columns["records.here"] == 0) & has("effort"), self._gap(columns), 0)
        weaker_yes = np.maximum(log_odds + gap, np.minimum(undecided, log_odds))
        # Gap for a "no": the answer gets surer only in the domains where gaps were fitted.
        surer_no = np.maximum(log_odds + np.where(np.isin(domains, self.gap_domains), gap, 0), -SUREST)
        updated = np.where(yes, weaker_yes, np.minimum(log_odds, surer_no))

        # Counts: records raise the log-odds to what they earn, and never make a "no" surer.
        counted = self._from_counts(single, columns, domains)
        updated = np.fmax(updated, counted)
        # Strays: few records for much sampling leave a "yes" undecided, in the domains where that was fitted.
        updated = np.where(
            yes & (counted < 0) & np.isin(domains, list(self.count_curves)), undecided, updated
        )
        # Unweighed records: a count that comes without its sampling effort leaves a "no" undecided.
        updated = np.where(~yes & has("here") & np.isnan(counted), -undecided, updated)

        # Imported checklist: an entry raises the log-odds to how often a second authority agreed with one.
        listed = calibration.apply(self.listings, single)
        listed *= np.where(np.isin(domains, self.listing_domains), 1, ELSEWHERE_DISCOUNT)
        updated = np.where(has("imported_listing"), np.maximum(updated, listed), updated)

        # Contradiction: a checklist or document that says the opposite leaves either answer undecided.
        against_no = has("listed") | has("documented")
        against_yes = has("unlisted") | (has("disputed") & ~has("listed"))
        updated = np.where((updated < 0) & against_no, -undecided, updated)
        return np.where((updated > 0) & against_yes, undecided, updated)

    def _gap(self, columns: Columns) -> Values:
        """The log of the chance that the place would have no record, were the taxon there."""
        return log_expit(gap_terms(columns) @ self.gaps)

    def _from_counts(self, log_odds: Values, columns: Columns, domains: Names) -> Values:
        """The log-odds among all places with records, asked about or not. NaN without a usable count."""
        here, margin = columns["records.here"], count_terms(log_odds, columns) @ self.counts
        curves = defaultdict(lambda: self.count_curves[""], self.count_curves)
        counted = calibration.apply_each(curves, domains, margin)
        counted = np.where(here == 1, np.minimum(counted, LONE_RECORD), counted)
        return np.where((here > 0) & np.isfinite(margin), counted, np.nan)
