"""Reading a table of occurrence records, or of their counts. It may have millions of rows."""

import re
from array import array
from collections.abc import Callable, Sequence
from itertools import takewhile
from math import nan
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from retrieval.evidence import PRESENCES
from retrieval.places.coordinates import NOWHERE, degrees, locate
from retrieval.places.gazetteer import Place
from retrieval.sources.imports.contents import Contents
from retrieval.tables.dates import NO_DATE, TIME_OF_DAY, day_numbers
from retrieval.tables.headings import ANY_PLACE, MISSING, NAME_FIELDS, PLACE_FIELDS, SPECIES_LIST
from retrieval.tables.places import location_of
from retrieval.tables.statuses import STATUS_FIELDS, status_of
from retrieval.tables.table import FaultyCells, Table
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

SIGHTING_FIELDS = {"latitude", "date", "observer", "record_id", "locality"}
"""Beside any of these, a "count" is of the individuals that were seen, and not of records."""
WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.' \u00a0\u202f]\d{3}){1,3}|\d{1,12})(?:[.,]0{1,2})?")
WITH_EXPONENT = re.compile(r"(?i)\d(?:[.,]\d+)?e\+?0?\d")
DATE_PARTS = ("year", "month", "day")
POINT_DEGREES = 0.01
Integers = NDArray[np.int64]


class Categorical(NamedTuple):
    """Some fields of every row: their distinct values, and the index of the one that each row has."""

    values: list[dict[str, str]]
    codes: NDArray[np.integer]

    def map(self, read: Callable[[dict[str, str]], int]) -> Integers:
        """The result of `read` for every row, computed once for each distinct value."""
        return np.array([read(fields) for fields in self.values], dtype=np.int64)[self.codes]


def add_records(
    table: Table, contents: Contents, within: Place | None = None, only: Taxon | None = None
) -> None:
    """Add a table's wild records. `within` and `only` are the place and the taxon where it gives none."""
    (names, places, statuses, dates), lon, lat = _columns(table, contents)
    all_places, is_named = contents.library.gazetteer.places, SPECIES_LIST.met_by(table.fields)

    def taxon_in(fields: dict[str, str]) -> int:
        number = contents.number(only) if only and not is_named else contents.taxon(fields, or_group=True)
        return NOWHERE if number is None else number

    count_field = "records" if {"records", *SIGHTING_FIELDS} & set(table.fields) else "count"
    taxon, records = names.map(taxon_in), _wild_records(statuses, count_field, contents)
    stated, by_gadm_id = _stated_places(places, within, contents)
    kept = (taxon != NOWHERE) & (records > 0)
    contents.rows.used += int(kept.sum())
    contents.rows.leave_out("tables.left_out.unknown_name", rows=int((records[~kept] > 0).sum()))
    taxon, records, stated, lon, lat = taxon[kept], records[kept], stated[kept], lon[kept], lat[kept]
    place = locate(all_places, stated, lon, lat)
    contents.totals["imports.total.records"] += int(records.sum())
    contents.totals["imports.total.placed_by_gadm_id"] += int(records[by_gadm_id[kept]].sum())
    contents.totals["imports.total.no_country"] += int(records[place == NOWHERE].sum())
    contents.totals["imports.total.placed_by_coordinates"] += int(records[place != stated].sum())

    # A taxon and its place, or its point, are packed into one integer, which numpy groups much faster.
    pairs, pair = np.unique(taxon * (len(all_places) + 1) + place + 1, return_inverse=True)
    totals, latest = np.bincount(pair, records), np.full(len(pairs), NO_DATE)
    np.maximum.at(latest, pair, _days(dates)[kept])
    for packed, total, day in zip(pairs.tolist(), totals.tolist(), latest.tolist(), strict=True):
        number, index = divmod(packed, len(all_places) + 1)
        key = number, all_places[index - 1].key if index else ""
        contents.counts[key] += int(total)
        contents.latest[key] = max(day, contents.latest.get(key, NO_DATE))
    located = ~np.isnan(lon)
    named = np.unique(np.column_stack([taxon, place])[~located & (place != NOWHERE)], axis=0).tolist()
    contents.unlocated |= {(number, all_places[index].key) for number, index in named}
    x, y = (np.round(axis[located] / POINT_DEGREES).astype(np.int64) for axis in (lon, lat))
    _, first = np.unique((taxon[located] * 100_000 + x) * 100_000 + y, return_index=True)
    rounded = ((axis[first] * POINT_DEGREES).round(2).tolist() for axis in (x, y))
    contents.points += zip(taxon[located][first].tolist(), *rounded, strict=True)


