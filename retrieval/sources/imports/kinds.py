"""Telling from its columns and its first rows what a table holds."""

from collections import Counter

from retrieval.errors import UnusableInputError
from retrieval.sources.imports.contents import ImportKind
from retrieval.tables.headings import ANY_PLACE, NAME_FIELDS
from retrieval.tables.statuses import PRESENCE_FIELDS, RowStatus, cell_status
from retrieval.tables.table import Table
from retrieval.text import Text

ROW_TYPES = {
    "Occurrence": ImportKind.RECORDS,
    "Distribution": ImportKind.CHECKLIST,
    "VernacularName": ImportKind.NAMES,
}
REQUIRED_FIELDS = {
    ImportKind.RECORDS: {*ANY_PLACE, "latitude"},
    ImportKind.CHECKLIST: {*ANY_PLACE},
    ImportKind.NAMES: {"common", "synonym", "accepted"},
    ImportKind.DOCUMENT: {"text"},
}
"""Beside its taxa, a table of each kind needs any one of these."""
RECORD_FIELDS = {"latitude", "records", "count", "basis", "date", "record_id"}
CHECKLIST_FIELDS = {"present", "status", "means"}
MOSTLY_RECORD_FIELDS = {"observer", "individuals", "quantity", "state_gid", "county", "locality"}


def guess_kind(table: Table, has_place: bool) -> ImportKind:
    """The kind of a table that declares none. `has_place` says that the user gave the place it is about."""
    fields = set(table.fields)
    if table.row_type == "Taxon" and "accepted" in fields:
        return ImportKind.NAMES
    if not (has_place or fields & {*ANY_PLACE, "latitude", "records"}):
        placeless = (ImportKind.DOCUMENT, ImportKind.NAMES)
        return next((kind for kind in placeless if fields & REQUIRED_FIELDS[kind]), ImportKind.CHECKLIST)
    if fields & RECORD_FIELDS:
        return ImportKind.RECORDS
    if fields & CHECKLIST_FIELDS or has_place:
        return ImportKind.CHECKLIST
    is_records = fields & MOSTLY_RECORD_FIELDS or not _lists_each_once(table)
    return ImportKind.RECORDS if is_records else ImportKind.CHECKLIST


def _lists_each_once(table: Table) -> bool:
    """A checklist gives each taxon once a place, but for the odd slip. Records repeat, or lack a place."""
    names = [column for field, column in table.fields.items() if field in NAME_FIELDS]
    places = [column for field, column in table.fields.items() if field in ANY_PLACE]
    placed = (cells for cells in table.sample if any(cells[n].strip() for n in places))
    return len({tuple(cells[n] for n in names + places) for cells in placed}) >= 3 / 4 * len(table.sample)


def check_for_unread_absences(table: Table, otherwise: Text) -> None:
    """Refuse a list of presences if an unknown column may hold absences. `otherwise` is a second remedy."""
    if set(PRESENCE_FIELDS) & set(table.fields):
        return
    for n in set(range(len(table.columns))) - set(table.fields.values()):
        statuses = Counter(filter(None, (cell_status(cells[n].strip()) for cells in table.sample)))
        if statuses[RowStatus.ABSENT] and 2 * statuses[RowStatus.UNKNOWN] < statuses.total():
            raise UnusableInputError(
                Text("imports.unread_absences", name=table.name, column=table.columns[n], otherwise=otherwise)
            )
