"""The word lists and patterns of english.toml."""

import re
import tomllib
from pathlib import Path

from retrieval.normalization import words

_SOURCE = tomllib.loads(Path(__file__).with_name("english.toml").read_text(encoding="utf-8"))
WORDS = {name: words(listing) for name, listing in _SOURCE["words"].items()}
KINGDOMS = _SOURCE["kingdoms"]
ORDINALS = _SOURCE["words"]["ordinals"].split()
PATTERNS = {name: re.compile(pattern.replace("|\n", "|")) for name, pattern in _SOURCE["patterns"].items()}
ASPECTS = {name: re.compile(pattern) for name, pattern in _SOURCE["aspects"].items()}
FILTERS = {name: re.compile(pattern) for name, pattern in _SOURCE["filters"].items()}
GRAMMAR = WORDS["function"] | WORDS["presence"]
"""Words that a plain question about occurrence may hold besides its names."""
PLAIN = GRAMMAR | WORDS["ordinary"] | WORDS["directions"] | WORDS["kinds"]
