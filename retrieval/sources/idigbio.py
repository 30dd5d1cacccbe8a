"""iDigBio's specimen counts, and samples of its records."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote

from retrieval.evidence import ALL_LIFE, ITSELF, Count, Counts, Origin
from retrieval.places.gazetteer import Level, Place, gazetteer
from retrieval.sources.http import Service
from retrieval.sources.protocol import FEW_TAXA
from retrieval.taxa.spelling import parse_latin
from retrieval.taxa.taxonomy import Taxon

FIELDS = {Level.COUNTRY: "countrycode", Level.STATE: "stateprovince", Level.COUNTY: "county"}
RANK_FIELDS = ("genus", "family", "order", "class", "phylum", "kingdom")
WILD_BASES = ("preservedspecimen", "humanobservation", "machineobservation", "materialsample", "occurrence")
WILD = {"basisofrecord": WILD_BASES}
NAME_FIELDS = {
    "genus": "genus", "specificepithet": "specific_epithet", "infraspecificepithet": "infraspecific_epithet",
}  # fmt: skip
"""The fields that hold the parts of a name, with the name parser's word for each."""
DATE, MOST_VALUES = "datecollected", 5_000
PORTAL = "https://portal.idigbio.org/portal/search"
SAMPLED = ("kingdom", "phylum", "family", "genus", "specificepithet", "stateprovince", "county")


class Summary(NamedTuple):
    """How many records match a query: in all, and for each value of one field."""

    total: int
    values: dict[str, int]
    years: dict[str, int]
    """The latest year for each value that has a dated record."""
    origin: Origin


class IDigBio(Service):
    name, home, at_once = "iDigBio", "https://search.idigbio.org", 6
    most_pairs = FEW_TAXA  # Each state takes a request of its own, which is too many for a map.

    def counts(self, taxon: Taxon, rank: str, places: Sequence[Place | None]) -> Counts:
        """Collectors spell a place in many ways, so every spelling is counted and then matched to a place."""
        dated = rank == ITSELF and not taxon.is_group  # A group has too many dates to list.
        query = self._taxon_query(taxon, rank)
        if query is None or not self._summary(query, FIELDS[Level.COUNTRY], dated).total:
            return {}
        found: Counts = {}
        for place in places:
            if counted := self._count_in(query, place, dated):
                where, count = counted
                page = f"{PORTAL}?rq={quote(_json(query | where))}"
                found[place] = replace(count, origin=replace(count.origin, url=page))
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
        if (own := self._own_query(taxon)) is None or rank == ITSELF:
            return own
        names = Counter(self._summary(own, rank).values)
        return next((WILD | {rank: name} for name, _ in names.most_common(1)), None)

    def _own_query(self, taxon: Taxon) -> dict[str, Any] | None:
        """A species is asked for by genus and epithet, as a whole name misses its subspecies and authors.

        iDigBio sometimes rewrites those parts to another genus, and then only the whole name finds it.
        """
        if taxon.is_group:
            return WILD | {taxon.rank: taxon.name.lower()} if taxon.rank in RANK_FIELDS else None
        parsed = parse_latin(taxon.name)
        parts = {field: getattr(parsed, part, None) for field, part in NAME_FIELDS.items()}
        query = WILD | {field: value.lower() for field, value in parts.items() if value}
        if "specificepithet" in query and self._summary(query, FIELDS[Level.COUNTRY], dated=True).total:
            return query
        return WILD | {"scientificname": taxon.name.lower()}

    def _count_in(
        self, query: dict[str, Any], place: Place | None, dated: bool
    ) -> tuple[dict[str, Any], Count] | None:
        """The query terms that pick out the place, and its count. None if the records do not say."""
        if place is None:
            world = self._summary(query, FIELDS[Level.COUNTRY], dated)
            return {}, Count(world.total, world.origin, last_seen=str(max(world.years.values(), default="")))
        outer = place.state_or_country
        outer = None if outer == place else outer
        if (around := self._count_in(query, outer, dated)) is None:
            return None
        where, wider = around
        field, summary = FIELDS[place.level], Summary(0, {}, {}, wider.origin)
        if wider.records and not (summary := self._summary(query | where, field, dated)).values:
            return None
        if outer:
            names = self.context.library.places
            spellings = [v for v in summary.values if names.division(v, outer) == place] or [place.name]
        elif code := gazetteer().entries[place.index].get("iso3"):
            spellings = [code]
        else:
            return None
        spellings = [spelling.lower() for spelling in spellings]
        records = sum(summary.values.get(spelling, 0) for spelling in spellings)
        latest = max((summary.years[s] for s in spellings if s in summary.years), default="")
        return where | {field: spellings}, Count(records, summary.origin, last_seen=str(latest))

    def _summary(self, query: dict[str, Any], field: str, dated: bool = False) -> Summary:
        """With `dated`, the same request lists the dates of collection under each value of the field."""

        def read(body: dict[str, Any]) -> list[Any]:
            rows = body[field] if body["itemCount"] else {}
            values = {name: int(row["itemCount"]) for name, row in rows.items()}
            years = {name: year for name, row in rows.items() if (year := _latest_year(row.get(DATE, {})))}
            return [int(body["itemCount"]), values, years]

        fields = _json([field, DATE] if dated else [field])
        parameters = {"rq": _json(query), "top_fields": fields, "count": MOST_VALUES}
        (total, values, years), origin = self.get(
            "/v2/summary/top/records", parameters, read, is_whole=lambda own: bool(own[1] or not own[0])
        )
        return Summary(total, values, years, origin)


def _latest_year(dates: dict[str, Any]) -> int | None:
    """The latest of some dates in milliseconds since 1970. None if the list was cut, and so may lack it.

    Only the year is given, since iDigBio makes up a day and a month where a label has none.
    """
    epoch, day = date(1970, 1, 1), timedelta(days=1) / timedelta(milliseconds=1)
    days = [int(key) // day for key in dates if key.removeprefix("-").isdigit()]
    past = [n for n in days if (date.min - epoch).days <= n <= (date.today() - epoch).days]
    return (epoch + timedelta(days=max(past))).year if past and len(dates) < MOST_VALUES else None


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)
