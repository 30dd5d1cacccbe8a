"""A language model on this machine, which takes the readings of several pairs in one forward pass."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import asdict
from functools import partial
from typing import Any

import torch
from transformers import DynamicCache

from measures.llm.reading import (
    DROPOUT_RATE,
    DROPOUT_SAMPLES,
    PROMPTS,
    Generation,
    Query,
    Reading,
    TaxonomyProbe,
)
from measures.llm.tree import TokenTree
from measures.llm.writer import Writer, nucleus
from retrieval import pretrained
from retrieval.errors import UnusableInputError
from retrieval.text import Text

CACHED_PROBES = 20_000


class LocalModel:
    """The phrasings, the taxonomy probes and the dropout samples are branches of one token tree."""

    def __init__(self, name: str) -> None:
        self.tokenizer, self.model = pretrained.load(name, "AutoModelForCausalLM")
        if not self.tokenizer.chat_template:
            raise UnusableInputError(Text("models.no_chat_template", model=name))
        pretrained.pack_weights(self.model)
        self.yes_tokens, self.no_tokens = self._spellings("yes"), self._spellings("no")
        # Layer × sample × unit. The masks are fixed, so a reading depends on nothing but its pair.
        shape = (self.model.config.num_hidden_layers, DROPOUT_SAMPLES, self.model.config.hidden_size)
        draws = torch.rand(shape, generator=torch.Generator().manual_seed(0))
        self.masks = ((draws >= DROPOUT_RATE) / (1 - DROPOUT_RATE)).to(self.model.device)
        self._accuracies: dict[TaxonomyProbe, float] = {}
        self._lock = threading.Lock()
        self._writer = Writer(self.tokenizer, self.model)
        # The system prompt and the opening words of each phrasing are the same for every pair.
        self._trunk, self._trunk_cache = TokenTree(), DynamicCache()
        for prompts in zip(self.phrasings(Query("A", "A")), self.phrasings(Query("Z", "Z")), strict=True):
            self._trunk.add(self.shared_prefix(*prompts)[:-1])
        self._forward(self._trunk, 0, self._trunk_cache)

    def prompt(self, question: str, reply: str = "") -> list[int]:
        """The tokens of a chat with one question, and of the words that the reply begins with."""
        turn = [{"role": "user", "content": question}]
        text = self.tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
        return list(self.tokenizer.encode(text + reply, add_special_tokens=False))

    def phrasings(self, query: Query) -> list[list[int]]:
        return list(map(self.prompt, query.phrasings()))

    def probe_prompts(self, probe: TaxonomyProbe) -> tuple[list[int], list[int]]:
        """A probe's tokens up to where its answer begins, and the same with the known answer."""
        question = PROMPTS["taxonomy_question"].format(**asdict(probe))
        reply = PROMPTS["taxonomy_reply"].format(**asdict(probe))
        return self.prompt(question, reply), self.prompt(question, f"{reply} {probe.parent}")

    @staticmethod
    def shared_prefix(*prompts: list[int]) -> list[int]:
        return list(os.path.commonprefix(prompts))  # noqa: RUF071 (these are not paths)

    def read(self, query: Query) -> Reading:
        return self.read_all([query])[0]

    def read_all(self, queries: Sequence[Query]) -> list[Reading]:
        """One pass for all the queries, which share their opening tokens but never see one another."""
        with self._lock, torch.inference_mode():
            tree = self._trunk.copy()
            groups, dropout_nodes, names = [], [], []
            for query in queries:
                prompts = self.phrasings(query)
                paths = [tree.add(prompt) for prompt in prompts]
                name = self._name_tokens(prompts[0], query.species)
                # Two groups of nodes for each query: those that predict the answers, and the species' name.
                groups += [[path[-1] for path in paths], paths[0][name.start - 1 : name.stop - 1]]
                dropout_nodes.append(paths[0][-1])
                names.append(prompts[0][name])
            probes = [probe for query in queries for probe in query.probes]
            *scores, dropped = self._score(tree, groups, probes, dropout_nodes)
            return list(
                map(
                    self._reading,
                    queries,
                    names,
                    scores[::2],
                    scores[1::2],
                    dropped.chunk(len(queries)),
                    strict=True,
                )
            )

    def probe_accuracies(self, probes: Sequence[TaxonomyProbe]) -> list[float]:
        with self._lock, torch.inference_mode():
            if any(probe not in self._accuracies for probe in probes):
                self._score(self._trunk.copy(), [], probes, [])
            return [self._accuracies[probe] for probe in probes]

    def write(
        self, question: str, samples: int, dropouts: int, rate: float, max_tokens: int
    ) -> list[Generation]:
        with self._lock:
            return self._writer.write(self.prompt(question), samples, dropouts, rate, max_tokens)

    def forget_probes(self) -> None:
        """Empty the cache of probes, which is kept because most pairs share a class, an order or a family."""
        self._accuracies.clear()

    def _score(
        self, tree: TokenTree, groups: list[list[int]], probes: Sequence[TaxonomyProbe], to_drop: list[int]
    ) -> list[torch.Tensor]:
        """Log-probabilities after each group of nodes, and last after the nodes `to_drop` under each mask.

        The same pass scores the `probes` that are not cached yet, and caches them.
        """
        if len(self._accuracies) > CACHED_PROBES:
            self.forget_probes()
        answers = {}  # For each new probe: the nodes that predict its answer's tokens, and those tokens.
        for probe in (probe for probe in probes if probe not in self._accuracies):
            asked, answered = self.probe_prompts(probe)
            start = len(self.shared_prefix(asked, answered))
            answers[probe] = (tree.add(answered[:-1])[start - 1 :], answered[start:])
        copies = [tree.duplicate(node) for node in to_drop for _ in range(self.masks.shape[1])]

        cache = DynamicCache()
        trunk: list[Any] = self._trunk_cache.layers
        for index, layer in enumerate(trunk):
            cache.update(layer.keys, layer.values, index)
        with self.dropout((0, slice(-len(copies), None))) if copies else nullcontext():
            hidden = self._forward(tree, len(self._trunk), cache)
        all_groups = [*groups, copies, *(nodes for nodes, _ in answers.values())]
        rows = [node - len(self._trunk) for group in all_groups for node in group]
        log_probs = self.model.get_output_embeddings()(hidden[rows]).log_softmax(-1).cpu()
        by_group = log_probs.split([len(group) for group in all_groups])
        for (probe, (_, tokens)), scores in zip(answers.items(), by_group[len(groups) + 1 :], strict=True):
            self._accuracies[probe] = scores[range(len(tokens)), tokens].sum().exp().item()
        return list(by_group[: len(groups) + 1])

    def _reading(
        self, query: Query, name: list[int], answers: torch.Tensor, named: torch.Tensor, dropped: torch.Tensor
    ) -> Reading:
        """The tensors are log-probabilities: after each phrasing, before each token of `name`, by mask."""
        sampled = nucleus(answers.exp())
        return Reading(
            yes=sampled[:, self.yes_tokens].sum(-1).tolist(),
            no=sampled[:, self.no_tokens].sum(-1).tolist(),
            log_odds=self.log_odds(answers).tolist(),
            dropout_log_odds=self.log_odds(dropped).tolist(),
            answer_perplexity=(-answers.max(-1).values.mean()).exp().item(),
            name_perplexity=(-named[range(len(named)), name].mean()).exp().item(),
            quiz_accuracy={probe.rank: self._accuracies[probe] for probe in query.probes},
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

        with ExitStack() as hooks:
            for layer, mask in zip(self.model.base_model.layers, self.masks, strict=True):
                hooks.enter_context(layer.mlp.register_forward_hook(partial(drop, mask)))
            yield

    @torch.inference_mode()
    def _forward(self, tree: TokenTree, start: int, cache: DynamicCache) -> torch.Tensor:
        """Hidden states of the nodes from `start` on; `cache` holds those before."""
        attends = torch.from_numpy(tree.attention_mask()[start:]).to(self.model.device)
        return self.model.base_model(
            input_ids=torch.tensor([tree.tokens[start:]], device=attends.device),
            position_ids=attends.sum(-1)[None] - 1,
            attention_mask=torch.where(attends, 0.0, -torch.inf)[None, None],
            cache=cache,
            use_cache=True,
        ).last_hidden_state[0]

    def _name_tokens(self, prompt: list[int], species: str) -> slice:
        """Where the species' name stands in the prompt of the first phrasing."""
        before = PROMPTS["phrasings"][0].split("{species}")[0]
        start = len(self.shared_prefix(prompt, self.prompt(before.rstrip())))
        return slice(start, max(start + 1, len(self.shared_prefix(prompt, self.prompt(before + species)))))

    def _spellings(self, word: str) -> list[int]:
        """The single tokens that spell a word, in any case, with or without a space before it."""
        forms = [space + form for form in (word, word.title(), word.upper()) for space in ("", " ")]
        encoded = [self.tokenizer.encode(form, add_special_tokens=False) for form in forms]
        return sorted({tokens[0] for tokens in encoded if len(tokens) == 1})
