"""Finding the header of each sheet or text file, under whatever stands above it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from retrieval.errors import UnusableInputError
from retrieval.tables.headings import RequiredFields, excerpt, recognise, unique_headings
from retrieval.tables.table import Table, TableFile
from retrieval.text import Text

HEADER_WITHIN = 30
IsName = Callable[[str], bool]


class RawTable:
    """Lines of cells whose header is yet to be found among the `top` ones.

    Where the separator is a guess, an error in those lines is raised only if the guess is taken.
    """

    def __init__(self, lines: Iterator[list[str]], is_guess: bool = False) -> None:
        self.top: list[list[str]] = []
        self.rest = lines
        try:
            self.top.extend(islice(lines, HEADER_WITHIN))
        except UnusableInputError as error:
            if not is_guess:
                raise
            self.rest = _raising(error)

    def lines(self, start: int = 0) -> Iterator[list[str]]:
        return chain(self.top[start:], self.rest)


def _raising(error: UnusableInputError) -> Iterator[list[str]]:
    yield from ()
    raise error


def find_tables(
    name: str, parts: dict[str, Sequence[RawTable]], needs: RequiredFields, is_name: IsName | None
) -> TableFile:
    """The tables among `parts`, which has each sheet or member by name, as cut by each possible separator.

    With `is_name`, a column of names needs no heading, if no part has a header.
    """
    found = {part: _with_header(part, candidates, needs) for part, candidates in parts.items()}
    if is_name and not any(found.values()):
        found = {part: _without_header(part, candidates, is_name) for part, candidates in parts.items()}
    if not any(found.values()):
        raise UnusableInputError(_why_no_header(name, list(chain(*parts.values())), needs))
    skipped = [
        Text("tables.skipped.no_header", name=part, needs=needs.description, lines=lines)
        for part, table in found.items()
        if table is None and (lines := _count_lines(parts[part][0]))
    ]
    return TableFile([table for table in found.values() if table], skipped)


def _with_header(name: str, candidates: Sequence[RawTable], needs: RequiredFields) -> Table | None:
    """The table under the line with the most known headings, as a title may hold one or two."""
    headers = [
        (len(fields), raw, line)
        for raw in candidates
        for line, cells in enumerate(raw.top)
        if needs.met_by(fields := recognise(*cells))
    ]
    if not headers:
        return None
    _, raw, line = max(headers, key=lambda header: header[0])
    return Table(name, unique_headings(raw.top[line]), raw.lines(line + 1))


def _without_header(name: str, candidates: Sequence[RawTable], is_name: IsName) -> Table | None:
    """A table whose "species" column is the one that holds the most names."""
    names = Counter(
        (raw, column)
        for raw in candidates
        for cells in raw.top
        for column, cell in enumerate(cells)
        if is_name(cell.strip())
    )
    if not names:
        return None
    raw, column = max(names, key=names.__getitem__)
    header = ["species" if n == column else "" for n in range(max(map(len, raw.top)))]
    return Table(name, unique_headings(header), raw.lines())


def _count_lines(raw: RawTable) -> int:
    count = 0
    with suppress(UnusableInputError):
        for cells in raw.lines():
            count += any(map(str.strip, cells))
    return count


def _why_no_header(name: str, candidates: Sequence[RawTable], needs: RequiredFields) -> Text:
    lines = [[cell.strip() for cell in cells] for raw in candidates for cells in raw.top]
    likeliest = max(
        filter(any, lines), key=lambda cells: (len(recognise(*cells)), len(cells) > 1), default=[]
    )
    if not likeliest:
        return Text("tables.no_header", name=name, needs=needs.description)
    lacking, header = tuple(needs.lacking(recognise(*likeliest))), excerpt(likeliest)
    return Text("tables.no_column", name=name, fields=lacking, header=header, needs=needs.description)
