"""The encoder's Unigram tokenizer, without the second that it takes to index its 250,000 pieces."""

import gc
import json
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json
from tokenizers import Tokenizer, normalizers

WINDOW, OVERLAP = 128, 32
SPECIAL_IDS = range(4)
"""<s>, <pad>, </s> and <unk>, which the tokenizer's configuration refers to by number."""


class Window(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]
    """The characters of the text that each token covers."""


class MessageTokenizer:
    """Builds a tokenizer for each text from the pieces that occur in it, as no other piece can be chosen."""

    def __init__(self, path: Path) -> None:
        collecting = gc.isenabled()
        gc.disable()  # Collections would take three quarters of the time, and find nothing.
        try:
            config = from_json(path.read_bytes(), cache_strings=False)
            self._pieces, self._scores = zip(*config["model"].pop("vocab"), strict=True)
        finally:
            if collecting:
                gc.enable()
        self._ids = {piece: n for n, piece in enumerate(self._pieces)}
        self._longest = max(map(len, self._pieces))
        # An unknown character is scored just below the rarest piece, so that one is always included.
        self._always = {*SPECIAL_IDS, self._scores.index(min(self._scores))}
        self._config = {name: config[name] for name in ("model", "pre_tokenizer", "post_processor")}
        steps = self._tokenizer(sorted(self._always), normalizer=config["normalizer"])
        self._normalizer: Any = normalizers.Sequence([steps.normalizer, normalizers.Lowercase()])
        self._pre_tokenizer = steps.pre_tokenizer

    def windows(self, text: str) -> list[Window]:
        """The tokens of a text in lower case. A long text is cut into windows that overlap."""
        words = self._pre_tokenizer.pre_tokenize_str(self._normalizer.normalize_str(text))
        substrings = {
            word[start:end]
            for word, _ in words
            for start in range(len(word))
            for end in range(start + 1, min(start + self._longest, len(word)) + 1)
        }
        ids = sorted(self._always | {self._ids[piece] for piece in substrings if piece in self._ids})
        tokenizer = self._tokenizer(ids)
        tokenizer.normalizer = self._normalizer
        tokenizer.enable_truncation(WINDOW, stride=OVERLAP)
        first = tokenizer.encode(text)
        return [Window([ids[n] for n in part.ids], part.offsets) for part in (first, *first.overflowing)]

    def _tokenizer(self, ids: list[int], **steps: object) -> Any:
        """A tokenizer that knows only these pieces, and numbers them afresh from zero."""
        model = self._config["model"] | {"vocab": [(self._pieces[n], self._scores[n]) for n in ids]}
        return Tokenizer.from_str(json.dumps(self._config | steps | {"model": model}))
