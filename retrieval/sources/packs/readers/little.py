"""Little's Atlas of United States Trees: a table of species, and a map of each one's native range."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import shapely
from shapely.geometry import shape

from retrieval.evidence import OccurrenceStatus
from retrieval.places.gazetteer import COUNTED_LEVELS, Level, Place, gazetteer
from retrieval.places.names import PlaceNames
from retrieval.places.outlines import outline
from retrieval.sources.packs.folder import index_name
from retrieval.sources.packs.readers.columns import delimited, file_like
from retrieval.sources.packs.release import ListedTaxon, Release
from retrieval.storage import open_or_build

COLUMNS = "Latin Name|Common Name|SHP/*"
HOLE = 0  # The `CODE` of a polygon that is a gap in the range.
LEAST_OF_COUNTY, LEAST_OF_PATCH, LEAST_SQUARE_DEGREES = 0.05, 0.5, 0.25
"""Outlines are coarse, so a sliver along a border does not count. Any one of these overlaps does."""
DIVIDED = ("US", "CA", "MX")
"""The countries whose states are listed."""


def read(folder: Path, _places: PlaceNames) -> Release:
    path, taxa = file_like(folder, "Little_datatable.csv"), []
    for name, common, stem in delimited(path.open("rb"), path.name, COLUMNS):
        map_file = f"{stem}.geojson" if re.fullmatch(r"\w+", stem) else ""
        taxon = ListedTaxon(name, growth_form="tree", map_file=map_file, common_names=[common])
        if map_file and (folder / map_file).exists():
            taxon.listings = [(key, OccurrenceStatus.NATIVE) for key in places_on(folder / map_file)]
        taxa.append(taxon)
    return Release(taxa)


def places_on(map_file: Path) -> list[str]:
    """The keys of the counties, states and countries that a map's range reaches.

    They are kept beside the map, as the pack is indexed again each time that a map is added.
    """
    kept = map_file.with_suffix(f".{index_name()}.json")
    return open_or_build(kept, lambda path: list(json.loads(path.read_bytes())), _overlay, map_file)


def _overlay(out: Path, map_file: Path) -> None:
    features = [each for each in json.loads(map_file.read_bytes())["features"] if each["geometry"]]
    patches, holes = (
        shapely.make_valid(
            [shape(f["geometry"]) for f in features if (f["properties"]["CODE"] == HOLE) is gap]
        )
        for gap in (False, True)
    )
    units, tree = _units()
    reached: set[Place] = set()
    for patch in patches:
        gaps = [hole for hole in holes if hole.area < patch.area]  # An island may lie within a hole.
        patch = shapely.difference(patch, shapely.union_all(gaps))
        near = tree.query(patch, "intersects")
        overlap = shapely.area(shapely.intersection(tree.geometries[near], patch))
        least = np.minimum(LEAST_OF_COUNTY * shapely.area(tree.geometries[near]), LEAST_SQUARE_DEGREES)
        for number in near[overlap >= np.minimum(least, LEAST_OF_PATCH * patch.area)]:
            reached.update(place for place in units[number].ancestry() if place.level in COUNTED_LEVELS)
    out.write_text(json.dumps(sorted(place.key for place in reached)), "utf-8")


@cache
def _units() -> tuple[list[Place], shapely.STRtree]:
    """The smallest places that tile the land: counties in the US, and states or countries elsewhere."""

    def is_unit(place: Place) -> bool:
        country = place.within(Level.COUNTRY)
        code = country.code if country else ""
        level = Level.COUNTY if code == "US" else Level.STATE if code in DIVIDED else Level.COUNTRY
        return place.level is level

    units = list(filter(is_unit, gazetteer().places))
    shapes = [
        shapely.MultiPolygon([shapely.Polygon(ring) for ring, *_ in outline(place) if len(ring) > 2])
        for place in units
    ]
    return units, shapely.STRtree(shapely.make_valid(shapes, method="structure"))
