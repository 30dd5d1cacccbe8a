"""How an uncertainty measure is declared, for occurrence and for open questions alike."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class MeasureInput(StrEnum):
    """The input without which a measure cannot be taken."""

    EVIDENCE = "retrieved evidence"
    RECORDS = "services or imports"
    HISTORY = "past results"
    LANGUAGE_MODEL = "language model"


@dataclass(frozen=True)
class Measure[T]:
    """`take` computes the measure. Higher always means less sure, and NaN means missing."""

    name: str
    family: str
    """The topic under which the measure's effect is explained to users."""
    explanation: str
    """The measure's entry in docs/confidence.md."""
    needs: MeasureInput
    take: Callable[[T], Any]
