"""How far one species' county map strays from the average: python -m benchmarks.county_maps DATA

The maps are those of wide-ranging tree species that no part of the evidence model was fitted on.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.labelled import pooled
from benchmarks.tables import header, line
from benchmarks.unseen import agent_without_calibration_species
from measures.metrics import Scores
from measures.training.pairs import CALIBRATION_FOLD, covered_places, fold_of, read_checklists

WIDE = 500


def main(data: Path) -> None:
    pipeline = agent_without_calibration_species(data).occurrence
    maps = [c for c in read_checklists(data, pipeline.library) if c.source == "trees-counties"]
    counties = covered_places(maps)
    scores = []
    for checklist in (c for c in maps if fold_of(c.taxon) == CALIBRATION_FOLD and len(c.present) >= WIDE):
        places = [county for county in counties if county not in checklist.uncertain]
        evidence = pipeline.profiles.evidence.predict(
            [checklist.taxon] * len(places), places, pipeline.features
        )
        scores.append(Scores.of(evidence.log_odds, np.array([p in checklist.present for p in places])))
    header(f"{len(scores)} maps", "Pooled", "Lowest", "Median", "Highest")
    for label, key in (("Accuracy", "accuracy"), ("ECE", "calibration_error")):
        each = np.percentile([getattr(score, key) for score in scores], [0, 50, 100])
        line(label, *(f"{value:.3f}" for value in (getattr(pooled(scores), key), *each)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
