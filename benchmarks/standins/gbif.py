"""The stand-in for GBIF: name matches, faceted counts, distributions and regions."""

from collections import Counter
from typing import Any

from benchmarks.standins import gadm
from benchmarks.standins.records import Lot, Records
from benchmarks.standins.server import Parameters
from retrieval.places.gazetteer import Level
from retrieval.sources.gbif_names import CATALOGUE_OF_LIFE

FIELDS = {"gadmLevel1Gid": "GADM_LEVEL_1_GID", "gadmLevel2Gid": "GADM_LEVEL_2_GID"}


def match(name: str, lineage: dict[str, str], rank: str = "species", **more: Any) -> dict[str, Any]:
    """A reply of GBIF's name matcher, in which each name serves as its own key."""
    usage = {"key": name, "name": f"{name} L.", "canonicalName": name, "rank": rank.upper()}
    groups = [{"key": group, "name": group, "rank": level.upper()} for level, group in lineage.items()]
    return {"usage": usage, "classification": groups, "diagnostics": {"matchType": "EXACT"}} | more


class Gbif:
    def __init__(self, records: Records) -> None:
        self.records = records
        self.distributions: dict[str, list[dict[str, str]]] = {}
        """The rows that checklists give, by the taxon's name."""
        self.twins: dict[str, str] = {}
        """For a name that is accepted twice, the taxon whose records are under its second key."""

    def reply(self, path: str, asked: Parameters) -> Any:
        one, key = {name: values[0] for name, values in asked.items()}, path.split("/")[-2]
        offset, limit = int(one.get("offset", 0)), int(one.get("limit", 20))
        if path == "/v2/species/match":
            return self._match(one["scientificName"], one["checklistKey"] == CATALOGUE_OF_LIFE)
        if path == "/v1/occurrence/search":
            return self._facets(asked, one)
        if path == "/v1/geocode/gadm/search":
            return gadm.search(one["gadmGid"], offset, limit)
        if path.endswith("/subdivisions"):
            return gadm.subdivisions(key)
        names = dict(enumerate(self.records.lineages))
        rows = self.distributions.get(names.get(int(key), ""), []) if key.isdigit() else []
        return {"endOfRecords": offset + limit >= len(rows), "results": rows[offset : offset + limit]}

    def _match(self, name: str, current: bool) -> dict[str, Any]:
        """The old backbone has numbers for keys. Equal matches give no best one, but only alternatives."""
        lineages, diagnostics = self.records.lineages, {"matchType": "NONE", "confidence": 100}
        if name not in lineages:
            return {"diagnostics": diagnostics}
        matches = []
        for key in (name, *filter(None, [self.twins.get(name)])):
            matches.append(found := match(name, lineages[name]))
            found["usage"]["key"] = key if current else str(list(lineages).index(key))
        return {"diagnostics": diagnostics | {"alternatives": matches}} if matches[1:] else matches[0]

    def _facets(self, asked: Parameters, one: dict[str, str]) -> dict[str, Any]:
        """With `facetMultiselect`, a facet ignores the filter on its own field, and keeps the others."""
        current = "taxonKey" not in asked or one.get("checklistKey") == CATALOGUE_OF_LIFE
        keys = asked.get("taxonKey", [""]) if current else []
        anywhere = [lot for key in keys for lot in self.records.lots.get(key.lower(), ())]
        here = [lot for lot in anywhere if one.get("country") in (None, _value(lot, "country"))]
        facets = []
        for facet in asked.get("facet", ()):
            counts = Counter[str]()
            for lot in anywhere if facet == "country" and one.get("facetMultiselect") == "true" else here:
                if value := _value(lot, facet):
                    counts[value] += lot.records
            rows = [{"name": v, "count": n} for v, n in counts.most_common(int(one.get("facetLimit", 10)))]
            facets.append({"field": FIELDS.get(facet, facet.upper()), "counts": rows})
        return {"count": sum(lot.records for lot in here), "results": [], "facets": facets}


def _value(lot: Lot, facet: str) -> str | None:
    if facet == "year":
        return str(lot.year or "")
    if facet == "country":
        country = lot.place.within(Level.COUNTRY)
        return country.code if country else None
    return gadm.gid_at(lot.place, 1 + list(FIELDS).index(facet))
