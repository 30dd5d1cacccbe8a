"""The prediction and its confidence, from the evidence model and a language model's readings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measures import calibration
from measures.history import History
from measures.llm.reading import VOTES, Reading
from measures.occurrence.evidence_model import Evidence
from measures.occurrence.uncertainty import BY_NAME, Observations, Vote, take_all
from retrieval.places.gazetteer import Place
from retrieval.taxa.taxonomy import Taxon

SIDES = {"present": True, "absent": False}
LARGEST = 1e30


def mean_votes(readings: Sequence[Reading]) -> NDArray[np.floating]:
    """Votes for "yes" and for "no", averaged over the phrasings: two rows."""
    return VOTES * np.array([[np.mean(reading.yes), np.mean(reading.no)] for reading in readings]).T


def within_guards(log_odds: NDArray[np.floating], evidence: Evidence) -> NDArray[np.floating]:
    """For a guarded pair, no "no" is surer than the evidence model's own, and no "yes" passes its limit."""
    lowest = np.minimum(evidence.log_odds, -calibration.UNDECIDED)
    highest = np.maximum(evidence.limits[:, 1], lowest)
    return np.where(evidence.guarded, np.clip(log_odds, lowest, highest), log_odds)


@dataclass(frozen=True)
class Prediction:
    """The evidence model's log-odds, plus the language model's score at the weight that it has earned."""

    vote: Vote
    vote_weight: float
    evidence_weight: float = 1
    """Zero gives the paper's own method."""

    def log_odds(self, evidence: Evidence, readings: Sequence[Reading]) -> NDArray[np.floating]:
        votes = self.vote_weight * self.vote.score(*mean_votes(readings)) if self.vote_weight else 0
        return self.evidence_weight * evidence.log_odds + votes


@dataclass(frozen=True)
class Judgement:
    log_odds: NDArray[np.floating]
    """Calibrated log-odds of presence."""
    influences: dict[str, NDArray[np.floating]]
    """How far each family of measures moved each claim towards "present"."""


@dataclass(frozen=True)
class ConfidenceModel:
    language_model: str
    """Empty if it uses none."""
    prediction: Prediction
    history: History
    trees: dict[str, Any]
    """For each side, monotone trees that adjust the prediction's log-odds of being right."""
    curve: calibration.Curve
    never_missing: Sequence[str] = ()
    """The trees never saw these missing, so where one is, the more cautious of its extremes counts."""
    sampled: bool = False
    """Its model's votes were sampled, and not worked out from log-probabilities."""
    sources: Sequence[str] = ()
    """The keys of the services and imports that its measures were taken from."""
    domains: Sequence[str] | None = None
    """Where it was calibrated. With none, wherever the evidence model's specialist was."""
    tested: bool = True
    """False for a user's profile of format 1, which was never compared with the shipped ones."""

    @property
    def measures(self) -> list[str]:
        return list(self.trees["present"].feature_names)

    def margins(
        self, taxa: Sequence[Taxon], places: Sequence[Place], evidence: Evidence, readings: Sequence[Reading]
    ) -> Judgement:
        """The judgement before calibration."""
        start = self.prediction.log_odds(evidence, readings)
        rates = self.history.error_rates(taxa, places)
        seen = Observations(
            start > 0, evidence.log_odds, evidence.columns, readings, self.prediction.vote, rates
        )
        names = self.measures
        values = take_all(seen, names)
        unknown = np.isnan(values) & np.isin(names, self.never_missing)
        shap_values = self._shap_values(np.where(unknown, LARGEST, values), seen.predicted)
        margin = start + shap_values.sum(axis=1)
        if unknown.any():
            other = start + self._shap_values(np.where(unknown, -LARGEST, values), seen.predicted).sum(axis=1)
            margin = calibration.most_cautious([margin, other])
        family = np.array([BY_NAME[name].family for name in names])
        influences = {
            str(name): shap_values[:, :-1][:, family == name].sum(axis=1) for name in np.unique(family)
        }
        influences["votes"] = influences.get("votes", 0) + start - evidence.log_odds
        return Judgement(margin, influences)

    def _shap_values(
        self, values: NDArray[np.floating], predicted: NDArray[np.bool_]
    ) -> NDArray[np.floating]:
        """Tree SHAP values towards "present", and last the trees' bias."""
        import xgboost

        shap_values = np.zeros((len(values), values.shape[1] + 1))
        for side, present in SIDES.items():
            if (rows := predicted == present).any():
                data = xgboost.DMatrix(values[rows], feature_names=self.measures)
                shap_values[rows] = self.trees[side].predict(data, pred_contribs=True) * (
                    1 if present else -1
                )
        return shap_values

    def calibrated(
        self, taxa: Sequence[Taxon], places: Sequence[Place], evidence: Evidence, readings: Sequence[Reading]
    ) -> Judgement:
        raw = self.margins(taxa, places, evidence, readings)
        return replace(raw, log_odds=calibration.apply(self.curve, raw.log_odds))

    def judge(
        self, taxa: Sequence[Taxon], places: Sequence[Place], evidence: Evidence, readings: Sequence[Reading]
    ) -> Judgement:
        """Outside the domains that they were calibrated in, these measures can only lower confidence."""
        judged = self.calibrated(taxa, places, evidence, readings)
        if self.domains is not None:
            return replace(judged, log_odds=within_guards(judged.log_odds, evidence))
        within = np.clip(judged.log_odds, *evidence.limits.T)
        lowered = calibration.no_surer(judged.log_odds, evidence.log_odds)
        return replace(judged, log_odds=np.where(evidence.specialist, within, lowered))
