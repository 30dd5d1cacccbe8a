"""Loading a causal language model for fast, exact float32 inference."""

from __future__ import annotations

import logging
import platform
from typing import Any

import torch
import transformers

from retrieval.errors import UnusableInputError

TYPICAL_ROWS = 256


class PackedLinear(torch.nn.Module):
    """A linear layer on oneDNN with its weights laid out once. Torch's default repacks them on each call."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), TYPICAL_ROWS)
        self.bias = linear.bias

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(rows, self.packed, self.bias, "none", [], "")


def load(name: str) -> tuple[Any, Any]:
    """The tokenizer and the model, on a GPU if there is one. Downloads on first use."""
    transformers.logging.set_verbosity_error()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # It would log each retry.
    try:
        try:
            return _load(name, local_files_only=True)
        except (OSError, ValueError):
            return _load(name, local_files_only=False)
    except Exception as error:  # The hub, its HTTP client and the weight reader share no base class.
        cause = str(error).strip().split("\n")[0]
        raise UnusableInputError(
            f"The language model {name} could not be downloaded or loaded; --quick needs none. {cause}"
        ) from error


def _load(name: str, local_files_only: bool) -> tuple[Any, Any]:
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.float32, attn_implementation="sdpa", local_files_only=local_files_only
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, local_files_only=local_files_only)
    # After an interrupted download, transformers builds a tokenizer with no vocabulary and says nothing.
    if len(tokenizer) < model.config.vocab_size / 2:
        raise ValueError("Its tokenizer files are incomplete.")
    if not tokenizer.chat_template:
        raise ValueError("It has no chat template.")
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    return tokenizer, model.to(device).eval().requires_grad_(False)


def pack_weights(model: Any) -> None:
    """Swap in `PackedLinear` where it applies: on x86 processors."""
    if model.device.type != "cpu" or platform.machine().lower() not in ("x86_64", "amd64"):
        return
    names = [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)]
    for name in names:
        model.set_submodule(name, PackedLinear(model.get_submodule(name)))
    for parameter in model.parameters():  # What is left would otherwise pin the whole checkpoint in memory.
        parameter.data = parameter.data.clone()
