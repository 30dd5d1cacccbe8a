"""The filters that no model is calibrated on, and which a source's word must therefore meet."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from assistant.assessment import Citation, Statement
from assistant.containment import lies_in
from assistant.pipelines.citations import of_origin, wikipedia
from assistant.pipelines.occurrence.pages import Pages
from retrieval.documents.passages import sentences
from retrieval.evidence import INTRODUCTIONS, ChecklistEntry, OccurrenceStatus
from retrieval.mention import Mention, Role
from retrieval.places.gazetteer import Level, Place, split_area
from retrieval.sources.protocol import Source
from retrieval.sources.registry import Sources
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

NOT_NATIVE = INTRODUCTIONS | {OccurrenceStatus.ABSENT}
CHECKLIST, RED_LIST = Text("records.title.checklist"), Text("records.title.red_list")


class SourceFilters:
    """Only local sources are asked, as a group has too many species to put to a service."""

    def __init__(self, sources: Sources, pages: Pages) -> None:
        self._sources, self._library, self._pages = sources, sources.library, pages

    def categories(self, taxa: Sequence[Taxon]) -> dict[Taxon, tuple[str, Statement]]:
        """The Red List code of each species that a pack rates, and the sentence that says so."""
        rated = self._sources.about_subjects((), taxa, live=False).red_list
        facts = {}
        for taxon, (code, origin) in rated.items():
            category = Text(f"lists.categories.{code}")
            text = Text("lists.facts.category", source=origin.source, taxon=taxon, category=category)
            cited = of_origin(origin, RED_LIST)
            facts[taxon] = code, Statement(text, (cited,), is_attributed=True)
        return facts

    def invaders(self, taxa: Iterable[Taxon], place: Place) -> list[Taxon]:
        """The species that some checklist gives as invasive in, or around, the place."""
        checklists = [source for source in self._sources.stored() if source.offers("checklist")]

        def says_so(entry: ChecklistEntry) -> bool:
            is_invasive = entry.status is OccurrenceStatus.INVASIVE
            return is_invasive and (lies_in(entry.place, place) or lies_in(place, entry.place))

        return [taxon for taxon in taxa if any(says_so(e) for c in checklists for e in c.checklist(taxon))]

    def endemics(self, taxa: Iterable[Taxon], place: Place) -> dict[Taxon, Statement]:
        """The species whose native range lies wholly in the place, by the first source that gives one.

        Only a worldwide checklist can say so. It goes by country, so a page may still speak for an island.
        """
        packs = [pack for pack in self._sources.packs() if pack.entry.backbone]
        facts: dict[Taxon, Statement] = {}
        most_sources = 1 if place.level in (Level.COUNTRY, Level.REGION) else None
        for taxon in taxa:
            for places, cited in islice(self._native_ranges(taxon, packs), most_sources):
                if places and all(lies_in(own, place) for own in places):
                    text = Text("lists.facts.endemic", source=cited.short_name, taxon=taxon, place=place)
                    facts.setdefault(taxon, Statement(text, (cited,), is_attributed=True))
        return facts

    def _native_ranges(self, taxon: Taxon, packs: Sequence[Source]) -> Iterator[tuple[list[Place], Citation]]:
        """Each source's account of the whole native range. A page gives one only if it says "endemic"."""
        for pack in packs:
            if entries := [entry for entry in pack.checklist(taxon) if entry.status not in NOT_NATIVE]:
                around = {outer for entry in entries for outer in list(entry.place.ancestry())[1:]}
                places = [entry.place for entry in entries if entry.place not in around]
                yield places, of_origin(entries[0].origin, CHECKLIST)
            if described := pack.range_description(taxon):
                yield self._places(described.mentions), of_origin(described.origin, CHECKLIST, described.text)
        lead = sentences(taxon.lead) if "endemic" in taxon.lead else ()
        for mention in (mentions := self._pages.mentions(taxon)) if lead else ():
            if mention.exclusive and mention.sentence < len(lead) and "endemic" in lead[mention.sentence]:
                yield self._places(mentions), wikipedia(taxon, lead[mention.sentence])

    def _places(self, mentions: Iterable[Mention]) -> list[Place]:
        native = (m for m in mentions if m.role not in (Role.INTRODUCED, Role.ASIDE) and not m.container)
        return [self._library.gazetteer.places[split_area(mention.area)[0]] for mention in native]
