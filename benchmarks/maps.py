"""The four maps of Elliott and Fortes, Fig. 4, and how maps score: python -m benchmarks.maps DATA [FOLDER]"""

import statistics
import sys
import time
from pathlib import Path

import numpy as np

from assistant.agent import Agent
from assistant.settings import DEFAULT_THRESHOLD, Settings
from assistant.verdict import Cell
from benchmarks.labelled import benchmarks
from benchmarks.tables import header, line, promise
from measures.metrics import Scores
from retrieval.errors import UnusableInputError
from retrieval.tables.table import Row
from ui.exports.files import export

EVERY_PLACE = 0.5
"""The paper's maps withhold nothing."""
PAPER = ("Acer saccharum", "Amorpha canescens", "Dasypus novemcinctus", "white-headed woodpecker")


def scored(rows: list[Row], within: str, agent: Agent) -> Scores:
    """Scores of the maps' cells. A species whose name is unclear has no map, so its rows count as wrong."""
    cells: dict[tuple[str, str | None], Cell] = {}
    for species in dict.fromkeys(row.fields["species"] for row in rows):
        try:
            drawn = agent.map(species, within, threshold=0).cells
        except UnusableInputError:
            continue
        cells |= {(species, cell.claim.place.code): cell for cell in drawn if cell.claim.place}
    found = [cells.get((row.fields["species"], row.given["place_code"])) for row in rows]
    return Scores(
        np.array([bool(cell and cell.present) for cell in found]),
        np.array([cell.confidence if cell else np.nan for cell in found], dtype=float),
        np.array([row.given["present"] == "1" for row in rows]),
    )


def main(data: Path, folder: Path) -> None:
    agent, tables, seconds = Agent(Settings(quick=True, offline=True)), benchmarks(data), []
    export(agent.map("Quercus alba", "US"), "svg", agent.settings)
    for species in PAPER:
        start = time.perf_counter()
        verdict = agent.map(species, "US", threshold=EVERY_PLACE)
        export(verdict, "svg", agent.settings, EVERY_PLACE)
        seconds.append(time.perf_counter() - start)
        path = folder / f"{species.lower().replace(' ', '-')}.png"
        path.write_bytes(export(verdict, "png", agent.settings, EVERY_PLACE))
    print(f"{len(verdict.cells):,} counties, assessed, gated and drawn: {statistics.median(seconds):.2f} s")
    shown_columns = ("Presences shown at 0.8", "Of those shown, right")
    header("Maps", "Rows", "Accuracy", *shown_columns, "ECE", "Promise", "Tightest case")
    for name, within in (("sugar-maple-map", "US"), ("world-maps", "")):
        s = scored(tables[name], within, agent)
        shown = s.predicted & (s.confidence >= DEFAULT_THRESHOLD)
        shares = (f"{shown[s.present].mean():.0%}", f"{s.present[shown].mean():.0%}" if shown.any() else "")
        line(
            name,
            f"{len(s.present):,}",
            f"{s.accuracy:.3f}",
            *shares,
            f"{s.calibration_error:.3f}",
            promise(s),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else "."))
