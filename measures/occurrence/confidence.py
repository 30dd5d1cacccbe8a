"""The confidence model: the evidence model's prediction, adjusted by uncertainty measures and calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from measures import calibration
from measures.arrays import Mask, Values
from measures.history import History
from measures.llm.reading import VOTES, Reading
from measures.occurrence.evidence_model import Evidence
from measures.occurrence.uncertainty import BY_NAME, Observations, Vote, take_all
from measures.trees import Trees
from retrieval.places.gazetteer import Place
from retrieval.taxa.taxonomy import Taxon

SIDES = {"present": True, "absent": False}
LARGEST = 1e30
"""Beyond every split of every tree."""


def mean_votes(readings: Sequence[Reading]) -> Values:
    """A row of votes for "yes" and a row for "no", each averaged over the phrasings."""
    return VOTES * np.array([[np.mean(reading.yes), np.mean(reading.no)] for reading in readings]).T


def within_guards(log_odds: Values, evidence: Evidence) -> Values:
    """For a guarded pair, no "no" is surer than the evidence model's own, and no "yes" passes its limit."""
    lowest = np.minimum(evidence.log_odds, -calibration.UNDECIDED)
    highest = np.maximum(evidence.limits[:, 1], lowest)
    return np.where(evidence.guarded, np.clip(log_odds, lowest, highest), log_odds)


@dataclass(frozen=True)
class Predictor:
    """The evidence model's log-odds, plus the language model's score at its fitted weight."""

    vote: Vote
    vote_weight: float
    evidence_weight: float = 1
    """Zero gives the method of Elliott and Fortes, who use the language model alone."""

    def log_odds(self, evidence: Evidence, readings: Sequence[Reading]) -> Values:
        votes = self.vote_weight * self.vote.score(*mean_votes(readings)) if self.vote_weight else 0
        return self.evidence_weight * evidence.log_odds + votes


@dataclass(frozen=True)
class Judgement:
    """Calibrated log-odds of presence, and how far each family of measures moved them towards "present"."""

    log_odds: Values
    influences: dict[str, Values]


@dataclass(frozen=True)
class ConfidenceModel:
    """Adjusts each prediction by how reliable its uncertainty measures show it to be."""

    language_model: str
    """Empty for a model that uses none."""
    predictor: Predictor
    history: History
    trees: dict[str, Trees]
    """For each of `SIDES`, monotone trees that adjust the prediction's log-odds of being right."""
    curve: calibration.Curve
    never_missing: Sequence[str] = ()
    """Measures that no fitting row lacked. Where one is missing, its more cautious extreme counts."""
    sampled: bool = False
    """Whether the language model's votes were sampled, and not worked out from log-probabilities."""
    sources: Sequence[str] = ()
    """The keys of the services and imports that the measures were taken from."""
    domains: Sequence[str] | None = None
    """The domains that were calibrated. None means those of the evidence model's specialist."""
    tested: bool = True
    """False for a user's profile of format 1, which was never compared with the shipped ones."""
    own_records: bool = False
    """Whether it was fitted with what sources say of the pairs themselves, so may judge such pairs."""
    outgrown: bool = False
    """It rests on an earlier evidence model and cannot be refitted, so may only lower a confidence."""

    @property
    def measures(self) -> list[str]:
        """Trees for an answer that no fitting row was given have no features, and adjust nothing."""
        return max((trees.feature_names for trees in self.trees.values()), key=len)

    def judge(
        self, taxa: Sequence[Taxon], places: Sequence[Place], evidence: Evidence, readings: Sequence[Reading]
    ) -> Judgement:
        """The `calibrated` judgement, which may only lower confidence outside the calibrated domains."""
        judged = self.calibrated(taxa, places, evidence, readings)
        if self.outgrown:
            return replace(judged, log_odds=calibration.no_surer(judged.log_odds, evidence.log_odds))
        if self.domains is not None:
            return replace(judged, log_odds=within_guards(judged.log_odds, evidence))
        within = np.clip(within_guards(judged.log_odds, evidence), *evidence.limits.T)
        lowered = calibration.no_surer(judged.log_odds, evidence.log_odds)
        return replace(judged, log_odds=np.where(evidence.specialist, within, lowered))

    def calibrated(
        self, taxa: Sequence[Taxon], places: Sequence[Place], evidence: Evidence, readings: Sequence[Reading]
    ) -> Judgement:
        """The prediction plus the trees' adjustment, through the calibration curve."""
        start, names = self.predictor.log_odds(evidence, readings), self.measures
        predicted, rates = start > 0, self.history.error_rates(taxa, places)
        vote = self.predictor.vote
        batch = Observations(predicted, evidence.log_odds, evidence.columns, readings, vote, rates)
        values = take_all(batch, names)
        missing = np.isnan(values) & np.isin(names, self.never_missing)
        shap_values = self._shap_values(np.where(missing, LARGEST, values), predicted)
        margin = start + shap_values.sum(axis=1)
        if missing.any():
            other = start + self._shap_values(np.where(missing, -LARGEST, values), predicted).sum(axis=1)
            margin = calibration.most_cautious([margin, other])
        families = np.array([BY_NAME[name].family for name in names])
        influences = {
            family: shap_values[:, :-1][:, families == family].sum(axis=1)
            for family in np.unique(families).tolist()
        }
        influences["votes"] = influences.get("votes", 0) + start - evidence.log_odds
        return Judgement(calibration.apply(self.curve, margin), influences)

    def _shap_values(self, values: Values, predicted: Mask) -> Values:
        """Each measure's SHAP value towards "present", and in a last column the trees' bias."""
        shap_values = np.zeros((len(values), values.shape[1] + 1))
        for side, present in SIDES.items():
            if (rows := predicted == present).any() and self.trees[side].feature_names:
                shap_values[rows] = self.trees[side].shap_values(values[rows]) * (1 if present else -1)
        return shap_values
