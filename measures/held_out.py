"""How the shipped profiles did on the benchmarks, by confidence. The benchmarks write it for users."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from functools import cache

import numpy as np

from measures.metrics import BINS, OpenScores
from measures.profile_file import SHIPPED

FILE = SHIPPED / "held_out.json"
FEWEST_IN_BIN = 10


@dataclass(frozen=True)
class HeldOut:
    total: int
    answers: list[int]
    """How many had each whole percentage of confidence, from 0 to 99."""
    right: list[int]

    @classmethod
    def of(cls, scores: OpenScores) -> HeldOut:
        assessed = ~np.isnan(scores.confidence)
        percents = np.minimum((scores.confidence[assessed] * 100 + 1e-6).astype(int), 99)
        counts = (
            np.bincount(some, minlength=100).tolist() for some in (percents, percents[scores.right[assessed]])
        )
        return cls(len(assessed), *counts)

    def at(self, threshold: float) -> tuple[int, int]:
        """How many are answered, and how many of those rightly."""
        lowest = int(np.ceil(threshold * 100 - 1e-6))
        return sum(self.answers[lowest:]), sum(self.right[lowest:])

    def reliability(self) -> list[tuple[float, float]]:
        """The mean confidence and the share right, in each of ten bins that holds enough."""
        answers, right = (np.reshape(counts, (BINS, -1)) for counts in (self.answers, self.right))
        stated = (answers * (np.arange(100).reshape(BINS, -1) + 0.5) / 100).sum(axis=1)
        rows = zip(stated, right.sum(axis=1), answers.sum(axis=1), strict=True)
        return [
            (float(said / count), float(good / count)) for said, good, count in rows if count >= FEWEST_IN_BIN
        ]


@cache
def held_out(kind: str) -> HeldOut:
    return HeldOut(**json.loads(FILE.read_text(encoding="utf-8"))[kind])


def save(kind: str, scores: OpenScores) -> None:
    kinds = json.loads(FILE.read_text(encoding="utf-8")) if FILE.exists() else {}
    FILE.write_text(
        json.dumps(kinds | {kind: asdict(HeldOut.of(scores))}, sort_keys=True) + "\n", encoding="utf-8"
    )
