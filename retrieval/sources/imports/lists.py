"""Reading checklists, and tables of common names and synonyms."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from retrieval.errors import UnusableInputError
from retrieval.evidence import PRESENCES, OccurrenceStatus
from retrieval.places.gazetteer import Place
from retrieval.sources.imports.contents import Contents
from retrieval.tables.headings import ANY_PLACE, GROUP_FIELDS, LONGEST_NAME, MISSING
from retrieval.tables.places import location_of
from retrieval.tables.statuses import PRESENCE_FIELDS, cell_status, status_of
from retrieval.tables.table import Table
from retrieval.tables.taxa import is_misapplied, name_of
from retrieval.taxa.spelling import why_not_the_species
from retrieval.text import Text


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
        if status in (OccurrenceStatus.UNKNOWN, OccurrenceStatus.FOSSIL, OccurrenceStatus.NOT_WILD):
            contents.rows.leave_out_status(status, fields)
        elif location.unit is None:
            contents.rows.leave_out("tables.left_out.unknown_place", ", ".join(filter(None, place_cells)))
        elif status not in PRESENCES and not whole:
            contents.rows.leave_out("tables.left_out.local_absence")
        else:
            yield ChecklistRow(taxon, location.unit, status, whole)


def add_checklist(table: Table, contents: Contents, within: Place | None = None) -> None:
    for taxon, place, status, _ in entries(table, contents, within):
        contents.listings.add((taxon, place.key, status))
        contents.totals["imports.total.checklist_entries"] += 1
        contents.rows.used += 1


def check_for_unread_absences(table: Table, otherwise: Text) -> None:
    """Refuse a list of presences if an unknown column may hold absences. `otherwise` is a second remedy."""
    if set(PRESENCE_FIELDS) & set(table.fields):
        return
    for n in set(range(len(table.columns))) - set(table.fields.values()):
        statuses = Counter(filter(None, (cell_status(cells[n].strip()) for cells in table.sample)))
        if statuses[OccurrenceStatus.ABSENT] and 2 * statuses[OccurrenceStatus.UNKNOWN] < statuses.total():
            raise UnusableInputError(
                Text("imports.unread_absences", name=table.name, column=table.columns[n], otherwise=otherwise)
            )


def add_names(table: Table, contents: Contents) -> None:
    """Add each row's synonyms and common names, under its accepted name or else its species."""
    names = contents.library.taxa
    for fields in contents.faultless_rows(table):
        own = name_of(fields | {"common": ""}, names).text
        scientific = _split_names(fields.get("accepted", ""), own, fields.get("synonym", ""))
        if is_misapplied(fields) or any(map(why_not_the_species, scientific[:2])):
            contents.rows.leave_out("tables.left_out.misapplied_name")
            continue
        scientific = [name for name in scientific if not why_not_the_species(name)]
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
