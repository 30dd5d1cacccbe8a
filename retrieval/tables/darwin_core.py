"""The tables of a Darwin Core Archive: a core file and its extensions, as meta.xml describes them."""

import codecs
import io
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, Any

from retrieval.errors import UnusableInputError, refusing
from retrieval.tables import delimited
from retrieval.tables.headings import RequiredFields, excerpt, localities, recognise, unique_headings
from retrieval.tables.table import ORPHAN, FaultyCells, Table, TableFile
from retrieval.text import Text

LARGEST_DESCRIPTOR, MOST_COLUMNS = 5_000_000, 10_000
BAD_DESCRIPTOR = (SyntaxError, AttributeError, TypeError, ValueError, LookupError)
EXTENSIONS = {"Event": ("Occurrence",), "Taxon": ("Occurrence", "Distribution", "VernacularName")}
"""The row types of the extensions that are read, by the row type of the core."""


def tables(name: str, meta: str, open_member: Callable[[str], IO[bytes]], needs: RequiredFields) -> TableFile:
    """Each usable extension joined to the core. The core is a table too if it is alone or lists synonyms."""
    from dwca.descriptors import ArchiveDescriptor

    read = partial(_table, name, lambda file: open_member(str(PurePosixPath(meta).parent / file)))
    with refusing("tables.archive.bad_meta", *BAD_DESCRIPTOR, name=name):
        descriptor = ArchiveDescriptor(open_member(meta).read(LARGEST_DESCRIPTOR).decode("utf-8-sig"))
        core = descriptor.core
        used = [e for e in descriptor.extensions if _term(e.type) in EXTENSIONS.get(_term(core.type), ())]
        found = [_joined(read(e), e.coreid_index, read(core), core.id_index) for e in used]
        if not found or (_term(core.type) == "Taxon" and "accepted" in read(core).fields):
            found.insert(0, read(core))
    wanted, header = needs.description, excerpt(found[0].columns)
    if not (usable := [table for table in found if needs.met_by(table.fields)]):
        raise UnusableInputError(Text("tables.archive.no_column", name=name, needs=wanted, header=header))
    untyped = [extension.file_location for extension in descriptor.extensions if not extension.type]
    skipped = [Text("tables.skipped.no_column", name=t.name, needs=wanted) for t in found if t not in usable]
    return TableFile(usable, skipped + [Text("tables.skipped.no_row_type", name=file) for file in untyped])


def _term(uri: str | None) -> str:
    return (uri or "").rpartition("/")[2]


def _table(archive: str, open_file: Callable[[str], IO[bytes]], layout: Any) -> Table:
    """One file of the archive. A field's default fills its empty cells, or a column that the file lacks."""
    name, separator, quote = layout.file_location, layout.fields_terminated_by, layout.fields_enclosed_by
    encoding = codecs.lookup(layout.file_encoding or "utf-8").name
    by_index = {field["index"]: field for field in layout.fields if field["index"] is not None}
    indexes = [*by_index, layout.id_index or 0, layout.coreid_index or 0]
    is_dialect = separator and (not quote or len(separator + quote) == 2)
    if not (name and is_dialect and 0 <= min(indexes) <= max(indexes) < MOST_COLUMNS):
        raise UnusableInputError(Text("tables.archive.bad_layout", name=archive))
    width = max(indexes) + 1
    fields = [by_index.get(n, {}) for n in range(width)] + [f for f in layout.fields if f["index"] is None]
    defaults = [(n, field["default"]) for n, field in enumerate(fields) if field.get("default")]

    def lines() -> Iterator[list[str]]:
        text = io.TextIOWrapper(open_file(name), encoding, errors="replace", newline="")
        rows = delimited.cells(name, delimited.lines_of(text), separator, quote)
        for row in islice(rows, max(layout.lines_to_ignore, 0), None):
            if not width == len(row) == len(fields):
                row = (row[:width] + [""] * len(fields))[: len(fields)]
            if defaults and any(map(str.strip, row)):
                for column, default in defaults:
                    row[column] = row[column].strip() or default
            yield row

    columns = unique_headings([_term(field.get("term")) for field in fields])
    return Table(name, columns, lines(), row_type=_term(layout.type))


def _joined(extension: Table, core_id_column: int, core: Table, id_column: int) -> Table:
    """The extension's rows, each with the cells of its core row wherever it gives none itself."""
    inherited = list(dict.fromkeys([*recognise(*core.columns).values(), *localities(core.columns)]))
    columns = list(dict.fromkeys([*extension.columns, *inherited]))
    targets, padding = list(map(columns.index, inherited)), [""] * (len(columns) - len(extension.columns))

    def lines() -> Iterator[list[str]]:
        core_row = _core_lookup(core, id_column, inherited)
        for cells in extension.cells:
            row = cells + padding
            if (values := core_row(cells[core_id_column].strip())) is None:
                yield FaultyCells(row, ORPHAN)
                continue
            for target, value in zip(targets, values, strict=True):
                row[target] = row[target].strip() or value
            yield row

    return Table(extension.name, columns, lines(), row_type=extension.row_type)


def _core_lookup(core: Table, id_column: int, headings: list[str]) -> Callable[[str], list[str] | None]:
    """A function from a core row's id to its cells under `headings`. An event inherits from its parents."""
    picked = list(map(core.columns.index, headings))
    event_column, parent_column = (
        core.columns.index(t) if t in core.columns else id_column for t in ("eventID", "parentEventID")
    )
    rows, row_ids, parent_events = {}, {}, {}
    for cells in core.cells:
        row_id = row_ids[cells[event_column].strip()] = cells[id_column].strip()
        rows[row_id] = [cells[n].strip() for n in picked]
        if parent_column != id_column:
            parent_events[row_id] = cells[parent_column].strip()
    parents = {row_id: row_ids.get(event, "") for row_id, event in parent_events.items() if event}

    @cache
    def core_row(row_id: str) -> list[str] | None:
        values, visited = rows.get(row_id), {row_id}
        while values and (row_id := parents.get(row_id, "")) and row_id not in visited:
            values = [own or inherited for own, inherited in zip(values, rows[row_id], strict=True)]
            visited.add(row_id)
        return values

    return core_row
