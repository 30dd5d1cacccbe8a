"""From a file to an import: telling what it holds, and storing that whole or not at all."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from pathlib import Path

from retrieval.errors import UnusableInputError
from retrieval.imports import documents
from retrieval.imports.archives import tables_in
from retrieval.imports.contents import Contents, Kind
from retrieval.imports.lists import add_checklist, add_names
from retrieval.imports.occurrences import add_records
from retrieval.imports.stored import Import
from retrieval.library import Library
from retrieval.places.gazetteer import Place
from retrieval.places.locating import PLACE_FIELDS
from retrieval.tables.files import has_header, open_table
from retrieval.tables.table import Needs, Table

NAMED = Needs(({"species"}, {"genus", "epithet"}, {"accepted"}), "a “species” or “scientificName” column")
ROW_TYPES = {"Occurrence": Kind.RECORDS, "Distribution": Kind.CHECKLIST}
ROW_TYPES |= dict.fromkeys(("Taxon", "VernacularName"), Kind.NAMES)
WANTED = {
    Kind.RECORDS: ({*PLACE_FIELDS, "latitude"}, "a place, a country or coordinates"),
    Kind.CHECKLIST: ({*PLACE_FIELDS}, "a place or a country, unless --within gives one"),
    Kind.NAMES: ({"common", "synonym", "accepted"}, "common names, synonyms or accepted names"),
    Kind.DOCUMENT: ({"text"}, "text"),
}
MOST_UNKNOWN = 5


def import_file(
    path: Path, library: Library, kind: Kind | None = None, within: Place | None = None
) -> tuple[Import, bool]:
    """The import, and whether it is new. It is named by its content, so a repeat changes nothing."""
    if not path.is_file():
        raise UnusableInputError(f"There is no file {path}.")
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(f"{kind or ''}/{within.key if within else ''}".encode())
    stored = library.imports.folder / f"{digest.hexdigest()[:12]}.sqlite"
    if existing := next((known for known in library.imports.current() if known.path == stored), None):
        return existing, False
    contents = Contents(library)
    suffix = path.suffix.lower()
    is_table = suffix == ".txt" and kind is not Kind.DOCUMENT and (within or _is_table(path))
    if suffix in documents.SUFFIXES and not is_table:
        documents.add_document(path, contents)
    else:
        for row_type, table in _tables(path, library, headless=within is not None):
            _add(
                table, ROW_TYPES.get(row_type) or kind or _kind_of(table, within), within, contents, path.name
            )
    deliberate = {"absences", "fossils", "captive or cultivated"} & set(+contents.left_out)
    if not (+contents.used or deliberate):
        raise UnusableInputError(f"{path.name} has no row that I can use. {summary(contents)}".strip())
    return Import.write(stored, path.name, summary(contents), contents), True


def summary(contents: Contents) -> str:
    used, left_out = (
        "; ".join(f"{count:,} {what}" for what, count in (+counts).items())
        for counts in (contents.used, contents.left_out)
    )
    unknown = [f"“{name[:60]}”" for name in contents.unknown if name][:MOST_UNKNOWN]
    parts = (
        f"{used}. Taxa: {len(contents.taxa):,}." if used else "",
        f"Rows left out: {left_out}." if left_out else "",
        f"Rows whose coordinates cannot be used: {contents.unplaced:,}." if contents.unplaced else "",
        f"Not recognised, for example: {', '.join(unknown)}." if unknown else "",
    )
    return " ".join(filter(None, parts))


def _is_table(path: Path) -> bool:
    """A line of prose can pass for a header, with "species" between two commas."""
    others = (field for fields, _ in WANTED.values() for field in fields)
    return has_header(path, Needs(tuple(named | {other} for other in others for named in NAMED.choices), ""))


def _tables(path: Path, library: Library, headless: bool) -> Iterator[tuple[str, Table]]:
    if path.suffix.lower() == ".zip":
        yield from tables_in(path, NAMED)
    else:
        with open_table(path, NAMED, library.taxa.is_listed if headless else None) as table:
            yield "", table


def _kind_of(table: Table, within: Place | None) -> Kind:
    fields = set(table.fields)
    if fields & {"latitude", "count", "basis"}:
        return Kind.RECORDS
    if within:
        return Kind.CHECKLIST
    if fields & set(PLACE_FIELDS):
        return Kind.CHECKLIST if fields & {"standing", "means"} else Kind.RECORDS
    return (
        Kind.DOCUMENT
        if "text" in fields
        else Kind.NAMES
        if fields & WANTED[Kind.NAMES][0]
        else Kind.CHECKLIST
    )


def _add(table: Table, kind: Kind, within: Place | None, contents: Contents, name: str) -> None:
    fields, in_words = WANTED[kind]
    if not fields & set(table.fields) and not (within and kind is Kind.CHECKLIST):
        raise UnusableInputError(
            f"{name} needs a column with {in_words} (I see: {', '.join(table.columns)[:120]})."
        )
    if kind is Kind.CHECKLIST:
        add_checklist(table, contents, within)
    else:
        {Kind.RECORDS: add_records, Kind.NAMES: add_names, Kind.DOCUMENT: documents.add_pages}[kind](
            table, contents
        )