def _columns(table: Table, contents: Contents) -> tuple[list[Categorical], NDArray[Any], NDArray[Any]]:
    """The names, places, statuses and dates of all rows, and their coordinates, in one pass."""
    # Localities are many, and are read only where nothing else gives the place.
    place_fields = PLACE_FIELDS if {*PLACE_FIELDS, "latitude"} & set(table.fields) else ANY_PLACE
    groups = (NAME_FIELDS, place_fields, STATUS_FIELDS, ("date", *DATE_PARTS))
    parts = [[field for field in group if field in table.fields] for group in groups]
    blank = len(table.columns)
    date_column = table.fields.get("date", blank)

    def getter(fields: Sequence[str]) -> Any:
        """Picks the cells of `fields`, and two blank ones so that the result is always a tuple."""
        return itemgetter(*(table.fields.get(field, blank) for field in fields), blank, blank)

    coders = [(getter(fields), dict[tuple[str, ...], int](), array("i")) for fields in parts]
    position, coordinates = getter(("longitude", "latitude")), array("d")
    label, unit = str(Text("imports.progress.label")), str(Text("imports.progress.unit"))
    for cells in tqdm(table.cells, label, unit=unit, delay=2, leave=False):
        if isinstance(cells, FaultyCells):
            contents.rows.leave_out_faulty(cells.fault)
            continue
        cells.append("")
        if ":" in cells[date_column]:  # With their times of day, nearly all dates would be distinct.
            cells[date_column] = TIME_OF_DAY.sub("", cells[date_column])
        for pick, distinct, codes in coders:
            codes.append(distinct.setdefault(pick(cells), len(distinct)))
        x, y, _, _ = position(cells)
        try:
            coordinates.extend((float(x), float(y)) if x else (nan, nan))
        except ValueError:
            coordinates.extend((degrees(x), degrees(y)))
    lon, lat = np.array(coordinates).reshape(-1, 2).T
    # Zero and zero is how databases say that they have no coordinates.
    unusable = ~((np.abs(lon) <= 180) & (np.abs(lat) <= 90)) | ((lon == 0) & (lat == 0))
    contents.bad_coordinates += int((unusable & ~np.isnan(lon)).sum())
    columns = [
        Categorical([dict(zip(fields, map(str.strip, k), strict=False)) for k in distinct], np.array(codes))
        for fields, (_, distinct, codes) in zip(parts, coders, strict=True)
    ]
    return columns, np.where(unusable, nan, lon), np.where(unusable, nan, lat)


def _wild_records(statuses: Categorical, count_field: str, contents: Contents) -> Integers:
    """How many records each row counts for: one, or its `count_field`, or none if it is left out."""
    has_counts = any(fields.get(count_field) for fields in statuses.values)
    values = []
    for fields, rows in zip(statuses.values, np.bincount(statuses.codes).tolist(), strict=True):
        records = _whole_number(fields[count_field]) if has_counts else 1
        if (status := status_of(fields, is_record=True)) not in PRESENCES:
            contents.rows.leave_out_status(status, fields, rows)
        elif not records:
            contents.rows.leave_out("tables.left_out.bad_count", fields[count_field], rows)
        values.append(records if status in PRESENCES else 0)
    return np.array(values, dtype=np.int64)[statuses.codes]


def _days(dates: Categorical) -> Integers:
    """The day number of each row, from its date or else from its year, month and day."""

    def spelled(fields: dict[str, str]) -> str:
        parts = (fields.get(part, "").removesuffix(".0") for part in DATE_PARTS)
        return fields.get("date") or " ".join(takewhile(lambda part: part not in MISSING, parts))

    return np.array(day_numbers(list(map(spelled, dates.values))), dtype=np.int64)[dates.codes]


def _whole_number(cell: str) -> int:
    """The whole number in a cell, or else 0. R writes 100,000 as "1e+05"."""
    if WITH_EXPONENT.fullmatch(cell):
        value = float(cell.replace(",", "."))
        return int(value) if value.is_integer() else 0
    number = WHOLE_NUMBER.fullmatch(cell)
    return int(re.sub(r"\D", "", number[1])) if number else 0


def _stated_places(
    places: Categorical, within: Place | None, contents: Contents
) -> tuple[Integers, NDArray[np.bool_]]:
    """The place that each row names, and whether only a GADM id gave its state."""
    names = contents.library.places
    # R writes a missing value as NA. Where the other columns show that, it is not Namibia's code.
    if any(fields.get(field) == "NA" for fields in places.values for field in ("state", "county", "country")):
        for fields in (fields for fields in places.values if fields.get("country", "") in ("", "NA")):
            fields.update({field: "" for field, value in fields.items() if value == "NA"})
    # A GADM id means the state that other rows name beside it.
    states = {f["state_gid"]: f["state"] for f in places.values if f.get("state") and f.get("state_gid")}

    def state_by_id(fields: dict[str, str]) -> str:
        return "" if fields.get("state") else states.get(fields.get("state_gid", ""), "")

    def place_in(fields: dict[str, str]) -> int:
        state = state_by_id(fields) or fields.get("state", "")
        if (place := location_of(fields | {"state": state}, names, within).unit) is None:
            contents.rows.add_example(", ".join(filter(None, fields.values())))
        return place.index if place else NOWHERE

    return places.map(place_in), places.map(lambda fields: bool(state_by_id(fields))) > 0
