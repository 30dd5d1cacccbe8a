"""The gazetteer's places for the countries and islands that publishers name."""

import tomllib
from pathlib import Path

from retrieval.places.gazetteer import Place
from retrieval.places.names import PlaceNames

TERRITORIES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def territory(places: PlaceNames, *names: str) -> list[Place]:
    """The places meant by the first of these names or codes that is known."""
    for name in filter(None, names):
        if name in TERRITORIES:
            return [places.gazetteer.by_code[code] for code in TERRITORIES[name].split()]
        if country := places.country(name):
            return [country]
    return []
