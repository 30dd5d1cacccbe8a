"""Small and ten times larger inputs, each from a cold process: python -m benchmarks.scale DATA"""

import random
import sys
import zipfile
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from benchmarks.labelled import PRIORS, benchmarks, header, line, scratch_dir
from benchmarks.running import timed, watched, write
from retrieval.places.gazetteer import Level, gazetteer

SOURCES = ("familiar", "birds", "mammals", "reptiles", "amphibians", "iucn-countries", "bees")


def download(path: Path, data: Path, species: Sequence[str], size: int) -> Path:
    """The rows of a real GBIF download, each given another species, and another spot in some country."""
    with zipfile.ZipFile(data / "downloads" / "0024601-230530130749713.zip") as archive:
        names, *rows = (row.split("\t") for row in archive.read(archive.namelist()[0]).decode().splitlines())
    range_index, chance = gazetteer(), random.Random(0)
    countries = [place for place in range_index.places if place.level is Level.COUNTRY]
    spots = [
        (country.code, point)
        for country in countries
        for point in range_index.entries[country.index]["points"]
    ]
    changed = [
        names.index(n)
        for n in ("species", "countryCode", "decimalLatitude", "decimalLongitude", "stateProvince")
    ]
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("rows.csv", "w") as file,
    ):
        file.write("\t".join(names).encode() + b"\n")
        for row in islice(cycle(rows), size):
            code, point = chance.choice(spots)
            lat, lon = (
                f"{axis[point] + chance.uniform(-0.1, 0.1):.5f}"
                for axis in (range_index.lat, range_index.lon)
            )
            for column, value in zip(
                changed, (chance.choice(species), code or "", lat, lon, ""), strict=True
            ):
                row[column] = value
            file.write("\t".join(row).encode() + b"\n")
    return path


def main(data: Path) -> None:
    tables = benchmarks(data)
    countries = list(dict.fromkeys(row.fields["place"] for row in tables["world-maps"]))
    species = list(dict.fromkeys(row.fields["species"] for name in SOURCES for row in tables[name]))
    mixed = [
        (r.fields["species"], r.fields["place"])
        for n, rows in tables.items()
        if n not in PRIORS
        for r in rows
    ]
    random.Random(2).shuffle(mixed)
    grid = [(one, country) for one in species * 2 for country in countries]
    header("Command", "Seconds", "Peak memory, GB", "Rows a second, once started")
    with scratch_dir() as folder:
        out = ("--out", folder / "out.csv", "--quick")
        started = timed("batch", write(folder / "in.csv", [("species", "place"), mixed[0]]), *out)

        def run(label: str, *command: object, rows: int = 0) -> None:
            took, sizes = watched(*command, "--data-dir", folder)
            line(label, f"{took:.1f}", f"{max(sizes):.2f}", f"{rows / (took - started):,.0f}" if rows else "")

        for kind, pairs, sizes in (
            ("mixed pairs", mixed, (3_200, 32_000)),
            ("grid pairs", grid, (10**5, 10**6)),
        ):
            for size in sizes:
                table = write(folder / "in.csv", [("species", "place"), *pairs[:size]])
                run(f"`batch --quick`, {size:,} {kind}", "batch", table, *out, rows=size)
        for size in (5, 50):
            table = write(
                folder / "in.csv",
                [["species"], *zip(random.Random(0).sample(species[:500], size), strict=True)],
            )
            run(f"`brief --quick`, a table of {size} species", "brief", table, *out)
        for size in (10**5, 10**6):
            run(
                f"`import`, a GBIF download of {size:,} rows",
                "import",
                download(folder / "gbif.zip", data, species, size),
            )
        for size in (1_500, 15_000):
            labelled = data / "fit" / "reptiles.csv.gz"
            run(
                f"`calibrate --quick`, {size:,} pairs, with those imports",
                "calibrate",
                labelled,
                "--quick",
                "--limit",
                size,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
