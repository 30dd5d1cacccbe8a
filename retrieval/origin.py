"""Where a fact came from, so that an answer can cite it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Origin:
    source: str
    url: str
    date: str
    """When the fact was fetched or imported, in ISO form."""
