"""The model-labelled pairs of everyday.toml: well-known living things, in places that people ask about."""

import tomllib
from pathlib import Path

from measures.training.pairs import EVERYDAY, Pair
from retrieval.library import Library
from retrieval.resolution import Found


def everyday_pairs(library: Library) -> list[Pair]:
    """The only labels that both count introductions as present and lost populations as absent."""
    pairs, lists = [], tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    for line in (lists["pairs"] + lists["extinct"]).splitlines():
        name, *cells = (part.strip() for part in line.split("|"))
        if isinstance(taxon := library.taxa.resolve(name), Found):
            for present, codes in zip((True, False), cells, strict=True):
                for code in codes.split():
                    place, native = library.gazetteer.by_code[code.rstrip("+-")], not code.endswith("+")
                    pairs.append(Pair(taxon.value, place, present, EVERYDAY, native if present else None))
    return pairs
