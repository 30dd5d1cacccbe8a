"""Maps and briefs that a visitor's page links to, each under a token that nobody else can guess."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from assistant.assessment import Assessment
from retrieval.sources.source import Records

SHELF: WeakValueDictionary[str, object] = WeakValueDictionary()
"""An item goes when its conversation lets go of it."""


def shelved(item: object) -> str:
    SHELF[token := secrets.token_urlsafe(18)] = item
    return token


def link(token: str, name: str, threshold: float, edition: int = 0) -> str:
    return f"api/files/{token}/{name}?threshold={threshold:g}&edition={edition}"


@dataclass
class Exhibit:
    assessment: Assessment
    records: Records = field(default_factory=Records)
    edition: int = 0
    """It rises with each change, so that the browser fetches the map again."""
    refining: bool = False

    def __post_init__(self) -> None:
        self.token = shelved(self)
