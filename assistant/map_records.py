"""Known records to lay on a map: from a table, or else from the imports."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.resolution import Found
from retrieval.sources.imports.contents import Contents
from retrieval.sources.imports.occurrences import add_records
from retrieval.sources.registry import Sources
from retrieval.sources.source import Records
from retrieval.tables.files import open_table
from retrieval.tables.headings import ANY_PLACE, SPECIES_LIST, Needs
from retrieval.tables.taxa import name_of
from retrieval.taxa.taxonomy import Taxon

RECORDS = Needs(
    ({"latitude", "longitude"}, *({field} for field in ANY_PLACE)),
    "“latitude” and “longitude” columns, or a “place” column",
)


def holds_records_of(path: Path, taxon: Taxon, library: Library, largest: int) -> bool:
    """Whether a table is for the taxon's map, and not a list of species to brief on.

    It is if it has places, and names no other taxon; or if it has coordinates, and names this one.
    """
    with suppress(UnusableInputError), open_table(path, RECORDS, largest=largest) as file:
        if not SPECIES_LIST.met_by(file.fields):
            return True
        names = {name_of(row.texts(), library.taxa) for row in file.rows}
        found = (library.taxa.known(*name) for name in names if name.text)
        own = [taxon in name.value.ancestry() for name in found if isinstance(name, Found)]
        return any(own) and ("latitude" in file.fields or (all(own) and not taxon.is_group))
    return False


def read_records(path: Path, taxon: Taxon, library: Library) -> tuple[Records, str]:
    """Those of the taxon, and an account of the rows. They are only shown, and move no confidence."""
    contents = Contents(library)
    with open_table(path, RECORDS) as file:
        for table in file.tables:
            add_records(table, contents, only=taxon)
    own = {number for named, number in contents.taxa.items() if taxon in named.ancestry()}
    points = sorted({(lon, lat) for number, lon, lat in contents.points if number in own})
    places = {library.gazetteer.by_key[key].index for number, key in contents.unlocated if number in own}
    report = " ".join(filter(None, [contents.rows.report, *file.skipped]))
    if not (points or places):
        raise UnusableInputError(f"{path.name} has no usable record of {taxon.name}. {report}".strip())
    shown = sum(count for (number, key), count in contents.counts.items() if number in own)
    others = contents.counts.total() - shown
    counts = f"Records of it in {path.name}: {shown:,}.{f' Of other taxa: {others:,}.' * bool(others)}"
    return Records(tuple(points), tuple(sorted(places))), f"{counts} {report}".strip()


def imported_records(taxon: Taxon | None, sources: Sources) -> Records:
    found = [known.records(taxon) for known in sources.imports() if taxon and "counts" in known.holds]
    return Records(
        tuple(sorted({point for some in found for point in some.points})),
        tuple(sorted({place for some in found for place in some.places})),
    )
