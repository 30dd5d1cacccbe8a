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
from retrieval.places.gazetteer import Place, area_of, gazetteer
from retrieval.ranges.grounding import LOST_CUE, traits
from retrieval.ranges.notes import notes
from retrieval.ranges.shapes import geometry
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text, first_few, joined

MOST_AREAS, RELATIVES_AREAS, LONGEST_QUOTE = 6, 3, 320
RANGE_NOTES = Text("occurrence.pages.notes")


@lru_cache(10_000)
def _point_bits(area: int) -> tuple[int, int]:
    """An area's points as the bits of one number, which makes overlaps quick, and their count."""
    inside = np.zeros(len(gazetteer().km2), dtype=bool)
    inside[points := gazetteer().points(area)] = True
    return int.from_bytes(np.packbits(inside).tobytes()), len(points)


@lru_cache(10_000)
def _sentences(page: Taxon) -> list[str]:
    return sentences(page.lead, notes().get(page.name, ""))


def _sentence(page: Taxon, mention: Mention) -> str:
    return _sentences(page)[mention.sentence]


def _citing(page: Taxon, sentence: str) -> Citation:
    """Cite a sentence to the page's range note if it comes from there, and otherwise to Wikipedia."""
    if sentence and sentence.removesuffix(" …") in notes().get(page.name, ""):
        return Citation(RANGE_NOTES, "", sentence, page.name)
    return wikipedia(page, sentence)


def shortened(sentence: str) -> str:
    too_long = len(sentence) > LONGEST_QUOTE
    return textwrap.shorten(sentence, LONGEST_QUOTE, placeholder=" …") if too_long else sentence


class Pages:
    """A taxon's page is its Wikipedia lead, with any range note. A mention is an area that a page names."""

    def __init__(self, features: Features) -> None:
        self.summary, self.library, self._text_of = features.summary, features.library, features.text_of
        self.mentions = lru_cache(20_000)(self._mentions)
        self.sources = lru_cache(2_000)(self._sources)
        self.elsewhere = lru_cache(20_000)(self._elsewhere)

    def _mentions(self, page: Taxon) -> list[Mention]:
        grounded = self.library.range_index.grounded(self._text_of(page)[0])
        return [mention for mention in grounded if mention.role is not Role.ASIDE]

    def size(self, place: Place) -> float:
        return geometry(area_of(place.index))[0]

    def areas(self, areas: Iterable[int]) -> tuple[object, ...]:
        """The names of some areas, to list in a sentence."""
        names = (Text("general.area", name=self.library.gazetteer.area_name(area)) for area in areas)
        return first_few(names, MOST_AREAS, "general.other_places")

    def touching(self, page: Taxon, place: Place) -> list[Mention]:
        """The page's mentions that overlap the place, the most exact first."""
        return self.overlapping(self.mentions(page), place)

    def overlapping(self, mentions: Iterable[Mention], place: Place) -> list[Mention]:
        own, size = _point_bits(area_of(place.index))
        fits = {}
        for mention in mentions:
            points, count = _point_bits(mention.area)
            if (shared := (own & points).bit_count()) >= COVERED * min(size, count):
                fits[mention] = shared / count
        return sorted(fits, key=fits.__getitem__, reverse=True)

    def naming(self, mentions: Iterable[Mention], place: Place, role: Role) -> list[Mention]:
        """The mentions in a role that name the whole of this very place."""
        return [
            mention for mention in mentions if (mention.area, mention.role) == (area_of(place.index), role)
        ]

    def loss(self, taxon: Taxon, place: Place) -> Citation | None:
        """The sentence of the taxon's page which says that it has died out in the place."""
        page = self.summary(taxon).page
        said = (
            _sentence(page, mention) for mention in self.naming(self.mentions(page), place, Role.DOUBTFUL)
        )
        return next(
            (_citing(page, shortened(sentence)) for sentence in said if LOST_CUE.search(sentence)), None
        )

    def extinction(self, taxon: Taxon) -> Citation:
        """The page that calls the taxon extinct, or else the notes that do."""
        page = self.summary(taxon).page
        if "extinct" not in traits(page.lead):
            return Citation(RANGE_NOTES, "", Text("occurrence.objections.extinct"), page.name)
        return wikipedia(page, shortened(next((s for s in sentences(page.lead) if "extinct" in s), "")))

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
            if self._text_of(page)[1]:
                cited.append(best if is_from_note else _citing(page, notes()[page.name]))
        return (*cited, ncbi(taxon))

    def called(self, taxon: Taxon) -> Text:
        """What a reason calls the taxon's page."""
        return Text("occurrence.pages.noted" if self.summary(taxon).note else "occurrence.pages.wikipedia")

    def passages(self, taxon: Taxon) -> tuple[Citation, ...]:
        """Every sentence of the taxon's page that says where it lives."""
        page = self.summary(taxon).page
        cited = (_citing(page, _sentence(page, mention)) for mention in self.mentions(page))
        return tuple(citation for citation in dict.fromkeys(cited) if citation.quote)

    def _quote(self, page: Taxon, place: Place) -> str:
        best = self.touching(page, place) or self.mentions(page)
        return shortened(_sentence(page, best[0])) if best else ""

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
                return Text(
                    key, group=group, areas=self.areas(self.library.range_index.areas.numbers[top].tolist())
                )
        return None
