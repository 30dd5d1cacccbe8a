"""Fitting and calibrating the prediction and the two confidence models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import xgboost
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from measures import calibration
from measures.history import KEYS, History
from measures.llm.reading import Reading
from measures.measure import Needs
from measures.occurrence.confidence import SIDES, ConfidenceModel, Prediction, mean_votes
from measures.occurrence.evidence_model import Evidence
from measures.occurrence.range_text import Columns
from measures.occurrence.uncertainty import BY_NAME, Observations, Vote, take_all
from measures.training.pairs import Pair

TREES = {
    "objective": "binary:logistic",
    "base_score": 0.5,
    "max_depth": 2,
    "eta": 0.04,
    "min_child_weight": 5,
    "colsample_bytree": 0.5,
}
MOST_ROUNDS, ROUNDS_AT_ONCE = 500, 10
FOLDS = 5
LEAST_WEIGHT = 0.5
"""Of the evidence, so that a model that knows far more than it is not scaled without limit."""
FEWEST_ON_A_SIDE = 20


def fit_confidence(
    pairs: Sequence[Pair],
    evidence: Evidence,
    readings: Sequence[Reading],
    language_model: str,
    measures: Sequence[str],
    with_evidence: bool = True,
    prior_variance: float = calibration.PRIOR_VARIANCE,
) -> ConfidenceModel:
    """Each pair calibrates by the margin of trees that never saw its species. There may be no readings."""
    model, margins = _fit(list(pairs), evidence, list(readings), language_model, measures, with_evidence)
    present = np.array([pair.present for pair in pairs])
    curve = calibration.capped(
        calibration.fit(margins, present, prior_variance=prior_variance), margins, present
    )
    return replace(model, curve=curve, sampled=any(reading.sampled for reading in readings))


def subset(
    pairs: Sequence[Pair], evidence: Evidence, readings: Sequence[Reading], chosen: NDArray[np.bool_]
) -> tuple[list[Pair], Evidence, list[Reading]]:
    rows = np.flatnonzero(chosen).tolist()
    return (
        [pairs[row] for row in rows],
        evidence.subset(np.array(rows)),
        [readings[row] for row in rows if readings],
    )


def _fit(
    pairs: list[Pair],
    evidence: Evidence,
    readings: list[Reading],
    language_model: str,
    measures: Sequence[str],
    with_evidence: bool,
) -> tuple[ConfidenceModel, NDArray[np.floating]]:
    taxa, places = np.array([pair.taxon for pair in pairs]), np.array([pair.place for pair in pairs])
    present, species = np.array([pair.present for pair in pairs]), np.array([taxon.name for taxon in taxa])
    prediction = fit_prediction(evidence, readings, present, with_evidence)
    start = prediction.log_odds(evidence, readings)
    wrong = (start > 0) != present

    # A row's error rates come from other species, as they will for every claim asked later.
    rates: Columns = {key: np.empty(len(pairs)) for key in KEYS}
    for others, own in GroupKFold(FOLDS).split(species, groups=species):
        history = History.of(list(taxa[others]), list(places[others]), wrong[others])
        for key, values in history.error_rates(list(taxa[own]), list(places[own])).items():
            rates[key][own] = values

    seen = Observations(start > 0, evidence.log_odds, evidence.columns, readings, prediction.vote, rates)
    names = [name for name in measures if readings or BY_NAME[name].needs is not Needs.LANGUAGE_MODEL]
    values = take_all(seen, names)
    taken = (
        np.isfinite(values).sum(axis=0) > 0
    )  # The profile is valid without a measure that was always missing.
    names, values, trees = list(compress(names, taken)), values[:, taken], {}
    margins = start.copy()
    for side, is_present in SIDES.items():
        rows = seen.predicted == is_present
        data = xgboost.DMatrix(
            values[rows], ~wrong[rows], base_margin=np.abs(start[rows]), feature_names=names
        )
        trees[side], held_out = fit_monotone(data, species[rows])
        margins[rows] = held_out if is_present else -held_out
    history = History.of(list(taxa), list(places), wrong)
    whole = list(compress(names, np.isnan(values).sum(axis=0) == 0))
    return ConfidenceModel(language_model, prediction, history, trees, calibration.KNOTS, whole), margins


def fit_prediction(
    evidence: Evidence, readings: Sequence[Reading], present: NDArray[np.bool_], with_evidence: bool = True
) -> Prediction:
    """Fit a′, b′ and c′ (Elliott and Fortes, eq. 7–8), then the score's weight beside the evidence."""
    if not readings:
        return Prediction(Vote(0, 0, 0), 0)
    votes = mean_votes(readings)
    classifier = LogisticRegression(class_weight="balanced").fit(votes.T, present)
    vote = Vote(*classifier.coef_[0].tolist(), *classifier.intercept_.tolist())
    if not with_evidence:
        return Prediction(vote, 1, 0)
    both = np.column_stack([evidence.log_odds, vote.score(*votes)])
    evidence_weight, vote_weight = LogisticRegression().fit(both, present).coef_[0]
    return Prediction(vote, max(float(vote_weight / max(evidence_weight, LEAST_WEIGHT)), 0.0))


def fit_monotone(data: xgboost.DMatrix, species: NDArray[np.str_]) -> tuple[Any, NDArray[np.floating]]:
    """Trees in which more of any measure never raises confidence, grown while unseen species gain.

    With them come each row's margin from trees that were grown without its species.
    """
    parameters, margins = TREES | {"monotone_constraints": (-1,) * data.num_col()}, data.get_base_margin()
    if len(set(species)) < FOLDS or len(species) < FEWEST_ON_A_SIDE:
        return xgboost.train(parameters, data, 0), margins
    folds = [(data.slice(a), data.slice(b), b) for a, b in GroupKFold(FOLDS).split(species, groups=species)]
    boosters, right = (
        [xgboost.Booster(parameters, [seen, unseen]) for seen, unseen, _ in folds],
        data.get_label(),
    )
    least, rounds = np.inf, 0
    while rounds < MOST_ROUNDS:
        grown = np.empty(len(species))
        for booster, (seen, unseen, rows) in zip(boosters, folds, strict=True):
            for number in range(rounds, rounds + ROUNDS_AT_ONCE):
                booster.update(seen, number)
            grown[rows] = booster.predict(unseen, output_margin=True)
        if (loss := np.sum(np.logaddexp(0, grown) - right * grown)) >= least:
            break
        least, margins, rounds = loss, grown, rounds + ROUNDS_AT_ONCE
    return xgboost.train(parameters, data, rounds), margins
