"""Whole articles from the English Wikipedia."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from retrieval.documents.passages import split
from retrieval.evidence import Chunk
from retrieval.normalization import fold
from retrieval.resolution import Found
from retrieval.sources.http import Service
from retrieval.sources.pacing import MINUTE
from retrieval.sources.protocol import SourceContext
from retrieval.taxa.taxonomy import UNLISTED, Taxon
from retrieval.text import Text

HEADING = re.compile(r"^=+ *(.*?) *=+$", re.M)
END_MATTER = re.compile(r"(?i)references|notes|see also|external links|further reading|bibliography|gallery")
LATIN_NAME = re.compile(r"\b([A-Z][a-z]+ [a-z]{3,})( [a-z]{3,})?\b")
LONGEST_ARTICLE, OPENING = 150_000, 300
ANONYMOUS, IDENTIFIED = 10, 200
"""The requests that Wikimedia allows in a minute, without and with a contact in the User-Agent."""


def _page(body: dict[str, Any]) -> list[str] | None:
    """The page's title and text, or None if there is no such article."""
    (page,) = body["query"]["pages"].values()
    if "missing" in page or "invalid" in page or "disambiguation" in page.get("pageprops", {}):
        return None
    return [page["title"], page["extract"][:LONGEST_ARTICLE]]


class Wikipedia(Service):
    name, home, at_once = "Wikipedia", "https://en.wikipedia.org", 3

    def __init__(self, key: str, context: SourceContext) -> None:
        self.limits = {MINUTE: IDENTIFIED if context.contact else ANONYMOUS}
        if not context.contact:
            self.at_limit = Text("sources.cause.anonymous")
        super().__init__(key, context)

    def advice(self) -> Text | None:
        advice = Text("sources.wikipedia.give_contact", anonymous=ANONYMOUS, identified=IDENTIFIED)
        return None if self.context.contact else advice

    def check(self) -> Text:
        found, advice = super().check(), self.advice()
        return Text("sources.check.advised", found=found, advice=advice) if advice else found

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
        if not self._is_about(taxon, title, lead.strip().partition("\n")[0][:OPENING]):
            return []
        origin = replace(origin, url=f"{self.home}/wiki/{quote(title.replace(' ', '_'))}")
        sections = [("", lead), *zip(rest[::2], rest[1::2], strict=True)]
        return [
            Chunk(chunk, f"{title}: {heading}".removesuffix(": "), origin, taxon.name, opening=not heading)
            for heading, body in sections
            if not END_MATTER.fullmatch(heading) and (heading or not taxon.lead)
            for chunk in split(body)
        ]

    def _is_about(self, taxon: Taxon, title: str, opening: str) -> bool:
        """Whether an article is on the taxon. A name is often sent on to its genus, or to another species."""
        for titled in self.context.library.taxonomy.scientific(title):
            is_monotypic = taxon.id != UNLISTED and titled.holds(taxon) and titled.species == taxon.species
            if titled.is_group and titled.name != taxon.name and not is_monotypic:
                return False
        at = fold(opening).find(fold(taxon.name))
        for name, other in self._species_in(opening):
            if other.name == taxon.name:
                return True
            if at < 0 or fold(opening).find(fold(name)) <= at:
                return taxon.is_group and taxon.holds(other) and title in (taxon.page, taxon.name)
        return at >= 0 or bool(taxon.lead and title == taxon.page)

    def _species_in(self, text: str) -> Iterator[tuple[str, Taxon]]:
        """Each scientific name of a species or a subspecies in the text, with the taxon that it means."""
        taxa = self.context.library.taxa
        for match in LATIN_NAME.finditer(text):
            if self.context.library.taxonomy.scientific(match[1].partition(" ")[0]):
                found = ((name, taxa.exact(name)) for name in (match[0], match[1]))
                yield from [(name, own.value) for name, own in found if isinstance(own, Found)][:1]
