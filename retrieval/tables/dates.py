"""Dates as people spell them in tables. Only what is sure is kept, which may be the year alone."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import cache

from retrieval.normalization import fold

UNKNOWN = 99
"""Stands for a month or a day that is not known. It sorts last, as the record may be of any."""
NO_DATE, EARLIEST_YEAR = 0, 1600
YEAR_FIRST = re.compile(r"(\d{4})(?:[-/. ]+(\d\d?)(?:[-/. ]+(\d\d?))?|(\d\d)(\d\d))?(?:\.0)?")
YEAR_LAST = re.compile(r"(?:(\d\d?)[-/. ]+)?(\d\d?)[-/. ]+(\d{4})")
INTERVAL = re.compile(r"(\d{4}(?:-[^/]+)?)/(\d{4}(?:-[^/]+)?|(?<=-\d\d/)\d\d(?:-\d\d)?)")
TIME_OF_DAY = re.compile(r"(?:T|,? )\d\d?:\d\d[^/]*")
ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
LANGUAGES = ("en", "es")


def day_numbers(cells: Sequence[str]) -> list[int]:
    """Each cell of a column as a number that sorts by date, such as 20200314, 20209999 or `NO_DATE`.

    Whether 03/04/2020 is in March or April is settled by the rest of the column, if that has only one order.
    """
    cells = [TIME_OF_DAY.sub("", cell).strip() for cell in cells]
    pairs = [(int(m[1]), int(m[2])) for cell in cells if (m := YEAR_LAST.fullmatch(cell)) and m[1]]
    day_first, month_first = any(a > 12 for a, _ in pairs), any(b > 12 for _, b in pairs)
    order = None if day_first == month_first else day_first
    today = date.today()
    return [_number(_parts(cell, order), today) for cell in cells]


def iso(number: int) -> str:
    """A day number in ISO form, to the day, the month or the year."""
    year, month, day = number // 10_000, number // 100 % 100, number % 100
    return "-".join(f"{part:02}" for part in (year, month, day) if part != UNKNOWN) if number else ""


def _parts(cell: str, day_first: bool | None) -> tuple[int, ...]:
    """The year, the month and the day, as far as they are sure."""
    if interval := INTERVAL.fullmatch(cell):  # Darwin Core's "2019-05-01/2019-06-03" or "2019-05-01/03".
        start, end = _parts(interval[1], None), tuple(map(int, re.findall(r"\d+", interval[2])[:3]))
        end = end if end[0] >= EARLIEST_YEAR else start[: -len(end)] + end
        return start[
            : next((n for n, (a, b) in enumerate(zip(start, end, strict=False)) if a != b), len(end))
        ]
    if match := YEAR_FIRST.fullmatch(cell):
        return tuple(map(int, filter(None, match.groups())))
    if match := YEAR_LAST.fullmatch(cell):
        first, second, year = int(match[1] or 0), int(match[2]), int(match[3])
        if not match[1]:
            return year, second
        if first > 12 or second > 12 or first == second:
            return year, min(first, second), max(first, second)
        return (year,) if day_first is None else (year, second, first) if day_first else (year, first, second)
    words = re.findall(r"\d+|[a-z]+", fold(cell))
    years = [int(word) for word in words if word.isdigit() and len(word) == 4]
    months = [_months()[word] for word in words if word in _months()]
    days = [int(word) for word in words if word.isdigit() and len(word) <= 2]
    if len(years) != 1:
        return ()
    return (*years, *months, *(days if len(days) == 1 else ())) if len(months) == 1 else (years[0],)


def _number(parts: tuple[int, ...], today: date) -> int:
    """An impossible day or month is dropped, and a date in the future is none."""
    for known in range(len(parts), 0, -1):
        with suppress(ValueError):
            earliest = date(*(*parts[:known], 1, 1)[:3])
            year, month, day = (*parts[:known], UNKNOWN, UNKNOWN)[:3]
            return (
                year * 10_000 + month * 100 + day if year >= EARLIEST_YEAR and earliest <= today else NO_DATE
            )
    return NO_DATE


@cache
def _months() -> dict[str, int]:
    """The months by their names, in full and short, and by the Roman numerals of specimen labels."""
    from babel.dates import get_month_names

    names = {
        fold(name)[:letters]: number
        for language in LANGUAGES
        for number, name in get_month_names("wide", locale=language).items()
        for letters in (3, 4, None)
    }
    return names | {numeral: number for number, numeral in enumerate(ROMAN, 1)}
