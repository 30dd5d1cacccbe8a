"""Reading a table of known records, to lay on a map."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice
from pathlib import Path

from assistant.tables import RECORDS, Row, open_table
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.records import Records
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import squash

MOST_RECORDS = 200_000
NOT_WILD = ("fossilspecimen", "livingspecimen")


def read_records(path: Path, taxon: Taxon, library: Library) -> Records:
    """Those of the taxon, if the table names species. Absences, fossils and captives are left out."""
    with open_table(path, RECORDS) as table:
        rows = list(islice(table.rows, MOST_RECORDS + 1))
    if len(rows) > MOST_RECORDS:
        raise UnusableInputError(f"{path.name} has more than {MOST_RECORDS:,} records, the limit for a map.")
    points, places = set(), set()
    for fields in (row.fields for row in rows if _counts(row, taxon, library)):
        with suppress(KeyError, ValueError):
            lon, lat = (float(str(fields[axis]).replace(",", ".")) for axis in ("longitude", "latitude"))
            if abs(lon) <= 180 and abs(lat) <= 90:
                points.add((round(lon, 2), round(lat, 2)))
                continue
        named = str(fields.get("code") or fields.get("place") or "")
        if named and isinstance(place := library.places.resolve(named), Found):
            places.add(place.value.index)
    if not (points or places):
        raise UnusableInputError(f"{path.name} has no usable record of {taxon.name}.")
    return Records(tuple(sorted(points)), tuple(sorted(places)))


def _counts(row: Row, taxon: Taxon, library: Library) -> bool:
    status, basis, count = (squash(str(row.fields.get(field, ""))) for field in ("status", "basis", "count"))
    if status == "absent" or basis in NOT_WILD or (count and not count.strip("0")):
        return False
    if "species" not in row.fields:
        return True
    named = library.taxa.resolve(row.fields["species"])
    return isinstance(named, Found) and taxon in named.value.ancestry()
