"""Briefs and a very large batch, each from a cold process (Linux): python -m benchmarks.scale DATA"""

import csv
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.interfaces import SUREFINCH, timed
from benchmarks.labelled import benchmarks, header, line

PAIRS, BRIEFED = 1_000_000, 50


def write(path: Path, rows: list[tuple[str, ...]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def large_batch(source: Path) -> None:
    """Memory is read once a second."""
    start, sizes = time.perf_counter(), []
    command = [
        *SUREFINCH,
        "batch",
        str(source),
        "--out",
        str(source.with_name("out.csv")),
        "--quick",
        "--offline",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            sizes += re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            time.sleep(1)
    assert process.returncode == 0
    seconds, gigabytes = time.perf_counter() - start, [int(size) / 1e6 for size in sizes]
    line(f"`batch --quick`, {PAIRS:,} pairs", f"{seconds:.0f} s ({PAIRS / seconds:,.0f} pairs/s)")
    quarters = (f"{gigabytes[(len(gigabytes) - 2) * n // 4]:.2f}" for n in (1, 2, 3, 4))
    line("Its memory after each quarter, and at most", f"{', '.join(quarters)}; {max(gigabytes):.2f} GB")


def main(data: Path) -> None:
    tables = benchmarks(data)
    countries = list(dict.fromkeys(row.fields["place"] for row in tables["world-maps"]))
    sources = ("familiar", "birds", "mammals", "reptiles", "amphibians", "iucn-countries", "bees")
    species = list(dict.fromkeys(row.fields["species"] for name in sources for row in tables[name]))
    header("What", "Measured")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        listed = write(
            folder / "list.csv",
            [("species",), *((one,) for one in random.Random(0).sample(species[:500], BRIEFED))],
        )
        options = ("--out", folder / "brief.html", "--offline")
        line(
            f"`brief --quick` on a table of {BRIEFED} species",
            f"{timed('brief', listed, '--quick', *options):.1f} s",
        )
        line(
            "`brief` on one species, every measure", f"{timed('brief', 'red panda in Nepal', *options):.1f} s"
        )
        grid = [(one, country) for one in species * 2 for country in countries][:PAIRS]
        large_batch(write(folder / "pairs.csv", [("species", "place"), *grid]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
