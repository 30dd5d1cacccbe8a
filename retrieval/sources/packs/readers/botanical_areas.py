"""The gazetteer's places in each area of the World Geographical Scheme for Recording Plant Distributions."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from retrieval.places.gazetteer import Level, Place
from retrieval.places.names import PlaceNames
from retrieval.sources.packs.readers.columns import delimited
from retrieval.sources.packs.readers.territories import TERRITORIES, territory
from retrieval.sources.packs.release import AreaPart
from retrieval.tables.places import TDWG_AREAS

COLUMNS = "L3 code|L4 country|L4 ISOcode"


def botanical_areas(table: Path, names: Mapping[str, str], places: PlaceNames) -> dict[str, list[AreaPart]]:
    """The countries and states of the level-3 areas in `names`, from the scheme's `table` of their units.

    A plant in an area is in each place that holds all of it, or nearly all. Any other place in the area,
    such as Sonora in "Mexico Northwest" or Monaco in "France", carries the area's name as a warning.
    """
    units: dict[str, list[list[Place]]] = defaultdict(list)
    for code, name, country in delimited(table.open("rb"), table.name, COLUMNS, "*", "latin-1"):
        units[code] += [_with_country(place) for place in _unit(name, country, places)]
    areas = {}
    for code, name in names.items():
        found = units[code.upper()]
        holding = set(found[0]).intersection(*found) if found else set()
        if main := places.gazetteer.by_code.get(TDWG_AREAS.get(code.upper(), ("",))[0]):
            holding.update(_with_country(main))
        others = {place for unit in found for place in unit} - holding
        areas[code] = [AreaPart(p.key) for p in holding] + [AreaPart(p.key, name) for p in others]
    return areas


def _unit(name: str, code: str, places: PlaceNames) -> list[Place]:
    """A level-4 unit as a state, or else its country. Some codes are out of date, so names come first."""
    named, coded = territory(places, name), territory(places, code)
    if coded and named != coded and name not in TERRITORIES and (state := places.division(name, coded[0])):
        return [state]
    return named or coded


def _with_country(place: Place) -> list[Place]:
    return [place, *filter(None, [place.within(Level.COUNTRY)])]
