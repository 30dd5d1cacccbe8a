"""GBIF's record counts, checklist distributions and Red List categories."""

import logging
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from retrieval.evidence import ALL_LIFE, ITSELF, ChecklistEntry, Count, Counts, Origin
from retrieval.places.gazetteer import Level, Place
from retrieval.sources.gbif_distributions import FIELDS, statements
from retrieval.sources.gbif_names import BACKBONE, CATALOGUE_OF_LIFE, NameUsage, look_up, usage_of
from retrieval.sources.gbif_regions import gadm_id
from retrieval.sources.http import Parameters, Service
from retrieval.sources.protocol import NameMatch, SourceContext
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

SEARCH, WEBSITE = "/v1/occurrence/search", "https://www.gbif.org"
WILD = {
    "occurrenceStatus": "PRESENT",
    "basisOfRecord": [
        "HUMAN_OBSERVATION", "PRESERVED_SPECIMEN", "MATERIAL_SAMPLE", "OCCURRENCE", "MACHINE_OBSERVATION",
        "OBSERVATION", "MATERIAL_CITATION",
    ],
    "hasGeospatialIssue": "false",
}  # fmt: skip
FACET_LIMIT, PAGE, MOST_PAGES = 5_000, 300, 4
Facets = dict[str, dict[str, int]]
"""For each facet, the number of records with each value."""


