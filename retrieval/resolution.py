"""What comes of looking up a name: one thing, or a question. Never a silent guess."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
MOST_CHOICES = 6


@dataclass(frozen=True)
class Found(Generic[T]):
    value: T
    note: str = ""
    """How the name was read, where that differs from how it was written."""
    narrower: str = ""
    """The subspecies that was asked about, where only its species was found."""
    apart: tuple[T, ...] = ()
    """The members that an everyday name leaves out, as "lizard" does the snakes."""


@dataclass(frozen=True)
class Unresolved:
    text: str
    question: str
    choices: tuple[str, ...] = ()
    """Each resolves without a further question."""
    ambiguous: bool = False
    """The name is known, but for more than one thing."""
