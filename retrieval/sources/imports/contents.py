"""What one imported file holds, in terms that outlast any index: scientific names and place codes."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache

from retrieval.library import Library
from retrieval.resolution import Found
from retrieval.tables.headings import NAME_FIELDS
from retrieval.tables.row_counts import RowCounts
from retrieval.tables.table import Table
from retrieval.tables.taxa import name_of
from retrieval.taxa.taxonomy import Taxon


class ImportKind(StrEnum):
    RECORDS = "records"
    CHECKLIST = "checklist"
    NAMES = "names"
    DOCUMENT = "document"


@dataclass
class Contents:
    """Filled in as a file is read. A taxon is held by its number in `taxa`, and a place by its key."""

    library: Library
    taxa: dict[Taxon, int] = field(default_factory=dict)
    counts: Counter[tuple[int, str]] = field(default_factory=Counter)
    """Records by taxon and the smallest place known, which may be none."""
    latest: dict[tuple[int, str], int] = field(default_factory=dict)
    """The day number of the latest of those records, where any has a date."""
    points: list[tuple[int, float, float]] = field(default_factory=list)
    unlocated: set[tuple[int, str]] = field(default_factory=set)
    """The taxa and places of the records that have no coordinates."""
    listings: set[tuple[int, str, str]] = field(default_factory=set)
    names: list[tuple[str, int, bool, str]] = field(default_factory=list)
    """Each name, its taxon, whether it is a common name, and its language."""
    chunks: list[tuple[str, str, int | None, bool, str]] = field(default_factory=list)
    """Text, title, subject, whether it opens its page, and the page's address."""
    totals: Counter[str] = field(default_factory=Counter)
    """How many records, checklist entries and so on there are, by their catalogue key."""
    rows: RowCounts = field(default_factory=RowCounts)
    bad_coordinates: int = 0

    @property
    def taxa_used(self) -> int:
        """How many taxa there is something on. `taxa` also has those whose rows were all left out."""
        numbers = {row[0] for row in (*self.counts, *self.listings)} | {row[1] for row in self.names}
        return len(numbers | {row[2] for row in self.chunks if row[2] is not None})

    def number(self, taxon: Taxon) -> int:
        return self.taxa.setdefault(taxon, len(self.taxa))

    def taxon(self, fields: Mapping[str, str], or_group: bool = False) -> int | None:
        """The number of a row's taxon. With `or_group`, a row with no species is of its narrowest group."""
        names = self.library.taxa
        name, groups = name_of(fields, names)
        genus = fields.get("genus", "").strip()
        # A name may be only the genus and its author: "Penstemon Schmidel".
        has_author = or_group and genus and re.match(rf"{re.escape(genus)} [A-Z(]", name)
        if (or_group and not name) or (has_author and names.known(name) is None):
            name = (genus or "".join(groups[-1:])).capitalize()
        if name and isinstance(found := names.known(name, groups), Found):
            return self.number(found.value)
        self.rows.add_example(name)
        return None

    def faultless_rows(self, table: Table) -> Iterator[dict[str, str]]:
        """The fields of each row that has no fault. The others are counted as left out."""
        for row in table.rows():
            if row.fault:
                self.rows.leave_out_faulty(row.fault)
            else:
                yield row.fields

    def named_rows(self, table: Table) -> Iterator[tuple[int, dict[str, str]]]:
        """The number of each row's taxon, and its fields. Rows of no known taxon are counted as left out."""
        taxon_of = cache(lambda *names: self.taxon(dict(zip(NAME_FIELDS, names, strict=True))))
        for fields in self.faultless_rows(table):
            if (taxon := taxon_of(*(fields.get(name, "") for name in NAME_FIELDS))) is None:
                self.rows.leave_out("tables.left_out.unknown_name")
            else:
                yield taxon, fields
