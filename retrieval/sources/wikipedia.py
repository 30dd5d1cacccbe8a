"""Whole articles from the English Wikipedia."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from retrieval.documents.document import Chunk, split
from retrieval.normalization import fold
from retrieval.sources.http import Service
from retrieval.taxa.taxonomy import Taxon

HOME = "https://en.wikipedia.org"
HEADING = re.compile(r"^=+ *(.*?) *=+$", re.M)
END_MATTER = re.compile(r"(?i)references|notes|see also|external links|further reading|bibliography|gallery")
LONGEST_ARTICLE = 150_000


def _page(body: dict[str, Any]) -> list[str] | None:
    """Its title and text. A missing page is marked by a key whose value is empty."""
    (page,) = body["query"]["pages"].values()
    if "missing" in page or "invalid" in page or "disambiguation" in page.get("pageprops", {}):
        return None
    return [page["title"], page["extract"][:LONGEST_ARTICLE]]


class Wikipedia:
    key = "wikipedia"

    def __init__(self, service: Service) -> None:
        self.service = service

    def article(self, taxon: Taxon) -> list[Chunk]:
        parameters = {"action": "query", "format": "json", "prop": "extracts|pageprops", "explaintext": 1}
        # The snapshot's title is known to be this taxon's only where it came with a lead.
        parameters |= {"redirects": 1, "titles": taxon.page if taxon.lead else taxon.name}
        reply = self.service.get("/w/api.php", parameters, _page)
        if reply.body is None:
            return []
        title, text = reply.body
        lead, *rest = HEADING.split(text)
        # A species with no page of its own is often sent on to its genus.
        if not taxon.lead and fold(taxon.name) not in fold(lead.strip().partition("\n")[0][:300]):
            return []
        origin = replace(reply.origin, url=f"{HOME}/wiki/{quote(title.replace(' ', '_'))}")
        sections = [("", lead), *zip(rest[::2], rest[1::2], strict=True)]
        return [
            Chunk(chunk, f"{title}: {heading}".removesuffix(": "), origin, taxon.name, opening=not heading)
            for heading, body in sections
            if not END_MATTER.fullmatch(heading) and (heading or not taxon.lead)
            for chunk in split(body)
        ]
