"""Writing many replies to one prompt at once: greedily, by sampling, and with dropout."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from math import exp
from typing import Any

import torch
from transformers import DynamicCache

from measures.llm.reading import TOP_P, Generation

NUCLEUS_LIMIT = 1024


def nucleus(probabilities: torch.Tensor) -> torch.Tensor:
    """The distribution that top-p sampling draws from. Ten times it is the paper's expected vote count."""
    top, tokens = probabilities.topk(min(NUCLEUS_LIMIT, probabilities.shape[-1]))
    top = top.where(top.cumsum(-1) - top < TOP_P, 0)
    return torch.zeros_like(probabilities).scatter(-1, tokens, top / top.sum(-1, keepdim=True))


@dataclass
class _Sequence:
    """A reply that is being written. `surprisal` and `entropy` are sums over its tokens."""

    sampled: bool
    has_dropout: bool
    tokens: list[int] = field(default_factory=list)
    cache_rows: list[int] = field(default_factory=list)
    text: str = ""
    surprisal: float = 0
    entropy: float = 0
    finished: bool = False


class Writer:
    """The replies share the prompt, and one another's tokens for as long as they agree."""

    stop = re.compile(r"[\w)\"”]{2}(?<!\d\d)(?<!\d)[.!?]$|\S\n")
    """A reply ends with its first sentence."""

    def __init__(self, tokenizer: Any, model: Any) -> None:
        self.tokenizer, self.model = tokenizer, model
        self._feed_forwards = [block for name, block in model.named_modules() if name.endswith(".mlp")]

    @torch.inference_mode()
    def write(
        self, prompt: list[int], samples: int, dropouts: int, rate: float, limit: int
    ) -> list[Generation]:
        """As `LanguageModel.write`, with up to `limit` tokens. The prompt seeds the draws."""
        generator = torch.Generator().manual_seed(zlib.crc32(repr(prompt).encode()))
        device, cache = self.model.device, DynamicCache()
        start = cached = len(prompt) - 1
        opening = torch.tensor([prompt[:-1]], device=device)
        self.model.base_model(input_ids=opening, cache=cache, use_cache=True)
        sequences = [_Sequence(0 < n <= samples, n > samples) for n in range(1 + samples + dropouts)]
        for step in range(limit):
            if not (groups := _unfinished_groups(sequences)):
                break
            attends = torch.zeros(len(groups), cached + len(groups), dtype=torch.bool)
            attends[:, :start] = True
            for row, group in enumerate(groups):
                for sequence in group:
                    sequence.cache_rows.append(cached + row)
                attends[row, group[0].cache_rows] = True
            cached += len(groups)
            last = [(group[0].tokens or prompt)[-1] for group in groups]
            with self._dropout(sum(group[0].has_dropout for group in groups), rate, generator):
                logits = self.model(
                    input_ids=torch.tensor([last], device=device),
                    position_ids=torch.full((1, len(last)), start + step, device=device),
                    attention_mask=torch.where(attends, 0.0, -torch.inf)[None, None].to(device),
                    cache=cache,
                    use_cache=True,
                ).logits[0]
            for group, log_probs in zip(groups, logits.log_softmax(-1).cpu(), strict=True):
                self._extend(group, log_probs, generator)
        return [
            Generation(
                s.text.strip(), exp(s.surprisal / len(s.tokens)), s.entropy / len(s.tokens), s.finished
            )
            for s in sequences
        ]

    def _extend(self, group: list[_Sequence], log_probs: torch.Tensor, generator: torch.Generator) -> None:
        """Add a token to each of the sequences that share this next-token distribution."""
        probabilities = log_probs.exp()
        entropy, token = float(-(probabilities * log_probs).sum()), int(log_probs.argmax())
        if group[-1].sampled:  # Only the first of a group can be greedy.
            kept = nucleus(probabilities)
            choices = kept.nonzero()[:, 0]
        for sequence in group:
            if sequence.sampled:
                token = int(choices[torch.multinomial(kept[choices], 1, generator=generator)])
            sequence.tokens.append(token)
            sequence.text = self.tokenizer.decode(sequence.tokens, skip_special_tokens=True)
            sequence.surprisal -= float(log_probs[token])
            sequence.entropy += entropy
            sequence.finished = bool(self.stop.search(sequence.text)) or token == self.tokenizer.eos_token_id

    @contextmanager
    def _dropout(self, rows: int, rate: float, generator: torch.Generator) -> Iterator[None]:
        """Drop units of each feed-forward output in the last `rows` positions, afresh for every token."""

        def drop(_module: object, _inputs: object, output: torch.Tensor) -> None:
            kept = torch.rand(rows, output.shape[-1], generator=generator) >= rate
            output[0, output.shape[1] - rows :] *= kept.to(output.device) / (1 - rate)

        with ExitStack() as hooks:
            for block in self._feed_forwards:
                hooks.enter_context(block.register_forward_hook(drop))
            yield


def _unfinished_groups(sequences: list[_Sequence]) -> list[list[_Sequence]]:
    """Sequences with the same tokens need only one row of the next pass, unless dropout sets them apart."""
    groups = defaultdict(list)
    for n, sequence in enumerate(sequences):
        if not sequence.finished:
            groups[n if sequence.has_dropout else tuple(sequence.tokens)].append(sequence)
    return list(groups.values())
