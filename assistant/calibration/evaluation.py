"""Scoring on labelled pairs: the profiles as they stand, and refitted five-fold by species."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from assistant.pipelines.occurrence.evidence import EvidenceBatch
from assistant.pipelines.occurrence.pipeline import OccurrencePipeline
from assistant.pipelines.occurrence.scoring import Scoring, score
from measures.metrics import Scores
from measures.occurrence.uncertainty import BY_NAME, PAPER
from measures.training.confidence import held_out_log_odds
from measures.training.measured import MeasuredPairs
from measures.training.pairs import labels, taxa_and_places
from retrieval.sources.pacing import patiently
from retrieval.text import Text

IN_USE, EVERYTHING = Text("evaluation.rows.in_use"), Text("evaluation.rows.everything")
PAPER_ALONE, NO_MODEL = Text("evaluation.rows.paper"), Text("evaluation.rows.no_model")


@dataclass(frozen=True)
class Evaluation:
    scores: dict[Text, Scores]
    fold: NDArray[np.integer]
    species: int


def evaluate(measured: MeasuredPairs, pipeline: OccurrencePipeline, own_records: bool) -> Evaluation:
    every = measured.usable_measures(own_records)
    # Each trial has its data, its measures, and whether the evidence model has a say.
    trials = {EVERYTHING: (measured, every, True)}
    if measured.readings:
        trials[PAPER_ALONE] = (measured, [name for name in every if name in PAPER], False)
        unread = replace(measured, readings=[])
        trials[NO_MODEL] = (unread, unread.usable_measures(own_records), True)
    for family in dict.fromkeys(BY_NAME[name].family for name in every):
        others = [name for name in every if BY_NAME[name].family != family]
        trials[Text("evaluation.rows.without", family=family)] = (measured, others, True)
    log_odds = {IN_USE: score_in_use(measured, pipeline).log_odds}
    for name, trial in tqdm(trials.items(), str(Text("calibration.progress.validating")), delay=2):
        log_odds[name], fold = held_out_log_odds(*trial)
    present = labels(measured.pairs)
    scores = {name: Scores.of(values, present) for name, values in log_odds.items()}
    return Evaluation(scores, fold, len({pair.taxon for pair in measured.pairs}))


def score_in_use(measured: MeasuredPairs, pipeline: OccurrencePipeline) -> Scoring:
    taxa, places = taxa_and_places(measured.pairs)
    with patiently():
        results = pipeline.sources.about_pairs(taxa, places, many=False, wide=True)
    batch = EvidenceBatch(taxa, places, measured.evidence, results, measured.readings)
    return score(batch, pipeline.profiles, pipeline.features, pipeline.prior)
