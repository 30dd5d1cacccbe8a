"""The tables of a Darwin Core Archive, as its meta.xml describes them."""

from __future__ import annotations

import codecs
import io
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, Any

from retrieval.errors import UnusableInputError
from retrieval.tables import delimited
from retrieval.tables.headings import Needs, distinct, localities, recognise
from retrieval.tables.table import Faulty, Table, TableFile

LARGEST_DESCRIPTOR = 5_000_000
EXTENSIONS = {"Event": ("Occurrence",), "Taxon": ("Occurrence", "Distribution", "VernacularName")}
ORPHAN = "This row points to no row of the archive's core file."
Open = Callable[[str], IO[bytes]]


def tables(name: str, meta: str, open_member: Open, needs: Needs) -> TableFile:
    """The occurrences; or else each extension that is used, with what its core rows add to it."""
    from dwca.descriptors import ArchiveDescriptor

    def read(described: Any) -> Table:
        return _table(described, lambda file: open_member(str(PurePosixPath(meta).parent / file)))

    try:
        descriptor = ArchiveDescriptor(open_member(meta).read(LARGEST_DESCRIPTOR).decode("utf-8-sig"))
        core = descriptor.core
        used = [e for e in descriptor.extensions if _term(e.type) in EXTENSIONS.get(_term(core.type), ())]
        found = [
            _joined(read(extension), extension.coreid_index, read(core), core.id_index) for extension in used
        ]
        if not found or (_term(core.type) == "Taxon" and "accepted" in read(core).fields):
            found.insert(0, read(core))
    except (SyntaxError, AttributeError, TypeError, ValueError, LookupError) as error:
        raise UnusableInputError(f"In {name}, meta.xml cannot be read ({error}).") from error
    if not (usable := [table for table in found if needs.met_by(table.fields)]):
        columns = ", ".join(found[0].columns)[:120]
        raise UnusableInputError(f"{name} needs {needs.in_words} (I see: {columns}).")
    skipped = [f"“{t.name}” was not read, as it lacks {needs.in_words}." for t in found if t not in usable]
    skipped += [
        f"“{extension.file_location}” was not read, as meta.xml gives it no row type."
        for extension in descriptor.extensions
        if not extension.type
    ]
    return TableFile(usable, skipped)


def _term(address: str | None) -> str:
    return (address or "").rpartition("/")[2]


def _table(described: Any, open_file: Open) -> Table:
    """A field's default fills its empty cells, or stands for a whole column that the file lacks."""
    name, separator, quote = (
        described.file_location,
        described.fields_terminated_by,
        described.fields_enclosed_by,
    )
    encoding = codecs.lookup(described.file_encoding or "utf-8").name
    named = {field["index"]: field for field in described.fields if field["index"] is not None}
    indexes = [*named, described.id_index or 0, described.coreid_index or 0]
    if (
        not name
        or not separator
        or (quote and len(separator + quote) != 2)
        or not 0 <= min(indexes) <= max(indexes) < 10_000
    ):
        raise ValueError("a file's location, separator, quote or columns are missing or impossible")
    width = max(indexes) + 1
    fields = [named.get(n, {}) for n in range(width)] + [f for f in described.fields if f["index"] is None]
    defaults = [(n, field["default"]) for n, field in enumerate(fields) if field.get("default")]

    def lines() -> Iterator[list[str]]:
        text = io.TextIOWrapper(open_file(name), encoding, errors="replace", newline="")
        rows = delimited.cells(name, delimited.lines_of(text), separator, quote)
        for row in islice(rows, max(described.lines_to_ignore, 0), None):
            if not width == len(row) == len(fields):
                row = (row[:width] + [""] * len(fields))[: len(fields)]
            if defaults and any(map(str.strip, row)):
                for column, default in defaults:
                    row[column] = row[column].strip() or default
            yield row

    columns = distinct([_term(field.get("term")) for field in fields])
    return Table(name, columns, lines(), row_type=_term(described.type))


def _joined(extension: Table, link: int, core: Table, key: int) -> Table:
    """The extension's rows, each with the cells of its core row wherever it gives none itself."""
    inherited = list(dict.fromkeys([*recognise(core.columns).values(), *localities(core.columns)]))
    columns = list(dict.fromkeys([*extension.columns, *inherited]))
    targets, added = list(map(columns.index, inherited)), [""] * (len(columns) - len(extension.columns))

    def lines() -> Iterator[list[str]]:
        core_row = _core_rows(core, key, inherited)
        for cells in extension.cells:
            row = cells + added
            if (values := core_row(cells[link].strip())) is None:
                yield Faulty(row, ORPHAN)
                continue
            for target, value in zip(targets, values, strict=True):
                row[target] = row[target].strip() or value
            yield row

    return Table(extension.name, columns, lines(), row_type=extension.row_type)


def _core_rows(core: Table, key: int, wanted: list[str]) -> Callable[[str], list[str] | None]:
    """A look-up of core rows by their id. An event takes what it lacks from the events that hold it."""
    picked = list(map(core.columns.index, wanted))
    own, parent = (
        core.columns.index(term) if term in core.columns else key for term in ("eventID", "parentEventID")
    )
    rows, keys, parents = {}, {}, {}
    for cells in core.cells:
        name = keys[cells[own].strip()] = cells[key].strip()
        rows[name] = [cells[n].strip() for n in picked]
        if parent != key:
            parents[name] = cells[parent].strip()

    @cache
    def core_row(name: str) -> list[str] | None:
        values, seen = rows.get(name), {name}
        while values and parents.get(name) and (name := keys.get(parents[name], "")) and name not in seen:
            values = [mine or theirs for mine, theirs in zip(values, rows[name], strict=True)]
            seen.add(name)
        return values

    return core_row
