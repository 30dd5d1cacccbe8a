"""Fitting and calibrating the prediction and the two confidence models."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xgboost
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from measures import calibration
from measures.confidence import SIDES, ConfidenceModel, Prediction, mean_votes
from measures.evidence.model import Evidence
from measures.evidence.range_text import Columns
from measures.fitting.pairs import Pair
from measures.history import KEYS, History
from measures.language.reading import Reading
from measures.uncertainty import MEASURES, Observations, Vote, take_all

TREES = {
    "objective": "binary:logistic",
    "base_score": 0.5,
    "max_depth": 2,
    "eta": 0.03,
    "min_child_weight": 10,
}
MOST_ROUNDS, FEWEST_ROUNDS = 200, 10
FOLDS = 5
LEEWAY = 0.001
"""Small, as the margins start from log-odds that were calibrated on fifty times as many rows."""


def fit_confidence(
    pairs: Sequence[Pair], evidence: Evidence, readings: Sequence[Reading], language_model: str
) -> ConfidenceModel:
    """Two thirds of the species fit the models, and the rest calibrate them."""
    unseen = np.array([zlib.adler32(pair.taxon.name.encode()) % 3 == 0 for pair in pairs])
    fitting, calibrating = (_subset(pairs, evidence, readings, rows) for rows in (~unseen, unseen))
    model = _fit(*fitting, language_model)
    pairs, evidence, readings = calibrating
    margins = model.margins(
        [pair.taxon for pair in pairs], [pair.place for pair in pairs], evidence, readings
    )
    present = np.array([pair.present for pair in pairs])
    curve = calibration.capped(
        calibration.fit(margins.log_odds, present, leeway=LEEWAY), margins.log_odds, present
    )
    return replace(model, curve=curve)


def _subset(
    pairs: Sequence[Pair], evidence: Evidence, readings: Sequence[Reading], chosen: NDArray[np.bool_]
) -> tuple[list[Pair], Evidence, list[Reading]]:
    rows = np.flatnonzero(chosen).tolist()
    return [pairs[row] for row in rows], evidence.subset(np.array(rows)), [readings[row] for row in rows]


def _fit(
    pairs: list[Pair], evidence: Evidence, readings: list[Reading], language_model: str
) -> ConfidenceModel:
    taxa, places = np.array([pair.taxon for pair in pairs]), np.array([pair.place for pair in pairs])
    present, species = np.array([pair.present for pair in pairs]), np.array([taxon.name for taxon in taxa])
    prediction = fit_prediction(evidence, readings, present)
    start = prediction.log_odds(evidence, readings)
    wrong = (start > 0) != present

    # A row's error rates come from other species, as they will for every claim asked later.
    rates: Columns = {key: np.empty(len(pairs)) for key in KEYS}
    for others, own in GroupKFold(FOLDS).split(species, groups=species):
        history = History.of(list(taxa[others]), list(places[others]), wrong[others])
        for key, values in history.error_rates(list(taxa[own]), list(places[own])).items():
            rates[key][own] = values

    seen = Observations(start > 0, evidence.log_odds, evidence.columns, readings, prediction.vote, rates)
    names = [measure.name for measure in MEASURES]
    values, trees = take_all(seen, names), {}
    for side, is_present in SIDES.items():
        rows = seen.predicted == is_present
        data = xgboost.DMatrix(
            values[rows], ~wrong[rows], base_margin=np.abs(start[rows]), feature_names=names
        )
        trees[side] = fit_monotone(data, species[rows])
    history = History.of(list(taxa), list(places), wrong)
    return ConfidenceModel(language_model, prediction, history, trees, calibration.KNOTS)


def fit_prediction(evidence: Evidence, readings: Sequence[Reading], present: NDArray[np.bool_]) -> Prediction:
    """Fit a′, b′ and c′ (Elliott and Fortes, eq. 7–8), then the score's weight beside the evidence."""
    votes = mean_votes(readings)
    classifier = LogisticRegression(class_weight="balanced").fit(votes.T, present)
    vote = Vote(*classifier.coef_[0].tolist(), *classifier.intercept_.tolist())
    both = np.column_stack([evidence.log_odds, vote.score(*votes)])
    evidence_weight, vote_weight = LogisticRegression().fit(both, present).coef_[0]
    return Prediction(vote, max(float(vote_weight / evidence_weight), 0.0))


def fit_monotone(data: xgboost.DMatrix, species: NDArray[np.str_]) -> Any:
    """Trees in which more of any measure never raises confidence, grown while unseen species gain."""
    parameters = TREES | {"monotone_constraints": (-1,) * data.num_col()}
    folds = list(GroupKFold(FOLDS).split(species, groups=species))
    losses = xgboost.cv(parameters, data, MOST_ROUNDS, folds=folds, metrics="logloss", as_pandas=False)
    return xgboost.train(
        parameters, data, max(int(np.argmin(losses["test-logloss-mean"])) + 1, FEWEST_ROUNDS)
    )
