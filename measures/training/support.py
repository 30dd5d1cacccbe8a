"""Fitting the sentence check, on the model-labelled sentences of sentences.jsonl."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit

from measures import calibration
from measures.arrays import Values
from measures.open_qa.passage_models import PassageModels
from measures.open_qa.support import SupportModel, doubts

SENTENCES_FILE = Path(__file__).with_name("sentences.jsonl")
PRIOR_VARIANCE = 1.0


@dataclass(frozen=True)
class Sentence:
    """A sentence that the model `writer` wrote from `source`, and whether the source supports it."""

    writer: str
    source: str
    text: str
    supported: bool


def labelled_sentences(path: Path = SENTENCES_FILE) -> list[Sentence]:
    return [Sentence(**json.loads(line)) for line in path.read_text(encoding="utf-8").splitlines()]


def doubts_of(sentences: Sequence[Sentence], passage_models: PassageModels) -> Values:
    return doubts([one.source for one in sentences], [one.text for one in sentences], passage_models)


def fit_support(sentences: Sequence[Sentence], passage_models: PassageModels) -> SupportModel:
    """Ridge logistic regression in which no doubt can raise the chance of support."""
    doubted, supported = doubts_of(sentences, passage_models), np.array([s.supported for s in sentences])
    terms, count = np.column_stack([np.ones(len(doubted)), -doubted]), doubted.shape[1]
    bounds, variances = [(None, None), *[(0, None)] * count], [np.inf, *[PRIOR_VARIANCE] * count]
    bias, *weights = calibration.fit_logistic(terms, supported, bounds, prior_variance=variances).tolist()
    return SupportModel(weights, bias, calibration.supported(expit(bias - doubted @ weights), supported))
