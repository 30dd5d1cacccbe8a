"""Five-fold cross-validation by species, as Elliott and Fortes scored their confidence models."""

from collections.abc import Sequence

import numpy as np

from measures.arrays import Indices, Values
from measures.llm.reading import Reading
from measures.occurrence.evidence_model import Evidence
from measures.training.confidence import fit_confidence
from measures.training.pairs import Pair, species_folds, taxa_and_places


def held_out_log_odds(
    pairs: Sequence[Pair],
    evidence: Evidence,
    readings: Sequence[Reading],
    measures: Sequence[str],
    with_evidence: bool = True,
) -> tuple[Values, Indices]:
    """Each pair's log-odds from a model fitted and calibrated without its species, and each pair's fold."""

    def subset(rows: Indices) -> tuple[list[Pair], Evidence, list[Reading]]:
        return (
            [pairs[row] for row in rows],
            evidence.subset(rows),
            [readings[row] for row in rows if readings],
        )

    log_odds, fold = np.empty(len(pairs)), np.empty(len(pairs), dtype=int)
    for number, (fitting, held) in enumerate(species_folds(pairs)):
        model = fit_confidence(*subset(fitting), "", measures, with_evidence)
        held_pairs, held_evidence, held_readings = subset(held)
        log_odds[held] = model.calibrated(*taxa_and_places(held_pairs), held_evidence, held_readings).log_odds
        fold[held] = number
    return log_odds, fold
