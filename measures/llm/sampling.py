"""Top-p sampling."""

import torch

from measures.llm.reading import TOP_P

NUCLEUS_LIMIT = 1024


def nucleus(probabilities: torch.Tensor) -> torch.Tensor:
    """The distribution that top-p sampling draws from. Ten times it is the paper's expected vote count."""
    top, tokens = probabilities.topk(min(NUCLEUS_LIMIT, probabilities.shape[-1]))
    top = top.where(top.cumsum(-1) - top < TOP_P, 0)
    return torch.zeros_like(probabilities).scatter(-1, tokens, top / top.sum(-1, keepdim=True))
