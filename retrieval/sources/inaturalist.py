"""iNaturalist's research-grade observations in a park or other place that is looked up by name."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from retrieval.errors import UnusableInputError
from retrieval.evidence import Sightings
from retrieval.places.gazetteer import NO_SHAPE, Place, area_of, gazetteer, unit_vectors
from retrieval.places.names import COUNTY_WORD
from retrieval.places.outlines import outline
from retrieval.places.spelling import place_key
from retrieval.resolution import Found
from retrieval.sources.http import Service
from retrieval.sources.pacing import DAY, MINUTE
from retrieval.taxa.spelling import name_key
from retrieval.taxa.taxonomy import UNLISTED, Taxon
from retrieval.text import Text

WEBSITE = "https://www.inaturalist.org"
MOST_SPECIES, MOST_PLACES, MOST_TAXA = 30, 20, 30
KINGDOMS = {"Metazoa": 1, "Viridiplantae": 47126, "Fungi": 47170}
"""iNaturalist's ids for the kingdoms, which tell an animal from a plant of the same name."""
NATIONAL_PARK = re.compile(r"(?i) national park(?: (?:and|&) preserve)?$")
"""People say "Kruger" for Kruger National Park. Any other word makes it another place."""
OUTLINE_SLACK, POINT_SLACK = 0.3, 1.2
"""In degrees, how far a place may truly reach beyond the gazetteer's coarse outline of it, or its points."""


class Site(NamedTuple):
    """One of iNaturalist's places. A `standard` one is an official unit, and the rest are members' work."""

    id: int
    name: str
    display_name: str
    standard: bool
    lat: float
    lon: float
    width: float
    """The side of a square as large as the bounding box, in degrees."""


class INaturalist(Service):
    name, home = "iNaturalist", "https://api.inaturalist.org"
    limits = {MINUTE: 60, DAY: 10_000}  # noqa: RUF012

    def sightings(self, taxon: Taxon | None, place: str, within: Place | None) -> Sightings | None:
        """None if iNaturalist lacks the place or the taxon, or has several places that may be meant."""
        if (site := self._site(place, within)) is None:
            return None
        query: dict[str, Any] = {"place_id": site.id, "quality_grade": "research", "hrank": "species"}
        if taxon:
            if (number := self._taxon_id(taxon)) is None:
                return None
            query["taxon_id"] = number
        parameters = query | {"per_page": MOST_SPECIES, "locale": "en"}
        (total, rows), origin = self.get("/v1/observations/species_counts", parameters, _read_counts)
        if taxon and not taxon.is_group:  # A subspecies is counted under the name of its species.
            rows = [row if taxon.rank == "species" else [taxon.name, "", row[2]] for row in rows]
        page = self.link("/observations", query | {"view": "species"}).replace(self.home, WEBSITE, 1)
        return Sightings(site.display_name, tuple(map(tuple, rows)), total, replace(origin, url=page))

    def check(self) -> Text:
        library = self.context.library
        maple, vermont = library.taxa.resolve("Acer saccharum"), library.gazetteer.by_code["US-VT"]
        assert isinstance(maple, Found)
        if not (seen := self.sightings(maple.value, vermont.name, vermont)) or not seen.species:
            raise UnusableInputError(Text("sources.check.no_records"))
        return Text("sources.check.observations", count=seen.species[0][2])

    def _site(self, name: str, within: Place | None) -> Site | None:
        """The search matches the start of a name or some of its words, so its results are checked."""
        if not (key := place_key(name)):
            return None
        parameters = {"q": name, "geo": "true", "order_by": "area", "per_page": MOST_PLACES}
        sites = [Site(*row) for row in self.get("/v1/places/autocomplete", parameters, _read_places)[0]]
        named = [site for site in sites if key in _keys(site)]
        if within:
            distances = {site: _degrees_outside(site, within) for site in named}
            named = [site for site in named if distances[site] == 0] or [
                site for site in named if distances[site] <= max(OUTLINE_SLACK, site.width / 2)
            ]
            if within.index != NO_SHAPE and within.code and key == place_key(within.name):
                named = [site for site in named if site.standard][:1] or named  # The state, not its town.
        return _only_place(named)

    def _taxon_id(self, taxon: Taxon) -> int | None:
        """The taxon's id. A synonym counts, unless it leads to what the taxonomy keeps as another taxon."""
        parameters = {"q": taxon.name, "is_active": "true", "per_page": MOST_TAXA}
        rows, _ = self.get("/v1/taxa", parameters, _read_taxa)
        kingdom = taxon.ranked.get("kingdom")
        if ancestor := KINGDOMS.get(kingdom.name if kingdom else ""):
            rows = [row for row in rows if ancestor in row["lineage"]]
        key = name_key(taxon.name)
        found = [row for row in rows if name_key(row["name"]) == key] or [
            row for row in rows if name_key(row["matched"]) == key and not self._is_other(row["name"], taxon)
        ]
        # A genus shares its name with a subgenus, and a species with its complex.
        found = [row for row in found if row["rank"] == taxon.rank] or found
        return int(found[0]["id"]) if len(found) == 1 else None

    def _is_other(self, name: str, taxon: Taxon) -> bool:
        known = self.context.library.taxa.exact(name)
        return isinstance(known, Found) and taxon.id != UNLISTED and known.value != taxon


