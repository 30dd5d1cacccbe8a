"""The one way to open a table: CSV, TSV, xlsx or JSON Lines, and text also inside .gz or .zip."""

from __future__ import annotations

import gzip
import io
import json
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import charset_normalizer

from retrieval.errors import UnusableInputError
from retrieval.tables import darwin_core, delimited
from retrieval.tables.headers import Grid, IsName, tabulate
from retrieval.tables.headings import QUESTIONS, Needs
from retrieval.tables.table import Faulty, Row, Table, TableFile, json_row

SEPARATORS = (",", "\t", ";", "|")
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
TEXT_SUFFIXES, JSON_SUFFIXES = (".csv", ".tsv", ".txt"), (".jsonl", ".ndjson", ".json")
WORKBOOK_SUFFIXES, UNREADABLE_SUFFIXES = (".xlsx", ".xlsm"), (".xls", ".ods", ".numbers")
SUFFIXES = (*TEXT_SUFFIXES, *JSON_SUFFIXES, *WORKBOOK_SUFFIXES, *UNREADABLE_SUFFIXES, ".gz", ".zip")
SAMPLED_BYTES = 32_000_000
LARGEST_WORKBOOK, LARGEST_UNPACKED, MOST_MEMBERS = 1_000_000_000, 5_000_000_000, 200
Content = Callable[[], IO[bytes]]


def encoding_of(content: bytes, name: str) -> str:
    matches = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=0.5)
    # Text is seldom valid UTF-8 by chance.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise UnusableInputError(f"{name} is not a text file. Save it as xlsx, or as CSV or text in UTF-8.")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


@contextmanager
def open_table(
    path: Path, needs: Needs = QUESTIONS, is_name: IsName = None, largest: int | None = None
) -> Iterator[TableFile]:
    """Every sheet or member that has the columns needed. The rows are read as they are asked for.

    With `is_name`, a column of names needs no heading. `largest` is a lower limit on the unpacked bytes.
    """
    name, suffix = path.name, path.suffix.lower()
    if not path.is_file():
        raise UnusableInputError(f"There is no file {path}.")
    if suffix in UNREADABLE_SUFFIXES:
        raise UnusableInputError(f"{name} is in a format that I can't read. Save it as xlsx or CSV.")
    try:
        with ExitStack() as files:
            if suffix in WORKBOOK_SUFFIXES:
                yield tabulate(name, _sheets(path, largest or LARGEST_WORKBOOK, files), needs, is_name)
                return
            if suffix == ".zip":
                archive = files.enter_context(_archive(path, largest or LARGEST_UNPACKED))
                yield _members(name, archive, needs, is_name, files)
                return
            content: Any = partial(gzip.open if suffix == ".gz" else open, path, "rb")
            if suffix == ".gz":
                delimited.check_size(name, content, None, largest or LARGEST_UNPACKED)
            else:
                delimited.check_size(name, content, path.stat().st_size)
            if name.lower().removesuffix(".gz").endswith(JSON_SUFFIXES):
                yield TableFile([_json_table(name, _text(name, content, files), needs)], [])
            else:
                yield tabulate(name, {name: _grids(name, content, files)}, needs, is_name)
    except UnicodeError as error:
        raise UnusableInputError(f"{name} mixes text encodings. Save it as UTF-8.") from error
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UnusableInputError(f"{name} is damaged or cut short ({error}).") from error


def has_header(path: Path, needs: Needs, largest: int | None = None) -> bool:
    with suppress(UnusableInputError), open_table(path, needs, largest=largest):
        return True
    return False


def _text(name: str, content: Content, files: ExitStack) -> Callable[[], Iterator[str]]:
    """A function that gives the lines from the start."""
    with content() as file:
        sample = file.read(SAMPLED_BYTES)
    # A sample is cut at a plain byte, so as not to split a character.
    end = len(sample.rstrip(bytes(range(128, 256)))) if len(sample) == SAMPLED_BYTES else None
    encoding = encoding_of(sample[:end], name)
    return lambda: delimited.lines_of(files.enter_context(io.TextIOWrapper(content(), encoding, newline="")))


