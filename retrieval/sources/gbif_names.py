"""Matching names at GBIF, whose best match may be a genus, a kingdom or another species, so is checked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from retrieval.evidence import Origin
from retrieval.resolution import MOST_CHOICES, Found, Unresolved
from retrieval.sources.http import Service
from retrieval.sources.protocol import NameMatch
from retrieval.taxa.spelling import WORDS, inflections, name_key, parse_latin
from retrieval.taxa.taxonomy import UNLISTED, Taxon
from retrieval.text import Text, joined

CATALOGUE_OF_LIFE, BACKBONE = "7ddf754f-d193-4cc9-b351-99906754a03b", "d7dddbf4-2cf0-4f39-9b2a-bb099caae36c"
"""GBIF's two taxonomies. Only the frozen backbone serves common names and distributions."""
GROUP_RANKS = ("kingdom", "phylum", "class", "order", "family", "genus")


@dataclass(frozen=True)
class NameUsage:
    """The name `matched` in one of GBIF's taxonomies, with the `key` and `name` of its accepted taxon."""

    matched: str
    authored: str
    synonym: bool
    provisional: bool
    key: str
    name: str
    groups: dict[str, list[str]]
    """The key and the name of each higher taxon, by rank."""
    red_list: str
    origin: Origin
    twins: tuple[str, ...] = ()
    """The keys of other entries for the same taxon, among which its records are divided."""

    @property
    def keys(self) -> tuple[str, ...]:
        return self.key, *self.twins

    @property
    def kingdom(self) -> str:
        return self.groups.get("kingdom", ["", ""])[1]

    @property
    def family(self) -> str:
        return self.groups.get("family", ["", ""])[1]


def usage_of(gbif: Service, taxon: Taxon, checklist: str = CATALOGUE_OF_LIFE) -> NameUsage | None:
    """The taxon at GBIF. None if GBIF lacks the name, has it for two taxa, or lumps it into another."""
    usages = _named(taxon.name, _matches(gbif, taxon.name, checklist))
    if kingdom := taxon.ranked.get("kingdom"):
        usages = [u for u in usages if WORDS["kingdoms"].get(u.kingdom.lower(), u.kingdom) == kingdom.name]
    if len(usages := _preferred(usages)) > 1 and (family := taxon.ranked.get("family")):
        usages = [usage for usage in usages if usage.family == family.name]
    if len(usages) != 1:
        return None
    accepted = gbif.context.library.taxa.exact(usages[0].name) if usages[0].synonym else None
    lumped = isinstance(accepted, Found) and taxon.id != UNLISTED and accepted.value != taxon
    return None if lumped else usages[0]


def look_up(gbif: Service, text: str) -> NameMatch:
    """Try the text as a scientific name, then as a common name. A near spelling gets a question."""
    parsed = parse_latin(text)
    parts = ("genus", "specific_epithet", "infraspecific_epithet")
    # An imperfect author makes GBIF fall back to the genus, so none is sent.
    name = " ".join(filter(None, (getattr(parsed, part, None) for part in parts)))
    matches = _matches(gbif, name) if " " in name else []
    if usages := _preferred(_named(name, matches)) or _by_common_name(gbif, text):
        return _ambiguous(text, usages) if usages[1:] else _as_taxon(gbif, text, usages[0])
    nearest = matches[0].matched if matches else ""
    if " " not in nearest.strip() or name_key(name).startswith(name_key(nearest)):
        return None
    return Unresolved(text, Text("sources.gbif.nearest", text=text, name=nearest), (matches[0].name,))


def _matches(gbif: Service, name: str, checklist: str = CATALOGUE_OF_LIFE) -> list[NameUsage]:
    """The best match and its alternatives. No kingdom is sent, as a wrong one gives some genus of it."""
    parameters = {"scientificName": name, "checklistKey": checklist, "verbose": "true"}
    rows, origin = gbif.get("/v2/species/match", parameters, _read_match, "species.name_backbone")
    return [NameUsage(**row, origin=origin) for row in rows]


