"""What the pages about a taxon say: the sources to cite, and where they put it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from assistant.assessment import Source
from assistant.wording import SAY, listing, with_article
from measures.answers import care
from measures.answers.wordings import capitalised
from measures.evidence.features import Features
from measures.evidence.range_text import COVERED
from measures.evidence.relatives import circles
from retrieval.documents.passages import SNAPSHOT_DATE
from retrieval.places.gazetteer import Place, area_of
from retrieval.ranges.grounding import Mention, Role, sentences
from retrieval.ranges.notes import notes
from retrieval.taxa.taxonomy import Taxon

MOST_AREAS, RELATIVES_AREAS, LONGEST_QUOTE = 6, 3, 320


def wikipedia(page: Taxon, quote: str = "") -> Source:
    return Source(
        "Wikipedia", page.page_url, quote if care.may_be_said(quote) else "", page.page, SNAPSHOT_DATE
    )


def _sentence(page: Taxon, mention: Mention) -> str:
    return sentences(page.lead, notes().get(page.name, ""))[mention.sentence]


def _quoting(page: Taxon, sentence: str) -> Source:
    if sentence and sentence.removesuffix(" …") in notes().get(page.name, ""):
        return Source(SAY["pages"]["notes"], "", sentence, page.name)
    return wikipedia(page, sentence)


def ncbi(taxon: Taxon) -> Source:
    return Source("NCBI Taxonomy", taxon.listed.ncbi_url, title=taxon.listed.name, date=SNAPSHOT_DATE)


class Pages:
    def __init__(self, features: Features) -> None:
        self.dossier, self.library = features.dossier, features.library
        self.mentions = lru_cache(20_000)(self._mentions)
        self.sources = lru_cache(2_000)(self._sources)
        self.elsewhere = lru_cache(20_000)(self._elsewhere)

    def _mentions(self, page: Taxon) -> list[Mention]:
        return [mention for mention in self.library.atlas.grounded(page.id) if mention.role is not Role.ASIDE]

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

    def _sources(self, taxon: Taxon, place: Place | None) -> tuple[Source, ...]:
        """Its own page, its genus's if its own gives no range, and its entry in the taxonomy."""
        pages = [self.dossier(taxon).page]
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
        return str(SAY["pages"]["noted" if self.dossier(taxon).page.name in notes() else "wikipedia"])

    def passages(self, taxon: Taxon) -> tuple[Source, ...]:
        """Every sentence of its page that says where it lives."""
        page = self.dossier(taxon).page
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
        dossier, say = self.dossier(taxon), SAY["elsewhere"]
        mentions = self.mentions(dossier.page)
        if "extinct" in dossier.traits and not taxon.is_group:
            return str(SAY["objections"]["extinct"])
        if lived := [mention for mention in mentions if mention.role <= Role.SEASONAL]:
            areas = self.listed(mention.area for mention in lived)
            text = capitalised(say["page"].format(page=self.called(taxon), areas=areas))
            introduced = self.listed(m.area for m in mentions if m.role is Role.INTRODUCED)
            return text + (say["introduced"].format(areas=introduced) if introduced else "")
        for group, tally in zip(circles(taxon), dossier.tallies, strict=True):
            if tally.pages:
                top = np.argsort(-tally.share, kind="stable")[
                    : min(RELATIVES_AREAS, np.count_nonzero(tally.share))
                ]
                areas = self.listed(self.library.atlas.areas[tally.areas[top]].tolist())
                return str(
                    say["members" if group == taxon else "relatives"].format(group=group.name, areas=areas)
                )
        return ""
