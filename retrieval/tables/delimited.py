"""Lines of delimited text as cells."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice, tee
from math import inf
from typing import IO, Any

from retrieval.errors import UnusableInputError

LONGEST_LINE, MOST_LINES = 2_000_000, 50_000_000
BLOCK = 1 << 22
csv.field_size_limit(LONGEST_LINE)


def check_size(name: str, content: Callable[[], IO[bytes]], size: int | None, largest: float = inf) -> None:
    """Refuse a table that is past the limits by counting its bytes and line ends, which takes seconds.

    Where its `size` is known, its first block may show that it is far within them.
    """
    read = lines = 0
    with content() as file:
        while block := file.read(BLOCK):
            read, lines = read + len(block), lines + block.count(b"\n")
            if read > largest:
                raise too_large(name, largest)
            if lines > MOST_LINES:
                raise UnusableInputError(f"{name} has more than {MOST_LINES:,} rows, the limit. Split it.")
            if size is not None and 2 * lines * size / read < MOST_LINES:
                return


def too_large(name: str, largest: float) -> UnusableInputError:
    limit = f"{largest / 1e9:g} GB" if largest >= 1e9 else f"{largest / 1e6:g} MB"
    return UnusableInputError(f"{name} unpacks to more than the limit of {limit}. Split it.")


def lines_of(file: IO[str]) -> Iterator[str]:
    """A file with no line ends is never read whole."""
    return iter(partial(file.readline, LONGEST_LINE), "")


def cells(name: str, lines: Iterator[str], separator: str, quote: str = '"') -> Iterator[list[str]]:
    if not quote:
        return (line.rstrip("\r\n").split(separator) for line in lines)
    return _tabbed(name, lines) if separator + quote == '\t"' else _quoted(name, lines, separator, quote)


def _quoted(name: str, lines: Iterator[str], separator: str, quote: str) -> Iterator[list[str]]:
    dialect: dict[str, Any] = {"delimiter": separator, "quotechar": quote, "skipinitialspace": True}
    lines, again = tee(lines)
    reader, start = csv.reader(lines, **dialect), 0
    try:
        for row in reader:
            # Stray quotes within a line do no harm, but one left open would swallow the rows after it.
            if len(written := list(islice(again, reader.line_num - start))) > 1:
                next(csv.reader(written, strict=True, **dialect))
            start = reader.line_num
            yield row
    except csv.Error as error:
        raise _unclosed(name, start + 1) from error


def _tabbed(name: str, lines: Iterator[str]) -> Iterator[list[str]]:
    """Spreadsheets quote some cells. GBIF quotes none, so there even an opening quote is text."""
    number, held = 0, []
    for line in lines:
        held = [line]
        while held:
            line, number = held.pop(), number + 1
            plain = line.rstrip("\r\n").split("\t")
            if not (line.startswith('"') or '\t"' in line):
                yield plain
                continue
            try:
                yield next(csv.reader([line], delimiter="\t", strict=True))
            except csv.Error as error:
                held = list(islice(lines, 1))
                # Unless the next line is a whole row, the cell runs on into it.
                if "end of data" not in str(error) or not held or held[0].count("\t") == len(plain) - 1:
                    yield plain
                    continue
                reader = csv.reader(chain([line], [held.pop()], lines), delimiter="\t", strict=True)
                try:
                    yield next(reader)
                except csv.Error:
                    raise _unclosed(name, number) from error
                number += reader.line_num - 1


def _unclosed(name: str, line: int) -> UnusableInputError:
    return UnusableInputError(f"{name} has a quote that opens on line {line} and is not closed.")