def _read_match(body: dict[str, Any]) -> list[dict[str, Any]]:
    rows = []
    for match in (body, *body["diagnostics"].get("alternatives", ())):
        if usage := match.get("usage"):
            accepted, groups = match.get("acceptedUsage", usage), match.get("classification", ())
            ratings = [s for s in match.get("additionalStatus", ()) if s.get("datasetAlias") == "IUCN"]
            rows.append(
                {
                    "matched": usage.get("canonicalName", usage["name"]),
                    "authored": usage["name"],
                    "synonym": "acceptedUsage" in match,
                    "provisional": usage.get("status", "ACCEPTED") != "ACCEPTED",
                    "key": str(accepted["key"]),
                    "name": accepted.get("canonicalName", accepted["name"]),
                    "groups": {group["rank"].lower(): [str(group["key"]), group["name"]] for group in groups},
                    "red_list": ratings[0]["statusCode"] if ratings else "",
                }
            )
    return rows


def _by_common_name(gbif: Service, text: str) -> list[NameUsage]:
    """The species with this very common name. The search's own ranking means little."""
    forms = set(inflections(name_key(text)))

    def species(body: dict[str, Any]) -> list[str]:
        return [
            row["canonicalName"]
            for row in body["results"]
            if "canonicalName" in row
            and any(name_key(name["vernacularName"]) in forms for name in row.get("vernacularNames", ()))
        ]

    parameters = {"q": text, "qField": "VERNACULAR", "rank": "SPECIES", "datasetKey": BACKBONE}
    names, _ = gbif.get("/v1/species/search", parameters, species, "species.name_lookup")
    distinct = list(dict.fromkeys(names))[:MOST_CHOICES]
    return _preferred([usage for name in distinct for usage in _named(name, _matches(gbif, name))])


def _named(name: str, usages: Sequence[NameUsage]) -> list[NameUsage]:
    return [usage for usage in usages if name_key(usage.matched) == name_key(name)]


def _preferred(usages: Sequence[NameUsage]) -> list[NameUsage]:
    """One usage for each taxon. In a kingdom, an accepted name beats a doubtful one, and that a synonym.

    Entries with one accepted name in one family are the same taxon, entered twice.
    """
    kept = [
        usage
        for usage in usages
        if not any(
            (other.kingdom, other.matched) == (usage.kingdom, usage.matched)
            and (other.synonym, other.provisional) < (usage.synonym, usage.provisional)
            for other in usages
        )
    ]
    taxa: dict[tuple[str, str, str], NameUsage] = {}
    for usage in kept:
        first = taxa.setdefault(identity := (usage.name, usage.kingdom, usage.family), usage)
        if usage.key not in first.keys:
            taxa[identity] = replace(first, twins=(*first.twins, usage.key))
    return list(taxa.values())


def _ambiguous(text: str, usages: Sequence[NameUsage]) -> Unresolved:
    names = tuple(f"{u.authored} ({u.kingdom})" for u in usages[:MOST_CHOICES])
    choices = tuple(f"{u.name} ({u.family or u.kingdom})" for u in usages[:MOST_CHOICES])
    return Unresolved(text, Text("sources.gbif.ambiguous", text=text, names=names), choices, ambiguous=True)


def _as_taxon(gbif: Service, text: str, usage: NameUsage) -> Found[Taxon] | None:
    groups = tuple(usage.groups[rank][1] for rank in GROUP_RANKS if rank in usage.groups)
    if not isinstance(found := gbif.context.library.taxa.resolve(usage.name, groups), Found):
        return None
    renamed = not name_key(text).startswith(name_key(usage.name))
    note = Text("sources.gbif.renamed", text=text, name=usage.name) if renamed else None
    return Found(found.value, joined(note, found.note))
