"""How well confidences keep the promise. A row that was not assessed has a confidence of NaN."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, expit

THRESHOLDS = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
SIGNIFICANCE = 0.025
BINS = 10


@dataclass(frozen=True)
class Precision:
    threshold: float
    answer: str
    count: int
    right: int

    @property
    def share(self) -> float:
        return self.right / self.count

    @property
    def kept(self) -> bool:
        """False if so few right answers would be a surprise were the precision equal to the threshold."""
        return bool(bdtr(self.right, self.count, self.threshold) >= SIGNIFICANCE)


@dataclass(frozen=True)
class Scores:
    predicted: NDArray[np.bool_]
    confidence: NDArray[np.floating]
    present: NDArray[np.bool_]

    @classmethod
    def of(cls, log_odds: NDArray[np.floating], present: NDArray[np.bool_]) -> Scores:
        return cls(log_odds > 0, expit(np.abs(log_odds)), present)

    @property
    def assessed(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.confidence)

    @property
    def right(self) -> NDArray[np.bool_]:
        return self.assessed & (self.predicted == self.present)

    @property
    def accuracy(self) -> float:
        """Over every row, so one that was not assessed counts as wrong."""
        return float(self.right.mean())

    def answered(self, threshold: float) -> float:
        return float(np.mean(self.confidence >= threshold))

    def answered_at(self, precision: float) -> float:
        """The largest share of all rows that some threshold answers with this precision."""
        order = np.argsort(-self.confidence[self.assessed], kind="stable")
        ranked, right = self.confidence[self.assessed][order], self.right[self.assessed][order]
        count = np.arange(1, len(ranked) + 1)
        reachable = np.append(ranked[1:] != ranked[:-1], True)  # A threshold cannot split a tie.
        return float(
            count[reachable & (np.cumsum(right) >= precision * count)].max(initial=0) / len(self.present)
        )

    @property
    def calibration_error(self) -> float:
        """Expected calibration error over ten equal bins of confidence from 0.5 to 1."""
        confidence, right = self.confidence[self.assessed], self.right[self.assessed]
        bins = np.clip(((confidence - 0.5) * 2 * BINS).astype(int), 0, BINS - 1)
        return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(confidence))

    def precisions(self) -> list[Precision]:
        """For "yes" and "no" at each threshold that answers anything."""
        found = []
        for answer, side in (("yes", self.predicted), ("no", ~self.predicted)):
            for threshold in THRESHOLDS:
                if (given := side & (self.confidence >= threshold)).any():
                    found.append(Precision(threshold, answer, int(given.sum()), int(self.right[given].sum())))
        return found
