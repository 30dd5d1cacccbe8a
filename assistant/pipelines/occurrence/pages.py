"""What the pages about a taxon say: the sources to cite, and where they put it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from assistant.assessment import Citation
from assistant.wording import SAY, listing, with_article
from measures.occurrence.features import Features
from measures.occurrence.range_text import COVERED
from measures.occurrence.relatives import circles
from measures.open_qa import safety
from measures.open_qa.sentences import capitalised
from retrieval.documents.passages import SNAPSHOT_DATE
from retrieval.places.gazetteer import Place, area_of
from retrieval.ranges.grounding import Mention, Role, sentences
from retrieval.ranges.notes import notes
from retrieval.taxa.taxonomy import Taxon

MOST_AREAS, RELATIVES_AREAS, LONGEST_QUOTE = 6, 3, 320


def wikipedia(page: Taxon, quote: str = "") -> Citation:
    return Citation(
        "Wikipedia", page.page_url, quote if safety.may_be_said(quote) else "", page.page, SNAPSHOT_DATE
    )


def _sentence(page: Taxon, mention: Mention) -> str:
    return sentences(page.lead, notes().get(page.name, ""))[mention.sentence]


def _quoting(page: Taxon, sentence: str) -> Citation:
    if sentence and sentence.removesuffix(" …") in notes().get(page.name, ""):
        return Citation(SAY["pages"]["notes"], "", sentence, page.name)
    return wikipedia(page, sentence)


def ncbi(taxon: Taxon) -> Citation:
    return Citation("NCBI Taxonomy", taxon.listed.ncbi_url, title=taxon.listed.name, date=SNAPSHOT_DATE)


class Pages:
    def __init__(self, features: Features) -> None:
        self.summary, self.library = features.summary, features.library
        self.mentions = lru_cache(20_000)(self._mentions)
        self.sources = lru_cache(2_000)(self._sources)
        self.elsewhere = lru_cache(20_000)(self._elsewhere)

    def _mentions(self, page: Taxon) -> list[Mention]:
        return [
            mention
            for mention in self.library.range_index.grounded(page.id)
            if mention.role is not Role.ASIDE
        ]

    def listed(self, areas: Iterable[int]) -> str:
        return listing([with_article(self.library.gazetteer.area_name(area)) for area in areas], MOST_AREAS)

    def touching(self, page: Taxon, place: Place) -> list[Mention]:
        """The page's mentions that overlap the place, the most exact first."""
        gazetteer = self.library.gazetteer
        own = gazetteer.points(area_of(place.index))
        inside = np.zeros(len(gazetteer.km2), dtype=bool)
        inside[own] = True
        fits = {}
        for mention in self.mentions(page):
            points = gazetteer.points(mention.area)
            if (shared := np.count_nonzero(inside[points])) >= COVERED * min(len(own), len(points)):
                fits[mention] = shared / len(points)
        return sorted(fits, key=fits.__getitem__, reverse=True)

    def _sources(self, taxon: Taxon, place: Place | None) -> tuple[Citation, ...]:
        """Its own page, its genus's if its own gives no range, and its entry in the taxonomy."""
        pages = [self.summary(taxon).page]
        if place and not self.mentions(pages[0]):
            pages.append(circles(taxon)[0])
        cited = []
        for page in dict.fromkeys(pages):
            quoted = _quoting(page, self._quote(page, place) if place else "")
            cited += [quoted if quoted.url else wikipedia(page)] * bool(page.lead)
            cited += (
                [_quoting(page, notes()[page.name]) if quoted.url else quoted] if page.name in notes() else []
            )
        return (*cited, ncbi(taxon))

    def called(self, taxon: Taxon) -> str:
        return str(SAY["pages"]["noted" if self.summary(taxon).page.name in notes() else "wikipedia"])

    def passages(self, taxon: Taxon) -> tuple[Citation, ...]:
        """Every sentence of its page that says where it lives."""
        page = self.summary(taxon).page
        sources = (_quoting(page, _sentence(page, mention)) for mention in self.mentions(page))
        return tuple(source for source in dict.fromkeys(sources) if source.quote)

    def _quote(self, page: Taxon, place: Place) -> str:
        best = self.touching(page, place) or self.mentions(page)
        sentence = _sentence(page, best[0]) if best else ""
        return (
            sentence
            if len(sentence) <= LONGEST_QUOTE
            else textwrap.shorten(sentence, LONGEST_QUOTE, placeholder=" …")
        )

    def _elsewhere(self, taxon: Taxon) -> str:
        """Where its page puts it, or failing that, where its relatives' pages put them."""
        summary, say = self.summary(taxon), SAY["elsewhere"]
        mentions = self.mentions(summary.page)
        if "extinct" in summary.traits and not taxon.is_group:
            return str(SAY["objections"]["extinct"])
        if lived := [mention for mention in mentions if mention.role <= Role.SEASONAL]:
            areas = self.listed(mention.area for mention in lived)
            text = capitalised(say["page"].format(page=self.called(taxon), areas=areas))
            introduced = self.listed(m.area for m in mentions if m.role is Role.INTRODUCED)
            return text + (say["introduced"].format(areas=introduced) if introduced else "")
        for group, tally in zip(circles(taxon), summary.tallies, strict=True):
            if tally.pages:
                top = np.argsort(-tally.share, kind="stable")[
                    : min(RELATIVES_AREAS, np.count_nonzero(tally.share))
                ]
                areas = self.listed(self.library.range_index.areas[tally.areas[top]].tolist())
                return str(
                    say["members" if group == taxon else "relatives"].format(group=group.name, areas=areas)
                )
        return ""
