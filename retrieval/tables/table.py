"""The rows of a table. Each is passed on, with its fault if it has one, so that none can vanish."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Any

from retrieval.tables.headings import GROUP_FIELDS, QUESTIONS, Needs, localities, recognise

TEXT_FIELDS = ("species", "scientific", "place", "question", *GROUP_FIELDS)
TOO_WIDE = "This row has more cells than the header. Put quotes around a value that holds the separator."
SAMPLED_ROWS = 1_000


@dataclass(frozen=True)
class Row:
    given: dict[str, Any]
    """As written, to be passed through."""
    fields: dict[str, Any]
    """The values that Surefinch uses, under the field names of vocabulary.toml."""
    fault: str = ""

    def texts(self) -> dict[str, str]:
        """Its fields as text, which those of JSON Lines need not be. JSON can also spell half a character."""
        return {name: str(value).encode(errors="replace").decode() for name, value in self.fields.items()}


class Faulty(list[str]):
    """The cells of a row that cannot be used, with a sentence that says why."""

    def __init__(self, cells: Iterable[str], fault: str) -> None:
        super().__init__(cells)
        self.fault = fault


@dataclass
class Table:
    """One sheet of a workbook, one file of an archive, or a whole text file."""

    name: str
    columns: list[str]
    lines: Iterator[list[str]]
    """What stands under the header, as it was written."""
    objects: Iterator[Row] | None = None
    """The rows of JSON Lines, which are more than cells."""
    row_type: str = ""
    """What a Darwin Core Archive says that its rows are: "Occurrence", "Distribution" and so on."""
    read: int = field(default=0, init=False)
    """How many rows `cells` has given so far."""

    @cached_property
    def fields(self) -> dict[str, int]:
        """The column of each field."""
        return {name: self.columns.index(heading) for name, heading in recognise(self.columns).items()}

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first rows, to tell what the table holds. `cells` still gives them."""
        return list(islice(self._tidy, SAMPLED_ROWS))

    @cached_property
    def cells(self) -> Iterator[list[str]]:
        """Each row, as wide as the header, for readers of millions. `rows` draws on the same ones."""
        return self._counted()

    @cached_property
    def rows(self) -> Iterator[Row]:
        return self.objects or self.rows_of(self.cells)

    def rows_of(self, lines: Iterable[list[str]]) -> Iterator[Row]:
        headings = {name: self.columns[n] for name, n in self.fields.items() if name != "history"}
        local = [c for c in localities(self.columns) if c not in headings.values()]
        for cells in lines:
            given = dict(zip(self.columns, map(str.strip, cells), strict=True))
            fields = {name: given[heading] for name, heading in headings.items()}
            if local and not fields["locality"]:
                fields["locality"] = next(filter(None, map(given.get, local)), "")
            yield Row(given, fields, cells.fault if isinstance(cells, Faulty) else "")

    def _counted(self) -> Iterator[list[str]]:
        for cells in chain(self.sample, self._tidy):
            self.read += 1
            yield cells

    @cached_property
    def _tidy(self) -> Iterator[list[str]]:
        return _tidied(self.lines, self.columns)


def _tidied(lines: Iterable[list[str]], columns: list[str]) -> Iterator[list[str]]:
    """Empty lines and repeats of the header are no rows."""
    width = len(columns)
    for cells in lines:
        if isinstance(cells, Faulty):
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
            yield Faulty(cells[:width], TOO_WIDE)
        else:
            yield (cells + [""] * width)[:width]


@dataclass(frozen=True)
class TableFile:
    """All the tables of one file."""

    tables: list[Table]
    skipped: list[str]
    """A sentence for each sheet or member that is not among them."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for table in self.tables for column in table.columns))

    @property
    def fields(self) -> set[str]:
        return {name for table in self.tables for name in table.fields}

    @cached_property
    def rows(self) -> Iterator[Row]:
        return chain.from_iterable(table.rows for table in self.tables)


def json_row(given: dict[str, Any], needs: Needs = QUESTIONS) -> Row:
    fields = {name: given[key] for name, key in recognise(given).items() if given[key] is not None}
    history = fields.get("history", [])
    texts = [value for name, value in fields.items() if name in TEXT_FIELDS]
    if not needs.met_by(fields):
        return Row(given, {}, f"This line needs {needs.in_words.replace('column', 'key')}.")
    if not isinstance(history, list) or not all(isinstance(text, str) for text in (*texts, *history)):
        return Row(given, {}, "Names and messages must be text, and “history” a list of texts.")
    return Row(given, fields)
