"""How well confidences keep the promise. A row that was not assessed has a confidence of NaN."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import bdtr, expit

from measures.arrays import Mask, Values

THRESHOLDS = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
SIGNIFICANCE = 0.025
BINS = 10


@dataclass(frozen=True)
class Precision:
    """How many answers ("yes", "no" or "any") were given at a threshold, and how many were right."""

    threshold: float
    answer: str
    count: int
    right: int

    @property
    def kept(self) -> bool:
        """False if so few right answers would be a surprise were the precision equal to the threshold."""
        return bool(bdtr(self.right, self.count, self.threshold) >= SIGNIFICANCE)


def calibration_error(confidence: Values, outcome: Mask | Values, lowest: float = 0) -> float:
    """Expected calibration error over ten equal bins up to 1 (Mora-Cross and Calderón, eq. 1 and 2)."""
    bins = np.clip(((confidence - lowest) / (1 - lowest) * BINS).astype(int), 0, BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - outcome)).sum() / len(confidence))


@dataclass(frozen=True)
class OpenScores:
    """Scores for answers of any kind, each right or wrong."""

    confidence: Values
    right: Mask

    @property
    def _assessed(self) -> tuple[Values, Mask]:
        rows = ~np.isnan(self.confidence)
        return self.confidence[rows], self.right[rows]

    @property
    def calibration_error(self) -> float:
        return calibration_error(*self._assessed)

    @property
    def auroc(self) -> float:
        from sklearn.metrics import roc_auc_score

        return float(roc_auc_score(*self._assessed[::-1]))

    def answered_at(self, precision: float) -> float:
        """The largest share of all rows that some threshold answers with this precision."""
        confidence, right = self._assessed
        order = np.argsort(-confidence, kind="stable")
        ranked, count = confidence[order], np.arange(1, len(order) + 1)
        reachable = np.append(ranked[1:] != ranked[:-1], True)  # A threshold cannot split a tie.
        precise = np.cumsum(right[order]) >= precision * count
        return float(count[reachable & precise].max(initial=0) / len(self.right))

    def right_in_top(self, share: float) -> float:
        """The precision of the most confident `share` of the answers. Ties at its edge count evenly."""
        confidence, right = self._assessed
        if not (count := share * len(right)):
            return np.nan
        edge = np.sort(confidence)[-int(np.ceil(count))]
        above = confidence > edge
        return float((right[above].sum() + (count - above.sum()) * right[confidence == edge].mean()) / count)

    def precisions(self, answer: str = "any") -> list[Precision]:
        """The precision at each threshold that answers anything."""
        given = {threshold: self.right[self.confidence >= threshold] for threshold in THRESHOLDS}
        return [Precision(t, answer, len(rows), int(rows.sum())) for t, rows in given.items() if len(rows)]


@dataclass(frozen=True)
class Scores:
    """Scores for predictions of presence, against the labels in `present`."""

    predicted: Mask
    confidence: Values
    present: Mask

    @classmethod
    def of(cls, log_odds: Values, present: Mask) -> Self:
        return cls(log_odds > 0, expit(np.abs(log_odds)), present)

    @property
    def assessed(self) -> Mask:
        return ~np.isnan(self.confidence)

    @property
    def right(self) -> Mask:
        return self.assessed & (self.predicted == self.present)

    @property
    def accuracy(self) -> float:
        """The share of all rows that are right, so a row that was not assessed counts as wrong."""
        return float(self.right.mean())

    @property
    def brier(self) -> float:
        return float(np.mean((self.confidence - self.right)[self.assessed] ** 2))

    def side(self, present: bool) -> OpenScores:
        """The predictions of presence, or those of absence."""
        return OpenScores(self.confidence[self.predicted == present], self.right[self.predicted == present])

    def answered(self, threshold: float) -> float:
        return float(np.mean(self.confidence >= threshold))

    def answered_at(self, precision: float) -> float:
        return OpenScores(self.confidence, self.right).answered_at(precision)

    @property
    def calibration_error(self) -> float:
        """Expected calibration error over ten equal bins of confidence from 0.5 to 1."""
        return calibration_error(self.confidence[self.assessed], self.right[self.assessed], lowest=0.5)

    def precisions(self) -> list[Precision]:
        """The precision of "yes" and of "no" at each threshold that answers anything."""
        return self.side(True).precisions("yes") + self.side(False).precisions("no")
