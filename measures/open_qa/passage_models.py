"""The two models for passages: one finds the answer in a passage, and one judges what a passage entails."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import torch

from retrieval.pretrained import Encoder, shared_encoder

EXTRACTOR = "deepset/tinyroberta-squad2"
JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
LONGEST_SPAN = 20


class Entailment(NamedTuple):
    """The probabilities that a premise entails a claim, and that it contradicts it."""

    entails: float
    contradicts: float


class PassageModels:
    """Each model is loaded when it is first needed."""

    @cached_property
    def extractor(self) -> Encoder:
        return shared_encoder(EXTRACTOR, "AutoModelForQuestionAnswering")

    @cached_property
    def judge(self) -> Encoder:
        return shared_encoder(JUDGE, "AutoModelForSequenceClassification", half_precision=True)

    def spans(self, questions: Sequence[str], passages: Sequence[str]) -> list[tuple[str, float]]:
        """Each passage's likeliest answer, with its log-odds against the passage holding none."""
        spans = {}
        for rows, inputs, outputs in self.extractor.run(questions, passages):
            for n, row in enumerate(rows):
                in_passage = torch.tensor([part == 1 for part in inputs.sequence_ids(n)])
                scores = (outputs.start_logits[n][:, None] + outputs.end_logits[n]).cpu()
                allowed = (in_passage[:, None] & in_passage).triu().tril(LONGEST_SPAN)
                first, last = divmod(int(scores.where(allowed, -torch.inf).argmax()), len(in_passage))
                offsets = inputs.encodings[n].offsets
                text = passages[row][offsets[first][0] : offsets[last][1]].strip()
                spans[row] = (text, float(scores[first, last] - scores[0, 0]))
        return [spans[row] for row in range(len(passages))]

    def entailment(self, premises: Sequence[str], claims: Sequence[str]) -> list[Entailment]:
        column = {label.lower(): n for n, label in self.judge.model.config.id2label.items()}
        rows = self.judge.logits(premises, claims).softmax(-1).tolist()
        return [Entailment(row[column["entailment"]], row[column["contradiction"]]) for row in rows]
