"""iDigBio's specimen counts, and samples of its records."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from retrieval.evidence import ALL_LIFE, ITSELF, Count, Counts, Origin
from retrieval.places.gazetteer import Level, Place, gazetteer
from retrieval.sources.http import Service
from retrieval.sources.protocol import FEW_TAXA
from retrieval.taxa.taxonomy import Taxon

FIELDS = {Level.COUNTRY: "countrycode", Level.STATE: "stateprovince", Level.COUNTY: "county"}
RANK_FIELDS = ("genus", "family", "order", "class", "phylum", "kingdom")
WILD_BASES = ("preservedspecimen", "humanobservation", "machineobservation", "materialsample", "occurrence")
WILD = {"basisofrecord": WILD_BASES}
MOST_VALUES = 5_000
SAMPLED = ("kingdom", "phylum", "family", "genus", "specificepithet", "stateprovince", "county")


class IDigBio(Service):
    name, home, at_once = "iDigBio", "https://search.idigbio.org", 6
    most_pairs = FEW_TAXA  # Each state takes a request of its own, which is too many for a map.

    def counts(self, taxon: Taxon, rank: str, places: Sequence[Place | None]) -> Counts:
        """Collectors spell a place in many ways, so every spelling is counted and then matched to a place."""
        query = self._taxon_query(taxon, rank)
        if query is None or not self._top(query, FIELDS[Level.COUNTRY])[0][""]:
            return {}
        found: Counts = {}
        for place in places:
            if counted := self._count_in(query, place):
                where, records, origin = counted
                url = self.link("/v2/summary/count/records", {"rq": _json(query | where)})
                found[place] = Count(records, replace(origin, url=url))
        return found

    def sample(self, prefix: str, most: int) -> list[dict[str, str]]:
        """Records of plants and animals from US counties. Ids are random, so a prefix draws a sample."""
        query: dict[str, Any] = WILD | {field: {"type": "exists"} for field in SAMPLED[2:]}
        query |= {"kingdom": ["plantae", "animalia"], "countrycode": "usa"}
        query |= {"uuid": {"type": "prefix", "value": prefix}}

        def rows(body: dict[str, Any]) -> list[dict[str, str]]:
            return [{field: item["indexTerms"].get(field, "") for field in SAMPLED} for item in body["items"]]

        parameters = {"rq": _json(query), "fields": _json(SAMPLED), "limit": most, "no_attribution": "true"}
        return self.get("/v2/search/records", parameters, rows)[0]

    def _taxon_query(self, taxon: Taxon, rank: str) -> dict[str, Any] | None:
        """The query for a taxon's group. Classifications differ, so its own records name the group."""
        if rank == ALL_LIFE:
            return dict(WILD)
        if taxon.is_group and taxon.rank not in RANK_FIELDS:
            return None
        own = WILD | {taxon.rank if taxon.is_group else "scientificname": taxon.name.lower()}
        if rank == ITSELF:
            return own
        names = Counter(self._top(own, rank)[0])
        del names[""]
        return next((WILD | {rank: name} for name, _ in names.most_common(1)), None)

    def _count_in(
        self, query: dict[str, Any], place: Place | None
    ) -> tuple[dict[str, Any], int, Origin] | None:
        """The query terms that pick out the place, the number of records there, and its origin."""
        if place is None:
            values, origin = self._top(query, FIELDS[Level.COUNTRY])
            return {}, values[""], origin
        outer = place.state_or_country
        outer = None if outer == place else outer
        if (around := self._count_in(query, outer)) is None:
            return None
        where, records, origin = around
        field, values = FIELDS[place.level], {"": 0}
        if records:
            values, origin = self._top(query | where, field)
        if outer:
            names = self.context.library.places
            spellings = [v for v in values if v and names.division(v, outer) == place] or [place.name]
        elif code := gazetteer().entries[place.index].get("iso3"):
            spellings = [code]
        else:
            return None
        spellings = [spelling.lower() for spelling in spellings]
        return where | {field: spellings}, sum(values.get(spelling, 0) for spelling in spellings), origin

    def _top(self, query: dict[str, Any], field: str) -> tuple[dict[str, int], Origin]:
        """The count for each value of the field, with the total under ""."""

        def counted(body: dict[str, Any]) -> dict[str, int]:
            values = body[field] if body["itemCount"] else {}
            return {name: int(value["itemCount"]) for name, value in values.items()} | {"": body["itemCount"]}

        parameters = {"rq": _json(query), "top_fields": _json([field]), "count": MOST_VALUES}
        return self.get("/v2/summary/top/records", parameters, counted)


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)
