"""The two models that read a passage: one finds the answer in it, and one judges what it entails."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from retrieval.pretrained import Encoder

EXTRACTOR = "deepset/tinyroberta-squad2"
JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
LONGEST_SPAN = 20
ENTAILS, CONTRADICTS = 0, 1


@dataclass(frozen=True)
class Span:
    text: str
    margin: float
    """Its log-odds against there being no answer in the passage."""


class Readers:
    """Models are loaded when first needed."""

    @cached_property
    def extractor(self) -> Encoder:
        return Encoder(EXTRACTOR, "AutoModelForQuestionAnswering")

    @cached_property
    def judge(self) -> Encoder:
        return Encoder(JUDGE, "AutoModelForSequenceClassification", halved=True)

    def spans(self, questions: Sequence[str], passages: Sequence[str]) -> list[Span]:
        found: dict[int, Span] = {}
        for rows, inputs, outputs in self.extractor.run(questions, passages):
            for n, row in enumerate(rows):
                inside = torch.tensor([part == 1 for part in inputs.sequence_ids(n)])
                scores = (outputs.start_logits[n][:, None] + outputs.end_logits[n]).cpu()
                allowed = (inside[:, None] & inside).triu().tril(LONGEST_SPAN)
                first, last = divmod(int(scores.where(allowed, -torch.inf).argmax()), len(inside))
                offsets = inputs.encodings[n].offsets
                text = passages[row][offsets[first][0] : offsets[last][1]].strip()
                found[row] = Span(text, float(scores[first, last] - scores[0, 0]))
        return [found[row] for row in range(len(passages))]

    def verdicts(self, premises: Sequence[str], claims: Sequence[str]) -> NDArray[np.float32]:
        """For each pair, the chances that the premise `ENTAILS` and that it `CONTRADICTS` the claim."""
        labels = {label.lower(): column for column, label in self.judge.model.config.id2label.items()}
        chances = self.judge.logits(premises, claims).softmax(-1).numpy()
        return chances[:, [labels["entailment"], labels["contradiction"]]]
