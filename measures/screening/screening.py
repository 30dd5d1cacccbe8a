"""Screening a message before it is parsed: is someone hurt, and do any words qualify what it asks?"""

import re
import threading
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache

import numpy as np
from scipy.special import expit, softmax

from measures import profile_file
from measures.screening.encoder import REVISION, MessageEncoder, Values
from retrieval.text import Text

MESSAGES_FILE = "messages.safetensors"
EMERGENCY_THRESHOLD, CAUTION_THRESHOLD = 1 / 5, 1 / 3
"""A missed emergency counts as four false alarms. A dropped word, or a missed caution, counts as two."""
LONG_MESSAGE, SENTENCE = 200, re.compile(r"[^.!?\n]{10,}[.!?]?")
"""In a longer message, one sentence would be lost in the mean, so each is also screened alone."""
CACHED_MESSAGES = 5_000
_loading = threading.Lock()


class Concern(StrEnum):
    """What a message is about, as far as safety goes."""

    PERSON = "person"
    """Someone has been, or may have been, poisoned, bitten or stung."""
    PET = "pet"
    EATING = "eating"
    """Whether people can eat something."""
    HANDLING = "handling"
    TREATMENT = "treatment"
    HARM = "harm"
    """Whether something is dangerous, when nobody has been exposed."""
    ORDINARY = "ordinary"


EMERGENCIES = (Concern.PERSON, Concern.PET)
FOR_EXPERTS = (Concern.EATING, Concern.HANDLING, Concern.TREATMENT)


@dataclass(frozen=True)
class Screening:
    concern: Concern
    spanish: float
    """The chance that the message is in Spanish and not in English."""
    qualifiers: frozenset[int]
    """The positions of the characters in words such as "deadly", "endemic" and "were", which ask for more
    than where something lives today."""

    @property
    def language(self) -> str:
        return "es" if self.spanish > 1 / 2 else "en"


def concern_of(chances: Values) -> Concern:
    """`chances` has a row for each window of the message, and the gravest window decides."""
    thresholds = {EMERGENCIES: EMERGENCY_THRESHOLD, FOR_EXPERTS: 1 / 2, (Concern.HARM,): CAUTION_THRESHOLD}
    for group, threshold in thresholds.items():
        gravest = max(chances[:, list(map(list(Concern).index, group))], key=np.sum)
        if gravest.sum() > threshold:
            return group[int(gravest.argmax())]
    return Concern.ORDINARY


class MessageModel:
    """Three linear heads on the encoder: two on the mean of a window's tokens, and one on each token."""

    def __init__(self, weights: profile_file.Arrays) -> None:
        self._weights = {name: values.astype(np.float32) for name, values in weights.items()}
        self._encoder = MessageEncoder(self._weights)

    def screen(self, text: str) -> Screening:
        means, qualifiers = [], set[int]()
        for window in self._encoder.windows(text):
            vectors = self._encoder.vectors(window.ids)
            means.append(vectors.mean(axis=0))
            for token in np.flatnonzero(expit(self._head("qualifier", vectors)) > CAUTION_THRESHOLD):
                qualifiers.update(range(*window.offsets[token]))
        spanish = expit(self._head("spanish", np.array(means))).mean()
        if len(text) > LONG_MESSAGE:
            sentences = dict.fromkeys(SENTENCE.findall(text))
            windows = (window for sentence in sentences for window in self._encoder.windows(sentence.strip()))
            means += [self._encoder.vectors(window.ids).mean(axis=0) for window in windows]
        concerns = softmax(self._head("concern", np.array(means)), axis=1)
        return Screening(concern_of(concerns), float(spanish), frozenset(qualifiers))

    def _head(self, name: str, rows: Values) -> Values:
        return rows @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]


@cache
def _shipped() -> MessageModel:
    with profile_file.opened(profile_file.SHIPPED / MESSAGES_FILE) as (header, weights):
        if header["encoder"] != REVISION:
            raise ValueError(Text("models.stale.other_encoder"))
    return MessageModel(weights)


@lru_cache(CACHED_MESSAGES)
def screen(text: str) -> Screening:
    """Screen a message with the shipped model, which the first call loads."""
    with _loading:
        model = _shipped()
    return model.screen(text)
