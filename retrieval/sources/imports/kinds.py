"""Telling from its columns and its first rows what a table holds."""

from __future__ import annotations

from collections import Counter

from retrieval.errors import UnusableInputError
from retrieval.sources.imports.contents import ImportKind
from retrieval.tables.headings import ANY_PLACE, NAME_FIELDS
from retrieval.tables.statuses import PRESENCE_FIELDS, Status, cell_status
from retrieval.tables.table import Table

ROW_TYPES = {
    "Occurrence": ImportKind.RECORDS,
    "Distribution": ImportKind.CHECKLIST,
    "VernacularName": ImportKind.NAMES,
}
OF_RECORDS = {"latitude", "records", "count", "basis", "date", "record_id"}
OF_CHECKLISTS = {"present", "status", "means"}
MOSTLY_OF_RECORDS = {"observer", "individuals", "quantity", "state_gid", "county", "locality"}
OF_NAMES = {"common", "synonym", "accepted"}


def kind_of(table: Table, has_place: bool) -> ImportKind:
    """`has_place` says that the user gave the place which the table is about."""
    fields = set(table.fields)
    if table.row_type in ROW_TYPES:
        return ROW_TYPES[table.row_type]
    if table.row_type == "Taxon" and "accepted" in fields:
        return ImportKind.NAMES
    if not (has_place or fields & {*ANY_PLACE, "latitude", "records"}):
        return (
            ImportKind.DOCUMENT
            if "text" in fields
            else ImportKind.NAMES
            if fields & OF_NAMES
            else ImportKind.CHECKLIST
        )
    if fields & OF_RECORDS:
        return ImportKind.RECORDS
    if fields & OF_CHECKLISTS or has_place:
        return ImportKind.CHECKLIST
    return (
        ImportKind.RECORDS
        if fields & MOSTLY_OF_RECORDS or not _lists_each_once(table)
        else ImportKind.CHECKLIST
    )


def _lists_each_once(table: Table) -> bool:
    """A checklist gives each taxon once a place, but for the odd slip. Records repeat, or lack a place."""
    names, places = (
        [n for field, n in table.fields.items() if field in some] for some in (NAME_FIELDS, ANY_PLACE)
    )
    placed = (cells for cells in table.sample if any(cells[n].strip() for n in places))
    return len({tuple(cells[n] for n in names + places) for cells in placed}) >= 3 / 4 * len(table.sample)


def check_for_unread_absences(table: Table, remedy: str) -> None:
    """Refuse a list of presences if a column under some unknown heading may say that they are not."""
    if set(PRESENCE_FIELDS) & set(table.fields):
        return
    for column in set(range(len(table.columns))) - set(table.fields.values()):
        said = Counter(cell_status(cells[column].strip()) for cells in table.sample)
        del said[None]
        if said[Status.ABSENT] and 2 * said[Status.UNKNOWN] < said.total():
            raise UnusableInputError(
                f"In {table.name}, the column “{table.columns[column]}” may say which species are absent. "
                f"If it does, call it “present”. If it does not, {remedy}."
            )
