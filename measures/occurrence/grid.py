"""Confidence for a whole map or list, where few pairs are present and nobody had a reason to ask each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measures import calibration
from measures.occurrence.evidence_model import Evidence, EvidenceModel, Stratum, domain, margin, strata
from measures.occurrence.features import SCALE
from measures.occurrence.range_text import Columns
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

PAIR_MARGIN = "pair.margin"


def grid_columns(evidence: Evidence, evidence_model: EvidenceModel) -> Columns:
    every = np.ones(len(evidence.log_odds), dtype=bool)
    return evidence.columns | {PAIR_MARGIN: evidence_model.specialist.margin(evidence.columns, every)}


def transfer_key(place: Place, basis: str) -> str:
    level = Level.COUNTRY if place.level in (Level.COUNTRY, Level.REGION) else Level.STATE
    return f"{level}/{Stratum.NAMED if basis == Stratum.NAMED else 'other'}"


@dataclass(frozen=True)
class GridModel:
    trees: Any
    """They restate the specialist's margin for complete grids, allowing for how widely the species ranges."""
    curves: dict[str, calibration.Curve]
    """For those trees, by domain."""
    transfer_curves: dict[str, calibration.Curve]
    """For the generalist's margin: the most cautious of the checklists, by level and kind of evidence."""

    def log_odds(
        self,
        taxa: Sequence[Taxon],
        places: Sequence[Place],
        evidence: Evidence,
        evidence_model: EvidenceModel,
    ) -> NDArray[np.floating]:
        """Where no checklist is like the grid, neither answer is surer than it is for a single pair."""
        columns, single = evidence.columns, evidence.log_odds
        domains = np.array([domain(taxon, place) for taxon, place in zip(taxa, places, strict=True)])
        covered = evidence.specialist & np.isin(domains, list(self.curves)) & (columns["taxon.group"] == 0)
        log_odds = single.copy()
        if covered.any():
            margins = margin(self.trees, grid_columns(evidence, evidence_model), np.ones_like(covered))
            for name in np.unique(domains[covered]):
                rows = covered & (domains == name)
                log_odds[rows] = calibration.apply(self.curves[name], margins[rows])
            # Country lists leave introductions out, and the county maps are of a few dozen trees.
            scale, spread = columns["place.scale"], columns["taxon.spread"] > 0
            unvouched = covered & (
                (spread & (scale >= SCALE[Level.COUNTRY])) | (scale == SCALE[Level.COUNTY])
            )
            floor = np.minimum(single[unvouched], -calibration.UNDECIDED)
            log_odds[unvouched] = np.maximum(log_odds[unvouched], floor)
        if (rows := ~covered & (single > 0)).any():
            keys = np.array([transfer_key(*pair) for pair in zip(places, strata(columns), strict=True)])
            margins = np.zeros(len(single))
            margins[rows] = margin(evidence_model.generalist, columns, rows)
            for key in np.unique(keys[rows]):
                some = rows & (keys == key)
                curve = self.transfer_curves.get(key, np.zeros_like(calibration.KNOTS))
                log_odds[some] = np.minimum(
                    np.maximum(calibration.apply(curve, margins[some]), calibration.UNDECIDED), single[some]
                )
        return log_odds
