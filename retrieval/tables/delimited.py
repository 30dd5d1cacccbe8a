"""Splitting delimited text into cells, and refusing text that is too large."""

import csv
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice, tee
from math import inf
from typing import IO, Any

from retrieval.errors import UnusableInputError
from retrieval.text import Text

LONGEST_LINE, MOST_LINES = 2_000_000, 50_000_000
BLOCK_BYTES = 1 << 22
csv.field_size_limit(LONGEST_LINE)


def check_size(name: str, content: Callable[[], IO[bytes]], size: int | None, largest: float = inf) -> None:
    """Refuse a table that is past the limits. With a known `size`, counting stops once it is well within."""
    read = lines = 0
    with content() as file:
        while block := file.read(BLOCK_BYTES):
            read, lines = read + len(block), lines + block.count(b"\n")
            if read > largest:
                raise too_large(name, largest)
            if lines > MOST_LINES:
                raise UnusableInputError(Text("tables.too_many_rows", name=name, limit=MOST_LINES))
            if size is not None and 2 * lines * size / read < MOST_LINES:
                return


def too_large(name: str, largest: float) -> UnusableInputError:
    if largest >= 1e9:
        return UnusableInputError(Text("tables.over_gigabytes", name=name, limit=largest / 1e9))
    return UnusableInputError(Text("tables.over_megabytes", name=name, limit=largest / 1e6))


def lines_of(file: IO[str]) -> Iterator[str]:
    """A file's lines, cut at `LONGEST_LINE` so that a file with no line ends is never read whole."""
    return iter(partial(file.readline, LONGEST_LINE), "")


def cells(name: str, lines: Iterator[str], separator: str, quote: str = '"') -> Iterator[list[str]]:
    """The cells of each row. `name` is for the error about a quote that is never closed."""
    if not quote:
        return (line.rstrip("\r\n").split(separator) for line in lines)
    return _tabbed(name, lines) if separator + quote == '\t"' else _quoted(name, lines, separator, quote)


def _quoted(name: str, lines: Iterator[str], separator: str, quote: str) -> Iterator[list[str]]:
    dialect: dict[str, Any] = {"delimiter": separator, "quotechar": quote, "skipinitialspace": True}
    lines, raw_lines = tee(lines)
    reader, start = csv.reader(lines, **dialect), 0
    try:
        for row in reader:
            # Stray quotes within a line do no harm, but one left open would swallow the rows after it.
            if len(written := list(islice(raw_lines, reader.line_num - start))) > 1:
                next(csv.reader(written, strict=True, **dialect))
            start = reader.line_num
            yield row
    except csv.Error as error:
        raise UnusableInputError(Text("tables.unclosed_quote", name=name, line=start + 1)) from error


def _tabbed(name: str, lines: Iterator[str]) -> Iterator[list[str]]:
    """Tab-separated rows. Spreadsheets quote some cells, but in GBIF's files an opening quote is text."""
    number = 0
    for line in lines:
        pending = [line]
        while pending:
            line, number = pending.pop(), number + 1
            plain = line.rstrip("\r\n").split("\t")
            if not (line.startswith('"') or '\t"' in line):
                yield plain
                continue
            try:
                yield next(csv.reader([line], delimiter="\t", strict=True))
            except csv.Error as error:
                pending = list(islice(lines, 1))
                # Unless the next line is a whole row, the cell runs on into it.
                if "end of data" not in str(error) or not pending or pending[0].count("\t") == len(plain) - 1:
                    yield plain
                    continue
                reader = csv.reader(chain([line], [pending.pop()], lines), delimiter="\t", strict=True)
                try:
                    yield next(reader)
                except csv.Error:
                    raise UnusableInputError(Text("tables.unclosed_quote", name=name, line=number)) from error
                number += reader.line_num - 1
