"""Known records to lay on a map: from a table, or else from the imports."""

from __future__ import annotations

from pathlib import Path

from retrieval.errors import UnusableInputError
from retrieval.imports.contents import Contents
from retrieval.imports.occurrences import add_records
from retrieval.library import Library
from retrieval.records import Records
from retrieval.sources import Sources
from retrieval.tables.files import open_table
from retrieval.tables.table import Needs
from retrieval.taxa.taxonomy import Taxon

RECORDS = Needs(
    ({"latitude", "longitude"}, {"place"}, {"code"}),
    "“latitude” and “longitude” columns, or a “place” column",
)


def read_records(path: Path, taxon: Taxon, library: Library) -> Records:
    """Those of the taxon, if the table names species. They are only shown, and move no confidence."""
    contents = Contents(library)
    with open_table(path, RECORDS) as table:
        add_records(table, contents, only=taxon)
    own = {number for named, number in contents.taxa.items() if taxon in named.ancestry()}
    points = sorted({(lon, lat) for number, lon, lat in contents.points if number in own})
    places = {library.gazetteer.by_key[key].index for number, key in contents.unlocated if number in own}
    if not (points or places):
        raise UnusableInputError(f"{path.name} has no usable record of {taxon.name}.")
    return Records(tuple(points), tuple(sorted(places)))


def imported_records(taxon: Taxon | None, sources: Sources) -> Records:
    found = [known.records(taxon) for known in sources.imports() if taxon and "counts" in known.holds]
    return Records(
        tuple(sorted({point for some in found for point in some.points})),
        tuple(sorted({place for some in found for place in some.places})),
    )
