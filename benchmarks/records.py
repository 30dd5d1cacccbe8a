"""The promise with record counts, imported and served: python -m benchmarks.records DATA"""

import sys
from collections.abc import Iterator
from pathlib import Path

from assistant.agent import Agent
from assistant.settings import DEFAULT_THRESHOLD, SOURCES, Settings
from benchmarks.labelled import benchmarks, header, line, promise, score, scratch_dir
from benchmarks.standins import Services
from retrieval.library import Library, open_library
from retrieval.places.gazetteer import Place
from retrieval.resolution import Found
from retrieval.sources.imports.importer import import_file
from retrieval.sources.imports.store import open_imports
from retrieval.tables.files import open_table
from retrieval.tables.headings import SPECIES_LIST
from retrieval.tables.table import Row
from retrieval.taxa.taxonomy import Taxon


def counts(path: Path, library: Library) -> Iterator[tuple[Taxon, Place, int]]:
    with open_table(path, SPECIES_LIST) as table:
        for fields in (row.fields for row in table.rows):
            taxon, place = (
                library.taxa.known(fields["species"]),
                library.gazetteer.by_code.get(fields["code"]),
            )
            if isinstance(taxon, Found) and place:
                yield taxon.value, place, int(fields["records"])


def report(label: str, name: str, rows: list[Row], settings: Settings) -> None:
    s = score(name, rows, Agent(settings))
    shares = (f"{share:.0%}" for share in (s.answered_at(0.95), s.answered(DEFAULT_THRESHOLD)))
    line(label, f"{len(rows):,}", f"{s.accuracy:.3f}", *shares, promise(s))


def main(data: Path) -> None:
    tables, bees = benchmarks(data), data / "records" / "bee-country-counts.csv.gz"
    header(
        "Run", "Rows", "Accuracy", "Answered at 95% precision", "Answered at 0.8", "Promise", "Tightest case"
    )
    with scratch_dir() as folder:
        library = open_library(folder)
        services = Services(
            [*counts(data / "records" / "bird-state-counts.csv.gz", library), *counts(bees, library)]
        )

        def run(label: str, name: str, rows: list[Row], *off: str) -> None:
            settings = Settings(threshold=0, quick=True, data_dir=folder, without=off, **services.addresses)
            report(label, name, rows, settings)

        # The bird counts are of three countries, so these rows are where strays can mislead.
        birds = [
            r for r in tables["birds"] + tables["familiar"] if r.given["place_code"] in ("US", "CA", "MX")
        ]
        grid = [r for r in tables["world-maps"] if r.given["place_code"] in ("US", "CA", "MX")]
        for label, name, rows in (
            ("birds", "birds", tables["birds"]),
            ("birds and familiar, in the three countries", "birds", birds),
            ("world-maps, in those", "world-maps", grid),
        ):
            run(f"{label}: offline", name, rows, *SOURCES)
            run(f"{label}: GBIF serves the counts", name, rows, "idigbio", "wikipedia")
        run("bees: offline", "bees", tables["bees"], *SOURCES)
        import_file(bees, open_imports(folder))
        run("bees: counts imported", "bees", tables["bees"], *SOURCES[:-1])
        run("bees: imported, and served by both services", "bees", tables["bees"])
        for source in SOURCES:
            run(f"bees: the same, without {source}", "bees", tables["bees"], source)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
