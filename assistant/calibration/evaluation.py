"""Scoring on labelled pairs: the profiles as they stand, and refitted five-fold by species."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from assistant.calibration.observed import Observed
from assistant.calibration.occurrence import usable_measures
from assistant.pipelines.occurrence.evidence import EvidenceBatch
from assistant.pipelines.occurrence.pipeline import OccurrencePipeline
from assistant.pipelines.occurrence.scoring import Scoring, score
from measures.measure import Needs
from measures.metrics import Scores
from measures.occurrence.uncertainty import BY_NAME, PAPER
from measures.training.cross_validation import held_out_log_odds

AS_THEY_STAND, EVERYTHING = "The profiles as they stand", "Refitted, with every measure"
PAPER_ALONE, NO_MODEL = "Refitted, with the paper's twenty alone", "Refitted, without the language model"


@dataclass(frozen=True)
class Evaluation:
    scores: dict[str, Scores]
    fold: NDArray[np.integer]
    species: int


def evaluate(observed: Observed, pipeline: OccurrencePipeline, own_records: bool) -> Evaluation:
    pairs, evidence, readings = observed.pairs, observed.evidence, observed.readings
    every = usable_measures(observed, own_records)
    trials: dict[str, tuple[Sequence[str], bool, bool]] = {EVERYTHING: (every, True, True)}
    if readings:
        trials[PAPER_ALONE] = ([name for name in every if name in PAPER], True, False)
        trials[NO_MODEL] = ([n for n in every if BY_NAME[n].needs is not Needs.LANGUAGE_MODEL], False, True)
    for family in dict.fromkeys(BY_NAME[name].family for name in every):
        trials[f"Refitted, without “{family}”"] = (
            [n for n in every if BY_NAME[n].family != family],
            True,
            True,
        )
    log_odds = {AS_THEY_STAND: as_they_stand(observed, pipeline).log_odds}
    for name, (measures, with_model, with_evidence) in tqdm(trials.items(), "Cross-validating", delay=2):
        log_odds[name], fold = held_out_log_odds(
            pairs, evidence, readings if with_model else [], measures, with_evidence
        )
    present = np.array([pair.present for pair in pairs])
    scores = {name: Scores.of(values, present) for name, values in log_odds.items()}
    return Evaluation(scores, fold, len({pair.taxon for pair in pairs}))


def as_they_stand(observed: Observed, pipeline: OccurrencePipeline) -> Scoring:
    taxa, places = [pair.taxon for pair in observed.pairs], [pair.place for pair in observed.pairs]
    findings = pipeline.sources.about_pairs(taxa, places, many=False, wide=True)
    docket = EvidenceBatch(taxa, places, observed.evidence, findings, observed.readings)
    return score(docket, pipeline.profiles, pipeline.record_features, pipeline.prior)
