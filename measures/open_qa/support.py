"""The sentence check: the chance that a sentence is supported by the source that it cites."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from measures.open_qa.passage_models import PassageModels
from measures.open_qa.sentences import NEGATION, stems

FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+")
SHORT_WORD, MIN_PROBABILITY = 3, 1e-4


def doubts(sources: Sequence[str], sentences: Sequence[str], models: PassageModels) -> NDArray[np.floating]:
    """A row for each sentence: the log-odds against entailment and for contradiction, then its `_novelty`."""
    pairs = list(zip(sources, sentences, strict=True))
    chances = np.tile([1.0, 0.0], (len(pairs), 1))  # A sentence that is copied from its source is entailed.
    if reworded := [row for row, (source, sentence) in enumerate(pairs) if sentence not in source]:
        chances[reworded] = models.entailment(*zip(*(pairs[row] for row in reworded), strict=True))
    entails, contradicts = logit(np.clip(chances, MIN_PROBABILITY, 1 - MIN_PROBABILITY)).T
    novelty = np.array([_novelty(*pair) for pair in pairs]).reshape(len(pairs), 4)
    return np.column_stack([-entails, contradicts, novelty])


def _novelty(source: str, sentence: str) -> list[float]:
    """The share of words that the source lacks, and whether it lacks a figure, a name and a negation."""
    known, used = stems(source), {stem for stem in stems(sentence) if len(stem) > SHORT_WORD}
    return [
        len(used - known) / max(len(used), 1),
        not set(FIGURE.findall(sentence)) <= set(FIGURE.findall(source)),
        not stems(" ".join(NAME.findall(sentence))) <= known,
        bool(NEGATION.search(sentence.lower())) and not NEGATION.search(source.lower()),
    ]


@dataclass(frozen=True)
class SupportModel:
    """A logistic model over `doubts`, in which no doubt can raise the chance."""

    weights: list[float]
    bias: float
    ceiling: float

    def chance(self, rows: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.minimum(expit(self.bias - rows @ np.array(self.weights)), self.ceiling)
