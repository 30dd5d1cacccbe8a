"""Finding the header of each sheet or text file, under whatever stands above it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from retrieval.errors import UnusableInputError
from retrieval.tables.headings import Needs, distinct, recognise
from retrieval.tables.table import Table, TableFile

HEADER_WITHIN = 30
IsName = Callable[[str], bool] | None


@dataclass(frozen=True)
class Grid:
    """Lines of cells whose header is yet to be found."""

    top: list[list[str]]
    rest: Iterator[list[str]]

    @classmethod
    def whole(cls, lines: Iterator[list[str]]) -> Grid:
        return cls(list(islice(lines, HEADER_WITHIN)), lines)

    @classmethod
    def of(cls, lines: Iterator[list[str]]) -> Grid:
        """For text that is cut at a guessed separator. A fault counts only if the guess is taken."""
        top: list[list[str]] = []
        try:
            top.extend(islice(lines, HEADER_WITHIN))
        except UnusableInputError as error:
            return cls(top, _raising(error))
        return cls(top, lines)


def _raising(error: UnusableInputError) -> Iterator[list[str]]:
    yield from ()
    raise error


def tabulate(name: str, parts: dict[str, Sequence[Grid]], needs: Needs, is_name: IsName) -> TableFile:
    """`parts` has each sheet or member by name, as cut by each possible separator.

    With `is_name`, a column of names needs no heading, if no part has a header.
    """
    found = {part: _headed(part, grids, needs) for part, grids in parts.items()}
    if is_name and not any(found.values()):
        found = {part: _headless(part, grids, is_name) for part, grids in parts.items()}
    if not any(found.values()):
        raise _no_header(name, [grid for grids in parts.values() for grid in grids], needs)
    unread = {part: _lines(parts[part][0]) for part, table in found.items() if table is None}
    skipped = [
        f"“{part}” was not read, as it lacks {needs.in_words} (lines: {count:,})."
        for part, count in unread.items()
        if count
    ]
    return TableFile([table for table in found.values() if table], skipped)


def _headed(name: str, grids: Sequence[Grid], needs: Needs) -> Table | None:
    """The header is the line with the most known headings: a title may hold one or two."""
    headers = [
        (len(fields), grid, at)
        for grid in grids
        for at, cells in enumerate(grid.top)
        if needs.met_by(fields := recognise(cells))
    ]
    if not headers:
        return None
    _, grid, at = max(headers, key=lambda header: header[0])
    return Table(name, distinct(grid.top[at]), chain(grid.top[at + 1 :], grid.rest))


def _headless(name: str, grids: Sequence[Grid], is_name: Callable[[str], bool]) -> Table | None:
    hits = Counter(
        (number, column)
        for number, grid in enumerate(grids)
        for cells in grid.top
        for column, cell in enumerate(cells)
        if is_name(cell.strip())
    )
    if not hits:
        return None
    (((number, column), _),) = hits.most_common(1)
    lines = chain(grids[number].top, grids[number].rest)
    width = max(column + 1, *map(len, grids[number].top))
    return Table(name, distinct(["species" * (n == column) for n in range(width)]), lines)


def _lines(grid: Grid) -> int:
    count = 0
    with suppress(UnusableInputError):
        for cells in chain(grid.top, grid.rest):
            count += any(map(str.strip, cells))
    return count


def _no_header(name: str, grids: Sequence[Grid], needs: Needs) -> UnusableInputError:
    lines = [[cell.strip() for cell in cells] for grid in grids for cells in grid.top]
    likeliest = max(filter(any, lines), key=lambda cells: (len(recognise(cells)), len(cells) > 1), default=[])
    if not likeliest:
        return UnusableInputError(f"{name} has no header that I recognise. It needs {needs.in_words}.")
    lacking = " or ".join(f"“{field}”" for field in needs.lacking(recognise(likeliest)))
    return UnusableInputError(
        f"{name} has no {lacking} column (I see: {', '.join(likeliest)[:120]}). It needs {needs.in_words}."
    )
