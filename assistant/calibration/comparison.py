"""Whether a new profile is to take the place of those in use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from measures.metrics import Precision

SIGNIFICANT_Z = 1.645


@dataclass(frozen=True)
class Comparison:
    old: float
    new: float
    """Brier scores on the same rows, the new one's from fits without the row's species. Lower is better."""
    is_clear: bool
    """The gain is more than chance would give one time in twenty."""
    keeps_promise: bool

    @classmethod
    def of(
        cls,
        old_errors: NDArray[np.floating],
        new_errors: NDArray[np.floating],
        species: Sequence[str],
        precisions: Sequence[Precision],
    ) -> Comparison:
        """The errors of one species rise and fall together, so species are what is counted."""
        gains = np.bincount(np.unique(species, return_inverse=True)[1], old_errors**2 - new_errors**2)
        clear = gains.mean() > SIGNIFICANT_Z * gains.std() / np.sqrt(max(len(gains) - 1, 1))
        old, new = (float(np.mean(errors**2)) for errors in (old_errors, new_errors))
        return cls(old, new, bool(clear), all(precision.kept for precision in precisions))

    @property
    def is_better(self) -> bool:
        return self.is_clear and self.keeps_promise

    def __str__(self) -> str:
        scores = f"On held-out species its Brier score is {self.new:.4f}, against {self.old:.4f} without it"
        if not self.is_clear:
            return f"{scores}, which is no clear gain."
        return f"{scores}{'' if self.keeps_promise else ', but it is right less often than it says'}."
