"""GBIF's record counts, checklist distributions and Red List categories."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import Any

from retrieval.origin import Origin
from retrieval.places.gazetteer import Level, Place
from retrieval.places.names import PlaceNames
from retrieval.sources.gbif_client import BACKBONE, call
from retrieval.sources.gbif_names import GbifNames
from retrieval.sources.http import Service
from retrieval.sources.source import ALL_LIFE, ITSELF, ChecklistEntry, Count, OccurrenceStatus
from retrieval.taxa.taxonomy import Taxon

SEARCH = "/v1/occurrence/search"
WILD = {
    "occurrenceStatus": "PRESENT",
    "basisOfRecord": [
        "HUMAN_OBSERVATION", "PRESERVED_SPECIMEN", "MATERIAL_SAMPLE", "OCCURRENCE", "MACHINE_OBSERVATION",
        "OBSERVATION", "MATERIAL_CITATION",
    ],
    "hasGeospatialIssue": "false",
    "limit": 0,
}  # fmt: skip
FACETS = {Level.COUNTRY: "country", Level.STATE: "gadmLevel1Gid", Level.COUNTY: "gadmLevel2Gid"}
FACET_LIMIT, PAGE, MOST_PAGES = 5_000, 300, 4
STANDINGS = {
    "ABSENT": OccurrenceStatus.ABSENT,
    "EXCLUDED": OccurrenceStatus.ABSENT,
    "DOUBTFUL": OccurrenceStatus.UNCERTAIN,
}
STANDINGS |= dict.fromkeys(("IRREGULAR", "VAGRANT", "MANAGED"), OccurrenceStatus.UNCERTAIN)
STANDINGS |= dict.fromkeys(("INTRODUCED", "NATURALISED", "INVASIVE"), OccurrenceStatus.INTRODUCED)


def _facets(body: dict[str, Any]) -> dict[str, int]:
    """By place, and under "" in all."""
    rows = [row for facet in body["facets"] for row in facet["counts"]]
    if body["count"] and not body["facets"]:
        raise ValueError("Without the facet, every place would seem to have no records.")
    return {row["name"]: int(row["count"]) for row in rows} | {"": int(body["count"])}


class Gbif:
    key = "gbif"

    def __init__(self, service: Service, names: GbifNames, places: PlaceNames) -> None:
        self.service, self.names, self.places = service, names, places

    def counts(self, taxon: Taxon, rank: str, places: Sequence[Place | None]) -> dict[Place | None, Count]:
        """One call covers every country, or all of one country's states or counties."""
        usage = self.names.usage(taxon)
        if usage is None or rank not in (ITSELF, ALL_LIFE, *usage.groups):
            return {}
        filters: dict[str, Any] = dict(WILD)
        if rank != ALL_LIFE:
            key = usage.key if rank == ITSELF else usage.groups[rank][0]
            filters |= {"taxonKey": key, "checklistKey": usage.checklist}
        found: dict[Place | None, Count] = {}
        for (level, country), some in groupby(sorted(places, key=_scope), _scope):
            facet = {"facet": FACETS[Level(level)], "facetLimit": FACET_LIMIT}
            within = {"country": country} if country else {}
            reply = self.service.get(SEARCH, filters | within | facet, _facets, call("occurrences.search"))
            if not country and not reply.body[""]:  # A key under the wrong checklist gives just this.
                return {}
            for place in some:
                code = self._code(place) if place else ""
                if code is not None:
                    where = {"gadmGid" if country else "country": code} if code else {}
                    url = self.service.link(SEARCH, filters | where)
                    found[place] = Count(reply.body.get(code, 0), replace(reply.origin, url=url))
        return found

    def _code(self, place: Place) -> str | None:
        """States and counties are GADM's, which go by coordinates: a state's name is unchecked text."""
        return place.code if place.level is Level.COUNTRY else self._gid(place)

    def _gid(self, place: Place) -> str | None:
        if place.level is Level.COUNTRY:
            return self.places.gazetteer.entries[place.index].get("iso3")
        outer = place.state_or_country
        if outer is None or (gid := self._gid(outer)) is None:
            return None
        regions = self.service.get(
            f"/v1/geocode/gadm/{gid}/subdivisions", {}, lambda body: [[r["id"], r["name"]] for r in body]
        ).body
        found = [region for region, name in regions if self.places.division(name, outer) == place]
        return found[0] if len(found) == 1 else None

    def listings(self, taxon: Taxon) -> list[ChecklistEntry]:
        """The countries that checklists give for it."""
        usage, found = self.names.usage(taxon, BACKBONE), []
        for page in count() if usage else ():
            assert usage
            reply = self.service.get(
                f"/v1/species/{usage.key}/distributions",
                {"limit": PAGE, "offset": page * PAGE},
                lambda body: [body["endOfRecords"], list(map(_distribution, body["results"]))],
                call("species.name_usage", key=int(usage.key), data="distributions"),
            )
            last, rows = reply.body
            found += [
                ChecklistEntry(place, OccurrenceStatus(status), reply.origin)
                for code, status in rows
                if (place := self.places.country(code))
            ]
            if last or page + 1 == MOST_PAGES:
                break
        return found

    def red_list(self, taxon: Taxon) -> tuple[str, Origin] | None:
        """The code of its category. It may be that of a rare taxon which GBIF counts as a synonym."""
        usage = self.names.usage(taxon)
        return (usage.red_list, usage.origin) if usage and usage.red_list not in ("", "NE") else None


def _scope(place: Place | None) -> tuple[str, str]:
    """What one call covers: a level, and the country that it is within."""
    country = place.within(Level.COUNTRY) if place else None
    return (
        (place.level, country.code or "") if place and country and country != place else (Level.COUNTRY, "")
    )


def _distribution(row: dict[str, Any]) -> list[str]:
    said = (STANDINGS.get(row.get(field, "")) for field in ("status", "establishmentMeans"))
    return [row.get("country", ""), next(filter(None, said), OccurrenceStatus.PRESENT)]
