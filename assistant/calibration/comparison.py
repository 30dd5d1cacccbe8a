"""Whether a new profile is to take the place of those in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from measures.arrays import Values
from measures.metrics import OpenScores, Scores
from retrieval.text import Text

SIGNIFICANT_Z = 1.645
AnyScores = Scores | OpenScores


@dataclass(frozen=True)
class Comparison:
    old: float
    new: float
    """Brier scores on the same rows, the new one's from fits without the row's species. Lower is better."""
    is_clear: bool
    """The gain is more than chance would give one time in twenty."""
    keeps_promise: bool

    @classmethod
    def of(cls, old_errors: Values, new_errors: Values, species: Sequence[str], scores: AnyScores) -> Self:
        """Test the gain species by species, as the errors of one species rise and fall together."""
        gains = np.bincount(np.unique(species, return_inverse=True)[1], old_errors**2 - new_errors**2)
        clear = gains.mean() > SIGNIFICANT_Z * gains.std() / np.sqrt(max(len(gains) - 1, 1))
        old, new = (float(np.mean(errors**2)) for errors in (old_errors, new_errors))
        return cls(old, new, bool(clear), all(precision.kept for precision in scores.precisions()))

    @property
    def is_better(self) -> bool:
        return self.is_clear and self.keeps_promise

    @property
    def text(self) -> Text:
        key = "better" if self.is_better else "overconfident" if self.is_clear else "no_gain"
        return Text(f"calibration.comparison.{key}", new=self.new, old=self.old)
