"""Text that a language model wrote."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Generation:
    text: str
    perplexity: float
    """Mora-Cross and Calderón, eq. 3."""
    entropy: float
    """The mean entropy of the next-token distributions."""
    finished: bool
    """False if the token limit cut the text short."""
