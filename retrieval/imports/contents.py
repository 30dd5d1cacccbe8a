"""What one imported file holds, in terms that outlast any index: scientific names and place codes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from retrieval.library import Library
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon

GROUP_FIELDS = ("kingdom", "phylum", "class", "order", "family")
NAME_FIELDS = ("species", "genus", "epithet", *GROUP_FIELDS)
LONGEST_NAME = 300
NO_VALUE = ("", "NA", "N/A", "n/a", "NULL", "null", "\\N", "-")


class Kind(StrEnum):
    RECORDS = "records"
    CHECKLIST = "checklist"
    NAMES = "names"
    DOCUMENT = "document"


@dataclass
class Contents:
    library: Library
    taxa: dict[Taxon, int] = field(default_factory=dict)
    counts: Counter[tuple[int, str]] = field(default_factory=Counter)
    """By taxon and the smallest place known, which may be none."""
    points: list[tuple[int, float, float]] = field(default_factory=list)
    unlocated: set[tuple[int, str]] = field(default_factory=set)
    """The taxa and places of the records that have no coordinates."""
    listings: set[tuple[int, str, str]] = field(default_factory=set)
    names: list[tuple[str, int, bool, str]] = field(default_factory=list)
    """Each name, its taxon, whether it is a common name, and its language."""
    chunks: list[tuple[str, str, int | None, bool, str]] = field(default_factory=list)
    """Text, title, subject, whether it opens its page, and the page's address."""
    used: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    """Rows, by what they are or what is wrong with them."""
    unplaced: int = 0
    """Rows that were used without their coordinates."""
    unknown: dict[str, None] = field(default_factory=dict)
    """Names of taxa and places that could not be read."""

    def number(self, taxon: Taxon) -> int:
        return self.taxa.setdefault(taxon, len(self.taxa))

    def taxon(self, fields: Mapping[str, str]) -> int | None:
        """A row that names no species may name a genus or a wider group."""
        given = {key: value for key in NAME_FIELDS if (value := fields.get(key, "").strip()) not in NO_VALUE}
        groups = tuple(given[rank] for rank in GROUP_FIELDS if rank in given)
        name = given.get("species") or f"{given.get('genus', '')} {given.get('epithet', '')}".strip()
        name = name or "".join(groups[-1:]).capitalize()
        found = self.library.taxa.known(name, groups) if 0 < len(name) <= LONGEST_NAME else None
        if isinstance(found, Found):
            return self.number(found.value)
        self.unknown[name[:LONGEST_NAME]] = None
        return None
