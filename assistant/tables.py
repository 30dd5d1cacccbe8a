"""Reading tables: CSV, TSV, xlsx and JSON Lines, as people save them."""

from __future__ import annotations

import csv
import json
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any

import charset_normalizer

from retrieval.errors import UnusableInputError
from retrieval.text import squash

HEADINGS = {
    "species": ("species", "scientificname", "speciesname", "latinname", "taxon"),
    "place": ("place",),
    "question": ("question", "message"),
    "history": ("history",),
    "latitude": ("latitude", "decimallatitude", "lat"),
    "longitude": ("longitude", "decimallongitude", "lon", "lng", "long"),
    "code": ("placecode",),
    "count": ("count", "records"),
    "status": ("occurrencestatus",),
    "basis": ("basisofrecord",),
    **{rank: (rank,) for rank in ("kingdom", "phylum", "family")},
}
TEXT_FIELDS = ("species", "place", "question", "kingdom", "phylum", "family")
SEPARATORS = (",", "\t", ";", "|")
HEADER_WITHIN = 30
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


@dataclass(frozen=True)
class Needs:
    """The fields that a table must have: all of any one of `choices`."""

    choices: tuple[set[str], ...]
    in_words: str

    def met_by(self, fields: Iterable[str]) -> bool:
        return any(choice <= set(fields) for choice in self.choices)


QUESTIONS = Needs(
    ({"species", "place"}, {"question"}), "“species” and “place” columns, or a “question” column"
)
SPECIES_LIST = Needs(({"species"},), "a column of species names")
RECORDS = Needs(
    ({"latitude", "longitude"}, {"place"}, {"code"}),
    "“latitude” and “longitude” columns, or a “place” column",
)


@dataclass(frozen=True)
class Row:
    given: dict[str, Any]
    """As written, to be passed through."""
    fields: dict[str, Any]
    """The values that Surefinch uses, under the keys of `HEADINGS`."""
    fault: str = ""


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: Iterator[Row]


def recognise(headings: Iterable[str]) -> dict[str, str]:
    """Which heading stands for each field, whatever its case and spacing."""
    written = {squash(heading): heading for heading in reversed(list(headings))}
    found = {
        field: next((written[n] for n in names if n in written), None) for field, names in HEADINGS.items()
    }
    return {field: heading for field, heading in found.items() if heading is not None}


@contextmanager
def open_table(
    path: Path, needs: Needs = QUESTIONS, is_name: Callable[[str], bool] | None = None
) -> Iterator[Table]:
    """The rows are read as they are asked for. With `is_name`, a column of names needs no heading."""
    if not path.is_file():
        raise UnusableInputError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise UnusableInputError(f"{path.name} is in a format that I can't read. Save it as xlsx or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        with _workbook(path) as sheets:
            yield _tabulate(path, sheets, needs, is_name)
        return
    match = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=0.5).best()
    if match is None:
        raise UnusableInputError(f"{path.name} is not a text table. Save it as xlsx or as CSV in UTF-8.")
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    del match  # It holds the whole file.
    with ExitStack() as files:

        def lines() -> Iterator[str]:
            return files.enter_context(path.open(encoding=encoding, newline=""))

        if suffix in (".jsonl", ".ndjson", ".json"):
            columns = dict.fromkeys(key for row in _json_rows(lines(), needs) for key in row.given)
            yield Table(list(columns), _json_rows(lines(), needs))
        else:
            yield _tabulate(
                path, (_cells(path, lines(), separator) for separator in SEPARATORS), needs, is_name
            )


def has_header(path: Path, needs: Needs) -> bool:
    with suppress(UnusableInputError), open_table(path, needs):
        return True
    return False


@contextmanager
def _workbook(path: Path) -> Iterator[Iterator[Iterator[list[str]]]]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UnusableInputError(f"{path.name} is not a readable xlsx workbook ({error}).") from error
    try:
        yield (
            (["" if cell is None else str(cell) for cell in row] for row in sheet.iter_rows(values_only=True))
            for sheet in book.worksheets
        )
    finally:
        book.close()


