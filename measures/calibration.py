"""Calibration: from a model's margin (its raw log-odds) to the log-odds that held-out rows support."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from measures.arrays import Indices, Mask, Names, Values

Curve = Values
"""The calibrated log-odds at each margin of `KNOTS`. A curve never falls."""
Curves = dict[str, Curve]

KNOTS = np.linspace(-8, 8, 65)
HIGHEST_CONFIDENCE = 0.99
PRIOR_VARIANCE = 0.1
"""How far a curve's slopes are expected to differ from those of its parent curve."""
SUPPORT_Z = 1.0
"""The standard errors that are taken off an observed precision before it is claimed."""
UNDECIDED = 1e-3
"""Log-odds that still lean one way, but reach no threshold above 50%."""


def apply(curve: Curve, margin: Values) -> Values:
    return np.interp(margin, KNOTS, curve)


def apply_each(curves: Mapping[str, Curve], keys: Names, margin: Values) -> Values:
    """Calibrate each row by the curve that its key names."""
    log_odds = np.empty(len(keys))
    for key in np.unique(keys).tolist():
        log_odds[keys == key] = apply(curves[key], margin[keys == key])
    return log_odds


def fit_logistic(
    terms: Values,
    outcome: Mask,
    bounds: Sequence[tuple[float | None, float | None]],
    row_weights: Values | float = 1.0,
    prior_mean: ArrayLike = 0.0,
    prior_variance: ArrayLike = np.inf,
) -> Values:
    """The weight of each column of `terms` in a logistic regression, within `bounds`, under a normal prior.

    scikit-learn's regression can neither bound a weight nor shrink it towards anything but zero.
    """
    from scipy.optimize import minimize

    def loss_and_gradient(weights: Values) -> tuple[float, Values]:
        log_odds, change = terms @ weights, weights - np.asarray(prior_mean)
        pull = change / np.asarray(prior_variance)
        loss = np.sum(row_weights * (np.logaddexp(0, log_odds) - outcome * log_odds)) + change @ pull / 2
        return float(loss), terms.T @ (row_weights * (expit(log_odds) - outcome)) + pull

    return minimize(loss_and_gradient, np.full(len(bounds), prior_mean), jac=True, bounds=bounds).x


def fit(
    margin: Values,
    present: Mask,
    parent: Curve = KNOTS,
    prior_variance: ArrayLike = PRIOR_VARIANCE,
    row_weights: Values | float = 1.0,
) -> Curve:
    """Platt scaling with one slope for "yes" and one for "no", shrunk towards `parent`.

    `prior_variance` is one number, or one each for the two slopes and the intercept.
    """

    def terms(log_odds: Values) -> Values:
        return np.column_stack([np.maximum(log_odds, 0), np.minimum(log_odds, 0), np.ones(len(log_odds))])

    bounds, unchanged = [(0.01, None), (0.01, None), (None, None)], [1.0, 1.0, 0.0]
    own = terms(apply(parent, margin))
    return terms(parent) @ fit_logistic(own, present, bounds, row_weights, unchanged, prior_variance)


def supported(confidence: Values, right: Mask, species: Indices | None = None) -> float:
    """The highest precision that the most confident of these answers show, less its sampling error.

    The answers on one of the `species` are right or wrong together, so the error goes by how many there are.
    """
    if not len(right):
        return 0.5
    order, count = np.argsort(-confidence, kind="stable"), np.arange(1, len(right) + 1)
    precision = np.cumsum(right[order]) / count
    if species is not None:
        count = np.cumsum(np.isin(count - 1, np.unique(species[order], return_index=True)[1]))
    return float(np.clip(wilson(precision, count, -SUPPORT_Z).max(), 0.5 + UNDECIDED, HIGHEST_CONFIDENCE))


def ceiling(margin: Values, right: Mask, species: Indices | None = None) -> float:
    """The `supported` precision as log-odds."""
    return float(logit(supported(margin, right, species)))


def wilson(share: Values, count: Indices, z: float) -> Values:
    """One end of Wilson's score interval: the lower for a negative `z`."""
    spread = z * np.sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    return (share + z**2 / (2 * count) + spread) / (1 + z**2 / count)


def fit_capped(
    margin: Values,
    present: Mask,
    parent: Curve = KNOTS,
    prior_variance: ArrayLike = PRIOR_VARIANCE,
    row_weights: Values | float = 1.0,
    species: Indices | None = None,
) -> Curve:
    """The curve of `fit`, claiming no more for "yes" or for "no" than these rows support."""
    curve = fit(margin, present, parent, prior_variance, row_weights)
    yes, species = apply(curve, margin) > 0, np.arange(len(margin)) if species is None else species
    highest = ceiling(margin[yes], present[yes], species[yes])
    return np.clip(curve, -ceiling(-margin[~yes], ~present[~yes], species[~yes]), highest)


def no_surer(log_odds: Values, before: Values) -> Values:
    """`log_odds`, held to the answer that `before` gives and to at most its confidence."""
    floor = before * UNDECIDED
    return np.clip(log_odds, np.minimum(before, floor), np.maximum(before, floor))


def most_cautious(curves: Sequence[Curve]) -> Curve:
    """At each margin, the least confident of the curves, and all but even odds where they disagree."""
    lowest, highest = np.min(curves, axis=0), np.max(curves, axis=0)
    lean = np.clip(np.mean(curves, axis=0), -1, 1) * UNDECIDED
    return np.maximum(lowest, 0) + np.minimum(highest, 0) + lean
