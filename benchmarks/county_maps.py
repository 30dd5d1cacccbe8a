"""How far one species' county map strays from the average: python -m benchmarks.county_maps DATA

It scores the whole maps of wide-ranging trees that neither the network nor the trees were fitted on.
"""

import sys
from pathlib import Path

import numpy as np

from assistant.pipelines.occurrence.pipeline import OccurrencePipeline
from assistant.settings import Settings
from benchmarks.labelled import header, line, pooled
from measures.metrics import Scores
from measures.training.pairs import CALIBRATION_FOLD, fold_of, read_checklists
from measures.training.refit import without_calibration_species

WIDE = 500


def main(data: Path) -> None:
    pipeline = OccurrencePipeline(Settings(quick=True, offline=True))
    maps = [c for c in read_checklists(data, pipeline.library) if c.source == "trees-counties"]
    model = without_calibration_species(data, pipeline.profiles.evidence, pipeline.features)
    counties = sorted(set().union(*(c.present for c in maps)), key=lambda place: place.index)
    scores = []
    for checklist in (c for c in maps if fold_of(c.taxon) == CALIBRATION_FOLD and len(c.present) >= WIDE):
        places = [county for county in counties if county not in checklist.uncertain]
        evidence = model.predict([checklist.taxon] * len(places), places, pipeline.features)
        scores.append(
            Scores.of(evidence.log_odds, np.array([place in checklist.present for place in places]))
        )
    header(f"{len(scores)} maps", "Pooled", "Lowest", "Median", "Highest")
    for label, key in (("Accuracy", "accuracy"), ("ECE", "calibration_error")):
        each = np.percentile([getattr(score, key) for score in scores], [0, 50, 100])
        line(label, *(f"{value:.3f}" for value in (getattr(pooled(scores), key), *each)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
