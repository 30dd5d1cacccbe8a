"""Loading pretrained models for fast inference."""

import logging
import platform
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import torch
import transformers
from huggingface_hub.utils import enable_progress_bars

from retrieval.errors import UnusableInputError
from retrieval.text import Text

TYPICAL_ROWS = 256  # The size of input that oneDNN lays the weights out for.
BATCH_SIZE, MOST_TOKENS = 8, 256


class PackedLinear(torch.nn.Module):
    """A linear layer on oneDNN with its weights laid out once. Torch's default repacks them on each call."""

    def __init__(self, linear: torch.nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach().to(dtype), TYPICAL_ROWS)
        self.bias, self.dtype = linear.bias, dtype

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        rows = rows.to(self.dtype)
        return torch.ops.mkldnn._linear_pointwise(rows, self.packed, self.bias, "none", [], "").float()


class Encoder:
    """A model that takes a text, or a pair of texts, in one pass. `head` names its transformers class."""

    def __init__(self, name: str, head: str = "AutoModel", half_precision: bool = False) -> None:
        self.tokenizer, self.model = load(name, head)
        pack_weights(self.model, half_precision)
        self.lock = threading.Lock()

    def run(
        self, *columns: Sequence[str], longest: int = MOST_TOKENS
    ) -> Iterator[tuple[list[int], Any, Any]]:
        """The row numbers, inputs and outputs of each batch. Rows of like length go together, to pad less."""
        order = sorted(range(len(columns[0])), key=lambda row: sum(len(column[row]) for column in columns))
        for start in range(0, len(order), BATCH_SIZE):
            rows = order[start : start + BATCH_SIZE]
            with self.lock, torch.inference_mode():
                inputs = self.tokenizer(
                    *([column[row] for row in rows] for column in columns),
                    padding=True,
                    truncation=True,
                    max_length=longest,
                    split_special_tokens=True,
                    return_tensors="pt",
                )
                outputs = self.model(**inputs.to(self.model.device))
            yield rows, inputs, outputs

    def logits(self, *columns: Sequence[str]) -> torch.Tensor:
        logits = torch.empty(len(columns[0]), self.model.config.num_labels)
        for rows, _, outputs in self.run(*columns):
            logits[rows] = outputs.logits.cpu()
        return logits


shared_encoder = cache(Encoder)
"""The process's one `Encoder` for these arguments, so that a second agent loads no second copy."""


def load(name: str, head: str) -> tuple[Any, Any]:
    """The tokenizer and the model, on a GPU if there is one. Downloads on first use."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    enable_progress_bars()  # The line above also turned off the bars of downloads.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # Otherwise each retry is logged.
    try:
        try:
            return _load(name, head, cached=True)
        except OSError, ValueError, UnusableInputError:
            return _load(name, head, cached=False)
    except Exception as error:  # The hub, its HTTP client and the weight reader share no base class.
        cause = error.text if isinstance(error, UnusableInputError) else str(error).strip().split("\n")[0]
        raise UnusableInputError(Text("storage.model_not_loaded", name=name, cause=cause)) from error


def _load(name: str, head: str, cached: bool) -> tuple[Any, Any]:
    model = getattr(transformers, head).from_pretrained(name, dtype=torch.float32, local_files_only=cached)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, local_files_only=cached)
    # After an interrupted download, transformers builds a tokenizer with no vocabulary and says nothing.
    if len(tokenizer) < model.config.vocab_size / 2:
        raise UnusableInputError(Text("storage.tokenizer_incomplete"))
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    return tokenizer, model.to(device).eval().requires_grad_(False)


def pack_weights(model: Any, half_precision: bool = False) -> None:
    """Swap in `PackedLinear` on x86 processors. `half_precision` asks for bfloat16 where that is native."""
    if model.device.type != "cpu" or platform.machine().lower() not in ("x86_64", "amd64"):
        return
    native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    dtype = torch.bfloat16 if half_precision and native else torch.float32
    for name in [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)]:
        model.set_submodule(name, PackedLinear(model.get_submodule(name), dtype))
    for parameter in model.parameters():  # What is left would otherwise pin the whole checkpoint in memory.
        parameter.data = parameter.data.clone()
