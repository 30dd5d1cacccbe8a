"""Loading pretrained models for fast inference."""

from __future__ import annotations

import logging
import platform
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import torch
import transformers
from huggingface_hub.utils import enable_progress_bars

from retrieval.errors import UnusableInputError

TYPICAL_ROWS = 256
BATCH, LONGEST_INPUT = 8, 256


class PackedLinear(torch.nn.Module):
    """A linear layer on oneDNN with its weights laid out once. Torch's default repacks them on each call."""

    def __init__(self, linear: torch.nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach().to(dtype), TYPICAL_ROWS)
        self.bias, self.dtype = linear.bias, dtype

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(
            rows.to(self.dtype), self.packed, self.bias, "none", [], ""
        ).float()


class Encoder:
    """A model that reads a text, or a pair of texts, in one pass."""

    def __init__(self, name: str, head: str = "AutoModel", halved: bool = False) -> None:
        self.tokenizer, self.model = load(name, head)
        pack_weights(self.model, halved)
        self.lock = threading.Lock()

    def run(
        self, *columns: Sequence[str], longest: int = LONGEST_INPUT
    ) -> Iterator[tuple[list[int], Any, Any]]:
        """The row numbers, inputs and outputs of each batch. Rows of like length go together."""
        order = sorted(range(len(columns[0])), key=lambda row: sum(len(column[row]) for column in columns))
        for start in range(0, len(order), BATCH):
            rows = order[start : start + BATCH]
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


def load(name: str, head: str) -> tuple[Any, Any]:
    """The tokenizer and the model, on a GPU if there is one. Downloads on first use."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    enable_progress_bars()  # The hub's own, for downloads, which that call also stops.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # It would log each retry.
    try:
        try:
            return _load(name, head, local_files_only=True)
        except (OSError, ValueError):
            return _load(name, head, local_files_only=False)
    except Exception as error:  # The hub, its HTTP client and the weight reader share no base class.
        cause = str(error).strip().split("\n")[0]
        raise UnusableInputError(f"The model {name} could not be downloaded or loaded. {cause}") from error


def _load(name: str, head: str, local_files_only: bool) -> tuple[Any, Any]:
    model = getattr(transformers, head).from_pretrained(
        name, dtype=torch.float32, local_files_only=local_files_only
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, local_files_only=local_files_only)
    # After an interrupted download, transformers builds a tokenizer with no vocabulary and says nothing.
    if len(tokenizer) < model.config.vocab_size / 2:
        raise ValueError("Its tokenizer files are incomplete.")
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    return tokenizer, model.to(device).eval().requires_grad_(False)


def pack_weights(model: Any, halved: bool = False) -> None:
    """Swap in `PackedLinear` on x86 processors. With `halved`, it uses bfloat16 where that is native."""
    if model.device.type != "cpu" or platform.machine().lower() not in ("x86_64", "amd64"):
        return
    native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    dtype = torch.bfloat16 if halved and native else torch.float32
    names = [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)]
    for name in names:
        model.set_submodule(name, PackedLinear(model.get_submodule(name), dtype))
    for parameter in model.parameters():  # What is left would otherwise pin the whole checkpoint in memory.
        parameter.data = parameter.data.clone()