def _cells(path: Path, lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": separator != "\t"}
    lines, again = tee(lines)
    reader, start = csv.reader(lines, **dialect), 0
    try:
        for cells in reader:
            # Stray quotes within a line do no harm, but one left open would swallow the rows after it.
            if len(written := list(islice(again, reader.line_num - start))) > 1:
                next(csv.reader(written, strict=True, **dialect))
            start = reader.line_num
            yield cells
    except csv.Error as error:
        raise UnusableInputError(
            f"{path.name} has a quote that opens on line {start + 1} and is not closed."
        ) from error


def _tabulate(
    path: Path, readings: Iterable[Iterator[list[str]]], needs: Needs, is_name: Callable[[str], bool] | None
) -> Table:
    """Take the first sheet, or the first separator, under which a header shows near the top."""
    widest: list[str] = []
    headless = []
    for rows in readings:
        top = []
        for cells in _top(rows):
            if needs.met_by(recognise(cells)):
                columns = _distinct(cells)
                return Table(columns, _table_rows(columns, rows))
            widest = max(widest, cells, key=lambda some: (len(recognise(some)), len(some) > 1))
            top.append(cells)
        hits = Counter(
            n for cells in top for n, cell in enumerate(cells) if is_name and is_name(cell.strip())
        )
        headless += [(count, column, top, rows) for column, count in hits.most_common(1)]
    if headless:
        _, column, top, rows = max(headless, key=lambda reading: reading[0])
        return Table(
            ["species"], _table_rows(["species"], (cells[column : column + 1] for cells in chain(top, rows)))
        )
    if not any(widest := [cell.strip() for cell in widest]):
        raise UnusableInputError(f"{path.name} has no header that I recognise. It needs {needs.in_words}.")
    lacking = " or ".join(
        f"“{field}”" for field in HEADINGS if field in needs.choices[0] - set(recognise(widest))
    )
    raise UnusableInputError(
        f"{path.name} has no {lacking} column (I see: {', '.join(widest)[:120]}). It needs {needs.in_words}."
    )


def _top(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    with suppress(UnusableInputError):  # Under the wrong separator, quotes seem to be out of place.
        yield from islice(rows, HEADER_WITHIN)


def _distinct(cells: Sequence[str]) -> list[str]:
    columns: list[str] = []
    for number, cell in enumerate((cell.strip() for cell in cells), 1):
        columns.append(f"{cell or 'column'}_{number}" if not cell or cell in columns else cell)
    return columns


def _table_rows(columns: list[str], rows: Iterator[list[str]]) -> Iterator[Row]:
    fields = recognise(columns)
    for cells in rows:
        trimmed = [cell.strip() for cell in cells]
        if not any(trimmed) or trimmed == columns:
            continue
        if len(columns) == 1:  # A plain list of questions, whose commas nobody thought to quote.
            trimmed = [", ".join(filter(None, trimmed))]
        given = dict(zip(columns, chain(trimmed, [""] * len(columns)), strict=False))
        fault = ""
        if any(trimmed[len(columns) :]):
            fault = (
                "This row has more cells than the header. Put quotes around a value that holds the separator."
            )
        yield Row(
            given, {field: given[heading] for field, heading in fields.items() if field != "history"}, fault
        )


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


def json_row(given: dict[str, Any], needs: Needs = QUESTIONS) -> Row:
    fields = {field: given[key] for field, key in recognise(given).items() if given[key] is not None}
    history = fields.get("history", [])
    texts = [value for field, value in fields.items() if field in TEXT_FIELDS]
    if not needs.met_by(fields):
        return Row(given, {}, f"This line needs {needs.in_words.replace('column', 'key')}.")
    if not isinstance(history, list) or not all(isinstance(text, str) for text in (*texts, *history)):
        return Row(given, {}, "Names and messages must be text, and “history” a list of texts.")
    return Row(given, fields)
