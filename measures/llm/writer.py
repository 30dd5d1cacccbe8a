"""Writing one reply many times at once: greedily, by sampling, and with dropout."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import exp
from typing import Any

import torch
from transformers import DynamicCache

from measures.llm.reading import Reply
from measures.llm.sampling import nucleus

SENTENCE_ENDED = re.compile(r"[\w)\"”]{2}(?<!\d\d)(?<!\d)[.!?]$|\S\n")


@dataclass
class _Stream:
    tokens: list[int] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    """The rows of the cache that it has added to the prompt's."""
    surprise: float = 0
    entropy: float = 0
    finished: bool = False


class Writer:
    """The replies share the prompt, and one another's words for as long as they agree."""

    def __init__(self, tokenizer: Any, model: Any) -> None:
        self.tokenizer, self.model = tokenizer, model
        self._feed_forwards = [block for name, block in model.named_modules() if name.endswith(".mlp")]

    @torch.inference_mode()
    def write(
        self,
        prompt: list[int],
        samples: int,
        dropped: int,
        rate: float,
        longest: int,
        one_sentence: bool = True,
    ) -> list[Reply]:
        """The greedy reply, the samples, and the greedy replies under dropout. The prompt seeds the draws."""
        chance = torch.Generator().manual_seed(zlib.crc32(repr(prompt).encode()))
        device, cache, start = self.model.device, DynamicCache(), len(prompt) - 1
        self.model.base_model(
            input_ids=torch.tensor([prompt[:-1]], device=device), cache=cache, use_cache=True
        )
        streams = [_Stream() for _ in range(1 + samples + dropped)]
        length = start
        for step in range(longest):
            groups: dict[object, list[int]] = {}
            for n, stream in enumerate(streams):
                if not stream.finished:
                    groups.setdefault(n if n > samples else tuple(stream.tokens), []).append(n)
            if not groups:
                break
            members = list(groups.values())
            sees = torch.zeros(len(members), length + len(members), dtype=torch.bool)
            sees[:, :start] = True
            for row, group in enumerate(members):
                for n in group:
                    streams[n].rows.append(length + row)
                sees[row, streams[group[0]].rows] = True
            length += len(members)
            last = [(streams[group[0]].tokens or prompt)[-1] for group in members]
            with self._dropout(sum(group[0] > samples for group in members), rate, chance):
                logits = self.model(
                    input_ids=torch.tensor([last], device=device),
                    position_ids=torch.full((1, len(last)), start + step, device=device),
                    attention_mask=torch.where(sees, 0.0, -torch.inf)[None, None].to(device),
                    cache=cache,
                    use_cache=True,
                ).logits[0]
            for group, scores in zip(members, logits.log_softmax(-1).cpu(), strict=True):
                chances = scores.exp()
                entropy, likeliest = float(-(chances * scores).sum()), int(scores.argmax())
                drawn = _drawer(chances, chance) if any(0 < n <= samples for n in group) else None
                for n in group:
                    token = drawn() if drawn and n else likeliest
                    self._extend(streams[n], token, -float(scores[token]), entropy, one_sentence)
        return [
            Reply(
                self._text(s).strip(), exp(s.surprise / len(s.tokens)), s.entropy / len(s.tokens), s.finished
            )
            for s in streams
        ]

    def _text(self, stream: _Stream) -> str:
        return str(self.tokenizer.decode(stream.tokens, skip_special_tokens=True))

    def _extend(
        self, stream: _Stream, token: int, surprise: float, entropy: float, one_sentence: bool
    ) -> None:
        stream.tokens.append(token)
        stream.surprise += surprise
        stream.entropy += entropy
        ended = one_sentence and bool(SENTENCE_ENDED.search(self._text(stream)))
        stream.finished = ended or token == self.tokenizer.eos_token_id

    @contextmanager
    def _dropout(self, rows: int, rate: float, chance: torch.Generator) -> Iterator[None]:
        """Drop units of each feed-forward output in the last `rows` positions, afresh for every token."""

        def drop(_module: object, _inputs: object, output: torch.Tensor) -> None:
            kept = torch.rand(rows, output.shape[-1], generator=chance) >= rate
            output[0, output.shape[1] - rows :] *= kept.to(output.device) / (1 - rate)

        hooks = [block.register_forward_hook(drop) for block in self._feed_forwards]
        try:
            yield
        finally:
            for hook in hooks:
                hook.remove()


def _drawer(chances: torch.Tensor, chance: torch.Generator) -> Callable[[], int]:
    kept = nucleus(chances)
    tokens = kept.nonzero()[:, 0]
    return lambda: int(tokens[torch.multinomial(kept[tokens], 1, generator=chance)])
