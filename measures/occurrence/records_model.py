"""What counts and checklists are worth. Evidence of a kind that was not fitted can only lower confidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, logit

from measures import calibration
from measures.occurrence.range_text import Columns
from measures.occurrence.record_features import DIRECT

Values = NDArray[np.floating]
LONE_RECORD = float(logit(0.79))
"""The most that one record can earn: it may be a stray, a captive or a slip of the pen."""
SUREST = float(logit(calibration.HIGHEST_CONFIDENCE))
ELSEWHERE_DISCOUNT = 0.75
NEXT_TO_NONE = 1e-9
UNSEEN_EFFORT = 10_000
"""The records of its class that are assumed for each of a species' own, where a source holds no others."""


def count_terms(log_odds: Values, columns: Columns) -> Values:
    """What was thought before; and the count, also against the effort there and the taxon's total."""
    here, total, effort, everywhere = (columns[f"records.{name}"] for name in DIRECT)
    # A download of one species shows nothing of the effort, which would then seem to be all for that species.
    effort = np.maximum(effort, UNSEEN_EFFORT * total * total / np.maximum(everywhere, total))
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log([here, here / np.maximum(effort, here), here / np.maximum(total, here)])
    return np.column_stack([log_odds, *logs, np.ones(len(here))])


def gap_terms(columns: Columns) -> Values:
    """How many records the place would have, were the taxon's spread like the sampling effort."""
    total, effort, everywhere = (columns[f"records.{name}"] for name in ("total", "effort", "effort_total"))
    expected = total * effort / np.maximum(everywhere, 1)
    return np.column_stack([np.log(expected + NEXT_TO_NONE), np.ones(len(total))])


@dataclass(frozen=True)
class RecordsModel:
    counts: Sequence[float]
    """The weights of `count_terms`, fitted over every place where a species has a record."""
    count_curves: dict[str, calibration.Curve]
    """By domain. That under "" is for the rest: what each source supported when fitted on the other."""
    gaps: Sequence[float]
    """The weights of `gap_terms`, for the chance that a place where it lives has no record."""
    gap_domains: Sequence[str]
    listings: calibration.Curve
    """The log-odds of a pair that a checklist has, by its log-odds before."""
    listing_domains: Sequence[str]

    def from_counts(self, log_odds: Values, columns: Columns, domains: NDArray[np.str_]) -> Values:
        """The log-odds among all places with records, asked about or not. NaN where there is none."""
        margin, found = count_terms(log_odds, columns) @ self.counts, np.full(len(log_odds), np.nan)
        recorded = (columns["records.here"] > 0) & np.isfinite(margin)
        for domain in np.unique(domains[recorded]):
            rows = recorded & (domains == domain)
            found[rows] = calibration.apply(
                self.count_curves.get(domain, self.count_curves[""]), margin[rows]
            )
        return np.where(columns["records.here"] == 1, np.minimum(found, LONE_RECORD), found)

    def update(
        self, log_odds: Values, single: Values, columns: Columns, domains: NDArray[np.str_], native: bool
    ) -> Values:
        """`single` is what the pages alone say of each pair when it is asked about by itself."""
        yes, even = log_odds > 0, np.abs(log_odds) * calibration.UNDECIDED**2 + calibration.UNDECIDED
        said = {name.removeprefix("records."): values > 0 for name, values in columns.items()}
        if native:  # A record or a checklist seldom says whether it is native.
            against = np.where(yes, said["introduced"] | said["unlisted"] | said["disputed"], False)
            return np.where(against, even, log_odds)

        # No record is not absence. A gap can take a "yes" down to even odds but never turns it. It makes a
        # "no" surer only where that was fitted, and only as far as records would have been expected.
        gap = log_expit(gap_terms(columns) @ self.gaps)
        gap = np.where((columns["records.here"] == 0) & (columns["records.effort"] > 0), gap, 0)
        surer = np.clip(log_odds + gap * np.isin(domains, self.gap_domains), -SUREST, None)
        found = np.where(
            yes, np.maximum(log_odds + gap, np.minimum(even, log_odds)), np.minimum(log_odds, surer)
        )
        counted = self.from_counts(single, columns, domains)
        fitted = np.isin(domains, list(self.count_curves))
        # Few records for much looking are strays, where that was tested. They never make a "no" surer.
        found = np.where(yes & fitted & (counted < 0), even, np.fmax(found, counted))
        found = np.where(~yes & said["here"] & np.isnan(counted), -even, found)

        listed = calibration.apply(self.listings, single)
        listed *= np.where(np.isin(domains, self.listing_domains), 1, ELSEWHERE_DISCOUNT)
        found = np.where(said["imported_listing"], np.maximum(found, listed), found)
        found = np.where((found < 0) & (said["listed"] | said["documented"]), -even, found)
        return np.where((found > 0) & (said["unlisted"] | (said["disputed"] & ~said["listed"])), even, found)
