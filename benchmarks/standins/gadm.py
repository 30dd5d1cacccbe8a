"""The stand-in's administrative regions, as GBIF's geocoder serves them.

The countries in gadm.toml have GADM's own units. Benchmarks need every state and county of the others, so
those take the gazetteer's units, respelled.
"""

import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from retrieval.places.gazetteer import Level, Place, gazetteer

WRITTEN = tomllib.loads(Path(__file__).with_name("gadm.toml").read_text(encoding="utf-8"))
Region = dict[str, Any]


def iso3(place: Place) -> str:
    return str(gazetteer().entries[(place.within(Level.COUNTRY) or place).index]["iso3"])


@cache
def _regions() -> tuple[dict[str, list[Region]], dict[Place, str]]:
    """The regions in each region, and the id of each of the gazetteer's places that has one."""
    inside, ids = defaultdict[str, list[Region]](list), dict[Place, str]()
    labelled = {place.label: place for place in gazetteer().places}

    def add(outer: str, name: str, variants: list[str], kind: str, place: Place | None) -> None:
        gid = f"{outer.removesuffix('_1')}.{len(inside[outer]) + 1}_1"
        region = {"id": gid, "name": name, "gadmLevel": gid.count("."), "englishType": [kind]}
        inside[outer].append(region | ({"variantName": variants} if variants else {}))
        ids.update({place: gid} if place else {})

    for outer, rows in WRITTEN.items():
        for names, _, label in (row.partition("=") for row in rows):
            name, *variants = names.split("|")
            add(f"{outer}_1" if "." in outer else outer, name, variants, "Region", labelled.get(label))
    for place in gazetteer().places:
        is_unit = place.level in (Level.STATE, Level.COUNTY) and place.within(Level.COUNTRY)
        if is_unit and place.parent and iso3(place) not in WRITTEN:
            name = place.name.removesuffix(" County").removesuffix(" city").replace("De ", "De")
            kind = "Independent City" if place.name.endswith(" city") else place.level.title()
            add(ids.get(place.parent) or iso3(place), name, [], kind, place)
    return inside, ids


def gid_at(place: Place, level: int) -> str | None:
    """The id of the region of that level which holds a place."""
    ids = _regions()[1]
    parts = next((ids[outer] for outer in place.ancestry() if outer in ids), "").removesuffix("_1").split(".")
    return f"{'.'.join(parts[: level + 1])}_1" if len(parts) > level else None


def subdivisions(gid: str) -> list[Region]:
    return _regions()[0].get(gid, [])


def search(gid: str, offset: int, limit: int) -> dict[str, Any]:
    """A page of the regions in a country, the larger first."""
    first = subdivisions(gid)
    regions = [*first, *(inner for outer in first for inner in subdivisions(outer["id"]))]
    page = regions[offset : offset + min(limit, 100)]
    return {"endOfRecords": offset + len(page) >= len(regions), "results": page}
