"""Matching names at GBIF. Its best match may be a genus, a kingdom or another species, so each is checked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import nameparser

from retrieval.origin import Origin
from retrieval.resolution import MOST_CHOICES, Found, Unresolved
from retrieval.sources.gbif_client import BACKBONE, CATALOGUE_OF_LIFE, call
from retrieval.sources.http import Service
from retrieval.taxa.names import TaxonNames
from retrieval.taxa.spelling import WORDS, inflections, name_key
from retrieval.taxa.taxonomy import UNLISTED, Taxon

GROUP_RANKS = ("kingdom", "phylum", "class", "order", "family", "genus")


@dataclass(frozen=True)
class Usage:
    """A name in one checklist, with the accepted taxon that it leads to."""

    matched: str
    authored: str
    synonym: bool
    provisional: bool
    checklist: str
    key: str
    name: str
    groups: dict[str, list[str]]
    """The key and name of each, by rank."""
    red_list: str
    origin: Origin

    @property
    def kingdom(self) -> str:
        return self.groups.get("kingdom", ["", ""])[1]


def _usages(body: dict[str, Any]) -> list[dict[str, Any]]:
    """The best match, if there is one, and the alternatives."""
    found = []
    for match in (body, *body["diagnostics"].get("alternatives", ())):
        if usage := match.get("usage"):
            accepted = match.get("acceptedUsage", usage)
            statuses = [s for s in match.get("additionalStatus", ()) if s.get("datasetAlias") == "IUCN"]
            found.append(
                {
                    "matched": usage.get("canonicalName", usage["name"]),
                    "authored": usage["name"],
                    "synonym": "acceptedUsage" in match,
                    "provisional": usage.get("status", "ACCEPTED") != "ACCEPTED",
                    "key": str(accepted["key"]),
                    "name": accepted.get("canonicalName", accepted["name"]),
                    "groups": {
                        group["rank"].lower(): [str(group["key"]), group["name"]]
                        for group in match.get("classification", ())
                    },
                    "red_list": statuses[0]["statusCode"] if statuses else "",
                }
            )
    return found


class GbifNames:
    def __init__(self, service: Service, names: TaxonNames) -> None:
        self.service, self.names = service, names

    def usage(self, taxon: Taxon, checklist: str = CATALOGUE_OF_LIFE) -> Usage | None:
        """None if GBIF lacks the name, has it twice, or lumps it into what is another species here."""
        own = taxon.ranked["kingdom"].name if "kingdom" in taxon.ranked else ""
        found = _settled(
            [
                usage
                for usage in self._bearing(taxon.name, self._matches(taxon.name, checklist))
                if not own or WORDS["kingdoms"].get(usage.kingdom.lower(), usage.kingdom) == own
            ]
        )
        if len(found) != 1:
            return None
        other = self.names.exact(found[0].name) if found[0].synonym else None
        lumped = isinstance(other, Found) and taxon.id != UNLISTED and other.value != taxon
        return None if lumped else found[0]

    def resolve(self, text: str) -> Found[Taxon] | Unresolved | None:
        """A name that the taxonomy lacks, as a scientific name or else as a common one."""
        (parsed,) = nameparser.parse_all([text.capitalize() if text.isupper() or text.islower() else text])
        parts = ("genus", "specific_epithet", "infraspecific_epithet")
        # An imperfect author makes GBIF fall back to the genus, so none is sent.
        name = " ".join(filter(None, (getattr(parsed, part, None) for part in parts)))
        matches = self._matches(name, CATALOGUE_OF_LIFE) if " " in name else []
        if exact := _settled(self._bearing(name, matches)):
            return self._one_of(text, exact)
        if called := self._called(text):
            return self._one_of(text, called)
        near = [usage for usage in matches[:1] if " " in usage.matched.strip()]
        if not near or name_key(name).startswith(name_key(near[0].matched)):
            return None
        question = f"I don't know “{text}”. GBIF's nearest name is {near[0].matched}. Did you mean this?"
        return Unresolved(text, question, (near[0].name,))

    def _matches(self, name: str, checklist: str) -> list[Usage]:
        """No kingdom is sent: a wrong one turns a species into some genus of that kingdom."""
        parameters = {"scientificName": name, "checklistKey": checklist, "verbose": "true"}
        reply = self.service.get("/v2/species/match", parameters, _usages, call("species.name_backbone"))
        return [Usage(**fields, checklist=checklist, origin=reply.origin) for fields in reply.body]

    @staticmethod
    def _bearing(name: str, matches: Sequence[Usage]) -> list[Usage]:
        return [usage for usage in matches if name_key(usage.matched) == name_key(name)]

    def _called(self, text: str) -> list[Usage]:
        """The search's ranking means little, so the names themselves are compared."""
        forms = set(inflections(name_key(text)))

        def bearers(body: dict[str, Any]) -> list[str]:
            return [
                row["canonicalName"]
                for row in body["results"]
                if "canonicalName" in row
                and any(name_key(name["vernacularName"]) in forms for name in row.get("vernacularNames", ()))
            ]

        parameters = {"q": text, "qField": "VERNACULAR", "rank": "SPECIES", "datasetKey": BACKBONE}
        names = self.service.get("/v1/species/search", parameters, bearers, call("species.name_lookup")).body
        distinct = list(dict.fromkeys(names))[:MOST_CHOICES]
        return _settled([u for n in distinct for u in self._bearing(n, self._matches(n, CATALOGUE_OF_LIFE))])

    def _one_of(self, text: str, usages: Sequence[Usage]) -> Found[Taxon] | Unresolved | None:
        if len(usages) > 1:
            named = "; ".join(f"{usage.authored} ({usage.kingdom})" for usage in usages[:MOST_CHOICES])
            choices = tuple(f"{u.name} ({u.groups.get('family', ['', u.kingdom])[1]})" for u in usages)
            question = f"GBIF knows more than one “{text}”: {named}. Which do you mean?"
            return Unresolved(text, question, choices[:MOST_CHOICES], ambiguous=True)
        (usage,) = usages
        groups = tuple(usage.groups[rank][1] for rank in GROUP_RANKS if rank in usage.groups)
        found = self.names.resolve(usage.name, groups)
        if not isinstance(found, Found):
            return None
        same = name_key(text).startswith(name_key(usage.name))
        note = "" if same else f"GBIF gives “{text}” as {usage.name}."
        return Found(found.value, f"{note} {found.note or ''}".strip())


def _settled(usages: Sequence[Usage]) -> list[Usage]:
    """One for each taxon. Within a kingdom, an accepted name outranks a doubtful one, and that a synonym."""
    kept = [
        usage
        for usage in usages
        if not any(
            other.kingdom == usage.kingdom
            and other.matched == usage.matched
            and (other.synonym, other.provisional) < (usage.synonym, usage.provisional)
            for other in usages
        )
    ]
    return list({usage.key: usage for usage in reversed(kept)}.values())[::-1]
