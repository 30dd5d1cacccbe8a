"""Reading checklists, and tables of common names and synonyms."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from retrieval.places.gazetteer import Place
from retrieval.sources.imports.contents import Contents
from retrieval.sources.source import OccurrenceStatus
from retrieval.tables.headings import ANY_PLACE, GROUP_FIELDS, LONGEST_NAME, MISSING
from retrieval.tables.places import location_of
from retrieval.tables.statuses import PRESENCES, RowStatus, status_of
from retrieval.tables.table import Table
from retrieval.tables.taxa import is_misapplied, name_of


class ChecklistRow(NamedTuple):
    taxon: int
    place: Place
    status: OccurrenceStatus
    whole: bool
    """The row is about the whole place, and not just somewhere in it."""


def entries(table: Table, contents: Contents, within: Place | None = None) -> Iterator[ChecklistRow]:
    """A checklist's usable rows. An absence from one locality says nothing of the unit around it."""
    names = contents.library.places
    locate = cache(lambda *cells: location_of(dict(zip(ANY_PLACE, cells, strict=True)), names, within))
    for taxon, fields in contents.named_rows(table):
        place_cells = [fields.get(field, "") for field in ANY_PLACE]
        location = locate(*place_cells)
        whole = location.whole and not fields.get("latitude")
        # In Darwin Core, a distribution with no status is a presence.
        status = status_of(fields, is_record=table.row_type == "Distribution")
        if status in (RowStatus.UNKNOWN, RowStatus.FOSSIL, RowStatus.NOT_WILD):
            contents.rows.leave_out_status(status, fields)
        elif location.unit is None:
            contents.rows.leave_out("tables.left_out.unknown_place", ", ".join(filter(None, place_cells)))
        elif status not in PRESENCES and not whole:
            contents.rows.leave_out("tables.left_out.local_absence")
        else:
            yield ChecklistRow(taxon, location.unit, OccurrenceStatus(status.value), whole)


def add_checklist(table: Table, contents: Contents, within: Place | None = None) -> None:
    for taxon, place, status, _ in entries(table, contents, within):
        contents.listings.add((taxon, place.key, status))
        contents.totals["imports.total.checklist_entries"] += 1
        contents.rows.used += 1


def add_names(table: Table, contents: Contents) -> None:
    """Add each row's synonyms and common names, under its accepted name or else its species."""
    names = contents.library.taxa
    for fields in contents.faultless_rows(table):
        own = name_of(fields | {"common": ""}, names).text
        scientific = _split_names(fields.get("accepted", ""), own, fields.get("synonym", ""))
        if is_misapplied(fields) or any(map(names.why_not_the_species, scientific[:2])):
            contents.rows.leave_out("tables.left_out.misapplied_name")
            continue
        scientific = [name for name in scientific if not names.why_not_the_species(name)]
        # The accepted name may be newer than the taxonomy, and one of its synonyms not.
        known = next(filter(names.is_listed, scientific), scientific[0] if scientific else "")
        groups = {rank: fields[rank] for rank in GROUP_FIELDS if rank in fields}
        if (taxon := contents.taxon({"scientific": known, **groups})) is None:
            contents.rows.leave_out("tables.left_out.unknown_name")
            continue
        synonyms = [(name, False) for name in dict.fromkeys(scientific) if name != known]
        for name, is_common in synonyms + [(name, True) for name in _split_names(fields.get("common", ""))]:
            contents.names.append((name, taxon, is_common, fields.get("language", "")))
            contents.totals["imports.total.common_names" if is_common else "imports.total.synonyms"] += 1
        contents.rows.used += 1


def _split_names(*cells: str) -> list[str]:
    names = (name.strip() for cell in cells for name in re.split(r"[;|]", cell))
    return [name for name in names if name not in MISSING and len(name) <= LONGEST_NAME]
