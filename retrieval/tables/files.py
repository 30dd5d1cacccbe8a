"""Opening a table: CSV, TSV, xlsx or JSON Lines, and the first two also inside .gz."""

from __future__ import annotations

import gzip
import io
import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from retrieval.errors import UnusableInputError
from retrieval.tables import delimited
from retrieval.tables.table import (
    HEADINGS,
    QUESTIONS,
    Needs,
    Row,
    Table,
    distinct,
    json_row,
    recognise,
)

SEPARATORS = (",", "\t", ";", "|")
HEADER_WITHIN = 30
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
SAMPLED_BYTES = 32_000_000
LARGEST_WORKBOOK = 1_000_000_000
IsName = Callable[[str], bool] | None


def encoding_of(content: bytes, name: str) -> str:
    matches = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=0.5)
    match = min(
        matches, key=lambda match: match.encoding != "utf_8", default=None
    )  # It is seldom so by chance.
    if match is None:
        raise UnusableInputError(f"{name} is not a text file. Save it as xlsx, or as CSV or text in UTF-8.")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


@contextmanager
def open_table(path: Path, needs: Needs = QUESTIONS, is_name: IsName = None) -> Iterator[Table]:
    """The rows are read as they are asked for. With `is_name`, a column of names needs no heading."""
    if not path.is_file():
        raise UnusableInputError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise UnusableInputError(f"{path.name} is in a format that I can't read. Save it as xlsx or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        with _workbook(path) as sheets:
            yield _tabulate(path.name, sheets, needs, is_name)
        return
    opener: Any = gzip.open if suffix == ".gz" else open
    with open_text_table(path.name, lambda: opener(path, "rb"), needs, is_name) as table:
        yield table


@contextmanager
def open_text_table(
    name: str, content: Callable[[], IO[bytes]], needs: Needs, is_name: IsName = None
) -> Iterator[Table]:
    with ExitStack() as files:

        def lines() -> Iterator[str]:
            return delimited.lines_of(files.enter_context(io.TextIOWrapper(content(), encoding, newline="")))

        try:
            with content() as file:
                sample = file.read(SAMPLED_BYTES)
            # A sample is cut at a plain byte, so as not to split a character.
            end = len(sample.rstrip(bytes(range(128, 256)))) if len(sample) == SAMPLED_BYTES else None
            encoding = encoding_of(sample[:end], name)
            if name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json")):
                columns = list(dict.fromkeys(key for row in _json_rows(lines(), needs) for key in row.given))
                rows = _json_rows(lines(), needs)
                yield Table(columns, ([_text(row.given.get(c)) for c in columns] for row in rows), rows)
            else:
                readings = (delimited.cells(name, lines(), separator) for separator in SEPARATORS)
                yield _tabulate(name, readings, needs, is_name)
        except UnicodeDecodeError as error:
            raise UnusableInputError(f"{name} mixes text encodings. Save it as UTF-8.") from error
        except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise UnusableInputError(f"{name} is damaged or cut short ({error}).") from error


def has_header(path: Path, needs: Needs) -> bool:
    with suppress(UnusableInputError), open_table(path, needs):
        return True
    return False


def _text(cell: object) -> str:
    return "" if cell is None else str(cell)


@contextmanager
def _workbook(path: Path) -> Iterator[Iterator[Iterator[list[str]]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
                raise UnusableInputError(
                    f"{path.name} unpacks to more than the limit of 1 GB. Save it as CSV."
                )
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UnusableInputError(f"{path.name} is not a readable xlsx workbook ({error}).") from error
    try:
        yield (
            (list(map(_text, row)) for row in sheet.iter_rows(values_only=True)) for sheet in book.worksheets
        )
    finally:
        book.close()


def _tabulate(name: str, readings: Iterable[Iterator[list[str]]], needs: Needs, is_name: IsName) -> Table:
    """Take the first sheet, or the first separator, under which a header shows near the top."""
    widest: list[str] = []
    headless = []
    for rows in readings:
        top = []
        for cells in _top(rows):
            if needs.met_by(recognise(cells)):
                return Table(distinct(cells), rows)
            widest = max(widest, cells, key=lambda some: (len(recognise(some)), len(some) > 1))
            top.append(cells)
        hits = Counter(
            n for cells in top for n, cell in enumerate(cells) if is_name and is_name(cell.strip())
        )
        headless += [(count, column, top, rows) for column, count in hits.most_common(1)]
    if headless:
        _, column, top, rows = max(headless, key=lambda reading: reading[0])
        return Table(["species"], (cells[column : column + 1] for cells in chain(top, rows)))
    if not any(widest := [cell.strip() for cell in widest]):
        raise UnusableInputError(f"{name} has no header that I recognise. It needs {needs.in_words}.")
    lacking = " or ".join(
        f"“{field}”" for field in HEADINGS if field in needs.choices[0] - set(recognise(widest))
    )
    raise UnusableInputError(
        f"{name} has no {lacking} column (I see: {', '.join(widest)[:120]}). It needs {needs.in_words}."
    )


def _top(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    with suppress(UnusableInputError):  # Under the wrong separator, quotes seem to be out of place.
        yield from islice(rows, HEADER_WITHIN)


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
