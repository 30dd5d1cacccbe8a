"""The promise with record counts, imported and served: python -m benchmarks.records DATA"""

import sys
from collections.abc import Iterator
from pathlib import Path

from assistant.agent import Agent
from assistant.settings import SERVICES, Settings
from benchmarks.labelled import benchmarks, score, scratch_dir
from benchmarks.standins import Services
from benchmarks.tables import score_table
from retrieval.library import Library, open_library
from retrieval.places.gazetteer import Place
from retrieval.resolution import Found
from retrieval.sources import SOURCES
from retrieval.sources.imports.importer import import_file
from retrieval.sources.imports.store import open_imports
from retrieval.tables.files import open_table
from retrieval.tables.headings import SPECIES_LIST
from retrieval.tables.table import Row
from retrieval.taxa.taxonomy import Taxon

UNUSED = ("wikipedia", "inaturalist", "packs")
"""Wikipedia is asked only ten times a minute, and neither it nor the others has counts to weigh."""


def counts(path: Path, library: Library) -> Iterator[tuple[Taxon, Place, int]]:
    with open_table(path, SPECIES_LIST) as table:
        for fields in (row.fields for row in table.rows):
            taxon = library.taxa.known(fields["species"])
            if isinstance(taxon, Found) and (place := library.gazetteer.by_code.get(fields["code"])):
                yield taxon.value, place, int(fields["records"])


def main(data: Path) -> None:
    tables, bees = benchmarks(data), data / "records" / "bee-country-counts.csv.gz"
    report = score_table("Run", "Rows", "Accuracy", "Answered at 95% precision", "Answered at 0.8")
    with scratch_dir() as folder:
        library = open_library(folder)
        services = Services(
            [*counts(bees.with_name("bird-state-counts.csv.gz"), library), *counts(bees, library)]
        )

        def run(label: str, name: str, rows: list[Row], *off: str) -> None:
            settings = Settings(
                threshold=0, quick=True, data_dir=folder, without=(*off, *UNUSED), **services.addresses
            )
            report(label, score(name, rows, Agent(settings)))

        # The bird counts are of three countries, so these rows are where strays can mislead.
        birds, grid = (
            [row for row in rows if row.given["place_code"] in ("US", "CA", "MX")]
            for rows in (tables["birds"] + tables["familiar"], tables["world-maps"])
        )
        for label, name, rows in (
            ("birds", "birds", tables["birds"]),
            ("birds and familiar, in the three countries", "birds", birds),
            ("world-maps, in those", "world-maps", grid),
        ):
            run(f"{label}: offline", name, rows, *SOURCES)
            run(f"{label}: GBIF serves the counts", name, rows, "idigbio")
        run("bees: offline", "bees", tables["bees"], *SOURCES)
        import_file(bees, open_imports(folder))
        run("bees: counts imported", "bees", tables["bees"], *SERVICES)
        run("bees: imported, and served by both services", "bees", tables["bees"])
        for source in (key for key in SOURCES if key not in UNUSED):
            run(f"bees: the same, without {source}", "bees", tables["bees"], source)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
