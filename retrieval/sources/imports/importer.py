"""From a file to an import: telling what it holds, reading that, and storing it whole or not at all."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.places.gazetteer import Place
from retrieval.sources.imports import documents
from retrieval.sources.imports.contents import Contents, ImportKind
from retrieval.sources.imports.lists import add_checklist, add_names, check_for_unread_absences
from retrieval.sources.imports.occurrences import add_records
from retrieval.sources.imports.store import REPLACED, Imports
from retrieval.sources.imports.stored import FORMAT, Import
from retrieval.tables.files import has_header, open_table
from retrieval.tables.headings import ANY_PLACE, NAME_FIELDS, WAYS_OF_NAMING, RequiredFields, excerpt
from retrieval.tables.row_counts import counted
from retrieval.tables.table import Table
from retrieval.text import Text, joined

TAXA = RequiredFields((*WAYS_OF_NAMING, {"accepted"}), Text("imports.needs.taxa"))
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
UNDERSTOOD = {
    "tables.left_out.local_absence",
    *(
        f"tables.left_out.status.{status}"
        for status in ("fossil", "not_wild", "uncertain", "former", "absent")
    ),
}
"""A file whose rows are all left out is still imported for one of these reasons: it may be a correction."""


class ImportResult(NamedTuple):
    stored: Import
    is_new: bool
    replaced: tuple[Import, ...]


def import_file(
    path: Path,
    imports: Imports,
    kind: ImportKind | None = None,
    within: Place | None = None,
    keep: bool = False,
) -> ImportResult:
    """Store a file under the hash of its content, so that a repeat changes nothing.

    The import takes the place of earlier editions of the same file, unless `keep` is set.
    """
    if not path.is_file():
        raise UnusableInputError(Text("tables.no_file", path=path))
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    place_key = within.key if within else ""
    digest.update(f"{kind or ''}/{place_key}".encode())
    target, earlier = imports.folder / f"{digest.hexdigest()[:12]}.sqlite", imports.current()
    stored = same = next(
        (known for known in earlier if known.path == target and known.format == FORMAT), None
    )
    if stored is None:
        contents, summary = read_file(path, imports.library, kind, within)
        stored = Import.write(target, contents, path, str(summary), place_key)
    # This comes second, so that a kill between the two loses nothing, and the same command finishes the job.
    replaced = tuple(known for known in earlier if not keep and stored.corrects(known, path))
    for old in replaced:  # Moved aside and not deleted, as the file that it came from may be gone.
        (imports.folder / REPLACED).mkdir(exist_ok=True)
        old.path.replace(imports.folder / REPLACED / old.path.name)
    return ImportResult(stored, same is None, replaced)


def read_file(
    path: Path, library: Library, kind: ImportKind | None, within: Place | None
) -> tuple[Contents, Text]:
    """What the file holds, and a summary that accounts for each of its rows."""
    contents, suffix = Contents(library), path.suffix.lower()
    is_table = suffix == ".txt" and kind is not ImportKind.DOCUMENT and (within or _is_table(path))
    if suffix in documents.SUFFIXES and not is_table:
        documents.add_document(path, contents)
        account = None
    else:
        account = _add_tables(path, kind, within, contents)
    totals = counted(contents.totals)
    held = Text("imports.summary.totals", totals=totals, taxa=contents.taxa_used) if totals else None
    summary = joined(held, account)
    if not (summary and (totals or UNDERSTOOD & set(+contents.rows.left_out))):
        raise UnusableInputError(Text("imports.no_usable_row", name=path.name, summary=summary))
    return contents, summary


def _is_table(path: Path) -> bool:
    """Whether a .txt file is a table. That takes two known headings, as prose may hold ", species,"."""
    others = set().union(*REQUIRED_FIELDS.values()) - {"locality"}
    choices = tuple(naming | {other} for naming in TAXA.choices for other in others - naming)
    return has_header(path, RequiredFields(choices, TAXA.description))


def _add_tables(path: Path, kind: ImportKind | None, within: Place | None, contents: Contents) -> Text | None:
    """Add each table that has the columns of its kind, and return the account of the file's rows."""
    unusable = []
    with open_table(path, TAXA, contents.library.taxa.is_listed if within else None) as file:
        for table in file.tables:
            if needs := _add_table(table, kind, within, contents):
                unusable.append({"name": table.name, "needs": needs, "header": excerpt(table.columns)})
                contents.rows.leave_out("tables.left_out.no_column", rows=sum(1 for _ in table.cells))
    if len(unusable) == len(file.tables):
        raise UnusableInputError(Text("imports.no_column", **unusable[0] | {"name": path.name}))
    rows, unplaced = contents.rows.used + contents.rows.left_out.total(), contents.bad_coordinates
    return joined(
        Text("imports.summary.rows_used", used=contents.rows.used, rows=rows),
        contents.rows.report,
        Text("imports.summary.bad_coordinates", count=unplaced) if unplaced else None,
        *file.skipped,
        *(Text("imports.skipped", **facts) for facts in unusable),
    )


def _add_table(
    table: Table, kind: ImportKind | None, within: Place | None, contents: Contents
) -> Text | None:
    """Add one table's rows. If it lacks the column that its kind needs, return what that is instead."""
    declared = ROW_TYPES.get(table.row_type) or kind
    kind = declared or _guess_kind(table, has_place=within is not None)
    is_placed = within and kind in (ImportKind.CHECKLIST, ImportKind.RECORDS)
    if not (is_placed or REQUIRED_FIELDS[kind] & set(table.fields)):
        return Text(f"imports.needs.{kind}")
    if kind is ImportKind.CHECKLIST:
        if not (declared or table.row_type):
            check_for_unread_absences(table, Text("imports.give_kind"))
        add_checklist(table, contents, within)
    elif kind is ImportKind.RECORDS:
        add_records(table, contents, within)
    elif kind is ImportKind.NAMES:
        add_names(table, contents)
    else:
        documents.add_pages(table, contents)
    return None


def _guess_kind(table: Table, has_place: bool) -> ImportKind:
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
