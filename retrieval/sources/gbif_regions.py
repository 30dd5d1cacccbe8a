"""Finding a state or county among GADM's regions, by whose shapes GBIF counts records.

GADM's units often differ from the gazetteer's, and a wrong region gives a wrong count. So a place is looked
for only at the level whose units are of its size, and any doubt leaves it unmatched.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from retrieval.normalization import fold
from retrieval.places.gazetteer import Level, Place, gazetteer
from retrieval.places.names import COUNTY_WORD, DIVISION_WORD
from retrieval.places.spelling import place_key
from retrieval.sources.http import Service

PAGE, MOST_PAGES = 1_000, 12
FEWEST_REGIONS = 0.6
"""With fewer first-level regions than this for each of the gazetteer's units, those may be larger."""


class Region(NamedTuple):
    id: str
    name: str
    variants: list[str]
    is_city: bool


def gadm_id(gbif: Service, place: Place) -> str | None:
    """The id of a place, such as "USA.10_1" for Florida, or None if no region is surely that place."""
    if place.level is Level.COUNTRY:
        return gazetteer().entries[place.index].get("iso3")
    outer = place.state_or_country
    if place.level is Level.COUNTY and _units(country := place.within(Level.COUNTRY)) == [outer]:
        outer = country  # The municipalities of Puerto Rico are GADM's first level.
    if outer is None or (outer_id := gadm_id(gbif, outer)) is None:
        return None
    rows, _ = gbif.get(f"/v1/geocode/gadm/{outer_id}/subdivisions", {}, _read_regions)
    regions = [Region(*row) for row in rows]
    if place.level is Level.COUNTY:
        return _county(place, regions)
    peers = _peers(place)
    if regions and len(regions) < FEWEST_REGIONS * len(peers):
        names = {_key(peer.name) for peer in peers}  # Hungary has more units only as its cities are listed.
        levels = (_second_level(gbif, outer_id), regions)
        regions = max(levels, key=lambda level: len(names & {_key(region.name) for region in level}))
        if regions is levels[1] and not _are_units(regions, names):
            return None
    return _state(place, regions)


def _county(place: Place, regions: Sequence[Region]) -> str | None:
    """GADM leaves off the word "County", and tells Baltimore the city from the county only by its type."""
    bare = COUNTY_WORD.sub("", place.name).removesuffix(" Municipio")
    keys = {place_key(place.name), place_key(bare)}
    named = [r for r in regions if keys & set(map(place_key, (r.name, *r.variants)))]
    is_city = place.name.endswith(" city")
    if len(named) > 1 or (is_city and (place.parent, f"{bare} County") in _counties()):
        named = [region for region in named if region.is_city == is_city]
    return named[0].id if len(named) == 1 else None


def _state(place: Place, regions: Sequence[Region]) -> str | None:
    """Own names are tried before aliases, on both sides. A region named after another unit is that one's."""
    own, aliases = _key(place.name), _aliases(place)
    others = {_key(unit.name) for unit in _units(place.within(Level.COUNTRY))} - {own}
    free = [region for region in regions if _key(region.name) not in others]
    for keys, by_variant in (({own}, False), ({own}, True), (aliases, False), (aliases, True)):
        named = [r for r in free if keys & set(map(_key, r.variants if by_variant else [r.name]))]
        if len(named) > 1:  # Moscow and Moscow Oblast differ only in the word that `_key` drops.
            named = [r for r in named if place_key(r.name) == place_key(place.name)] or named
        if named:
            return named[0].id if len(named) == 1 and not _has_namesake(place) else None
    return None


def _second_level(gbif: Service, country_id: str) -> list[Region]:
    """All of a country's second-level regions. The search gives the levels in order, a page at a time."""

    def read(body: dict[str, Any]) -> list[Any]:
        rows = body["results"]
        is_last = body["endOfRecords"] or not rows or rows[-1]["gadmLevel"] > 2
        return [is_last, len(rows), _read_regions([row for row in rows if row["gadmLevel"] == 2])]

    regions, offset = list[Region](), 0
    for _ in range(MOST_PAGES):
        parameters = {"gadmGid": country_id, "limit": PAGE, "offset": offset}
        (is_last, length, rows), _origin = gbif.get("/v1/geocode/gadm/search", parameters, read)
        regions, offset = regions + [Region(*row) for row in rows], offset + length
        if is_last:
            break
    return regions


def _read_regions(rows: list[dict[str, Any]]) -> list[list[Any]]:
    if not isinstance(rows, list):
        raise TypeError(rows)
    return [
        [r["id"], r["name"], r.get("variantName") or [], "city" in str(r.get("englishType")).lower()]
        for r in rows
        if r.get("name")
    ]


@cache
def _key(name: str) -> str:
    """The form in which regions are compared, without a word such as "Province"."""
    bare = DIVISION_WORD.match(fold(name))
    return place_key(bare[1] or bare[2] if bare else name)


@cache
def _units_by_country() -> dict[Place | None, list[Place]]:
    units = defaultdict(list)
    for place in gazetteer().places:
        if place.level is Level.STATE:
            units[place.within(Level.COUNTRY)].append(place)
    return units


def _units(country: Place | None) -> list[Place]:
    return _units_by_country()[country]


@cache
def _counties() -> set[tuple[Place | None, str]]:
    return {(place.parent, place.name) for place in gazetteer().places if place.level is Level.COUNTY}


def _peers(place: Place) -> set[Place]:
    """The units of this one's size that make up its country."""
    country = place.within(Level.COUNTRY)
    units = _units(country)
    if place.parent == country:
        return {unit for unit in units if unit.parent == country}
    return set(units) - {unit.parent for unit in units}


def _are_units(regions: Sequence[Region], names: set[str]) -> bool:
    """Whether most of the regions bear the names of the gazetteer's units, and so are no larger."""
    return sum(_key(region.name) in names for region in regions) > len(regions) / 2


def _has_namesake(place: Place) -> bool:
    """Whether a unit beside this one has its very name, as a capital and its province may."""
    beside = (unit for unit in _units(place.within(Level.COUNTRY)) if unit.parent == place.parent)
    return any(unit != place and unit.name == place.name for unit in beside)


def _aliases(place: Place) -> set[str]:
    """The aliases that no other unit has. One that is shared names the region that holds them all."""
    units = _units(place.within(Level.COUNTRY))
    users = Counter(key for unit in units for key in set(map(_key, gazetteer().names(unit))))
    return {key for key in map(_key, gazetteer().names(place)) if users[key] == 1}
