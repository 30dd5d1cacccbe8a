"""Known records to lay on a map: from a table, or else from the imports."""

from contextlib import suppress
from pathlib import Path

from retrieval.errors import UnusableInputError
from retrieval.evidence import Records
from retrieval.library import Library
from retrieval.resolution import Found
from retrieval.sources.imports.contents import Contents
from retrieval.sources.imports.occurrences import add_records
from retrieval.sources.registry import Sources
from retrieval.tables.files import open_table
from retrieval.tables.headings import ANY_PLACE, SPECIES_LIST, RequiredFields
from retrieval.tables.taxa import name_of
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text, joined

RECORDS = RequiredFields(
    ({"latitude", "longitude"}, *({field} for field in ANY_PLACE)), Text("tables.needs.records")
)


def holds_records_of(path: Path, taxon: Taxon, library: Library, largest: int) -> bool:
    """Whether a table is for the taxon's map, and not a list of species to brief on.

    Such a table has places and names no other taxon, or has coordinates and names this one.
    """
    with suppress(UnusableInputError), open_table(path, RECORDS, largest=largest) as file:
        if not SPECIES_LIST.met_by(file.fields):
            return True
        names = {name_of(row.texts(), library.taxa) for row in file.rows}
        found = (library.taxa.known(*name) for name in names if name.text)
        own = [taxon in name.value.ancestry() for name in found if isinstance(name, Found)]
        return any(own) and ("latitude" in file.fields or (all(own) and not taxon.is_group))
    return False


def read_records(path: Path, taxon: Taxon, library: Library) -> tuple[Records, Text]:
    """A table's records of the taxon, which are shown and move no confidence, and a report on its rows."""
    contents = Contents(library)
    with open_table(path, RECORDS) as file:
        for table in file.tables:
            add_records(table, contents, only=taxon)
    own = {number for named, number in contents.taxa.items() if taxon in named.ancestry()}
    points = sorted({(lon, lat) for number, lon, lat in contents.points if number in own})
    places = {library.gazetteer.by_key[key].index for number, key in contents.unlocated if number in own}
    notes = (contents.rows.report, *file.skipped)
    if not (points or places):
        raise UnusableInputError(joined(Text("tables.map.no_record", name=path.name, taxon=taxon), *notes))
    shown = sum(count for (number, key), count in contents.counts.items() if number in own)
    others = contents.counts.total() - shown
    of_others = Text("tables.map.other_taxa", count=others) if others else None
    report = joined(Text("tables.map.shown", name=path.name, count=shown), of_others, *notes)
    return Records(tuple(points), tuple(sorted(places))), report


def imported_records(taxon: Taxon | None, sources: Sources) -> Records:
    """The taxon's records in all imports together."""
    found = [known.records(taxon) for known in sources.imports() if taxon and "counts" in known.holds]
    return Records(
        tuple(sorted({point for some in found for point in some.points})),
        tuple(sorted({place for some in found for place in some.places})),
    )
