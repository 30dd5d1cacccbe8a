"""Five-fold cross-validation by species, as Elliott and Fortes scored their confidence models."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from measures.llm.reading import Reading
from measures.occurrence.evidence_model import Evidence
from measures.training.confidence import FOLDS, fit_confidence, subset
from measures.training.pairs import Pair


def held_out_log_odds(
    pairs: Sequence[Pair],
    evidence: Evidence,
    readings: Sequence[Reading],
    measures: Sequence[str],
    with_evidence: bool = True,
) -> tuple[NDArray[np.floating], NDArray[np.integer]]:
    """Each pair as judged by a profile that was fitted and calibrated without its species; and its fold."""
    fold = np.array([zlib.crc32(pair.taxon.name[::-1].encode()) % FOLDS for pair in pairs])
    log_odds = np.empty(len(pairs))
    for held in np.unique(fold):
        model = fit_confidence(*subset(pairs, evidence, readings, fold != held), "", measures, with_evidence)
        own, known, taken = subset(pairs, evidence, readings, fold == held)
        log_odds[fold == held] = model.calibrated(
            [p.taxon for p in own], [p.place for p in own], known, taken
        ).log_odds
    return log_odds, fold
