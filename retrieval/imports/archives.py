"""The tables in a zip file: a GBIF download, or any Darwin Core Archive."""

from __future__ import annotations

import csv
import io
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from retrieval.errors import UnusableInputError
from retrieval.tables import delimited
from retrieval.tables.files import open_text_table
from retrieval.tables.table import Needs, Table, distinct, recognise

LARGEST_UNPACKED, LARGEST_DESCRIPTOR = 5_000_000_000, 5_000_000
EXTENSIONS = {"Event": ("Occurrence",), "Taxon": ("Occurrence", "Distribution", "VernacularName")}
TOO_LARGE = f"unpacks to more than the limit of {LARGEST_UNPACKED // 10**9} GB. Ask for a smaller download."


def tables_in(path: Path, needs: Needs) -> Iterator[tuple[str, Table]]:
    """Each table with its Darwin Core row type, if it has one. Nothing is unpacked to disk."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
            if sum(m.file_size for m in members if "verbatim" not in m.filename) > LARGEST_UNPACKED:
                raise UnusableInputError(f"{path.name} {TOO_LARGE}")
            if described := [m for m in members if PurePosixPath(m.filename).name == "meta.xml"]:
                yield from _darwin_core(archive, described[0])
                return
            tables = [m for m in members if m.filename.lower().endswith((".csv", ".tsv", ".txt"))]
            if not tables:
                raise UnusableInputError(f"{path.name} holds no table and no meta.xml.")
            member = max(tables, key=lambda m: ("verbatim" not in m.filename, m.file_size))
            with open_text_table(member.filename, partial(_opened, archive, member.filename), needs) as table:
                yield "", table
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UnusableInputError(f"{path.name} is not a readable zip file ({error}).") from error


def _opened(archive: zipfile.ZipFile, name: str) -> Any:
    if name not in archive.namelist():
        raise UnusableInputError(f"The archive lacks {name}, which its meta.xml names.")
    if archive.getinfo(name).file_size > LARGEST_UNPACKED:
        raise UnusableInputError(f"{name} {TOO_LARGE}")
    return io.BufferedReader(archive.open(name), 1 << 20)


def _darwin_core(archive: zipfile.ZipFile, meta: zipfile.ZipInfo) -> Iterator[tuple[str, Table]]:
    from dwca.descriptors import ArchiveDescriptor

    try:
        with archive.open(meta) as file:
            descriptor = ArchiveDescriptor(file.read(LARGEST_DESCRIPTOR).decode("utf-8-sig"))
    except (SyntaxError, AttributeError, TypeError, ValueError, LookupError) as error:
        raise UnusableInputError(f"The archive's meta.xml cannot be read ({error}).") from error
    read = partial(_table, archive, PurePosixPath(meta.filename).parent)
    core, kind = descriptor.core, _term(descriptor.core.type)
    if kind == "Occurrence":
        yield kind, read(core)
        return
    parent = read(core)
    used = sorted(set(parent.fields.values()))
    columns, width = [parent.columns[n] for n in used], len(parent.columns)
    by_id = {row[core.id_index]: [row[n] for n in used] for row in parent.cells if len(row) >= width}
    if kind == "Taxon" and "accepted" in parent.fields:
        yield kind, Table(columns, iter(by_id.values()))
    for extension in descriptor.extensions:
        if _term(extension.type) in EXTENSIONS.get(kind, ()):
            yield _term(extension.type), _joined(read(extension), extension.coreid_index, columns, by_id)


def _joined(table: Table, link: int, columns: list[str], by_id: dict[str, list[str]]) -> Table:
    """An extension's rows, each followed by the cells of its core row that it does not give itself."""
    more = [n for n, column in enumerate(columns) if column not in table.columns and recognise([column])]
    rows = (row for row in table.cells if len(row) == len(table.columns) and row[link] in by_id)
    return Table(
        table.columns + [columns[n] for n in more],
        (row + [by_id[row[link]][n] for n in more] for row in rows),
    )


def _term(address: str | None) -> str:
    return (address or "").rpartition("/")[2]


def _table(archive: zipfile.ZipFile, folder: PurePosixPath, described: Any) -> Table:
    """Its columns are named by meta.xml, which may also give a value for a whole column."""
    named = {field["index"]: _term(field["term"]) for field in described.fields if field["index"] is not None}
    constants = {_term(f["term"]): f["default"] or "" for f in described.fields if f["index"] is None}
    width = max([*named, described.id_index or 0, described.coreid_index or 0]) + 1

    def cells() -> Iterator[list[str]]:
        content = _opened(archive, str(folder / described.file_location))
        encoding, separator = described.file_encoding or "utf-8", described.fields_terminated_by
        with io.TextIOWrapper(content, encoding, errors="replace", newline="") as file:
            lines, filler = delimited.lines_of(file), list(constants.values())
            rows: Iterator[list[str]] = (line.rstrip("\r\n").split(separator) for line in lines)
            if described.fields_enclosed_by:
                rows = csv.reader(lines, delimiter=separator, quotechar=described.fields_enclosed_by)
            for number, row in enumerate(rows):
                if number >= described.lines_to_ignore:
                    yield row if len(row) == width and not filler else row[:width] + filler

    return Table(distinct([*(named.get(n, "") for n in range(width)), *constants]), cells())
