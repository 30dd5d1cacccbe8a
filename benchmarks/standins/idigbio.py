"""The stand-in for iDigBio, in which a value matches only whole, and several `top_fields` nest."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from benchmarks.standins.gadm import iso3
from benchmarks.standins.records import RANKS, Lot, Records
from retrieval.places.gazetteer import Level

Counted = tuple[dict[str, str], int]
"""The index terms of some records, and how many they are."""


def reply(records: Records, path: str, asked: dict[str, str]) -> dict[str, Any]:
    query = json.loads(asked["rq"])
    if path == "/v2/search/records":
        start, lots = int(query["uuid"]["value"], 16) * 7919, records.lots[""]
        drawn = (lots[(start + n * 31) % len(lots)] for n in range(int(asked["limit"])))
        return {"items": [{"indexTerms": _terms(lot)} for lot in drawn]}
    wanted = {field: v if isinstance(v, list) else [v] for field, v in query.items()}
    group = next((query[rank] for rank in reversed(RANKS) if rank in query), "")
    group = group or query.get("scientificname", "").partition(" ")[0]
    counted = ((_terms(lot), lot.records) for lot in records.lots.get(group, ()))
    found = [(terms, n) for terms, n in counted if all(terms.get(f) in wanted[f] for f in wanted)]
    return _top(found, json.loads(asked["top_fields"]), int(asked.get("count", 10)))


def _top(found: Sequence[Counted], fields: Sequence[str], most: int) -> dict[str, Any]:
    summary: dict[str, Any] = {"itemCount": sum(n for _, n in found)}
    if fields:
        buckets = defaultdict(list)
        for terms, n in found:
            if value := terms.get(fields[0]):
                buckets[value].append((terms, n))
        inner = {value: _top(own, fields[1:], most) for value, own in buckets.items()}
        summary[fields[0]] = dict(sorted(inner.items(), key=lambda item: -item[1]["itemCount"])[:most])
    return summary


def _terms(lot: Lot) -> dict[str, str]:
    """A date is indexed as milliseconds since 1970."""
    state, county = (lot.place.within(level) for level in (Level.STATE, Level.COUNTY))
    terms = lot.lineage | {"scientificname": lot.label, "basisofrecord": "preservedspecimen"}
    terms |= {"specificepithet": lot.lineage.get("species", "").rpartition(" ")[2]}
    terms |= {"infraspecificepithet": "".join(word for word in lot.label.split()[2:3] if word.islower())}
    terms |= {"countrycode": iso3(lot.place), "stateprovince": state.name if state else ""}
    terms |= {"county": county.name.replace(" County", " co.") if county else ""}
    if lot.year:
        terms["datecollected"] = str(int(datetime(lot.year, 7, 1, tzinfo=UTC).timestamp() * 1000))
    return {name: value.lower() for name, value in terms.items()}
