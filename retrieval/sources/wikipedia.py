"""Whole articles from the English Wikipedia."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from retrieval.documents.passages import split
from retrieval.evidence import Chunk
from retrieval.normalization import fold
from retrieval.sources.http import Service
from retrieval.taxa.taxonomy import Taxon

HEADING = re.compile(r"^=+ *(.*?) *=+$", re.M)
END_MATTER = re.compile(r"(?i)references|notes|see also|external links|further reading|bibliography|gallery")
LONGEST_ARTICLE = 150_000


def _page(body: dict[str, Any]) -> list[str] | None:
    """The page's title and text, or None if there is no such article."""
    (page,) = body["query"]["pages"].values()
    if "missing" in page or "invalid" in page or "disambiguation" in page.get("pageprops", {}):
        return None
    return [page["title"], page["extract"][:LONGEST_ARTICLE]]


class Wikipedia(Service):
    name, home, at_once = "Wikipedia", "https://en.wikipedia.org", 3

    def documents(self, taxon: Taxon) -> list[Chunk]:
        """The taxon's article, less its end matter and any lead that the snapshot already has."""
        parameters = {"action": "query", "format": "json", "prop": "extracts|pageprops", "explaintext": 1}
        # The snapshot's title is known to be this taxon's only where it came with a lead.
        parameters |= {"redirects": 1, "titles": taxon.page if taxon.lead else taxon.name}
        page, origin = self.get("/w/api.php", parameters, _page)
        if page is None:
            return []
        title, text = page
        lead, *rest = HEADING.split(text)
        # A species with no page of its own is often sent on to its genus.
        if not taxon.lead and fold(taxon.name) not in fold(lead.strip().partition("\n")[0][:300]):
            return []
        origin = replace(origin, url=f"{self.home}/wiki/{quote(title.replace(' ', '_'))}")
        sections = [("", lead), *zip(rest[::2], rest[1::2], strict=True)]
        return [
            Chunk(chunk, f"{title}: {heading}".removesuffix(": "), origin, taxon.name, opening=not heading)
            for heading, body in sections
            if not END_MATTER.fullmatch(heading) and (heading or not taxon.lead)
            for chunk in split(body)
        ]
