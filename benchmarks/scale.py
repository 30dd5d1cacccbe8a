"""Small and ten times larger inputs, each from a cold process: python -m benchmarks.scale DATA"""

import random
import sys
import zipfile
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from benchmarks.labelled import PRIORS, benchmarks, scratch_dir
from benchmarks.running import timed, watched, write
from benchmarks.tables import header, line
from retrieval.places.gazetteer import Level, gazetteer

SOURCES = ("familiar", "birds", "mammals", "reptiles", "amphibians", "iucn-countries", "bees")


def download(path: Path, data: Path, species: Sequence[str], size: int) -> Path:
    """The rows of a real GBIF download, each given another species, and another point in some country."""
    with zipfile.ZipFile(data / "downloads" / "0024601-230530130749713.zip") as archive:
        names, *rows = (row.split("\t") for row in archive.read(archive.namelist()[0]).decode().splitlines())
    places, chance = gazetteer(), random.Random(0)
    countries = [place for place in places.places if place.level is Level.COUNTRY]
    points = [(c.code, point) for c in countries for point in places.entries[c.index]["points"]]
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("rows.csv", "w") as file,
    ):
        file.write("\t".join(names).encode() + b"\n")
        for row in islice(cycle(rows), size):
            code, point = chance.choice(points)
            lat, lon = (f"{axis[point] + chance.uniform(-0.1, 0.1):.5f}" for axis in (places.lat, places.lon))
            fields = dict(zip(names, row, strict=True))
            fields.update(species=chance.choice(species), countryCode=code or "", stateProvince="")
            fields.update(decimalLatitude=lat, decimalLongitude=lon)
            file.write("\t".join(fields.values()).encode() + b"\n")
    return path


def main(data: Path) -> None:
    tables = benchmarks(data)
    countries = list(dict.fromkeys(row.fields["place"] for row in tables["world-maps"]))
    species = list(dict.fromkeys(row.fields["species"] for name in SOURCES for row in tables[name]))
    rows = [row for name in tables if name not in PRIORS for row in tables[name]]
    mixed = [(row.fields["species"], row.fields["place"]) for row in rows]
    random.Random(2).shuffle(mixed)
    grid = [(one, country) for one in species * 2 for country in countries]
    header("Command", "Seconds", "Peak memory, GB", "Rows a second, once started")
    with scratch_dir() as folder:
        out = ("--out", folder / "out.csv", "--quick")
        started = timed("batch", write(folder / "in.csv", [("species", "place"), mixed[0]]), *out)

        def run(label: str, *command: object, rows: int = 0) -> None:
            took, sizes = watched(*command, "--data-dir", folder)
            line(label, f"{took:.1f}", f"{max(sizes):.2f}", f"{rows / (took - started):,.0f}" if rows else "")

        for kind, pairs, smaller in (("mixed pairs", mixed, 3_200), ("grid pairs", grid, 10**5)):
            for size in (smaller, 10 * smaller):
                table = write(folder / "in.csv", [("species", "place"), *pairs[:size]])
                run(f"`batch --quick`, {size:,} {kind}", "batch", table, *out, rows=size)
        for size in (5, 50):
            names = random.Random(0).sample(species[:500], size)
            table = write(folder / "in.csv", [[name] for name in ("species", *names)])
            run(f"`brief --quick`, a table of {size} species", "brief", table, *out)
        for size in (10**5, 10**6):
            archive = download(folder / "gbif.zip", data, species, size)
            run(f"`import`, a GBIF download of {size:,} rows", "import", archive)
        # `calibrate` leaves out the species of fit/. The profiles that it makes here are never scored.
        labelled = ((*map(row.fields.get, ("species", "place")), row.given["present"]) for row in rows)
        table = write(folder / "in.csv", [("species", "place", "present"), *labelled])
        for size in (1_500, 15_000):
            command = ("calibrate", table, "--quick", "--limit", size)
            run(f"`calibrate --quick`, {size:,} pairs, with those imports", *command)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
