"""The errors on the calibration species, by cause: python -m benchmarks.errors DATA"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.tables import header, line
from benchmarks.unseen import agent_without_calibration_species
from measures.training.pairs import CALIBRATION_FOLD, fold_of, labels, read_pairs, taxa_and_places

GROUPS = {
    "Land vertebrates": ("amphibians", "birds", "mammals", "reptiles", "familiar", "iucn-countries"),
    "Bees": ("bees",),
    "Plants by state": ("plants-states", "plants-mexico"),
    "Trees by county": ("trees-counties",),
}


def main(data: Path) -> None:
    pipeline = agent_without_calibration_species(data).occurrence
    pairs = [pair for pair in read_pairs(data, pipeline.library) if fold_of(pair.taxon) == CALIBRATION_FOLD]
    evidence = pipeline.profiles.evidence.predict(*taxa_and_places(pairs), pipeline.features)
    wrong, columns = (evidence.log_odds > 0) != labels(pairs), evidence.columns
    causes = {  # The first that applies.
        "No range text": np.isnan(columns["distance.km"]),
        "The page names the place": columns["named.inside"] > 0.9,
        "The page gives a wider area": columns["distance.km"] == 0,
        "The page leaves the place out": np.ones(len(pairs), dtype=bool),
    }
    cause = np.select(list(causes.values()), list(causes), "")
    header("Share of the errors", *causes)
    for label, sources in GROUPS.items():
        own = cause[wrong & np.isin([pair.source for pair in pairs], sources)]
        line(label, *(f"{np.mean(own == name):.0%}" for name in causes))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
