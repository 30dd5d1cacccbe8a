"""From a file to an import: reading what it holds, and storing that whole or not at all."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import NamedTuple

from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.places.gazetteer import Place
from retrieval.sources.imports import documents
from retrieval.sources.imports.contents import Contents, ImportKind
from retrieval.sources.imports.kinds import OF_NAMES, ROW_TYPES, check_for_unread_absences, kind_of
from retrieval.sources.imports.lists import LOCAL, add_checklist, add_names
from retrieval.sources.imports.occurrences import add_records
from retrieval.sources.imports.store import Imports
from retrieval.sources.imports.stored import About, Import
from retrieval.tables.files import has_header, open_table
from retrieval.tables.headings import ANY_PLACE, NAMED, Needs
from retrieval.tables.statuses import Status
from retrieval.tables.table import Table
from retrieval.tables.tally import NOT_PRESENCES

TAXA = Needs((*NAMED, {"accepted"}), "a “species” or “scientificName” column")
WANTED = {
    ImportKind.RECORDS: (
        {*ANY_PLACE, "latitude"},
        "a place, a country or coordinates, unless --within gives one",
    ),
    ImportKind.CHECKLIST: ({*ANY_PLACE}, "a place or a country, unless --within gives one"),
    ImportKind.NAMES: (OF_NAMES, "common names, synonyms or accepted names"),
    ImportKind.DOCUMENT: ({"text"}, "text"),
}
UNDERSTOOD = {LOCAL, *(why for status, why in NOT_PRESENCES.items() if status is not Status.UNKNOWN)}
"""A file of only such rows is still imported, as it may correct an earlier one."""


class Imported(NamedTuple):
    stored: Import
    is_new: bool
    replaced: tuple[Import, ...] = ()


def import_file(
    path: Path,
    imports: Imports,
    kind: ImportKind | None = None,
    within: Place | None = None,
    keep: bool = False,
) -> Imported:
    """An import is named by its content, so a repeat changes nothing.

    It takes the place of earlier editions of the same file, unless they are to be kept.
    """
    if not path.is_file():
        raise UnusableInputError(f"There is no file {path}.")
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(f"{kind or ''}/{within.key if within else ''}".encode())
    target, earlier = imports.folder / f"{digest.hexdigest()[:12]}.sqlite", imports.current()
    if same := next((known for known in earlier if known.path == target and not known.is_outdated), None):
        stored = same
    else:
        contents, summary = read_file(path, imports.library, kind, within)
        about = About(path.name, summary, str(path.resolve()), within.key if within else "")
        stored = Import.write(target, about, contents)
    # This comes second, so that a kill between the two loses nothing, and the same command finishes the job.
    replaced = tuple(known for known in earlier if not keep and stored.corrects(known, path))
    imports.retire(replaced)
    return Imported(stored, same is None, replaced)


def read_file(
    path: Path, library: Library, kind: ImportKind | None, within: Place | None
) -> tuple[Contents, str]:
    """What the file holds, and a summary that accounts for each of its rows."""
    contents, suffix, notes = Contents(library), path.suffix.lower(), []
    is_table = suffix == ".txt" and kind is not ImportKind.DOCUMENT and (within or _is_table(path))
    if suffix in documents.SUFFIXES and not is_table:
        documents.add_document(path, contents)
    else:
        with open_table(path, TAXA, library.taxa.is_listed if within else None) as file:
            unusable = [fault for table in file.tables if (fault := _add(table, kind, within, contents))]
            if len(unusable) == len(file.tables):
                raise UnusableInputError(f"{path.name} {unusable[0][1]}")
            notes = [f"Rows used: {contents.rows.used:,} of {sum(table.read for table in file.tables):,}."]
            notes += [*file.skipped, *(f"“{name}” was not read, as it {why}" for name, why in unusable)]
    held = "; ".join(f"{count:,} {what}" for what, count in (+contents.held).items())
    parts = (
        f"{held}. Taxa: {len(contents.taxa):,}." if held else "",
        *notes[:1],
        contents.rows.report,
        f"Rows whose coordinates cannot be used: {contents.unplaced:,}." if contents.unplaced else "",
        *notes[1:],
    )
    summary = " ".join(filter(None, parts))
    if not (held or UNDERSTOOD & set(+contents.rows.left_out)):
        raise UnusableInputError(f"{path.name} has no row that I can use. {summary}")
    return contents, summary


def _is_table(path: Path) -> bool:
    """A line of prose can pass for a header, with "species" between two commas."""
    others = [field for fields, _ in WANTED.values() for field in fields if field != "locality"]
    choices = tuple(named | {other} for other in others for named in TAXA.choices if other not in named)
    return has_header(path, Needs(choices, ""))


def _add(
    table: Table, said: ImportKind | None, within: Place | None, contents: Contents
) -> tuple[str, str] | None:
    """If the table lacks the columns of its kind, its name and what it needs."""
    kind = ROW_TYPES.get(table.row_type) or said or kind_of(table, within is not None)
    fields, in_words = WANTED[kind]
    if not fields & set(table.fields) and not (within and kind in (ImportKind.CHECKLIST, ImportKind.RECORDS)):
        contents.rows.leave_out("in a table that lacks a column", rows=sum(1 for _ in table.cells))
        return table.name, f"needs a column with {in_words} (I see: {', '.join(table.columns)[:120]})."
    if kind is ImportKind.CHECKLIST:
        if not (said or table.row_type):
            check_for_unread_absences(table, "give --kind checklist")
        add_checklist(table, contents, within)
    elif kind is ImportKind.RECORDS:
        add_records(table, contents, within)
    else:
        (add_names if kind is ImportKind.NAMES else documents.add_pages)(table, contents)
    return None