def _grids(name: str, content: Content, files: ExitStack) -> list[Grid]:
    lines = _text(name, content, files)
    return [Grid.of(delimited.cells(name, lines(), separator)) for separator in SEPARATORS]


def _archive(path: Path, largest: int) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, OSError) as error:
        kind = "zip file" if path.suffix.lower() == ".zip" else "xlsx workbook"
        raise UnusableInputError(f"{path.name} is not a readable {kind} ({error}).") from error
    if sum(m.file_size for m in archive.infolist() if not _is_verbatim(m.filename)) > largest:
        archive.close()
        raise delimited.too_large(path.name, largest)
    return archive


def _is_verbatim(member: str) -> bool:
    """A GBIF download holds its records twice: as GBIF read them, and as they were published."""
    return PurePosixPath(member).name == "verbatim.txt"


def _members(
    name: str, archive: zipfile.ZipFile, needs: Needs, is_name: IsName, files: ExitStack
) -> TableFile:
    """Nothing is unpacked to disk."""
    members = [m.filename for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]

    def content_of(member: str) -> Content:
        if member not in members:
            raise UnusableInputError(f"{name} lacks {member}, which its meta.xml names.")
        if (size := archive.getinfo(member).file_size) > LARGEST_UNPACKED:
            raise delimited.too_large(member, LARGEST_UNPACKED)

        def content() -> Any:
            try:
                return io.BufferedReader(archive.open(member), 1 << 20)
            except (RuntimeError, OSError) as error:  # It is encrypted, or packed by an unknown method.
                raise UnusableInputError(f"{name} is not a readable zip file ({error}).") from error

        delimited.check_size(member, content, size)
        return content

    if meta := next((member for member in members if PurePosixPath(member).name == "meta.xml"), None):
        return darwin_core.tables(name, meta, lambda member: files.enter_context(content_of(member)()), needs)
    texts = [m for m in members if m.lower().endswith(TEXT_SUFFIXES) and not _is_verbatim(m)]
    if not texts:
        raise UnusableInputError(f"{name} holds no CSV or text table and no meta.xml.")
    if len(texts) > MOST_MEMBERS:
        raise UnusableInputError(f"{name} holds more than {MOST_MEMBERS} tables, the limit for a zip file.")
    file = tabulate(name, {m: _grids(m, content_of(m), files) for m in texts}, needs, is_name)
    others = [m for m in members if m.lower().endswith(SUFFIXES) and not m.lower().endswith(TEXT_SUFFIXES)]
    file.skipped.extend(f"“{member}” was not read. Unpack it first." for member in others)
    return file


def _sheets(path: Path, largest: int, files: ExitStack) -> dict[str, Any]:
    import openpyxl

    @contextmanager
    def reading() -> Iterator[None]:
        try:
            yield
        except Exception as error:  # openpyxl passes on whatever a damaged part makes its parsers raise.
            raise UnusableInputError(f"{path.name} is not a readable xlsx workbook ({error}).") from error

    def lines(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # The size that a sheet declares may be out of date.
        with reading():
            yield from (list(map(_cell, row)) for row in sheet.iter_rows(values_only=True))

    _archive(path, largest).close()
    warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles.
    with reading():
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    files.callback(book.close)
    return {sheet.title: [Grid.whole(lines(sheet))] for sheet in book.worksheets}


def _cell(value: object) -> str:
    return "" if value is None else str(value).encode(errors="replace").decode()


def _json_table(name: str, lines: Callable[[], Iterator[str]], needs: Needs) -> Table:
    keys = dict.fromkeys(key for row in _json_rows(lines(), needs) for key in row.given)
    columns = list(keys) or ["line"]

    def cells(row: Row) -> list[str]:
        values = [_cell(row.given.get(column)) for column in columns]
        return Faulty(values, row.fault) if row.fault else values

    return Table(name, columns, map(cells, _json_rows(lines(), needs)), _json_rows(lines(), needs))


def _json_rows(lines: Iterable[str], needs: Needs) -> Iterator[Row]:
    for line in filter(str.strip, lines):
        try:
            given = json.loads(line, parse_constant=str)
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, dict):
            yield Row({"line": line.strip()}, {}, "This line is not a JSON object.")
        else:
            yield json_row(given, needs)
