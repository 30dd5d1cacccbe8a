"""A multilingual sentence encoder, run on NumPy.

Every message passes through it, and importing torch would take longer than a whole cold `--quick` answer.
"""

import json
import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf, softmax

from measures.screening.tokenizer import MessageTokenizer
from retrieval.errors import UnusableInputError
from retrieval.text import Text

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
"""The adapters fit these weights and no others."""
Values = NDArray[np.float32]


def encoder_file(name: str) -> Path:
    """One of the encoder's files, which is downloaded on first use."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(ENCODER, name, revision=REVISION), str):
        return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # It would log each retry.
    return Path(hf_hub_download(ENCODER, name, revision=REVISION))


def mapped_weights(path: Path) -> dict[str, Values]:
    """A safetensors file's float arrays, memory-mapped: the library would copy hundreds of megabytes."""
    file = np.asarray(np.memmap(path, mode="r"))
    header_end = 8 + int.from_bytes(file[:8].tobytes(), "little")
    return {
        name: file[header_end:][slice(*entry["data_offsets"])].view(np.float32).reshape(entry["shape"])
        for name, entry in json.loads(file[8:header_end].tobytes()).items()
        if entry.get("dtype") == "F32"
    }


class MessageEncoder:
    """BERT (Devlin et al.), with a low-rank adapter on each linear layer (Hu et al., eq. 3)."""

    def __init__(self, adapters: Mapping[str, Values]) -> None:
        self._adapters = adapters
        try:
            self._config = json.loads(encoder_file("config.json").read_bytes())
            self.windows = MessageTokenizer(encoder_file("tokenizer.json")).windows
            self._weights = mapped_weights(encoder_file("model.safetensors"))
        except Exception as error:  # The hub, its HTTP client and the parsers share no base class.
            cause = str(error).strip().split("\n")[0]
            raise UnusableInputError(Text("storage.model_not_loaded", name=ENCODER, cause=cause)) from error

    def vectors(self, tokens: list[int]) -> Values:
        """One row for each token of a window."""
        weights, heads = self._weights, self._config["num_attention_heads"]
        rows = weights["embeddings.word_embeddings.weight"][tokens]
        rows += weights["embeddings.position_embeddings.weight"][: len(tokens)]
        rows = self._layer_norm("embeddings", rows + weights["embeddings.token_type_embeddings.weight"][0])
        for layer in (f"encoder.layer.{n}" for n in range(self._config["num_hidden_layers"])):
            queries, keys, values = (
                self._linear(f"{layer}.attention.self.{part}", rows)
                .reshape(len(tokens), heads, -1)
                .swapaxes(0, 1)
                for part in ("query", "key", "value")
            )
            attention = softmax(queries @ keys.swapaxes(1, 2) / keys.shape[2] ** 0.5, axis=2)
            mixed = (attention @ values).swapaxes(0, 1).reshape(rows.shape)
            rows = self._residual(f"{layer}.attention.output", rows, mixed)
            inner = self._linear(f"{layer}.intermediate.dense", rows)
            rows = self._residual(f"{layer}.output", rows, inner * (1 + erf(inner / 2**0.5)) / 2)  # GELU
        return rows

    def _linear(self, name: str, rows: Values) -> Values:
        adapted = rows @ self._adapters[f"{name}.down"].T @ self._adapters[f"{name}.up"].T
        return rows @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"] + adapted

    def _residual(self, name: str, rows: Values, inputs: Values) -> Values:
        return self._layer_norm(name, rows + self._linear(f"{name}.dense", inputs))

    def _layer_norm(self, name: str, rows: Values) -> Values:
        spread = np.sqrt(rows.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        scaled = (rows - rows.mean(axis=1, keepdims=True)) / spread
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
