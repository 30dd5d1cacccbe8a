"""The sentence check: the chance that a sentence is supported by the source that it cites."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from measures.open_qa.readers import Readers
from measures.open_qa.sentences import stems

DOUBTS = ("not_entailed", "contradicted", "new_words", "new_figures", "new_names", "negation_changed")
FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+")
NEGATION = re.compile(r"(?i)\b(?:not|no|never|cannot|non)\b|n['’]t\b")
SHORT_WORD, SUREST = 3, 1e-4


def doubts(sources: Sequence[str], sentences: Sequence[str], readers: Readers) -> NDArray[np.floating]:
    """A row of `DOUBTS` for each sentence. One that is copied from its source needs no judge."""
    pairs = list(zip(sources, sentences, strict=True))
    verdicts = np.tile([1.0, 0.0], (len(pairs), 1))
    if written := [row for row, (source, sentence) in enumerate(pairs) if sentence not in source]:
        verdicts[written] = readers.verdicts(*zip(*(pairs[row] for row in written), strict=True))
    entails, contradicts = logit(np.clip(verdicts, SUREST, 1 - SUREST)).T
    novelty = np.array([_novelty(*pair) for pair in pairs]).reshape(len(pairs), 4)
    return np.column_stack([-entails, contradicts, novelty])


def _novelty(source: str, sentence: str) -> list[float]:
    known, used = stems(source), {stem for stem in stems(sentence) if len(stem) > SHORT_WORD}
    return [
        len(used - known) / max(len(used), 1),
        not set(FIGURE.findall(sentence)) <= set(FIGURE.findall(source)),
        not stems(" ".join(NAME.findall(sentence))) <= known,
        bool(NEGATION.search(sentence)) and not NEGATION.search(source),
    ]


@dataclass(frozen=True)
class SupportModel:
    """A logistic model in which no doubt can raise the chance."""

    weights: list[float]
    bias: float
    ceiling: float

    def chance(self, doubted: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.minimum(expit(self.bias - doubted @ np.array(self.weights)), self.ceiling)
