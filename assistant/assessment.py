"""What was made of a claim, before any threshold is applied."""

from __future__ import annotations

from dataclasses import dataclass

from assistant.claims import Claim


@dataclass(frozen=True)
class Citation:
    name: str
    url: str
    quote: str = ""
    title: str = ""
    date: str = ""
    """When it was copied, in ISO form."""


@dataclass(frozen=True)
class Statement:
    text: str
    confidence: float
    """The chance that it is supported by its source."""
    sources: tuple[Citation, ...]


@dataclass(frozen=True)
class Reason:
    text: str
    raised: bool
    """Whether it raised the confidence in the prediction, or lowered it."""


@dataclass(frozen=True)
class EvidenceDetail:
    """The evidence itself, for those who want to see it."""

    votes: tuple[tuple[str, float, float], ...] = ()
    """Each phrasing, with the chances of "yes" and of "no"."""
    dropout: tuple[float, ...] = ()
    """The chance of "yes" under each dropout mask."""
    agreeing: tuple[bool, ...] = ()
    """Whether each sampled draft gave the answer."""
    passages: tuple[Citation, ...] = ()


@dataclass(frozen=True)
class Assessment:
    claim: Claim
    present: bool | None = None
    confidence: float | None = None
    """None when nothing could be assessed."""
    parts: tuple[Assessment, ...] = ()
    """Of a map, a list or a brief."""
    refined: bool = False
    """For a place on a map: the language model has been asked about it."""
    detail: EvidenceDetail | None = None
    answer: str = ""
    """To an open question."""
    quoted: bool = False
    """The answer is its source's own account, so the confidence is only that the source supports it."""
    statements: tuple[Statement, ...] = ()
    cited: tuple[Citation, ...] = ()
    """What an open answer rests on. These give it away, as `sources` must not."""
    cautions: tuple[str, ...] = ()
    reasons: tuple[Reason, ...] = ()
    remark: str = ""
    """What the language model said, and how much that counted."""
    elsewhere: str = ""
    """Where the taxon's page puts it."""
    missing: tuple[str, ...] = ()
    """What would have helped. It is shown with a withheld answer, so must not give the prediction away."""
    sources: tuple[Citation, ...] = ()
    instead: tuple[str, ...] = ()
    """Related questions that could be assessed."""
