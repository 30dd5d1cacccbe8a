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

from retrieval.errors import UnusableInputError
from retrieval.imports.contents import NAME_FIELDS, Contents
from retrieval.places.locating import NOWHERE, PLACE_FIELDS, degrees, narrowed, place_of
from retrieval.tables.table import Table
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import squash

WORTH_FIELDS = ("count", "individuals", "status", "standing", "basis", "means", "degree")
ABSENT = ("absent", "absence", "notdetected", "excluded", "0", "false", "no")
CAPTIVE = ("livingspecimen", "managed", "captive", "cultivated", "captivity", "true")
WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.' \u00a0\u202f]\d{3}){1,3}|\d{1,12})(?:[.,]0{1,2})?")
MOST_ROWS = 50_000_000
POINT_DEGREES = 0.01


@dataclass(frozen=True)
class Coded:
    """Some fields of every row: their distinct values, and which of them each row has."""

    values: list[dict[str, str]]
    rows: NDArray[np.integer]

    def each(self, read: Callable[[dict[str, str]], int]) -> NDArray[np.int64]:
        return np.array(list(map(read, self.values)), dtype=np.int64)[self.rows]


def add_records(table: Table, contents: Contents, only: Taxon | None = None) -> None:
    """With `only`, a table that names no species is of that taxon."""
    (names, places, worths), lon, lat = _columns(table, contents)
    gazetteer = contents.library.gazetteer

    def taxon_in(fields: dict[str, str]) -> int:
        unnamed = only and not {"species", "genus"} & set(table.fields)
        number = contents.number(only) if only and unnamed else contents.taxon(fields)
        return NOWHERE if number is None else number

    taxon, records = names.each(taxon_in), _wild_records(worths, contents)
    stated, by_id = _stated_places(places, contents)
    contents.left_out["with a name that I don't know"] += int(((taxon == NOWHERE) & (records > 0)).sum())
    kept = (taxon != NOWHERE) & (records > 0)
    taxon, records, stated, lon, lat = (values[kept] for values in (taxon, records, stated, lon, lat))
    place = narrowed(gazetteer.places, stated, lon, lat)
    contents.used["records"] += int(records.sum())
    contents.used["of them placed in a state by its GADM id alone"] += int(records[by_id[kept]].sum())
    contents.used["of them with no country"] += int(records[place == NOWHERE].sum())
    contents.used["of them placed by their coordinates"] += int(records[place != stated].sum())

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
    width, parts = len(table.columns), (NAME_FIELDS, PLACE_FIELDS, WORTH_FIELDS)

    def getter(fields: Sequence[str]) -> Any:
        return itemgetter(*(table.fields.get(field, width) for field in fields))

    coders = [(getter(fields), dict[tuple[str, ...], int](), array("i")) for fields in parts]
    position, coordinates = getter(("longitude", "latitude")), array("d")
    for number, cells in enumerate(tqdm(table.cells, "Reading", unit=" rows", delay=2, leave=False)):
        if len(cells) != width:
            if any(map(str.strip, cells[width:])):
                contents.left_out["with more cells than the header"] += 1
                continue
            cells = (cells + [""] * width)[:width]
        if number > MOST_ROWS:
            raise UnusableInputError(f"The table has more than {MOST_ROWS:,} rows, the limit for an import.")
        if any(cells) and cells != table.columns:
            cells.append("")
            for take, seen, rows in coders:
                rows.append(seen.setdefault(take(cells), len(seen)))
            x, y = position(cells)
            try:
                coordinates.extend((float(x), float(y)) if x else (nan, nan))
            except ValueError:
                coordinates.extend((degrees(x), degrees(y)))
    lon, lat = np.array(coordinates).reshape(-1, 2).T
    # Zero and zero is how databases say that they have no coordinates.
    unusable = ~((np.abs(lon) <= 180) & (np.abs(lat) <= 90)) | ((lon == 0) & (lat == 0))
    contents.unplaced += int((unusable & ~np.isnan(lon)).sum())
    coded = [
        Coded([dict(zip(fields, map(str.strip, key), strict=True)) for key in seen], np.array(rows))
        for fields, (_, seen, rows) in zip(parts, coders, strict=True)
    ]
    return coded, np.where(unusable, nan, lon), np.where(unusable, nan, lat)


def _wild_records(worths: Coded, contents: Contents) -> NDArray[np.int64]:
    """How many records each row counts for."""
    counted = any(fields["count"] for fields in worths.values)
    values, sizes = [], np.bincount(worths.rows).tolist()
    for fields, size in zip(worths.values, sizes, strict=True):
        said = {field: squash(value) for field, value in fields.items()}
        number = WHOLE_NUMBER.fullmatch(fields["count"] if counted else "1")
        records = int(re.sub(r"\D", "", number[1])) if number else 0
        faults = {
            "absences": said["status"] in ABSENT or said["standing"] in ABSENT or said["individuals"] == "0",
            "fossils": "fossil" in said["basis"],
            "captive or cultivated": any(said[field] in CAPTIVE for field in ("basis", "means", "degree")),
            "with a count that is not a whole number": number is None,
            "with a count of zero": not records,
        }
        if fault := next((fault for fault, applies in faults.items() if applies), ""):
            contents.left_out[fault] += size
        values.append(0 if fault else records)
    return np.array(values, dtype=np.int64)[worths.rows]


def _stated_places(places: Coded, contents: Contents) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The place that each row names, and whether only a GADM id gave its state."""
    names = contents.library.places
    # R writes a missing value as NA. Where the other columns show that, it is not Namibia's code.
    if any(fields[field] == "NA" for fields in places.values for field in ("state", "county", "country")):
        for fields in (fields for fields in places.values if fields["country"] in ("", "NA")):
            fields.update({field: "" for field, value in fields.items() if value == "NA"})
    # A GADM id means the state that other rows name beside it.
    states = {fields["state_gid"]: fields["state"] for fields in places.values if fields["state"]}

    def place_in(fields: dict[str, str]) -> int:
        state = fields["state"] or (states.get(fields["state_gid"], "") if fields["state_gid"] else "")
        place = place_of(fields | {"state": state}, names)
        if place is None and (said := ", ".join(filter(None, fields.values()))):
            contents.unknown[said] = None
        return place.index if place else NOWHERE

    by_id = places.each(lambda fields: not fields["state"] and bool(states.get(fields["state_gid"] or "?")))
    return places.each(place_in), by_id > 0
