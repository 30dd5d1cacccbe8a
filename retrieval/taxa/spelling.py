"""The forms that one name takes: plurals, Latin genders, authors, hybrid signs and marks of doubt."""

import re
import tomllib
from pathlib import Path

import nameparser

from retrieval.normalization import fold
from retrieval.resolution import Unresolved
from retrieval.text import Text

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
CROSS = re.compile(r"[A-Za-z]{3,} [a-z]{3,}(?: [^()]*?| \([^()x×]*\).*?)?(?: [xX] | ?× ?)[A-Za-z]")
DOUBT = re.compile(r"(?i)\b(?:aff|cf|nr)\b")
MISAPPLIED = re.compile(r"\bauct|\bsensu .*\bnon\b")
_RANK_MARKERS = {"x", "subsp", "ssp", "var", "f"}
_LATIN_ENDING = re.compile(r"(?:ii|iae|ae|us|um|is|on|os|er|ra|rum|a|e|i)$")
_SOUNDS_ALIKE = (("ae", "e"), ("oe", "e"), ("y", "i"), ("ph", "f"), ("k", "c"), ("h", ""))


def name_key(text: str) -> str:
    """The form in which names are compared: without case, accents, spacing, hybrid signs or rank markers."""
    first, *rest = fold(text).replace("grey", "gray").split() or [""]
    return first + "".join([word for word in rest if word not in _RANK_MARKERS])


def name_words(name: str) -> list[str]:
    """The genus and the epithets of a scientific name that has no authors."""
    return [word for word in name.split() if word.rstrip(".") not in _RANK_MARKERS] or [""]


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


def parse_latin(text: str) -> object:
    """A name as GBIF's parser takes it apart. The genus is given its capital, which people leave out."""
    return nameparser.parse_all([text.capitalize() if text.isupper() or text[:1].islower() else text])[0]


def why_not_the_species(text: str) -> Unresolved | None:
    """Why a name is not that of the species which it holds, as for "Rana aff. temporaria" or a cross."""
    if CROSS.match(text):
        return Unresolved(text, Text("names.cross", name=text), ambiguous=True)
    parsed = parse_latin(text)
    in_doubt = isinstance(parsed, nameparser.Informal) and bool(DOUBT.search(text))
    if isinstance(parsed, nameparser.ParsedName) and parsed.specific_epithet:
        if MISAPPLIED.search(parsed.taxonomic_note or "") or ("hort." in text and " non " in text):
            return Unresolved(text, Text("names.misapplied", name=text), ambiguous=True)
        qualified = set(parsed.epithet_qualifier or ()) - {"INFRASPECIFIC"}
        in_doubt = bool(qualified or DOUBT.search(parsed.unparsed or "") or (parsed.doubtful and "/" in text))
    return Unresolved(text, Text("names.in_doubt", name=text), ambiguous=True) if in_doubt else None
