"""Reading a table of occurrence records, or of their counts."""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import nan
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from retrieval.places.coordinates import NOWHERE, degrees, narrowed
from retrieval.places.gazetteer import Place
from retrieval.sources.imports.contents import Contents
from retrieval.sources.imports.lists import PRESENCES
from retrieval.tables.headings import ANY_PLACE, NAME_FIELDS, PLACE_FIELDS, SPECIES_LIST
from retrieval.tables.places import location_of
from retrieval.tables.statuses import STATUS_FIELDS, Status, status_of, status_words
from retrieval.tables.table import Faulty, Table
from retrieval.tables.tally import NOT_PRESENCES, UNKNOWN_NAME
from retrieval.taxa.taxonomy import Taxon

OF_ONE_SIGHTING = {"latitude", "date", "observer", "record_id", "locality"}
"""Beside any of these, a "count" is of the individuals that were seen, and not of records."""
WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.' \u00a0\u202f]\d{3}){1,3}|\d{1,12})(?:[.,]0{1,2})?")
WITH_EXPONENT = re.compile(r"(?i)\d(?:[.,]\d+)?e\+?0?\d")
POINT_DEGREES = 0.01


@dataclass(frozen=True)
class Coded:
    """Some fields of every row: their distinct values, and which of them each row has."""

    values: list[dict[str, str]]
    rows: NDArray[np.integer]

    def each(self, read: Callable[[dict[str, str]], int]) -> NDArray[np.int64]:
        return np.array(list(map(read, self.values)), dtype=np.int64)[self.rows]


def add_records(
    table: Table, contents: Contents, within: Place | None = None, only: Taxon | None = None
) -> None:
    """`within` is the place of rows that give none. With `only`, a table that names no species is of that."""
    (names, places, statuses), lon, lat = _columns(table, contents)
    gazetteer, unnamed = contents.library.gazetteer, not SPECIES_LIST.met_by(table.fields)

    def taxon_in(fields: dict[str, str]) -> int:
        number = contents.number(only) if only and unnamed else contents.taxon(fields, or_group=True)
        return NOWHERE if number is None else number

    counter = "records" if "records" in table.fields or OF_ONE_SIGHTING & set(table.fields) else "count"
    taxon, records = names.each(taxon_in), _wild_records(statuses, counter, contents)
    stated, by_id = _stated_places(places, within, contents)
    contents.rows.leave_out(UNKNOWN_NAME, rows=int(((taxon == NOWHERE) & (records > 0)).sum()))
    kept = (taxon != NOWHERE) & (records > 0)
    taxon, records, stated, lon, lat = (values[kept] for values in (taxon, records, stated, lon, lat))
    place = narrowed(gazetteer.places, stated, lon, lat)
    contents.rows.used += int(kept.sum())
    contents.held["records"] += int(records.sum())
    contents.held["of them placed in a state by its GADM id alone"] += int(records[by_id[kept]].sum())
    contents.held["of them with no country"] += int(records[place == NOWHERE].sum())
    contents.held["of them placed by their coordinates"] += int(records[place != stated].sum())

    pairs, pair = np.unique(taxon * (len(gazetteer.places) + 1) + place + 1, return_inverse=True)
    for both, total in zip(pairs.tolist(), np.bincount(pair, records).tolist(), strict=True):
        number, index = divmod(both, len(gazetteer.places) + 1)
        contents.counts[number, gazetteer.places[index - 1].key if index else ""] += int(total)
    located = ~np.isnan(lon)
    named = np.unique(np.column_stack([taxon, place])[~located & (place != NOWHERE)], axis=0).tolist()
    contents.unlocated |= {(number, gazetteer.places[index].key) for number, index in named}
    x, y = (np.round(axis[located] / POINT_DEGREES).astype(np.int64) for axis in (lon, lat))
    _, first = np.unique((taxon[located] * 100_000 + x) * 100_000 + y, return_index=True)
    degrees = ((axis[first] * POINT_DEGREES).round(2).tolist() for axis in (x, y))
    contents.points += zip(taxon[located][first].tolist(), *degrees, strict=True)