class Gbif(Service):
    name, home, at_once = "GBIF", "https://api.gbif.org", 4

    def __init__(self, key: str, context: SourceContext) -> None:
        super().__init__(key, context)
        self._unmatched: set[Place] = set()

    def import_client(self) -> object:
        """Import pygbif without letting it set the whole process to log every request."""
        logging.root.addHandler(guard := logging.NullHandler())
        import pygbif

        logging.root.removeHandler(guard)
        warnings.filterwarnings("ignore", r"name_(lookup|usage)\(\) primarily", DeprecationWarning)
        return pygbif

    def counts(self, taxon: Taxon, rank: str, places: Sequence[Place | None]) -> Counts:
        """One request covers every country, and all the states and counties of one of them.

        States and counties go by GADM's shapes, since their names in records are unchecked text.
        """
        usage = usage_of(self, taxon)
        if usage is None or (filters := _filters(usage, rank)) is None:
            return {}
        countries = [place for place in places if place and place.level is Level.COUNTRY]
        regions = self._regions(places)
        focuses: list[Place | None] = [*regions]
        if not regions:
            focuses.append(countries[0] if len(countries) == 1 else None)
        found: Counts = {}
        for focus in focuses:
            ids = regions.get(focus, {}) if focus else {}
            facets, origin = self._facets(filters, focus, {*map(_facet_of, ids.values())}, rank == ITSELF)
            if not (by_country := facets["country"]):  # A key under the wrong taxonomy gives just this.
                return {}
            latest = max(facets.get("year", ()), key=int, default="")
            for place in (None, *countries):
                where = {"country": place.code} if place else {}
                records = by_country.get(place.code or "", 0) if place else sum(by_country.values())
                if place == focus or place not in found:
                    cited = _search_page(origin, filters | where)
                    found[place] = Count(records, cited, last_seen=latest if place == focus else "")
            in_focus = by_country.get(focus.code or "", 0) if focus else 0
            for place, gid in ids.items():
                # If the country has records and no region has any, none of them could be placed.
                if (by_id := facets[_facet_of(gid)]) or not in_focus:
                    records, cited = by_id.get(gid, 0), _search_page(origin, filters | {"gadmGid": gid})
                    found[place] = Count(records, cited, True, latest if records == in_focus else "")
        return found

    def caveat(self, place: Place) -> Text | None:
        return Text("sources.gbif.no_region", place=place) if place in self._unmatched else None

    def _regions(self, places: Sequence[Place | None]) -> dict[Place, dict[Place, str]]:
        """The GADM id of each state and county that has one, by country."""
        regions: dict[Place, dict[Place, str]] = defaultdict(dict)
        for place in places:
            if place and (country := place.within(Level.COUNTRY)) and country != place:
                if gid := gadm_id(self, place):
                    regions[country][place] = gid
                else:
                    self._unmatched.add(place)
        return dict(regions)

    def _facets(
        self, filters: Parameters, focus: Place | None, regional: set[str], dated: bool
    ) -> tuple[Facets, Origin]:
        """Counts for every country, and within the `focus` for the `regional` facets and for each year.

        With `facetMultiselect` a facet ignores the filter on its own field, so the countries' is worldwide.
        """
        names = ["country", *sorted(regional), *(["year"] if dated else [])]
        query = {**filters, "limit": 0, "facet": names, "facetLimit": FACET_LIMIT}
        if focus:
            query |= {"country": focus.code, "facetMultiselect": True}

        def read(body: dict[str, Any]) -> Facets:
            given = {facet["field"].replace("_", "").lower(): facet["counts"] for facet in body["facets"]}
            facets = {n: {row["name"]: int(row["count"]) for row in given.get(n.lower(), ())} for n in names}
            if body["count"] and not facets["country"]:
                raise ValueError("Without the facet, every place would seem to have no records.")
            return facets

        def is_whole(facets: Facets) -> bool:
            return not focus or focus.code not in facets["country"] or all(facets[n] for n in regional)

        return self.get(SEARCH, query, read, "occurrences.search", is_whole)

    def checklist(self, taxon: Taxon) -> list[ChecklistEntry]:
        """The places that the checklists published through GBIF give, each credited to its checklist."""
        usage = usage_of(self, taxon, BACKBONE)
        entries = []
        for key in usage.keys if usage else ():
            for offset in range(0, MOST_PAGES * PAGE, PAGE):
                path, page = f"/v1/species/{key}/distributions", {"limit": PAGE, "offset": offset}
                (is_last, rows), origin = self.get(
                    path, page, _read_distributions, "species.name_usage", key=int(key), data="distributions"
                )
                for row in rows:
                    credit = (
                        Text("sources.gbif.through", name=row["source"]) if "source" in row else self.name
                    )
                    cited = replace(origin, source=str(credit), url=f"{WEBSITE}/species/{key}")
                    stated = statements(row, self.context.library.places)
                    entries += [ChecklistEntry(place, status, cited) for place, status in stated]
                if is_last:
                    break
        return list(dict.fromkeys(entries))

    def red_list(self, taxon: Taxon) -> tuple[str, Origin] | None:
        """The category may be that of a rare taxon which GBIF counts as a synonym."""
        if (usage := usage_of(self, taxon)) is None or usage.red_list in ("", "NE"):
            return None
        return usage.red_list, replace(usage.origin, url=f"{WEBSITE}/taxon/{usage.key}")

    def look_up(self, name: str) -> NameMatch:
        return look_up(self, name)


def _filters(usage: NameUsage, rank: str) -> dict[str, Any] | None:
    """The search for the wild records of a taxon's group. None if GBIF gives it no group of that rank."""
    if rank == ALL_LIFE:
        return dict(WILD)
    if rank == "class" and rank not in usage.groups:  # Lizards, for one, may be in an order but no class.
        rank = "order"
    keys = list(usage.keys) if rank == ITSELF else usage.groups.get(rank, [])[:1]
    return WILD | {"taxonKey": keys, "checklistKey": CATALOGUE_OF_LIFE} if keys else None


def _facet_of(gid: str) -> str:
    """The facet that counts a region. Ghana's ids, such as "GHA1.2_2", lack the dot after the country."""
    return f"gadmLevel{gid[3:].strip('.').count('.') + 1}Gid"


def _search_page(origin: Origin, filters: Parameters) -> Origin:
    """The same search on GBIF's website, which takes the parameters of the API."""
    return replace(origin, url=f"{WEBSITE}/occurrence/search?{urlencode(filters, doseq=True)}")


def _read_distributions(body: dict[str, Any]) -> list[Any]:
    rows = [{field: str(row[field]) for field in FIELDS if row.get(field)} for row in body["results"]]
    return [body["endOfRecords"], rows]
