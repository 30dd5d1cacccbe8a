"""Fitting the sentence check, on the model-labelled sentences of sentences.jsonl."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from measures import calibration
from measures.open_qa.readers import Readers
from measures.open_qa.support import SupportModel, doubts

SENTENCES_FILE = Path(__file__).with_name("sentences.jsonl")
RIDGE = 1.0


@dataclass(frozen=True)
class Sentence:
    use: str
    """"fit", or "test"."""
    writer: str
    source: str
    text: str
    supported: bool


def labelled_sentences(use: str) -> list[Sentence]:
    rows = (Sentence(**json.loads(line)) for line in SENTENCES_FILE.read_text(encoding="utf-8").splitlines())
    return [row for row in rows if row.use == use]


def doubts_of(sentences: Sequence[Sentence], readers: Readers) -> NDArray[np.floating]:
    return doubts([one.source for one in sentences], [one.text for one in sentences], readers)


def fit_support(doubted: NDArray[np.floating], supported: NDArray[np.bool_]) -> SupportModel:
    """Logistic regression with no negative weight, which scikit-learn cannot ask for."""

    def loss(values: NDArray[np.floating]) -> float:
        log_odds = values[0] - doubted @ values[1:]
        return float(
            np.sum(np.logaddexp(0, log_odds) - supported * log_odds) + RIDGE * values[1:] @ values[1:] / 2
        )

    bounds = [(None, None)] + [(0, None)] * doubted.shape[1]
    bias, *weights = minimize(loss, np.zeros(len(bounds)), bounds=bounds).x.tolist()
    return SupportModel(weights, bias, calibration.supported(expit(bias - doubted @ weights), supported))
