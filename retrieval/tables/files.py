"""The one way to open a table: CSV, TSV, xlsx or JSON Lines, and text also inside .gz or .zip."""

import gzip
import io
import json
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import charset_normalizer

from retrieval.errors import UnusableInputError, refusing
from retrieval.tables import darwin_core, delimited
from retrieval.tables.header_search import IsName, RawTable, find_tables
from retrieval.tables.headings import QUESTIONS, RequiredFields
from retrieval.tables.table import FaultyCells, Row, Table, TableFile, as_text, json_row
from retrieval.text import Text

SEPARATORS = (",", "\t", ";", "|")
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
TEXT_SUFFIXES, JSON_SUFFIXES = (".csv", ".tsv", ".txt"), (".jsonl", ".ndjson", ".json")
WORKBOOK_SUFFIXES, UNREADABLE_SUFFIXES = (".xlsx", ".xlsm"), (".xls", ".ods", ".numbers")
SUFFIXES = (*TEXT_SUFFIXES, *JSON_SUFFIXES, *WORKBOOK_SUFFIXES, *UNREADABLE_SUFFIXES, ".gz", ".zip")
SAMPLED_BYTES = 32_000_000
LARGEST_WORKBOOK, LARGEST_UNPACKED, MOST_MEMBERS = 1_000_000_000, 5_000_000_000, 200
Opener = Callable[[], IO[bytes]]


@contextmanager
def open_table(
    path: Path, needs: RequiredFields = QUESTIONS, is_name: IsName | None = None, largest: int | None = None
) -> Iterator[TableFile]:
    """Every sheet or member that has the columns needed. The rows are read as they are asked for.

    With `is_name`, a column of names needs no heading. `largest` tightens the limit on unpacked bytes.
    """
    name, suffix = path.name, path.suffix.lower()
    if not path.is_file():
        raise UnusableInputError(Text("tables.no_file", path=path))
    if suffix in UNREADABLE_SUFFIXES:
        raise UnusableInputError(Text("tables.unknown_format", name=name))
    with (
        refusing("tables.mixed_encodings", UnicodeError, name=name),
        refusing("tables.damaged", gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, name=name),
        ExitStack() as stack,
    ):
        if suffix in WORKBOOK_SUFFIXES:
            yield find_tables(name, _sheets(path, largest or LARGEST_WORKBOOK, stack), needs, is_name)
        elif suffix == ".zip":
            archive = stack.enter_context(_open_zip(path, largest or LARGEST_UNPACKED))
            yield _zipped_tables(name, archive, needs, is_name, stack)
        else:
            opener: Any = partial(gzip.open if suffix == ".gz" else open, path, "rb")
            if suffix == ".gz":
                delimited.check_size(name, opener, None, largest or LARGEST_UNPACKED)
            else:
                delimited.check_size(name, opener, path.stat().st_size)
            if name.lower().removesuffix(".gz").endswith(JSON_SUFFIXES):
                yield TableFile([_json_table(name, _line_reader(name, opener, stack), needs)], [])
            else:
                yield find_tables(name, {name: _raw_tables(name, opener, stack)}, needs, is_name)


def has_header(path: Path, needs: RequiredFields) -> bool:
    with suppress(UnusableInputError), open_table(path, needs):
        return True
    return False


def encoding_of(content: bytes, name: str) -> str:
    """The likeliest of `ENCODINGS`. UTF-8 wins where it fits, as text is seldom valid UTF-8 by chance."""
    matches = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=0.5)
    if not (encodings := [match.encoding for match in matches]):
        raise UnusableInputError(Text("tables.not_text", name=name))
    return "utf_8_sig" if "utf_8" in encodings else encodings[0]


def _line_reader(name: str, opener: Opener, stack: ExitStack) -> Callable[[], Iterator[str]]:
    """A function that gives the decoded lines, from the start each time that it is called."""
    with opener() as file:
        sample = file.read(SAMPLED_BYTES)
    # A sample is cut at an ASCII byte, so as not to split a character.
    end = len(sample.rstrip(bytes(range(128, 256)))) if len(sample) == SAMPLED_BYTES else None
    encoding = encoding_of(sample[:end], name)
    return lambda: delimited.lines_of(stack.enter_context(io.TextIOWrapper(opener(), encoding, newline="")))


