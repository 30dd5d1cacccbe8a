"""The prediction and its confidence, from the evidence model and a language model's readings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measures import calibration
from measures.evidence.model import Evidence
from measures.history import History
from measures.language.reading import VOTES, Reading
from measures.uncertainty import MEASURES, Observations, Vote, take_all
from retrieval.places.gazetteer import Place
from retrieval.taxa.taxonomy import Taxon

SIDES = {"present": True, "absent": False}


def mean_votes(readings: Sequence[Reading]) -> NDArray[np.floating]:
    """Votes for "yes" and for "no", averaged over the phrasings: two rows."""
    return VOTES * np.array([[np.mean(reading.yes), np.mean(reading.no)] for reading in readings]).T


@dataclass(frozen=True)
class Prediction:
    """The evidence model's log-odds, plus the language model's score at the weight that it has earned."""

    vote: Vote
    vote_weight: float

    def log_odds(self, evidence: Evidence, readings: Sequence[Reading]) -> NDArray[np.floating]:
        return evidence.log_odds + self.vote_weight * self.vote.score(*mean_votes(readings))


@dataclass(frozen=True)
class Judgement:
    log_odds: NDArray[np.floating]
    """Calibrated log-odds of presence."""
    influences: dict[str, NDArray[np.floating]]
    """How far each family of measures moved each claim towards "present"."""


@dataclass(frozen=True)
class ConfidenceModel:
    language_model: str
    prediction: Prediction
    history: History
    trees: dict[str, Any]
    """For each side, monotone trees that adjust the prediction's log-odds of being right."""
    curve: calibration.Curve

    def margins(
        self, taxa: Sequence[Taxon], places: Sequence[Place], evidence: Evidence, readings: Sequence[Reading]
    ) -> Judgement:
        """The judgement before calibration."""
        import xgboost

        start = self.prediction.log_odds(evidence, readings)
        rates = self.history.error_rates(taxa, places)
        seen = Observations(
            start > 0, evidence.log_odds, evidence.columns, readings, self.prediction.vote, rates
        )
        names = self.trees["present"].feature_names
        values, pushes = take_all(seen, names), np.zeros((len(start), len(names) + 1))
        for side, present in SIDES.items():
            if (rows := seen.predicted == present).any():
                data = xgboost.DMatrix(values[rows], feature_names=names)
                pushes[rows] = self.trees[side].predict(data, pred_contribs=True) * (1 if present else -1)
        family = np.array([next(m.family for m in MEASURES if m.name == name) for name in names])
        influences = {str(name): pushes[:, :-1][:, family == name].sum(axis=1) for name in np.unique(family)}
        influences["votes"] = influences.get("votes", 0) + start - evidence.log_odds
        return Judgement(start + pushes.sum(axis=1), influences)

    def judge(
        self, taxa: Sequence[Taxon], places: Sequence[Place], evidence: Evidence, readings: Sequence[Reading]
    ) -> Judgement:
        """Outside the domains that they were calibrated in, these measures can only lower confidence."""
        raw = self.margins(taxa, places, evidence, readings)
        quick, floor = evidence.log_odds, evidence.log_odds * calibration.UNDECIDED
        lowest = np.where(evidence.specialist, evidence.limits[:, 0], np.minimum(quick, floor))
        highest = np.where(evidence.specialist, evidence.limits[:, 1], np.maximum(quick, floor))
        return Judgement(
            np.clip(calibration.apply(self.curve, raw.log_odds), lowest, highest), raw.influences
        )
