"""Reading a publisher's table by the names of its columns, whatever their order and however many more."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from operator import itemgetter
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal
from zipfile import ZipFile, ZipInfo

from retrieval.errors import UnusableInputError
from retrieval.text import Text

LONGEST_CELL = 10_000_000


def by_name(rows: Iterable[Sequence[Any]], file: str, columns: str) -> Iterator[tuple[Any, ...]]:
    """The cells of `columns`, which has spaces or bars between its headings. The first row is the header.

    A heading that ends in "?" is optional, and its cells are empty if the table lacks it.
    """
    rows = iter(rows)
    header = [str(heading or "").strip().casefold() for heading in next(rows, ())]
    positions = []
    for column in columns.split("|" if "|" in columns else None):
        heading = column.removesuffix("?").casefold()
        if heading not in header and not column.endswith("?"):
            raise UnusableInputError(Text("packs.cause.no_column", file=file, column=column))
        positions.append(header.index(heading) if heading in header else len(header))
    pick, width = itemgetter(*positions), max(positions) + 1
    for row in filter(None, rows):
        yield pick(row if len(row) >= width else [*row, *[""] * (width - len(row))])


def delimited(
    stream: IO[bytes], file: str, columns: str, delimiter: str = ",", encoding: str = "utf-8-sig"
) -> Iterator[tuple[str, ...]]:
    """As `by_name`, from a text file, which is then closed. Only comma-separated files quote their cells."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if delimiter == "," else csv.QUOTE_NONE
    with io.TextIOWrapper(stream, encoding, errors="replace", newline="") as text:
        yield from by_name(csv.reader(text, delimiter=delimiter, quoting=quoting), file, columns)


def file_like(folder: Path, pattern: str) -> Path:
    if found := sorted(folder.glob(pattern)):
        return found[-1]
    raise UnusableInputError(Text("packs.cause.no_file", file=pattern))


def member_like(archive: ZipFile, pattern: str) -> ZipInfo:
    """The file in an archive whose name fits, in any folder. Of several versions, the latest."""
    found = [member for member in archive.infolist() if fnmatch(PurePosixPath(member.filename).name, pattern)]
    if not found:
        raise UnusableInputError(Text("packs.cause.no_file", file=pattern))
    return max(found, key=lambda member: [int(number) for number in re.findall(r"\d+", member.filename)])


def split(cell: str, separator: str) -> list[str]:
    """The items of a cell that holds a list."""
    return [item for part in cell.split(separator) if (item := part.strip())]
