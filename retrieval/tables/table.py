"""A table's rows, and the fields that its headings stand for."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from retrieval.text import squash

HEADINGS = tomllib.loads(Path(__file__).with_name("headings.toml").read_text(encoding="utf-8"))
TEXT_FIELDS = ("species", "place", "question", "kingdom", "phylum", "family")
TOO_WIDE = "This row has more cells than the header. Put quotes around a value that holds the separator."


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


@dataclass(frozen=True)
class Row:
    given: dict[str, Any]
    """As written, to be passed through."""
    fields: dict[str, Any]
    """The values that Surefinch uses, under the keys of `HEADINGS`."""
    fault: str = ""

    def texts(self) -> dict[str, str]:
        """Its fields as text, which those of JSON Lines need not be."""
        return {field: str(value) for field, value in self.fields.items()}


@dataclass(frozen=True)
class Table:
    columns: list[str]
    cells: Iterator[list[str]]
    """Each row as it was written, for readers of millions. `rows` draws on the same ones."""
    objects: Iterator[Row] | None = None
    """The rows of JSON Lines, which are more than cells."""

    @cached_property
    def fields(self) -> dict[str, int]:
        """The column of each field."""
        return {field: self.columns.index(heading) for field, heading in recognise(self.columns).items()}

    @cached_property
    def rows(self) -> Iterator[Row]:
        return self.objects or self._rows()

    def _rows(self) -> Iterator[Row]:
        columns, fields = self.columns, recognise(self.columns)
        for cells in self.cells:
            trimmed = [cell.strip() for cell in cells]
            if not any(trimmed) or trimmed == columns:
                continue
            if len(columns) == 1:  # A plain list of questions, whose commas nobody thought to quote.
                trimmed = [", ".join(filter(None, trimmed))]
            given = dict(zip(columns, chain(trimmed, [""] * len(columns)), strict=False))
            yield Row(
                given,
                {field: given[heading] for field, heading in fields.items() if field != "history"},
                TOO_WIDE if any(trimmed[len(columns) :]) else "",
            )


def recognise(headings: Iterable[str]) -> dict[str, str]:
    """Which heading stands for each field, whatever its case and spacing."""
    written = {squash(heading): heading for heading in reversed(list(headings))}
    found = {
        field: next((written[name] for name in names.split() if name in written), None)
        for field, names in HEADINGS.items()
    }
    return {field: heading for field, heading in found.items() if heading is not None}


def distinct(cells: Sequence[str]) -> list[str]:
    columns: list[str] = []
    for number, cell in enumerate((cell.strip() for cell in cells), 1):
        columns.append(f"{cell or 'column'}_{number}" if not cell or cell in columns else cell)
    return columns


def json_row(given: dict[str, Any], needs: Needs = QUESTIONS) -> Row:
    fields = {field: given[key] for field, key in recognise(given).items() if given[key] is not None}
    history = fields.get("history", [])
    texts = [value for field, value in fields.items() if field in TEXT_FIELDS]
    if not needs.met_by(fields):
        return Row(given, {}, f"This line needs {needs.in_words.replace('column', 'key')}.")
    if not isinstance(history, list) or not all(isinstance(text, str) for text in (*texts, *history)):
        return Row(given, {}, "Names and messages must be text, and “history” a list of texts.")
    return Row(given, fields)
