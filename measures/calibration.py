"""From a model's margin to log-odds that held-out rows support."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

Curve = NDArray[np.floating]
"""Calibrated log-odds of presence at each of `KNOTS`. It never falls."""

KNOTS = np.linspace(-8, 8, 65)
HIGHEST_CONFIDENCE = 0.99
PRIOR_VARIANCE = 0.1
"""The prior variance of a calibration's slopes about those of the wider one."""
SUPPORT_Z = 1.0
UNDECIDED = 1e-3


def apply(curve: Curve, margin: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.interp(margin, KNOTS, curve)


def fit(
    margin: NDArray[np.floating],
    present: NDArray[np.bool_],
    parent: Curve = KNOTS,
    prior_variance: float = PRIOR_VARIANCE,
) -> Curve:
    """Platt scaling with one slope for "yes" and one for "no", shrunk towards `parent`."""
    from scipy.optimize import minimize

    def basis(log_odds: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.column_stack([np.maximum(log_odds, 0), np.minimum(log_odds, 0), np.ones(len(log_odds))])

    inputs, unchanged = basis(apply(parent, margin)), np.array([1.0, 1.0, 0.0])

    def loss(weights: NDArray[np.floating]) -> tuple[float, NDArray[np.floating]]:
        log_odds, change = inputs @ weights, weights - unchanged
        value = np.sum(np.logaddexp(0, log_odds) - present * log_odds) + change @ change / prior_variance / 2
        return value, inputs.T @ (expit(log_odds) - present) + change / prior_variance

    weights = minimize(loss, unchanged, jac=True, bounds=[(0.01, None), (0.01, None), (None, None)]).x
    return basis(parent) @ weights


def supported(confidence: NDArray[np.floating], right: NDArray[np.bool_]) -> float:
    """The highest precision that the most confident of these answers show, less its sampling error."""
    if not len(right):
        return 0.5
    count = np.arange(1, len(right) + 1)
    precision = np.cumsum(right[np.argsort(-confidence, kind="stable")]) / count
    return float(np.clip(wilson(precision, count, -SUPPORT_Z).max(), 0.5 + UNDECIDED, HIGHEST_CONFIDENCE))


def ceiling(margin: NDArray[np.floating], right: NDArray[np.bool_]) -> float:
    """The same, as log-odds."""
    return float(logit(supported(margin, right)))


def wilson(share: NDArray[np.floating], count: NDArray[np.integer], z: float) -> NDArray[np.floating]:
    """One end of Wilson's score interval: the lower for a negative `z`."""
    spread = z * np.sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    return (share + z**2 / (2 * count) + spread) / (1 + z**2 / count)


def capped(curve: Curve, margin: NDArray[np.floating], present: NDArray[np.bool_]) -> Curve:
    """The curve, claiming no more for "yes" or for "no" than these rows support."""
    yes = apply(curve, margin) > 0
    return np.clip(curve, -ceiling(-margin[~yes], ~present[~yes]), ceiling(margin[yes], present[yes]))


def no_surer(log_odds: NDArray[np.floating], before: NDArray[np.floating]) -> NDArray[np.floating]:
    """The same answer as before, with at most the same confidence."""
    floor = before * UNDECIDED
    return np.clip(log_odds, np.minimum(before, floor), np.maximum(before, floor))


def most_cautious(curves: Sequence[Curve]) -> Curve:
    """At each margin, the least confident of the curves, and all but even odds where they disagree."""
    lowest, highest = np.min(curves, axis=0), np.max(curves, axis=0)
    lean = np.clip(np.mean(curves, axis=0), -1, 1) * UNDECIDED
    return np.maximum(lowest, 0) + np.minimum(highest, 0) + lean
