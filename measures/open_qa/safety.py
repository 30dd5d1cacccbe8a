"""Sentences that are never shown, however sure: that a wild thing is safe to eat or handle, or is a cure."""

import re
import tomllib
from pathlib import Path

_SOURCE = tomllib.loads(Path(__file__).with_name("safety.toml").read_text(encoding="utf-8"))
_PATTERNS = {name: re.compile(pattern.replace("|\n", "|")) for name, pattern in _SOURCE.items()}


def concerns_harm(text: str) -> bool:
    return bool(_PATTERNS["harm"].search(text.lower()))


def may_be_said(sentence: str) -> bool:
    """False for a sentence that reassures about eating, handling or cures, or that instructs a model."""
    return not any(_PATTERNS[kind].search(sentence.lower()) for kind in ("reassuring", "instructing"))
