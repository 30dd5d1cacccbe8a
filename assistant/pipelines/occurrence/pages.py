"""What the offline pages say of a taxon's range: the sentences to cite, and the areas that they name."""

import textwrap
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from assistant.assessment import Citation
from assistant.pipelines.citations import ncbi, wikipedia
from measures.occurrence.features import Features
from measures.occurrence.range_text import COVERED
from measures.occurrence.relatives import kin_and_family
from retrieval.documents.passages import sentences
from retrieval.mention import Mention, Role
from retrieval.places.gazetteer import Place, area_of
from retrieval.ranges.notes import notes
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text, first_few, joined

MOST_AREAS, RELATIVES_AREAS, LONGEST_QUOTE = 6, 3, 320
RANGE_NOTES = Text("occurrence.pages.notes")


def _sentence(page: Taxon, mention: Mention) -> str:
    return sentences(page.lead, notes().get(page.name, ""))[mention.sentence]


def _citing(page: Taxon, sentence: str) -> Citation:
    """Cite a sentence to the page's range note if it comes from there, and otherwise to Wikipedia."""
    if sentence and sentence.removesuffix(" …") in notes().get(page.name, ""):
        return Citation(RANGE_NOTES, "", sentence, page.name)
    return wikipedia(page, sentence)


class Pages:
    """A taxon's page is its Wikipedia lead, with any range note. A mention is an area that a page names."""

    def __init__(self, features: Features) -> None:
        self.summary, self.library = features.summary, features.library
        self.mentions = lru_cache(20_000)(self._mentions)
        self.sources = lru_cache(2_000)(self._sources)
        self.elsewhere = lru_cache(20_000)(self._elsewhere)

    def _mentions(self, page: Taxon) -> list[Mention]:
        return [m for m in self.library.range_index.grounded(page.id) if m.role is not Role.ASIDE]

    def areas(self, areas: Iterable[int]) -> tuple[object, ...]:
        """The names of some areas, to list in a sentence."""
        names = (Text("general.area", name=self.library.gazetteer.area_name(area)) for area in areas)
        return first_few(names, MOST_AREAS, "general.other_places")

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
        """Cite the taxon's page, its genus's if that gives no range, and last its entry in the taxonomy."""
        pages = [self.summary(taxon).page]
        if place and not self.mentions(pages[0]):
            pages.append(kin_and_family(taxon)[0])
        cited = []
        for page in dict.fromkeys(pages):
            best = _citing(page, self._quote(page, place) if place else "")
            is_from_note = not best.url
            if page.lead:
                cited.append(wikipedia(page) if is_from_note else best)
            if page.name in notes():
                cited.append(best if is_from_note else _citing(page, notes()[page.name]))
        return (*cited, ncbi(taxon))

    def called(self, taxon: Taxon) -> Text:
        """What a reason calls the taxon's page."""
        has_note = self.summary(taxon).page.name in notes()
        return Text("occurrence.pages.noted" if has_note else "occurrence.pages.wikipedia")

    def passages(self, taxon: Taxon) -> tuple[Citation, ...]:
        """Every sentence of the taxon's page that says where it lives."""
        page = self.summary(taxon).page
        cited = (_citing(page, _sentence(page, mention)) for mention in self.mentions(page))
        return tuple(citation for citation in dict.fromkeys(cited) if citation.quote)

    def _quote(self, page: Taxon, place: Place) -> str:
        best = self.touching(page, place) or self.mentions(page)
        sentence = _sentence(page, best[0]) if best else ""
        too_long = len(sentence) > LONGEST_QUOTE
        return textwrap.shorten(sentence, LONGEST_QUOTE, placeholder=" …") if too_long else sentence

    def _elsewhere(self, taxon: Taxon) -> Text | None:
        """Where the taxon's page puts it, or failing that, where its relatives' pages put them."""
        summary = self.summary(taxon)
        mentions = self.mentions(summary.page)
        if "extinct" in summary.traits and not taxon.is_group:
            return Text("occurrence.objections.extinct")
        if lived := self.areas(m.area for m in mentions if m.role <= Role.SEASONAL):
            introduced = self.areas(m.area for m in mentions if m.role is Role.INTRODUCED)
            return joined(
                Text("occurrence.elsewhere.page", page=self.called(taxon), areas=lived),
                Text("occurrence.elsewhere.introduced", areas=introduced) if introduced else None,
            )
        for group, counts in zip(kin_and_family(taxon), summary.area_counts, strict=True):
            if counts.pages:
                most = min(RELATIVES_AREAS, np.count_nonzero(counts.share))
                top = counts.areas[np.argsort(-counts.share, kind="stable")[:most]]
                key = "occurrence.elsewhere.members" if group == taxon else "occurrence.elsewhere.relatives"
                return Text(key, group=group, areas=self.areas(self.library.range_index.areas[top].tolist()))
        return None
