"""What a visitor's page links to, each under a token that nobody else can guess."""

import secrets
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from assistant.assessment import Assessment
from retrieval.evidence import Records

BY_TOKEN: WeakValueDictionary[str, object] = WeakValueDictionary()
"""Conversations and their cards. The references are weak, so a link dies with what it leads to."""
FORMAT_NAMES = {"geojson": "GeoJSON"}


def register(item: object) -> str:
    """Make an item downloadable, and return its token."""
    token = secrets.token_urlsafe(18)
    BY_TOKEN[token] = item
    return token


def link(token: str, name: str, threshold: float, revision: int = 0) -> str:
    return f"api/files/{token}/{name}?threshold={threshold:g}&revision={revision}"


def links(
    token: str, stem: str, formats: tuple[str, ...], threshold: float, revision: int = 0
) -> dict[str, str]:
    """The address of a file in each of several formats, by the format's name."""
    return {FORMAT_NAMES.get(f, f.upper()): link(token, f"{stem}.{f}", threshold, revision) for f in formats}


@dataclass
class CardState:
    """What the server keeps for one card, so that it can be gated again or downloaded at any threshold."""

    assessment: Assessment
    records: Records = field(default_factory=Records)
    """The known records that are laid on a map."""
    revision: int = 0
    """Rises with each change, so that the browser fetches the map again."""
    refining: bool = False

    def __post_init__(self) -> None:
        self.token = register(self)