def _keys(site: Site) -> set[str]:
    """The names that a site answers to. Only the displayed name of a county says that it is one."""
    shown = site.display_name.partition(",")[0]
    name = shown if COUNTY_WORD.search(shown) else site.name
    return set(map(place_key, (name, NATIONAL_PARK.sub("", name))))


def _only_place(sites: Sequence[Site]) -> Site | None:
    """Members often draw one place twice, so sites that overlap are one. Sites far apart leave doubt."""
    if not sites:
        return None
    best = max(sites, key=lambda site: (bool(NATIONAL_PARK.search(site.name)), site.standard, site.width))
    apart = (
        max(abs(site.lat - best.lat), abs(site.lon - best.lon)) > (site.width + best.width) / 2
        for site in sites
    )
    return None if any(apart) else best


def _degrees_outside(site: Site, place: Place) -> float:
    """How far the middle of a site lies outside a place, or outside the one that holds a town."""
    import shapely

    shaped = next(outer for outer in place.ancestry() if outer.index != NO_SHAPE)
    if rings := [polygon[0] for polygon in outline(shaped) if len(polygon[0]) > 2]:
        middle = shapely.Point(site.lon, site.lat)
        return float(min(shapely.Polygon(ring).distance(middle) for ring in rings))
    points = gazetteer().vectors[gazetteer().points(area_of(shaped.index))]
    nearest = (points @ unit_vectors(np.array([site.lat]), np.array([site.lon]))[0]).max(initial=-1)
    return max(float(np.degrees(np.arccos(min(nearest, 1)))) - POINT_SLACK, 0)


def _read_places(body: dict[str, Any]) -> list[list[Any]]:
    """The fields of a `Site`. A place with no boundary is left out, as no observation falls in it."""
    return [
        [
            row["id"],
            row["name"],
            row.get("display_name") or row["name"],
            row.get("admin_level") is not None,
            *map(float, row["location"].split(",")),
            sqrt(row["bbox_area"]),
        ]
        for row in body["results"]
        if row.get("location") and row.get("bbox_area")
    ]


def _read_taxa(body: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {field: row[field] for field in ("id", "name", "rank")}
        | {"matched": row.get("matched_term") or "", "lineage": [*row.get("ancestor_ids", ()), row["id"]]}
        for row in body["results"]
    ]


def _read_counts(body: dict[str, Any]) -> list[Any]:
    """The number of species, and the names and count of the most observed."""
    rows = [
        [row["taxon"]["name"], row["taxon"].get("preferred_common_name") or "", int(row["count"])]
        for row in body["results"]
    ]
    if body["total_results"] and not rows:
        raise ValueError("Without its rows, the place would seem to have no observations.")
    return [int(body["total_results"]), rows]
