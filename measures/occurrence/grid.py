"""Confidence for a grid: a whole map or list, where few pairs are present and nobody chose to ask each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from measures import calibration
from measures.arrays import Names, Values
from measures.occurrence.evidence_model import Evidence, EvidenceModel, Stratum, domain, margin, strata
from measures.occurrence.features import is_county, is_within_country
from measures.occurrence.range_text import Columns
from measures.trees import Trees
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

PAIR_MARGIN = "pair.margin"


def grid_columns(evidence: Evidence, evidence_model: EvidenceModel) -> Columns:
    """The inputs of the grid trees: every feature, and the specialist's margin for the single pair."""
    return evidence.columns | {PAIR_MARGIN: evidence_model.specialist.margin(evidence.columns)}


def transfer_keys(places: Sequence[Place], columns: Columns) -> Names:
    """Each pair's key in `GridModel.transfer_curves`."""
    levels = [Level.COUNTRY if p.level in (Level.COUNTRY, Level.REGION) else Level.STATE for p in places]
    return np.char.add(levels, np.where(strata(columns) == Stratum.NAMED, f"/{Stratum.NAMED}", "/other"))


@dataclass(frozen=True)
class GridModel:
    trees: Trees
    """Restate the specialist's margin for complete grids, allowing for how widely the species ranges."""
    curves: dict[str, calibration.Curve]
    """The calibration of `trees`, by domain."""
    transfer_curves: dict[str, calibration.Curve]
    """The calibration of the generalist's margin: that of the most cautious checklist."""

    def log_odds(
        self,
        taxa: Sequence[Taxon],
        places: Sequence[Place],
        evidence: Evidence,
        evidence_model: EvidenceModel,
    ) -> Values:
        """Where no checklist is like the grid, neither answer is surer than it is for a single pair."""
        columns, single = evidence.columns, evidence.log_odds
        domains = np.array(list(map(domain, taxa, places, strict=True)))
        covered = evidence.specialist & np.isin(domains, list(self.curves)) & (columns["taxon.group"] == 0)
        log_odds = single.copy()
        if covered.any():
            margins = margin(self.trees, grid_columns(evidence, evidence_model), covered)
            log_odds[covered] = calibration.apply_each(self.curves, domains[covered], margins)
            # Country lists leave introductions out, and the county maps are of a few dozen trees.
            may_be_introduced = (columns["taxon.spread"] > 0) & ~is_within_country(columns)
            unvouched = covered & (may_be_introduced | is_county(columns))
            floor = np.minimum(single[unvouched], -calibration.UNDECIDED)
            log_odds[unvouched] = np.maximum(log_odds[unvouched], floor)
        if (rows := ~covered & (single > 0)).any():
            curves = defaultdict(lambda: np.zeros_like(calibration.KNOTS), self.transfer_curves)
            margins = margin(evidence_model.generalist, columns, rows)
            calibrated = calibration.apply_each(curves, transfer_keys(places, columns)[rows], margins)
            log_odds[rows] = np.minimum(np.maximum(calibrated, calibration.UNDECIDED), single[rows])
        return log_odds
