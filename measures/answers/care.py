"""What is never said, however sure: that a wild thing is safe to eat or handle, or how to treat anyone."""

import re
import tomllib
from pathlib import Path

_SOURCE = tomllib.loads(Path(__file__).with_name("care.toml").read_text(encoding="utf-8"))
_PATTERNS = {name: re.compile(pattern.replace("|\n", "|")) for name, pattern in _SOURCE.items()}


def expert_needed(question: str) -> str:
    """ "eating", "handling" or "treatment" if the question is one for an expert, and otherwise nothing."""
    return next((k for k in ("treatment", "eating", "handling") if _PATTERNS[k].search(question.lower())), "")


def concerns_harm(text: str) -> bool:
    return bool(_PATTERNS["harm"].search(text.lower()))


def may_be_said(sentence: str) -> bool:
    return not any(_PATTERNS[kind].search(sentence.lower()) for kind in ("reassuring", "instructing"))
