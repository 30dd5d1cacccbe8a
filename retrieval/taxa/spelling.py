"""The forms that one name takes: plurals, Latin genders, hybrid signs."""

import re
import tomllib
from pathlib import Path

from retrieval.normalization import fold

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
_RANK_MARKERS = {"x", "subsp", "ssp", "var", "f"}
_LATIN_ENDING = re.compile(r"(?:ii|iae|ae|us|um|is|on|os|er|ra|rum|a|e|i)$")
_SOUNDS_ALIKE = (("ae", "e"), ("oe", "e"), ("y", "i"), ("ph", "f"), ("k", "c"), ("h", ""))


def name_key(text: str) -> str:
    """The form in which names are compared: without case, accents, spacing, hybrid signs or rank markers."""
    first, *rest = fold(text).replace("grey", "gray").split() or [""]
    return "".join(word for word in (first, *rest) if word not in _RANK_MARKERS)


def inflections(key: str) -> list[str]:
    """A key with every singular and plural that it could have."""
    forms = [key, f"{key}s"]
    for singular, plural in WORDS["plurals"]:
        if key.endswith(plural):
            forms.append(key.removesuffix(plural) + singular)
        if singular and key.endswith(singular):
            forms.append(key.removesuffix(singular) + plural)
    return [form for form in dict.fromkeys(forms) if len(form) > 1]


def epithet_stem(epithet: str) -> str:
    """What stays the same when an epithet changes gender with its genus, or is spelled by ear."""
    stem = _LATIN_ENDING.sub("", epithet.replace("-", ""))
    for spelling, sound in _SOUNDS_ALIKE:
        stem = stem.replace(spelling, sound)
    return re.sub(r"(.)\1", r"\1", stem)
