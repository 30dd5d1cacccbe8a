"""GBIF's record counts, checklist distributions and Red List categories."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from retrieval.evidence import ALL_LIFE, ITSELF, ChecklistEntry, Count, Counts, OccurrenceStatus, Origin
from retrieval.places.gazetteer import Level, Place, gazetteer
from retrieval.sources.gbif_names import BACKBONE, CATALOGUE_OF_LIFE, look_up, usage_of
from retrieval.sources.http import Service
from retrieval.sources.protocol import NameMatch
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
STATUSES = (
    dict.fromkeys(("ABSENT", "EXCLUDED"), OccurrenceStatus.ABSENT)
    | dict.fromkeys(("DOUBTFUL", "IRREGULAR", "VAGRANT", "MANAGED"), OccurrenceStatus.UNCERTAIN)
    | dict.fromkeys(("INTRODUCED", "NATURALISED", "INVASIVE"), OccurrenceStatus.INTRODUCED)
)


class Gbif(Service):
    name, home, at_once = "GBIF", "https://api.gbif.org", 4

    def import_client(self) -> object:
        """Import pygbif without letting it set the whole process to log every request."""
        logging.root.addHandler(guard := logging.NullHandler())
        import pygbif

        logging.root.removeHandler(guard)
        warnings.filterwarnings("ignore", r"name_(lookup|usage)\(\) primarily", DeprecationWarning)
        return pygbif

    def counts(self, taxon: Taxon, rank: str, places: Sequence[Place | None]) -> Counts:
        """One request covers every country, or all of one country's states or counties."""
        usage = usage_of(self, taxon)
        if usage is None or rank not in (ITSELF, ALL_LIFE, *usage.groups):
            return {}
        filters: dict[str, Any] = dict(WILD)
        if rank != ALL_LIFE:
            key = usage.key if rank == ITSELF else usage.groups[rank][0]
            filters |= {"taxonKey": key, "checklistKey": CATALOGUE_OF_LIFE}
        found: Counts = {}
        for (level, country), covered in groupby(sorted(places, key=_scope), _scope):
            query = filters | ({"country": country} if country else {})
            query |= {"facet": FACETS[level], "facetLimit": FACET_LIMIT}
            by_code, origin = self.get(SEARCH, query, _facets, "occurrences.search")
            if not country and not by_code[""]:  # A key under the wrong taxonomy gives just this.
                return {}
            for place in covered:
                if (code := self._code(place) if place else "") is not None:
                    where = {"gadmGid" if country else "country": code} if code else {}
                    cited = replace(origin, url=self.link(SEARCH, filters | where))
                    found[place] = Count(by_code.get(code, 0), cited, by_coordinates=bool(country))
        return found

    def _code(self, place: Place) -> str | None:
        """States and counties go by GADM's shapes, since their names in records are unchecked text."""
        return place.code if place.level is Level.COUNTRY else self._gadm_id(place)

    def _gadm_id(self, place: Place) -> str | None:
        if place.level is Level.COUNTRY:
            return gazetteer().entries[place.index].get("iso3")
        outer = place.state_or_country
        if outer is None or (outer_id := self._gadm_id(outer)) is None:
            return None
        path = f"/v1/geocode/gadm/{outer_id}/subdivisions"
        regions, _ = self.get(path, {}, lambda body: [[region["id"], region["name"]] for region in body])
        found = [gid for gid, name in regions if self.context.library.places.division(name, outer) == place]
        return found[0] if len(found) == 1 else None

    def checklist(self, taxon: Taxon) -> list[ChecklistEntry]:
        """The countries that the checklists published through GBIF give for the taxon."""
        if not (usage := usage_of(self, taxon, BACKBONE)):
            return []
        entries = []
        for offset in range(0, MOST_PAGES * PAGE, PAGE):
            (is_last, rows), origin = self.get(
                f"/v1/species/{usage.key}/distributions",
                {"limit": PAGE, "offset": offset},
                lambda body: [body["endOfRecords"], list(map(_distribution, body["results"]))],
                "species.name_usage",
                key=int(usage.key),
                data="distributions",
            )
            for code, status in rows:
                if place := self.context.library.places.country(code):
                    entries.append(ChecklistEntry(place, OccurrenceStatus(status), origin))
            if is_last:
                break
        return entries

    def red_list(self, taxon: Taxon) -> tuple[str, Origin] | None:
        """The category may be that of a rare taxon which GBIF counts as a synonym."""
        usage = usage_of(self, taxon)
        return (usage.red_list, usage.origin) if usage and usage.red_list not in ("", "NE") else None

    def look_up(self, name: str) -> NameMatch:
        return look_up(self, name)


def _scope(place: Place | None) -> tuple[Level, str]:
    """The request that covers a place: its level and, below country level, its country's code."""
    if place and (country := place.within(Level.COUNTRY)) and country != place:
        return place.level, country.code or ""
    return Level.COUNTRY, ""


def _facets(body: dict[str, Any]) -> dict[str, int]:
    """The counts by place code, with the total under ""."""
    rows = [row for facet in body["facets"] for row in facet["counts"]]
    if body["count"] and not body["facets"]:
        raise ValueError("Without the facet, every place would seem to have no records.")
    return {row["name"]: int(row["count"]) for row in rows} | {"": int(body["count"])}


def _distribution(row: dict[str, Any]) -> list[str]:
    statuses = (STATUSES.get(row.get(field, "")) for field in ("status", "establishmentMeans"))
    return [row.get("country", ""), next(filter(None, statuses), OccurrenceStatus.PRESENT)]
