"""A multilingual sentence encoder, run on NumPy.

Every message passes through it, and importing torch would take longer than a whole cold `--quick` answer.
"""

from __future__ import annotations

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from scipy.special import erf, softmax
from tokenizers import Encoding, Tokenizer, normalizers

from retrieval.errors import UnusableInputError

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
"""The adapters fit these weights and no others."""
WINDOW, OVERLAP = 128, 32
WORD_VECTORS = "embeddings.word_embeddings.weight"
Values = NDArray[np.float32]


def fetched(name: str) -> str:
    """The path of one of the encoder's files, which is downloaded on first use."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(ENCODER, name, revision=REVISION), str):
        return cached
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # It would log each retry.
    return hf_hub_download(ENCODER, name, revision=REVISION)


def load_tokenizer() -> Tokenizer:
    """It ignores case, and cuts a long text into windows that overlap."""
    tokenizer: Any = Tokenizer.from_file(fetched("tokenizer.json"))
    tokenizer.normalizer = normalizers.Sequence([tokenizer.normalizer, normalizers.Lowercase()])
    tokenizer.encode_special_tokens = True
    tokenizer.no_padding()
    tokenizer.enable_truncation(WINDOW, stride=OVERLAP)
    return tokenizer


class MessageEncoder:
    """BERT (Devlin et al.), with a low-rank adapter on each linear layer (Hu et al., eq. 3)."""

    def __init__(self, adapters: Mapping[str, Values]) -> None:
        try:
            self._config = json.loads(Path(fetched("config.json")).read_text(encoding="utf-8"))
            self._tokenizer, file = load_tokenizer(), safe_open(fetched("model.safetensors"), "numpy")
            # Four fifths of the file are word vectors, and only those of a message's own words are read.
            self._words = file.get_slice(WORD_VECTORS)
            self._weights = {name: file.get_tensor(name) for name in set(file.keys()) - {WORD_VECTORS}}
        except Exception as error:  # The hub, its HTTP client and the two readers share no base class.
            cause = str(error).strip().split("\n")[0]
            raise UnusableInputError(
                f"The model {ENCODER} could not be downloaded or loaded. {cause}"
            ) from error
        self._adapters = adapters

    def windows(self, text: str) -> list[Encoding]:
        first = self._tokenizer.encode(text)
        return [first, *first.overflowing]

    def vectors(self, tokens: list[int]) -> Values:
        """One row for each token of a window."""
        weights, heads = self._weights, self._config["num_attention_heads"]
        rows = np.concatenate([self._words[token : token + 1] for token in tokens])
        rows += weights["embeddings.position_embeddings.weight"][: len(tokens)]
        rows = self._normalised("embeddings", rows + weights["embeddings.token_type_embeddings.weight"][0])
        for layer in (f"encoder.layer.{n}" for n in range(self._config["num_hidden_layers"])):
            queries, keys, values = (
                self._linear(f"{layer}.attention.self.{part}", rows)
                .reshape(len(tokens), heads, -1)
                .swapaxes(0, 1)
                for part in ("query", "key", "value")
            )
            attention = softmax(queries @ keys.swapaxes(1, 2) / keys.shape[2] ** 0.5, axis=2)
            mixed = (attention @ values).swapaxes(0, 1).reshape(rows.shape)
            rows = self._added(f"{layer}.attention.output", rows, mixed)
            inner = self._linear(f"{layer}.intermediate.dense", rows)
            rows = self._added(f"{layer}.output", rows, inner * (1 + erf(inner / 2**0.5)) / 2)
        return rows

    def _linear(self, name: str, rows: Values) -> Values:
        adapted = rows @ self._adapters[f"{name}.down"].T @ self._adapters[f"{name}.up"].T
        return rows @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"] + adapted

    def _added(self, name: str, rows: Values, inputs: Values) -> Values:
        return self._normalised(name, rows + self._linear(f"{name}.dense", inputs))

    def _normalised(self, name: str, rows: Values) -> Values:
        spread = np.sqrt(rows.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        scaled = (rows - rows.mean(axis=1, keepdims=True)) / spread
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
