"""One uncertainty measure, declared. Higher always means less sure, and NaN means that it is missing."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, TypeVar

Observed = TypeVar("Observed")


class Needs(StrEnum):
    EVIDENCE = "retrieved evidence"
    RECORDS = "services or imports"
    HISTORY = "past results"
    LANGUAGE_MODEL = "language model"


@dataclass(frozen=True)
class Measure(Generic[Observed]):
    name: str
    family: str
    """The topic under which it is explained to users."""
    explanation: str
    needs: Needs
    take: Callable[[Observed], Any]
