"""The settings that every interface shares."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_data_path

from retrieval.errors import UnusableInputError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_THRESHOLD = 0.8
EVEN = 0.5


def checked_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise UnusableInputError(f"The threshold must be from 0 to 1, as in 0.8 for 80%, not {threshold:g}.")
    return threshold


@dataclass(frozen=True)
class Settings:
    threshold: float = DEFAULT_THRESHOLD
    quick: bool = False
    """Use no language model."""
    model: str = DEFAULT_MODEL
    prior: float = EVEN
    """The share of the pairs asked about that are expected to be present."""
    min_threshold: float = 0
    """No request can go below this."""
    chroma: str = ""
    """The address of a Chroma server. With none, Chroma is embedded."""
    data_dir: Path = field(default_factory=lambda: user_data_path("surefinch", appauthor=False))

    def __post_init__(self) -> None:
        checked_threshold(self.threshold)
        checked_threshold(self.min_threshold)
        if not 0 < self.prior < 1:
            raise UnusableInputError(f"The prior must be above 0 and below 1, not {self.prior:g}.")

    def allowed(self, threshold: float | None = None) -> float:
        """The threshold asked for, or else the default, raised to the operator's minimum."""
        return max(checked_threshold(self.threshold if threshold is None else threshold), self.min_threshold)
