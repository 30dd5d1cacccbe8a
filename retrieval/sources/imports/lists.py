"""Reading checklists, and tables of common names and synonyms."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from retrieval.normalization import squash
from retrieval.places.gazetteer import Place
from retrieval.sources.imports.contents import Contents
from retrieval.sources.source import OccurrenceStatus
from retrieval.tables.headings import ANY_PLACE, GROUP_FIELDS, MISSING, NAME_FIELDS
from retrieval.tables.places import location_of
from retrieval.tables.statuses import Status, status_of, status_words
from retrieval.tables.table import Table
from retrieval.tables.tally import NOT_PRESENCES, UNKNOWN_NAME, UNKNOWN_PLACE
from retrieval.tables.taxa import LONGEST_NAME, OF_ANOTHER_TAXON, name_of

PRESENCES = (Status.PRESENT, Status.INTRODUCED)
LOCAL = "absent or doubtful in only a part of a country, state or county"


class Entry(NamedTuple):
    """One line of a checklist."""

    taxon: int
    place: Place
    standing: OccurrenceStatus
    whole: bool
    """The line is about the whole place, and not just somewhere in it."""


def named_rows(table: Table, contents: Contents) -> Iterator[tuple[int, dict[str, str]]]:
    """The number of each row's taxon, and its fields. The other rows are counted as left out."""
    taxon_of = cache(lambda *names: contents.taxon(dict(zip(NAME_FIELDS, names, strict=True))))
    for row in table.rows_of(table.cells):
        if row.fault:
            contents.rows.leave_out_faulty(row.fault)
        elif (taxon := taxon_of(*(row.fields.get(field, "") for field in NAME_FIELDS))) is None:
            contents.rows.leave_out(UNKNOWN_NAME)
        else:
            yield taxon, row.fields


def entries(table: Table, contents: Contents, within: Place | None = None) -> Iterator[Entry]:
    """An absence from some spot says nothing of the whole state or country around it, and is left out."""
    names, tally = contents.library.places, contents.rows
    located = cache(lambda *said: location_of(dict(zip(ANY_PLACE, said, strict=True)), names, within))
    for taxon, fields in named_rows(table, contents):
        said = [fields.get(field, "") for field in ANY_PLACE]
        location = located(*said)
        whole = location.whole and not fields.get("latitude")
        # In Darwin Core, a distribution with no status is a presence.
        status = status_of(fields, is_record=table.row_type == "Distribution")
        if status in (Status.UNKNOWN, Status.FOSSIL, Status.NOT_WILD):
            tally.leave_out(NOT_PRESENCES[status], status_words(fields) * (status is Status.UNKNOWN))
        elif location.unit is None:
            tally.leave_out(UNKNOWN_PLACE, ", ".join(filter(None, said)))
        elif status not in PRESENCES and not whole:
            tally.leave_out(LOCAL)
        else:
            yield Entry(taxon, location.unit, OccurrenceStatus(status.value), whole)


def add_checklist(table: Table, contents: Contents, within: Place | None = None) -> None:
    for entry in entries(table, contents, within):
        contents.listings.add((entry.taxon, entry.place.key, entry.standing))
        contents.held["checklist entries"] += 1
        contents.rows.used += 1


def add_names(table: Table, contents: Contents) -> None:
    """A row's species is the accepted name, unless a column gives another as that."""
    names = contents.library.taxa
    for row in table.rows_of(table.cells):
        fields = row.fields
        own = name_of(fields | {"common": ""}, names).text
        scientific = [
            *_several(fields.get("accepted", "")),
            *_several(own),
            *_several(fields.get("synonym", "")),
        ]
        if row.fault:
            contents.rows.leave_out_faulty(row.fault)
            continue
        if OF_ANOTHER_TAXON.search(squash(fields.get("name_status", ""))) or any(
            map(names.set_apart, scientific[:2])
        ):
            contents.rows.leave_out("with a name that is misapplied, doubtful or of a cross")
            continue
        scientific = [name for name in scientific if not names.set_apart(name)]
        # The accepted name may be newer than the taxonomy, and one of its synonyms not.
        known = next(filter(names.is_listed, scientific), "".join(scientific[:1]))
        groups = {rank: fields[rank] for rank in GROUP_FIELDS if rank in fields}
        if (taxon := contents.taxon({"scientific": known, **groups})) is None:
            contents.rows.leave_out(UNKNOWN_NAME)
            continue
        others = [(name, False) for name in dict.fromkeys(scientific) if name != known]
        for name, common in (*others, *((name, True) for name in _several(fields.get("common", "")))):
            contents.names.append((name, taxon, common, fields.get("language", "")))
            contents.held["common names" if common else "synonyms"] += 1
        contents.rows.used += 1


def _several(cell: str) -> list[str]:
    names = (name.strip() for name in re.split(r"[;|]", cell))
    return [name for name in names if name not in MISSING and len(name) <= LONGEST_NAME]
