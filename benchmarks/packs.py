"""How long the default packs take to index, and how fast answers are with them (Linux).

    python -m benchmarks.packs MIRROR

MIRROR is a folder with the packs' files. Its wcvp.zip is replaced by a made-up one of the real size.
"""

import csv
import io
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from assistant.settings import Settings
from assistant.sources import open_sources
from benchmarks.running import SUREFINCH, seconds, timed, write
from benchmarks.tables import header, line
from retrieval.library import Library, open_library
from retrieval.places.gazetteer import Level

NAMES, SPECIES, VARIETIES, DISTRIBUTIONS = 1_440_000, 365_000, 65_000, 1_990_000
LISTED_SHARE = 0.9
"""The share of the taxonomy's vascular plants that the made-up checklist accepts."""
NAME_HEADINGS = """plant_name_id taxon_status family species infraspecies taxon_name accepted_plant_name_id
parent_plant_name_id lifeform_description"""
AREA_HEADINGS = "plant_name_id area_code_l3 area introduced extinct location_doubtful"
UNREAD_COLUMNS, PAIRS = 22, 20_000


def made_up_names(library: Library, chance: random.Random) -> Iterator[Sequence[object]]:
    """Accepted species, of which the first are the taxonomy's own; then varieties; then synonyms."""
    real = list(library.taxonomy.species_names(library.taxonomy.largest("Tracheophyta")).values())
    species = chance.sample(real, int(LISTED_SHARE * len(real)))

    def epithet() -> str:
        return "".join(chance.choice("bcdfglmnprstv") + chance.choice("aeiou") for _ in range(5))

    def invented() -> str:
        return f"{chance.choice(real).split()[0]} {epithet()}"

    species += [invented() for _ in range(SPECIES - len(species))]
    for number, name in enumerate(species):
        yield number, "Accepted", "Poaceae", name.split()[-1], "", name, number, "", "shrub or tree"
    for number in range(SPECIES, SPECIES + VARIETIES):
        parent, variety = chance.randrange(SPECIES), epithet()
        yield (
            number,
            "Accepted",
            "Poaceae",
            "a",
            variety,
            f"{species[parent]} var. {variety}",
            number,
            parent,
            "",
        )
    for number in range(SPECIES + VARIETIES, NAMES):
        status = "Synonym" if chance.random() < 0.9 else "Illegitimate"
        yield number, status, "Poaceae", "a", "", invented(), chance.randrange(SPECIES + VARIETIES), "", ""


def made_up_areas(mirror: Path, chance: random.Random) -> Iterator[Sequence[object]]:
    _, *units = (mirror / "tblLevel4.txt").read_text("latin-1").splitlines()
    codes = sorted({unit.split("*")[2] for unit in units if unit.count("*") > 2})
    for _ in range(DISTRIBUTIONS):
        code = chance.choice(codes)
        yield chance.randrange(SPECIES + VARIETIES), code, code.title(), int(chance.random() < 0.1), 0, 0


def write_wcvp(path: Path, library: Library, mirror: Path) -> None:
    chance = random.Random(0)
    tables = (
        ("wcvp_names.csv", NAME_HEADINGS, made_up_names(library, chance), UNREAD_COLUMNS),
        ("wcvp_distribution.csv", AREA_HEADINGS, made_up_areas(mirror, chance), 5),
    )
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, headings, rows, unread in tables:
            with io.TextIOWrapper(archive.open(name, "w"), "utf-8", newline="") as file:
                writer, padding = csv.writer(file, delimiter="|"), ["padding"] * unread
                writer.writerow([*headings.split(), *padding])
                writer.writerows([*row, *padding] for row in rows)


def pairs(data_dir: Path) -> list[tuple[str, str]]:
    """Distinct species of the packs, each with a country."""
    sources, chance = open_sources(Settings(offline=True, data_dir=data_dir)), random.Random(0)
    countries = [
        place.code or "" for place in sources.library.gazetteer.places if place.level is Level.COUNTRY
    ]
    backbones = [pack for pack in sources.packs() if pack.entry.backbone]
    names = [taxon.name for pack in backbones for taxon in islice(pack.species(), PAIRS // len(backbones))]
    return [(name, chance.choice(countries)) for name in names]


def main(files: Path) -> None:
    library = open_library(Settings().data_dir)
    with tempfile.TemporaryDirectory() as scratch:
        (mirror := Path(scratch, "mirror")).mkdir()
        (data_dir := Path(scratch, "data")).mkdir()
        (data_dir / "index").symlink_to(Settings().data_dir / "index")
        for path in files.resolve().iterdir():
            if path.name != "wcvp.zip":
                (mirror / path.name).symlink_to(path)
        write_wcvp(mirror / "wcvp.zip", library, mirror)
        options = ["--data-dir", str(data_dir)]
        add = [*SUREFINCH, "packs", "add", "--offline", "--mirror", str(mirror), *options]
        took = seconds(subprocess.run, add, check=True, stdout=sys.stderr)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        header("With the default packs", "Measured")
        line("Indexing", f"{took:.0f} s ({usage.ru_utime + usage.ru_stime:.0f} s of processor time)")
        line("Peak memory", f"{usage.ru_maxrss / 1e6:.2f} GB")
        line(
            "Indexes on disk",
            f"{sum(p.stat().st_size for p in data_dir.glob('packs/*/*/*.sqlite')) / 1e6:.0f} MB",
        )
        table = write(Path(scratch, "pairs.csv"), [("species", "place"), *(rows := pairs(data_dir))])
        for label, more in (("", []), (", without packs", ["--without", "packs"])):
            asking = timed("ask", "Do sugar maples grow in Vermont?", "--quick", *options, *more)
            line(f"A cold `ask --quick`{label}", f"{asking:.1f} s")
            batch = timed("batch", table, "--out", Path(scratch, "out.csv"), "--quick", *options, *more)
            line(f"`batch --quick`{label}", f"{len(rows) / batch:,.0f} pairs a second")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