def _raw_tables(name: str, opener: Opener, stack: ExitStack) -> list[RawTable]:
    """A text file as each of the `SEPARATORS` would cut it."""
    lines = _line_reader(name, opener, stack)
    return [RawTable(delimited.cells(name, lines(), separator), is_guess=True) for separator in SEPARATORS]


def _open_zip(path: Path, largest: int, refusal: str = "tables.archive.bad_zip") -> zipfile.ZipFile:
    with refusing(refusal, zipfile.BadZipFile, NotImplementedError, OSError, name=path.name):
        archive = zipfile.ZipFile(path)
    if sum(m.file_size for m in archive.infolist() if not _is_verbatim(m.filename)) > largest:
        archive.close()
        raise delimited.too_large(path.name, largest)
    return archive


def _is_verbatim(member: str) -> bool:
    """Whether a member is a GBIF download's second copy of its records, as they were first published."""
    return PurePosixPath(member).name == "verbatim.txt"


def _zipped_tables(
    name: str, archive: zipfile.ZipFile, needs: RequiredFields, is_name: IsName | None, stack: ExitStack
) -> TableFile:
    """The tables of a Darwin Core Archive, or of a plain zip file. Nothing is unpacked to disk."""
    members = [m.filename for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]

    def open_member(member: str) -> Any:
        # These errors mean that it is encrypted, or packed by an unknown method.
        with refusing("tables.archive.bad_zip", RuntimeError, OSError, name=name):
            return io.BufferedReader(archive.open(member), 1 << 20)

    def checked(member: str) -> Opener:
        if member not in members:
            raise UnusableInputError(Text("tables.archive.no_member", name=name, member=member))
        if (size := archive.getinfo(member).file_size) > LARGEST_UNPACKED:
            raise delimited.too_large(member, LARGEST_UNPACKED)
        delimited.check_size(member, opener := partial(open_member, member), size)
        return opener

    if meta := next((member for member in members if PurePosixPath(member).name == "meta.xml"), None):
        return darwin_core.tables(name, meta, lambda member: stack.enter_context(checked(member)()), needs)
    texts = [m for m in members if m.lower().endswith(TEXT_SUFFIXES) and not _is_verbatim(m)]
    if not texts:
        raise UnusableInputError(Text("tables.archive.no_table", name=name))
    if len(texts) > MOST_MEMBERS:
        raise UnusableInputError(Text("tables.archive.too_many_tables", name=name, limit=MOST_MEMBERS))
    file = find_tables(name, {m: _raw_tables(m, checked(m), stack) for m in texts}, needs, is_name)
    others = [m for m in members if m.lower().endswith(SUFFIXES) and not m.lower().endswith(TEXT_SUFFIXES)]
    file.skipped.extend(Text("tables.skipped.packed", name=member) for member in others)
    return file


def _sheets(path: Path, largest: int, stack: ExitStack) -> dict[str, Sequence[RawTable]]:
    import openpyxl

    # openpyxl passes on whatever a damaged part makes its parsers raise.
    refusing_damage = partial(refusing, "tables.bad_workbook", Exception, name=path.name)

    def lines(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # The size that a sheet declares may be out of date.
        with refusing_damage():
            yield from (list(map(as_text, row)) for row in sheet.iter_rows(values_only=True))

    _open_zip(path, largest, "tables.bad_workbook").close()
    warnings.filterwarnings("ignore", module="openpyxl")  # The warnings are about styles.
    with refusing_damage():
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    stack.callback(book.close)
    return {sheet.title: [RawTable(lines(sheet))] for sheet in book.worksheets}


def _json_table(name: str, lines: Callable[[], Iterator[str]], needs: RequiredFields) -> Table:
    """JSON Lines as a table, with a column for every key that any line has."""
    columns = list(dict.fromkeys(key for row in _json_rows(lines(), needs) for key in row.given)) or ["line"]

    def cells(row: Row) -> list[str]:
        values = [as_text(row.given.get(column)) for column in columns]
        return FaultyCells(values, row.fault) if row.fault else values

    return Table(name, columns, map(cells, _json_rows(lines(), needs)), _json_rows(lines(), needs))


def _json_rows(lines: Iterable[str], needs: RequiredFields) -> Iterator[Row]:
    for line in filter(str.strip, lines):
        try:
            given = json.loads(line, parse_constant=str)
        except ValueError, RecursionError:
            given = None
        if isinstance(given, dict):
            yield json_row(given, needs)
        else:
            yield Row({"line": line.strip()}, {}, Text("tables.fault.not_an_object"))
