"""A loopback stand-in for GBIF, iDigBio and Wikipedia. Its replies are made up, in the documented shapes."""

import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

from retrieval.places.gazetteer import Level, Place, gazetteer
from retrieval.sources.gbif_names import CATALOGUE_OF_LIFE
from retrieval.taxa.taxonomy import Taxon

RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species")
KINGDOMS = {"Metazoa": "Animalia", "Viridiplantae": "Plantae"}
Parameters = dict[str, list[str]]


@dataclass(frozen=True)
class Raw:
    """A reply that is not plain JSON with status 200."""

    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


class Server:
    """A JSON server that logs its `calls`. `script` may answer in place of `reply`, or return None."""

    def __init__(self, delay: float = 0) -> None:
        self.delay = delay
        self.script: Callable[[str, Any], Any] = lambda _path, _asked: None
        self.calls: list[tuple[str, Any, dict[str, str]]] = []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                outer._serve(self, parse_qs(urlsplit(self.path).query))

            def do_POST(self) -> None:
                outer._serve(self, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

            def log_message(self, *_: object) -> None:
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._http.request_queue_size = 128
        self._http.server_bind()
        self._http.server_activate()
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self) -> None:
        self._http.shutdown()
        self._http.server_close()

    def reply(self, path: str, asked: Any) -> Any:
        return Raw(404)

    def _serve(self, request: BaseHTTPRequestHandler, asked: Any) -> None:
        path = urlsplit(request.path).path
        self.calls.append((path, asked, {name.lower(): value for name, value in request.headers.items()}))
        time.sleep(self.delay)
        reply = self.script(path, asked)
        reply = self.reply(path, asked) if reply is None else reply
        raw = reply if isinstance(reply, Raw) else Raw(200, json.dumps(reply).encode())
        with suppress(OSError):  # The caller may have given up.
            request.send_response(raw.status)
            usual = {"Content-Type": "application/json", "Content-Length": str(len(raw.body))}
            for name, value in (usual | raw.headers).items():
                request.send_header(name, value)
            request.end_headers()
            request.wfile.write(raw.body)


def gid(place: Place) -> str:
    """A made-up GADM id."""
    iso3 = gazetteer().entries[(place.within(Level.COUNTRY) or place).index]["iso3"]
    return str(iso3 if place.level is Level.COUNTRY else f"{iso3}.{place.index}_1")


def match(name: str, lineage: dict[str, str], rank: str = "species", **more: Any) -> dict[str, Any]:
    """A reply of GBIF's name matcher, in which each name serves as its own key."""
    usage = {"key": name, "name": f"{name} L.", "canonicalName": name, "rank": rank.upper()}
    groups = [{"key": group, "name": group, "rank": level.upper()} for level, group in lineage.items()]
    return {"usage": usage, "classification": groups, "diagnostics": {"matchType": "EXACT"}} | more


