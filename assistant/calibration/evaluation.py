"""Scoring on labelled pairs: the profiles as they stand, and refitted five-fold by species."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from assistant.calibration.measured import MeasuredPairs
from assistant.calibration.occurrence import usable_measures
from assistant.pipelines.occurrence.evidence import EvidenceBatch
from assistant.pipelines.occurrence.pipeline import OccurrencePipeline
from assistant.pipelines.occurrence.scoring import Scoring, score
from measures.measure import MeasureInput
from measures.metrics import Scores
from measures.occurrence.uncertainty import BY_NAME, PAPER
from measures.training.cross_validation import held_out_log_odds
from retrieval.text import Text

IN_USE, EVERYTHING = Text("evaluation.rows.in_use"), Text("evaluation.rows.everything")
PAPER_ALONE, NO_MODEL = Text("evaluation.rows.paper"), Text("evaluation.rows.no_model")


@dataclass(frozen=True)
class Evaluation:
    scores: dict[Text, Scores]
    fold: NDArray[np.integer]
    species: int


def evaluate(measured: MeasuredPairs, pipeline: OccurrencePipeline, own_records: bool) -> Evaluation:
    pairs, evidence, readings = measured.pairs, measured.evidence, measured.readings
    every = usable_measures(measured, own_records)
    # Each trial has its measures, and whether it has the language model and the evidence model.
    trials: dict[Text, tuple[Sequence[str], bool, bool]] = {EVERYTHING: (every, True, True)}
    if readings:
        trials[PAPER_ALONE] = ([name for name in every if name in PAPER], True, False)
        trials[NO_MODEL] = (
            [n for n in every if BY_NAME[n].needs is not MeasureInput.LANGUAGE_MODEL],
            False,
            True,
        )
    for family in dict.fromkeys(BY_NAME[name].family for name in every):
        others = [name for name in every if BY_NAME[name].family != family]
        trials[Text("evaluation.rows.without", family=family)] = (others, True, True)
    log_odds = {IN_USE: score_in_use(measured, pipeline).log_odds}
    for name, (measures, with_model, with_evidence) in tqdm(
        trials.items(), str(Text("calibration.progress.validating")), delay=2
    ):
        log_odds[name], fold = held_out_log_odds(
            pairs, evidence, readings if with_model else [], measures, with_evidence
        )
    present = np.array([pair.present for pair in pairs])
    scores = {name: Scores.of(values, present) for name, values in log_odds.items()}
    return Evaluation(scores, fold, len({pair.taxon for pair in pairs}))


def score_in_use(measured: MeasuredPairs, pipeline: OccurrencePipeline) -> Scoring:
    taxa, places = [pair.taxon for pair in measured.pairs], [pair.place for pair in measured.pairs]
    results = pipeline.sources.about_pairs(taxa, places, many=False, wide=True)
    batch = EvidenceBatch(taxa, places, measured.evidence, results, measured.readings)
    return score(batch, pipeline.profiles, pipeline.record_features, pipeline.prior)
