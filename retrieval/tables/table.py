"""The rows of a table. Each is passed on, with its fault if it has one, so that none can vanish."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

from retrieval.tables.headings import GROUP_FIELDS, QUESTIONS, RequiredFields, localities, recognise
from retrieval.text import Text

TEXT_FIELDS = ("species", "scientific", "place", "question", *GROUP_FIELDS)
TOO_WIDE, ORPHAN = Text("tables.fault.too_wide"), Text("tables.fault.orphan")
SAMPLED_ROWS = 1_000


def as_text(value: object) -> str:
    """A value from JSON or a workbook as valid text, since either can spell half a character."""
    return "" if value is None else str(value).encode(errors="replace").decode()


@dataclass(frozen=True)
class Row:
    given: dict[str, Any]
    """The cells as they were written, by heading, to be copied to the output."""
    fields: dict[str, Any]
    """The values that Surefinch uses, under the field names of vocabulary.toml."""
    fault: Text | None = None

    def texts(self) -> dict[str, str]:
        """The fields as text, which those of JSON Lines need not be."""
        return {name: as_text(value) for name, value in self.fields.items()}


class FaultyCells(list[str]):
    """The cells of a row that cannot be used, with a sentence that says why."""

    def __init__(self, cells: Iterable[str], fault: Text) -> None:
        super().__init__(cells)
        self.fault = fault


@dataclass
class Table:
    """One sheet of a workbook, one file of an archive, or a whole text file."""

    name: str
    columns: list[str]
    lines: Iterator[list[str]]
    """What stands under the header, as it was written."""
    json_rows: Iterator[Row] | None = None
    """The rows of JSON Lines, whose values may be lists and numbers."""
    row_type: str = ""
    """What a Darwin Core Archive says that its rows are: "Occurrence", "Distribution" and so on."""

    def __post_init__(self) -> None:
        self._unread = _tidied(self.lines, self.columns)

    @cached_property
    def fields(self) -> dict[str, int]:
        """The column of each field."""
        return {name: self.columns.index(heading) for name, heading in recognise(*self.columns).items()}

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first rows, to tell what the table holds. `cells` still gives them."""
        return list(islice(self._unread, SAMPLED_ROWS))

    @cached_property
    def cells(self) -> Iterator[list[str]]:
        """Each row once, as wide as the header. For millions of rows, this is faster than `rows`."""
        return chain(self.sample, self._unread)

    def rows(self) -> Iterator[Row]:
        """The remaining `cells`, with each value under its heading and under its field."""
        headings = {name: self.columns[n] for name, n in self.fields.items() if name != "history"}
        other_localities = [c for c in localities(self.columns) if c not in headings.values()]
        for cells in self.cells:
            given = dict(zip(self.columns, map(str.strip, cells), strict=True))
            fields = {name: given[heading] for name, heading in headings.items()}
            if other_localities and not fields["locality"]:
                fields["locality"] = next(filter(None, map(given.get, other_localities)), "")
            yield Row(given, fields, cells.fault if isinstance(cells, FaultyCells) else None)


def _tidied(lines: Iterable[list[str]], columns: list[str]) -> Iterator[list[str]]:
    """The lines cut or padded to the header's width, without empty ones and repeats of the header."""
    width = len(columns)
    for cells in lines:
        if isinstance(cells, FaultyCells):
            yield cells
            continue
        first = cells[0].strip() if cells else ""
        if first in ("", columns[0]) and (
            not any(map(str.strip, cells)) or [cell.strip() for cell in cells] == columns
        ):
            continue
        if len(cells) == width:
            yield cells
        elif width == 1:  # A plain list of questions, whose commas nobody thought to quote.
            yield [", ".join(filter(None, map(str.strip, cells)))]
        elif any(map(str.strip, cells[width:])):
            yield FaultyCells(cells[:width], TOO_WIDE)
        else:
            yield (cells + [""] * width)[:width]


@dataclass(frozen=True)
class TableFile:
    """All the tables of one file."""

    tables: list[Table]
    skipped: list[Text]
    """A sentence for each sheet or member that is not among them."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for table in self.tables for column in table.columns))

    @property
    def fields(self) -> set[str]:
        return {name for table in self.tables for name in table.fields}

    @cached_property
    def rows(self) -> Iterator[Row]:
        return chain.from_iterable(table.json_rows or table.rows() for table in self.tables)


def json_row(given: dict[str, Any], needs: RequiredFields = QUESTIONS) -> Row:
    """A JSON object as a row, which has a fault if a field is missing or of the wrong type."""
    fields = {name: given[key] for name, key in recognise(*given).items() if given[key] is not None}
    history = fields.get("history", [])
    texts = [value for name, value in fields.items() if name in TEXT_FIELDS]
    if not needs.met_by(fields):
        return Row(given, {}, Text("tables.fault.no_key", needs=needs.description))
    if not isinstance(history, list) or not all(isinstance(text, str) for text in (*texts, *history)):
        return Row(given, {}, Text("tables.fault.not_text"))
    return Row(given, fields)
