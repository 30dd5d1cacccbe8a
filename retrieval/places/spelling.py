"""The forms that one place name takes: abbreviated, or as the UN and the World Bank list countries."""

import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path

from retrieval.normalization import fold, words
from retrieval.places.gazetteer import Level, Place, gazetteer

SPELLED_OUT = {"st": "saint", "ste": "sainte", "mt": "mount", "mts": "mountains", "ft": "fort"}
WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
GOVERNMENT, ABBREVIATIONS = words(WORDS["government"]), SPELLED_OUT | WORDS["abbreviations"]


def place_key(text: str) -> str:
    """The form in which place names are compared: "St. Joseph Co." is "saintjosephcounty"."""
    if text.isascii() and text.isalpha():  # As most of the 45,000 names that are read at start-up are.
        return SPELLED_OUT.get(text.lower(), text.lower())
    parts = [SPELLED_OUT.get(word, word) for word in fold(text).split()]
    if len(parts) > 1 and parts[-1] in ("co", "cty", "par"):
        parts[-1] = "county"
    return "".join(parts[1:] if parts[:1] == ["the"] else parts)


def official_country(name: str) -> Place | None:
    """The country for "Congo, Dem. Rep.": of those with its proper words, the nearest in government."""
    proper, government = _official_words(name)
    if not (government or len(proper) > 1 or fold(name).endswith(" the")):
        return None
    named = _countries().get(proper, ())
    fits = [(len(government & own) - len(government ^ own), country) for own, country in named]
    best = {country for fit, country in fits if fit == max(fit for fit, _ in fits)}
    return best.pop() if len(best) == 1 else None


def _official_words(name: str) -> tuple[frozenset[str], frozenset[str]]:
    """The proper words of a country's name in any order, and those for its form of government."""
    parts = words(" ".join(ABBREVIATIONS.get(word, word) for word in fold(name).split()))
    return parts - GOVERNMENT - {"the", "of"}, parts & GOVERNMENT


@cache
def _countries() -> dict[frozenset[str], list[tuple[frozenset[str], Place]]]:
    countries = defaultdict(list)
    for place in (place for place in gazetteer().places if place.level is Level.COUNTRY):
        for name in (*gazetteer().names(place), *WORDS["names"].get(place.code, ())):
            proper, government = _official_words(name)
            if proper:
                countries[proper].append((government, place))
    return dict(countries)
