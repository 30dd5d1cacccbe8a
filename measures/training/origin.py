"""Fitting the origin model, on the presences that are labelled as native or as introduced."""

import numpy as np

from measures import calibration
from measures.arrays import Values
from measures.occurrence.evidence_model import FEATURES, margin
from measures.occurrence.origin import OriginModel, is_called_native, origin_strata
from measures.training.curves import FEWEST_STRATUM_ROWS, LOOSE_PRIOR
from measures.training.evidence import fit_trees, general_columns
from measures.training.examples import Examples
from measures.training.pairs import EVERYDAY, FOLDS, INVASIONS, taxa_and_places

TREES = {"max_depth": 5, "eta": 0.1, "rounds": 120, "rows_per_batch": 4_000}


def fit_origin(examples: Examples, least_spread: float) -> tuple[OriginModel, Values]:
    """The model, and each labelled row's log-odds from trees that never saw its species. Others have NaN.

    A stratum claims what both the published labels and the everyday pairs support.
    """
    origins = [pair.native for pair in examples.pairs]
    native, known = np.array([o is True for o in origins]), np.array([o is not None for o in origins])
    called_native = np.concatenate(
        [is_called_native(*taxa_and_places(b.pairs), b.features) for b in examples.batches]
    )
    known &= ~(called_native & (examples.source == INVASIONS))  # Listed for a move within its own country.
    columns, margins = general_columns(examples), np.full(len(origins), np.nan)
    for fold in range(FOLDS):
        own = examples.fold == fold
        trees = fit_trees(examples, columns, known & ~own, TREES, native, FEATURES["origin"])
        margins[known & own] = margin(trees, columns, known & own)
    keys, curves, everyday = (
        origin_strata(examples.columns, called_native, least_spread),
        {},
        examples.source == EVERYDAY,
    )
    held_out = np.full(len(origins), np.nan)
    for key in np.unique(keys).tolist():
        sets = [known & (keys == key) & rows for rows in (everyday, ~everyday)]
        if fitted := [
            calibration.fit_capped(margins[rows], native[rows], prior_variance=LOOSE_PRIOR)
            for rows in sets
            if rows.sum() >= FEWEST_STRATUM_ROWS
        ]:
            curves[key] = calibration.most_cautious(fitted)
            held_out[keys == key] = calibration.apply(curves[key], margins[keys == key])
    trees = fit_trees(examples, columns, known, TREES, native, FEATURES["origin"])
    return OriginModel(trees, curves, least_spread), held_out
