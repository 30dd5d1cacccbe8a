"""Where a fact came from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Origin:
    """Where a fact can be checked."""

    source: str
    url: str
    date: str
    """When it was fetched or imported, in ISO form."""
