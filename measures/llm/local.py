"""A local language model that takes every reading of a claim in one forward pass."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from functools import partial
from typing import Any

import torch
from transformers import DynamicCache

from measures.llm.reading import (
    DROPOUT_RATE,
    DROPOUT_SAMPLES,
    PROMPTS,
    Query,
    Reading,
    Reply,
    TaxonomyProbe,
)
from measures.llm.sampling import nucleus
from measures.llm.tree import TokenTree
from measures.llm.writer import Writer
from retrieval import pretrained
from retrieval.errors import UnusableInputError

REMEMBERED_QUIZZES = 20_000


class LocalModel:
    """The phrasings, the taxonomy questions and the dropout samples are branches of one token tree."""

    def __init__(self, name: str, dropout_rates: Sequence[float] = (DROPOUT_RATE,)) -> None:
        self.name = name
        self.tokenizer, self.model = pretrained.load(name, "AutoModelForCausalLM")
        if not self.tokenizer.chat_template:
            raise UnusableInputError(f"The language model {name} has no chat template.")
        pretrained.pack_weights(self.model)
        self.yes_tokens, self.no_tokens = self._spellings("yes"), self._spellings("no")
        self.masks = self._dropout_masks(dropout_rates)
        self._quiz_accuracy: dict[TaxonomyProbe, float] = {}
        self._lock = threading.Lock()
        self._writer = Writer(self.tokenizer, self.model)
        # The system prompt and the opening words of each phrasing are the same for every claim.
        self._trunk, self._trunk_cache = TokenTree(), DynamicCache()
        for phrasing in PROMPTS["phrasings"]:
            prompts = [self.prompt(phrasing.format(species=word, place=word)) for word in ("A", "Z")]
            self._trunk.add(self.shared_prefix(*prompts)[:-1])
        self._forward(self._trunk, 0, self._trunk_cache)

    def prompt(self, question: str, reply: str = "") -> list[int]:
        turn = [{"role": "user", "content": question}]
        text = self.tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
        return list(self.tokenizer.encode(text + reply, add_special_tokens=False))

    def phrasings(self, query: Query) -> list[list[int]]:
        return [self.prompt(p.format(species=query.species, place=query.place)) for p in PROMPTS["phrasings"]]

    def quiz_prompts(self, quiz: TaxonomyProbe) -> tuple[list[int], list[int]]:
        """The question up to where its answer begins, and the same with the known answer."""
        question, reply = (
            PROMPTS[f"taxonomy_{part}"].format(**asdict(quiz)) for part in ("question", "reply")
        )
        return self.prompt(question, reply), self.prompt(question, f"{reply} {quiz.parent}")

    @staticmethod
    def shared_prefix(*prompts: list[int]) -> list[int]:
        return list(os.path.commonprefix(prompts))  # noqa: RUF071 (these are not paths)

    def read(self, query: Query) -> Reading:
        return self.read_all([query])[0]

    def read_all(self, queries: Sequence[Query]) -> list[Reading]:
        """In one pass, sharing the words that they open with. No branch sees another."""
        with self._lock, torch.inference_mode():
            tree, groups, asked, names = self._trunk.copy(), [], [], []
            for query in queries:
                prompts = self.phrasings(query)
                paths, name = (
                    [tree.add(prompt) for prompt in prompts],
                    self._name_tokens(prompts[0], query.species),
                )
                groups += [[path[-1] for path in paths], paths[0][name.start - 1 : name.stop - 1]]
                asked.append(paths[0][-1])
                names.append(prompts[0][name])
            quizzes = [quiz for query in queries for quiz in query.quizzes]
            *scored, dropped = self._score(tree, groups, quizzes, twinned=asked)
            parts = (queries, names, scored[::2], scored[1::2], dropped.chunk(len(queries)))
            return [self._reading(*own) for own in zip(*parts, strict=True)]

    def quiz(self, quizzes: Sequence[TaxonomyProbe]) -> list[float]:
        """The probability of the known answer to each taxonomy question."""
        with self._lock, torch.inference_mode():
            if any(quiz not in self._quiz_accuracy for quiz in quizzes):
                self._score(self._trunk.copy(), [], quizzes)
            return [self._quiz_accuracy[quiz] for quiz in quizzes]

    def write(self, question: str, samples: int, dropped: int, rate: float, longest: int) -> list[Reply]:
        with self._lock:
            return self._writer.write(self.prompt(question), samples, dropped, rate, longest)

    def forget_quizzes(self) -> None:
        """Taxonomy questions are remembered, as most claims share a class, an order or a family."""
        self._quiz_accuracy.clear()

    def _score(
        self,
        tree: TokenTree,
        groups: list[list[int]],
        quizzes: Sequence[TaxonomyProbe],
        twinned: Sequence[int] = (),
    ) -> list[torch.Tensor]:
        """One pass: the log-probabilities after each group of nodes, and last after the dropout twins."""
        if len(self._quiz_accuracy) > REMEMBERED_QUIZZES:
            self.forget_quizzes()
        # Each unasked quiz is a run of known tokens to score: the nodes that predict them, and the tokens.
        spans = {}
        for quiz in (quiz for quiz in quizzes if quiz not in self._quiz_accuracy):
            asked, answered = self.quiz_prompts(quiz)
            start = len(self.shared_prefix(asked, answered))
            spans[quiz] = (tree.add(answered[:-1])[start - 1 :], answered[start:])
        twins = [tree.twin(node) for node in twinned for _ in range(self.masks.shape[1])]

        cache = DynamicCache()
        trunk: list[Any] = self._trunk_cache.layers
        for index, layer in enumerate(trunk):
            cache.update(layer.keys, layer.values, index)
        with self.dropout((0, slice(-len(twins), None))) if twins else nullcontext():
            hidden = self._forward(tree, len(self._trunk), cache)
        every = [*groups, twins, *(nodes for nodes, _ in spans.values())]
        rows = [node - len(self._trunk) for group in every for node in group]
        log_probs = self.model.get_output_embeddings()(hidden[rows]).log_softmax(-1).cpu()
        scored = log_probs.split([len(group) for group in every])
        for (quiz, (_, tokens)), scores in zip(spans.items(), scored[len(groups) + 1 :], strict=True):
            self._quiz_accuracy[quiz] = scores[range(len(tokens)), tokens].sum().exp().item()
        return list(scored[: len(groups) + 1])

    def _reading(
        self, query: Query, name: list[int], answers: torch.Tensor, named: torch.Tensor, dropped: torch.Tensor
    ) -> Reading:
        name_scores = named[range(len(named)), name]
        sampled = nucleus(answers.exp())
        return Reading(
            yes=sampled[:, self.yes_tokens].sum(-1).tolist(),
            no=sampled[:, self.no_tokens].sum(-1).tolist(),
            log_odds=self.log_odds(answers).tolist(),
            dropout_log_odds=self.log_odds(dropped).tolist(),
            answer_perplexity=(-answers.max(-1).values.mean()).exp().item(),
            name_perplexity=(-name_scores.mean()).exp().item(),
            quiz_accuracy={quiz.rank: self._quiz_accuracy[quiz] for quiz in query.quizzes},
        )

    def log_odds(self, scores: torch.Tensor) -> torch.Tensor:
        return scores[:, self.yes_tokens].logsumexp(-1) - scores[:, self.no_tokens].logsumexp(-1)

    @contextmanager
    def dropout(self, rows: tuple[Any, ...]) -> Iterator[None]:
        """Drop units of each feed-forward output at `rows`, which take the masks in turn.

        Llama-type models have no dropout modules, so `train()` would give no variance at all.
        """

        def drop(mask: torch.Tensor, _module: object, _inputs: object, output: torch.Tensor) -> None:
            output[rows] *= mask.repeat(len(output[rows]) // len(mask), 1)

        layers = zip(self.model.base_model.layers, self.masks, strict=True)
        hooks = [layer.mlp.register_forward_hook(partial(drop, mask)) for layer, mask in layers]
        try:
            yield
        finally:
            for hook in hooks:
                hook.remove()

    @torch.inference_mode()
    def _forward(self, tree: TokenTree, start: int, cache: DynamicCache) -> torch.Tensor:
        """Hidden states of the nodes from `start` on; `cache` holds those before."""
        sees = torch.from_numpy(tree.visibility()[start:]).to(self.model.device)
        return self.model.base_model(
            input_ids=torch.tensor([tree.tokens[start:]], device=sees.device),
            position_ids=sees.sum(-1)[None] - 1,
            attention_mask=torch.where(sees, 0.0, -torch.inf)[None, None],
            cache=cache,
            use_cache=True,
        ).last_hidden_state[0]

    def _name_tokens(self, prompt: list[int], species: str) -> slice:
        before = PROMPTS["phrasings"][0].split("{species}")[0]
        start = len(self.shared_prefix(prompt, self.prompt(before.rstrip())))
        return slice(start, max(start + 1, len(self.shared_prefix(prompt, self.prompt(before + species)))))

    def _spellings(self, word: str) -> list[int]:
        forms = [space + form for form in (word, word.title(), word.upper()) for space in ("", " ")]
        encoded = [self.tokenizer.encode(form, add_special_tokens=False) for form in forms]
        return sorted({tokens[0] for tokens in encoded if len(tokens) == 1})

    def _dropout_masks(self, rates: Sequence[float]) -> torch.Tensor:
        """Layer × sample × unit. The masks are fixed, so a reading depends on nothing but its claim."""
        shape = (self.model.config.num_hidden_layers, DROPOUT_SAMPLES, self.model.config.hidden_size)
        draws = torch.rand(shape, generator=torch.Generator().manual_seed(0))
        return torch.cat([(draws >= rate) / (1 - rate) for rate in rates], dim=1).to(self.model.device)