class Services(Server):
    """All three services at one address, holding the records given to `add` and the `articles`."""

    def __init__(self, records: Iterable[tuple[Taxon, Place, int]] = (), delay: float = 0) -> None:
        super().__init__(delay)
        self.lineages: dict[str, dict[str, str]] = {}
        self.counts_by_name: dict[str, Counter[Place]] = {}
        self.specimens: list[tuple[dict[str, str], Place]] = []
        self.articles: dict[str, str] = {}
        for taxon, place, count in records:
            self.add(taxon, place, count)

    def add(self, taxon: Taxon, place: Place, count: int) -> None:
        names = {rank: taxon.ranked[rank].name for rank in RANKS if rank in taxon.ranked}
        lineage = self.lineages[taxon.name] = {rank: KINGDOMS.get(name, name) for rank, name in names.items()}
        self.specimens.append((lineage, place))
        for name in {"", taxon.name, *lineage.values()}:
            self.counts_by_name.setdefault(name.lower(), Counter())[place] += count

    @property
    def addresses(self) -> dict[str, Any]:
        return {f"{service}_url": self.url for service in ("gbif", "idigbio", "wikipedia")}

    def reply(self, path: str, asked: Parameters) -> Any:
        one = {name: values[0] for name, values in asked.items()}
        if path == "/v2/species/match":
            return self._match(one["scientificName"], one["checklistKey"] == CATALOGUE_OF_LIFE)
        if path == "/v1/occurrence/search":
            return self._facets(one)
        if path.endswith("/subdivisions"):
            return _subdivisions(path.split("/")[-2])
        if path.startswith("/v1/species/"):
            return {"endOfRecords": True, "results": []}
        if path == "/v2/summary/top/records":
            return self._top(json.loads(one["rq"]), *json.loads(one["top_fields"]))
        if path == "/v2/search/records":
            start = int(json.loads(one["rq"])["uuid"]["value"], 16) * 7919
            drawn = (self.specimens[(start + n * 31) % len(self.specimens)] for n in range(int(one["limit"])))
            return {"items": [{"indexTerms": _terms(*specimen)} for specimen in drawn]}
        title = one["titles"]
        page = (
            {"title": title, "extract": self.articles[title]} if title in self.articles else {"missing": ""}
        )
        return {"query": {"pages": {"1": page}}}

    def _match(self, name: str, current: bool) -> dict[str, Any]:
        if name not in self.lineages:
            return {"diagnostics": {"matchType": "NONE", "confidence": 100}}
        found = match(name, self.lineages[name])
        found["usage"]["key"] = name if current else str(list(self.lineages).index(name))
        return found

    def _facets(self, asked: dict[str, str]) -> dict[str, Any]:
        current = "taxonKey" not in asked or asked.get("checklistKey") == CATALOGUE_OF_LIFE
        by_place = (
            self.counts_by_name.get(asked.get("taxonKey", "").lower(), Counter()) if current else Counter()
        )
        level = {"country": Level.COUNTRY, "gadmLevel1Gid": Level.STATE}.get(asked["facet"], Level.COUNTY)
        counts, total = Counter[str](), 0
        for place, count in by_place.items():
            if (country := place.within(Level.COUNTRY)) and asked.get("country") in (None, country.code):
                total += count
                if unit := place.within(level):
                    counts[str(unit.code) if unit is country else gid(unit)] += count
        rows = [
            {"name": name, "count": n} for name, n in counts.most_common(int(asked.get("facetLimit", 10)))
        ]
        return {"count": total, "results": [], "facets": [{"field": asked["facet"].upper(), "counts": rows}]}

    def _top(self, query: dict[str, Any], wanted: str) -> dict[str, Any]:
        name = next((query[key] for key in ("scientificname", *RANKS) if key in query), "")
        lineage = next((line for own, line in self.lineages.items() if own.lower() == name), {})
        counts = Counter[str]()
        for place, count in self.counts_by_name.get(name, Counter()).items():
            terms = _terms(lineage, place)
            if all(terms[key] in query[key] for key in ("countrycode", "stateprovince") if key in query):
                counts[terms.get(wanted, "")] += count
        values = {value: {"itemCount": count} for value, count in counts.items() if value}
        return {wanted: values, "itemCount": counts.total()}


def _subdivisions(outer: str) -> list[dict[str, str]]:
    """Names are spelled as GADM might, and not as the gazetteer does."""
    units = (p for p in gazetteer().places if p.level in (Level.STATE, Level.COUNTY))
    inside = (p for p in units if p.parent and p.within(Level.COUNTRY) and gid(p.parent) == outer)
    return [{"id": gid(p), "name": p.name.removesuffix(" County").replace("De ", "De")} for p in inside]


def _terms(lineage: dict[str, str], place: Place) -> dict[str, str]:
    state, county = (place.within(level) for level in (Level.STATE, Level.COUNTY))
    terms = lineage | {"specificepithet": lineage.get("species", "").rpartition(" ")[2]}
    terms |= {"countrycode": gid(place)[:3], "stateprovince": state.name if state else ""}
    terms |= {"county": county.name.replace(" County", " co.") if county else ""}
    return {name: value.lower() for name, value in terms.items()}
