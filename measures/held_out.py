"""How the shipped profiles did on the benchmarks, for the "How sure?" view. The benchmarks write the file."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np

from measures.metrics import BINS
from measures.profile_file import SHIPPED

FILE = SHIPPED / "held_out.json"
FEWEST_IN_BIN = 10


@dataclass(frozen=True)
class HeldOut:
    """Counts of `answers`, and of `right` ones, at each whole percentage of confidence from 0 to 99."""

    total: int
    answers: list[int]
    right: list[int]

    def at(self, threshold: float) -> tuple[int, int]:
        """How many questions are answered at the threshold, and how many of those rightly."""
        lowest = int(np.ceil(threshold * 100 - 1e-6))
        return sum(self.answers[lowest:]), sum(self.right[lowest:])

    def reliability(self) -> list[tuple[float, float]]:
        """The mean confidence and the share right, in each of ten bins that holds enough answers."""
        summed_confidence = self.answers * (np.arange(100) + 0.5) / 100
        bins = np.reshape([summed_confidence, self.right, self.answers], (3, BINS, -1)).sum(axis=2).T.tolist()
        return [(stated / count, right / count) for stated, right, count in bins if count >= FEWEST_IN_BIN]


@cache
def held_out(kind: str) -> HeldOut:
    """The results for "occurrence" or for "open" questions."""
    return HeldOut(**json.loads(FILE.read_text(encoding="utf-8"))[kind])
