"""Confidence for a grid: a whole map or list, where few pairs are present and nobody chose to ask each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from measures import calibration
from measures.arrays import Mask, Names, Values
from measures.occurrence.evidence_model import Evidence, margin
from measures.occurrence.features import is_county, is_within_country
from measures.occurrence.range_text import Columns
from measures.occurrence.strata import STATED, Stratum, domain
from measures.trees import Trees
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

PAIR_MARGIN = "pair.margin"


def grid_columns(evidence: Evidence) -> Columns:
    """The inputs of the grid trees: every feature, and the margin for the single pair."""
    return evidence.columns | {PAIR_MARGIN: evidence.margins}


def is_restated(evidence: Evidence) -> Mask:
    """The pairs for the grid trees: the specialist's, of a species, on which no source has a word."""
    return evidence.specialist & ~np.isin(evidence.strata, STATED) & (evidence.columns["taxon.group"] == 0)


def is_described(columns: Columns) -> Mask:
    return ~np.isnan(columns["prose.log_odds"])


def grid_keys(taxa: Sequence[Taxon], places: Sequence[Place], columns: Columns) -> Names:
    """Each pair's key in `GridModel.curves`."""
    domains = list(map(domain, taxa, places, strict=True))
    return np.char.add(domains, np.where(is_described(columns), "/described", ""))


def transfer_keys(places: Sequence[Place], evidence: Evidence) -> Names:
    """Each pair's key in `GridModel.transfer_curves`."""
    levels = [Level.COUNTRY if p.level in (Level.COUNTRY, Level.REGION) else Level.STATE for p in places]
    return np.char.add(levels, np.where(evidence.strata == Stratum.NAMED, f"/{Stratum.NAMED}", "/other"))


@dataclass(frozen=True)
class GridModel:
    trees: Trees
    """Restate the specialist's margin for complete grids, allowing for how widely the species ranges."""
    described_trees: Trees
    """The same, for a species whose range a checklist gives in prose."""
    curves: dict[str, calibration.Curve]
    """The calibration of those, by `grid_keys`."""
    transfer_curves: dict[str, calibration.Curve]
    """The calibration of the generalist's margin: that of the most cautious checklist."""

    def margins(self, columns: Columns, rows: Mask) -> Values:
        margins, described = np.empty(len(rows)), is_described(columns)
        for trees, own in ((self.trees, rows & ~described), (self.described_trees, rows & described)):
            if own.any():
                margins[own] = margin(trees, columns, own)
        return margins[rows]

    def log_odds(
        self, taxa: Sequence[Taxon], places: Sequence[Place], evidence: Evidence, generalist: Trees
    ) -> Values:
        """Where no checklist is like the grid, neither answer is surer than it is for a single pair.

        Where a source speaks of the very pair, nobody's choosing to ask adds to that, so the score stands.
        """
        columns, single = evidence.columns, evidence.log_odds
        keys = grid_keys(taxa, places, columns)
        covered = is_restated(evidence) & np.isin(keys, list(self.curves))
        log_odds = single.copy()
        if covered.any():
            margins = self.margins(grid_columns(evidence), covered)
            log_odds[covered] = calibration.apply_each(self.curves, keys[covered], margins)
            # Country lists leave introductions out, and the county maps are of a few dozen trees.
            spread = (columns["taxon.spread"] > 0) | (columns["introductions.count"] > 0)
            unvouched = covered & ((spread & ~is_within_country(columns)) | is_county(columns))
            floor = np.minimum(single[unvouched], -calibration.UNDECIDED)
            log_odds[unvouched] = np.maximum(log_odds[unvouched], floor)
        if (rows := ~covered & ~np.isin(evidence.strata, STATED) & (single > 0)).any():
            curves = defaultdict(lambda: np.zeros_like(calibration.KNOTS), self.transfer_curves)
            margins = margin(generalist, columns, rows)
            calibrated = calibration.apply_each(curves, transfer_keys(places, evidence)[rows], margins)
            log_odds[rows] = np.minimum(np.maximum(calibrated, calibration.UNDECIDED), single[rows])
        return log_odds
