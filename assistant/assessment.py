"""What was made of a claim, before any threshold is applied."""

from __future__ import annotations

from dataclasses import dataclass

from assistant.claims import Claim


@dataclass(frozen=True)
class Source:
    name: str
    url: str
    quote: str = ""
    title: str = ""


@dataclass(frozen=True)
class Reason:
    text: str
    raised: bool
    """Whether it raised the confidence in the prediction, or lowered it."""


@dataclass(frozen=True)
class Assessment:
    claim: Claim
    present: bool | None = None
    confidence: float | None = None
    """Both are None when nothing could be assessed."""
    reasons: tuple[Reason, ...] = ()
    remark: str = ""
    """What the language model said, and how much that counted."""
    elsewhere: str = ""
    """Where the taxon's page puts it."""
    missing: tuple[str, ...] = ()
    """What would have helped. It is shown with a withheld answer, so must not give the prediction away."""
    sources: tuple[Source, ...] = ()
    instead: tuple[str, ...] = ()
    """Related questions that could be assessed."""