def _columns(
    table: Table, contents: Contents
) -> tuple[list[Coded], NDArray[np.floating], NDArray[np.floating]]:
    """One pass over the rows. All that is slow is then done once for each distinct value."""
    # Localities are many, and are read only where nothing else gives the place.
    place_fields = PLACE_FIELDS if {*PLACE_FIELDS, "latitude"} & set(table.fields) else ANY_PLACE
    parts = [
        [field for field in fields if field in table.fields]
        for fields in (NAME_FIELDS, place_fields, STATUS_FIELDS)
    ]
    width = len(table.columns)

    def getter(fields: Sequence[str]) -> Any:
        """The last two cells are empty ones, so that there is always a tuple."""
        return itemgetter(*(table.fields.get(field, width) for field in fields), width, width)

    coders = [(getter(fields), dict[tuple[str, ...], int](), array("i")) for fields in parts]
    position, coordinates = getter(("longitude", "latitude")), array("d")
    for cells in tqdm(table.cells, "Reading", unit=" rows", delay=2, leave=False):
        if isinstance(cells, Faulty):
            contents.rows.leave_out_faulty(cells.fault)
            continue
        cells.append("")
        for take, seen, rows in coders:
            rows.append(seen.setdefault(take(cells), len(seen)))
        x, y, _, _ = position(cells)
        try:
            coordinates.extend((float(x), float(y)) if x else (nan, nan))
        except ValueError:
            coordinates.extend((degrees(x), degrees(y)))
    lon, lat = np.array(coordinates).reshape(-1, 2).T
    # Zero and zero is how databases say that they have no coordinates.
    unusable = ~((np.abs(lon) <= 180) & (np.abs(lat) <= 90)) | ((lon == 0) & (lat == 0))
    contents.unplaced += int((unusable & ~np.isnan(lon)).sum())
    coded = [
        Coded([dict(zip(fields, map(str.strip, key), strict=False)) for key in seen], np.array(rows))
        for fields, (_, seen, rows) in zip(parts, coders, strict=True)
    ]
    return coded, np.where(unusable, nan, lon), np.where(unusable, nan, lat)


def _wild_records(statuses: Coded, counter: str, contents: Contents) -> NDArray[np.int64]:
    """How many records each row counts for. `counter` is the field that says, if the table has it."""
    counted = any(fields.get(counter) for fields in statuses.values)
    values, sizes = [], np.bincount(statuses.rows).tolist()
    for fields, size in zip(statuses.values, sizes, strict=True):
        status = status_of(fields, is_record=True)
        records = _whole_number(fields[counter] if counted else "1") if status in PRESENCES else 0
        if status not in PRESENCES:
            contents.rows.leave_out(
                NOT_PRESENCES[status], status_words(fields) * (status is Status.UNKNOWN), size
            )
        elif not records:
            contents.rows.leave_out(
                "with a count that is not a whole number above zero", fields[counter], size
            )
        values.append(records)
    return np.array(values, dtype=np.int64)[statuses.rows]


def _whole_number(cell: str) -> int:
    """Zero if it is none. R writes 100,000 as "1e+05"."""
    if WITH_EXPONENT.fullmatch(cell):
        value = float(cell.replace(",", "."))
        return int(value) if value.is_integer() else 0
    number = WHOLE_NUMBER.fullmatch(cell)
    return int(re.sub(r"\D", "", number[1])) if number else 0


def _stated_places(
    places: Coded, within: Place | None, contents: Contents
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The place that each row names, and whether only a GADM id gave its state."""
    names = contents.library.places
    # R writes a missing value as NA. Where the other columns show that, it is not Namibia's code.
    if any(fields.get(field) == "NA" for fields in places.values for field in ("state", "county", "country")):
        for fields in (fields for fields in places.values if fields.get("country", "") in ("", "NA")):
            fields.update({field: "" for field, value in fields.items() if value == "NA"})
    # A GADM id means the state that other rows name beside it.
    states = {f["state_gid"]: f["state"] for f in places.values if f.get("state") and f.get("state_gid")}

    def by_id(fields: dict[str, str]) -> str:
        return "" if fields.get("state") else states.get(fields.get("state_gid", ""), "")

    def place_in(fields: dict[str, str]) -> int:
        place = location_of(fields | {"state": by_id(fields) or fields.get("state", "")}, names, within).unit
        if place is None:
            contents.rows.note(", ".join(filter(None, fields.values())))
        return place.index if place else NOWHERE

    return places.each(place_in), places.each(lambda fields: bool(by_id(fields))) > 0
