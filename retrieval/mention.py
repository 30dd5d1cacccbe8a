"""An area that a text names, with what the text says of the taxon there."""

from dataclasses import dataclass
from enum import IntEnum


class Role(IntEnum):
    """What a text says of the taxon in a place."""

    NATIVE = 0
    SEASONAL = 1
    INTRODUCED = 2
    DOUBTFUL = 3
    """Formerly, possibly, as a vagrant or fossil, or expressly not."""
    ASIDE = 4
    """In a name, as an adjective, or in a sentence about something else."""


@dataclass(frozen=True)
class Mention:
    """An area that a text names, and what the text says of it."""

    area: int
    role: Role
    exclusive: bool = False
    """Endemic to, or known only from."""
    span: bool = False
    """One end of a stretch: "from Ontario to Florida"."""
    container: bool = False
    """The area holds another that is named, so the text may only be saying where that one is."""
    sentence: int = 0
    """A position among the `sentences` of the text."""
