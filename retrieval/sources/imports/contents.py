"""What one imported file holds, in terms that outlast any index: scientific names and place codes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from retrieval.library import Library
from retrieval.resolution import Found
from retrieval.tables.tally import Tally
from retrieval.tables.taxa import name_of
from retrieval.taxa.taxonomy import Taxon


class ImportKind(StrEnum):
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
    held: Counter[str] = field(default_factory=Counter)
    """How many records, checklist entries and so on there are, under those words."""
    rows: Tally = field(default_factory=Tally)
    unplaced: int = 0
    """Rows that were used without their coordinates."""

    def number(self, taxon: Taxon) -> int:
        return self.taxa.setdefault(taxon, len(self.taxa))

    def taxon(self, fields: Mapping[str, str], or_group: bool = False) -> int | None:
        """With `or_group`, a row that names no species is of its genus or narrowest group."""
        name, groups = name_of(fields, self.library.taxa)
        genus = fields.get("genus", "").strip()
        if or_group and (not name or (genus and self._is_authored(name, genus))):
            name = (genus or "".join(groups[-1:])).capitalize()
        if name and isinstance(found := self.library.taxa.known(name, groups), Found):
            return self.number(found.value)
        self.rows.note(name)
        return None

    def _is_authored(self, name: str, genus: str) -> bool:
        """Whether a name is only the genus and its author: "Penstemon Schmidel"."""
        return bool(re.match(rf"{re.escape(genus)} [A-Z(]", name)) and self.library.taxa.known(name) is None
