"""Fitting and calibrating a confidence model: its prediction, and its trees for "yes" and for "no"."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import xgboost
from sklearn.linear_model import LogisticRegression

from measures import calibration
from measures.arrays import Indices, Mask, Values
from measures.history import KEYS, History
from measures.llm.reading import Reading
from measures.occurrence.confidence import SIDES, ConfidenceModel, Predictor, mean_votes
from measures.occurrence.evidence_model import Evidence
from measures.occurrence.uncertainty import Observations, Vote, take_all
from measures.training.measured import MeasuredPairs
from measures.training.pairs import FOLDS, Pair, labels, species_folds, taxa_and_places
from measures.trees import Trees

TREES = {
    "objective": "binary:logistic", "base_score": 0.5, "max_depth": 2, "eta": 0.04, "min_child_weight": 5,
    "colsample_bytree": 0.5,
}  # fmt: skip
MOST_ROUNDS, ROUNDS_AT_ONCE = 500, 10
LEAST_EVIDENCE_WEIGHT = 0.5
"""Limits how far the votes are scaled up for a language model that knows far more than the evidence."""
FEWEST_ON_A_SIDE = 20


def fit_confidence(
    measured: MeasuredPairs,
    language_model: str,
    measures: Sequence[str],
    with_evidence: bool = True,
    prior_variance: float = calibration.PRIOR_VARIANCE,
) -> ConfidenceModel:
    """A model calibrated on margins from trees that never saw the pair's species."""
    pairs, evidence, readings = measured.pairs, measured.evidence, measured.readings
    present = labels(pairs)
    predictor = fit_predictor(evidence, readings, present, with_evidence)
    start = predictor.log_odds(evidence, readings)
    predicted = start > 0
    wrong = predicted != present

    rates = held_out_error_rates(pairs, wrong)
    batch = Observations(predicted, evidence.log_odds, evidence.columns, readings, predictor.vote, rates)
    values = take_all(batch, measures)
    # The profile does without a measure that was always missing.
    ever_taken = np.isfinite(values).sum(axis=0) > 0
    names, values = list(compress(measures, ever_taken)), values[:, ever_taken]

    trees, margins = {}, start.copy()
    for side, is_present in SIDES.items():
        rows = predicted == is_present
        data = xgboost.DMatrix(
            values[rows], ~wrong[rows], base_margin=np.abs(start[rows]), feature_names=names
        )
        trees[side], held_out = fit_monotone(data, list(compress(pairs, rows)))
        margins[rows] = held_out if is_present else -held_out
    history = History.of(*taxa_and_places(pairs), wrong)
    curve = calibration.fit_capped(margins, present, prior_variance=prior_variance)
    never_missing = list(compress(names, np.isnan(values).sum(axis=0) == 0))
    sampled = any(reading.sampled for reading in readings)
    return ConfidenceModel(language_model, predictor, history, trees, curve, never_missing, sampled)


def held_out_log_odds(
    measured: MeasuredPairs, measures: Sequence[str], with_evidence: bool = True
) -> tuple[Values, Indices]:
    """Each pair's log-odds from a model fitted and calibrated without its species, and each pair's fold."""
    log_odds, fold = np.empty(len(measured.pairs)), np.empty(len(measured.pairs), dtype=int)
    for number, (fitting, rows) in enumerate(species_folds(measured.pairs)):
        model = fit_confidence(measured.subset(fitting), "", measures, with_evidence)
        held, fold[rows] = measured.subset(rows), number
        log_odds[rows] = model.calibrated(*taxa_and_places(held.pairs), held.evidence, held.readings).log_odds
    return log_odds, fold


def held_out_error_rates(pairs: Sequence[Pair], wrong: Mask) -> dict[str, Values]:
    """Each pair's error rates from other species only, as they will be for every claim asked later."""
    rates: dict[str, Values] = {key: np.empty(len(pairs)) for key in KEYS}
    for others, held in species_folds(pairs):
        history = History.of(*taxa_and_places([pairs[row] for row in others]), wrong[others])
        for key, values in history.error_rates(*taxa_and_places([pairs[row] for row in held])).items():
            rates[key][held] = values
    return rates


def fit_predictor(
    evidence: Evidence, readings: Sequence[Reading], present: Mask, with_evidence: bool
) -> Predictor:
    """Fit a′, b′ and c′ (Elliott and Fortes, eq. 7–8), then the score's weight beside the evidence."""
    if not readings:
        return Predictor(Vote(0, 0, 0), 0)
    votes = mean_votes(readings)
    classifier = LogisticRegression(class_weight="balanced").fit(votes.T, present)
    vote = Vote(*classifier.coef_[0].tolist(), *classifier.intercept_.tolist())
    if not with_evidence:
        return Predictor(vote, 1, 0)
    both = np.column_stack([evidence.log_odds, vote.score(*votes)])
    evidence_weight, vote_weight = LogisticRegression().fit(both, present).coef_[0]
    return Predictor(vote, max(float(vote_weight / max(evidence_weight, LEAST_EVIDENCE_WEIGHT)), 0.0))


def fit_monotone(data: xgboost.DMatrix, pairs: Sequence[Pair]) -> tuple[Trees, Values]:
    """Trees in which more of any measure never raises confidence, and each row's held-out margin.

    Trees are added while the loss on held-out species falls. `xgboost.cv` would not give those margins.
    """
    parameters = TREES | {"monotone_constraints": (-1,) * data.num_col()}
    margins, least_loss, rounds = data.get_base_margin(), np.inf, 0
    if len(pairs) >= FEWEST_ON_A_SIDE and len({pair.taxon.name for pair in pairs}) >= FOLDS:
        folds = [(data.slice(fitting), data.slice(rows), rows) for fitting, rows in species_folds(pairs)]
        boosters = [xgboost.Booster(parameters, [fitting, held]) for fitting, held, _ in folds]
        while rounds < MOST_ROUNDS:
            grown = np.empty(len(pairs))
            for booster, (fitting, held, rows) in zip(boosters, folds, strict=True):
                for number in range(rounds, rounds + ROUNDS_AT_ONCE):
                    booster.update(fitting, number)
                grown[rows] = booster.predict(held, output_margin=True)
            if (loss := np.sum(np.logaddexp(0, grown) - data.get_label() * grown)) >= least_loss:
                break
            margins, least_loss, rounds = grown, loss, rounds + ROUNDS_AT_ONCE
    return Trees(xgboost.train(parameters, data, rounds).save_raw()), margins
