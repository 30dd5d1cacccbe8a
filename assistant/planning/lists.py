"""The plan of a list: the species that meet its filters' words, and what to assess of each."""

from dataclasses import dataclass, field, replace
from itertools import islice

from assistant.assessment import Assessment, Citation, Member, SpeciesList, Statement
from assistant.claims import Aspect, FilteredClaim, Filters, ListClaim, Refusal
from assistant.gate.descriptions import filter_words
from assistant.planning.candidates import MOST_MEMBERS, Candidates
from assistant.planning.filters import SourceFilters
from assistant.planning.plan import Plan, cautions_of, cell
from retrieval.library import Library
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text


@dataclass
class Sifted:
    """The species that are left once the sources' words have been applied."""

    facts: dict[Taxon, tuple[Statement, ...]]
    """Each species, with the words by which it is there."""
    is_shortlist: bool
    cautions: list[Text] = field(default_factory=list)
    obstacle: Text | None = None
    """Why a filter could not be applied."""


class ListPlanner:
    def __init__(self, library: Library, candidates: Candidates, words: SourceFilters) -> None:
        self._library, self._candidates, self._words = library, candidates, words

    def plan(self, claim: ListClaim, links: tuple[Citation, ...]) -> Plan:
        place = claim.place
        assert place
        if place.level is Level.LOCALITY:
            return Plan.settled(self._too_small(claim, place, links))
        sifted = self.sift(claim, claim.taxon_name if isinstance(claim.taxon_name, Found) else None)
        if sifted.obstacle:
            return Plan.settled(self.refusal(claim, sifted.obstacle, links))
        missing = () if sifted.facts else (Text("lists.cannot.no_candidates", place=place),)

        def combine(members: list[Assessment]) -> SpeciesList:
            return SpeciesList(
                claim=claim,
                sources=links,
                cautions=(*cautions_of(members), *sifted.cautions),
                missing=missing,
                cells=tuple(members),
                is_shortlist=sifted.is_shortlist,
            )

        return Plan(claim, [member(taxon, facts, claim) for taxon, facts in sifted.facts.items()], combine)

    def sift(self, claim: FilteredClaim, group: Found[Taxon] | None) -> Sifted:
        """The candidates of a group, or of all life, that meet the filters which rest on a source's word."""
        filters, place = claim.filters, claim.place
        assert place
        taxa, is_shortlist = self._candidates.of(group or Found(self._library.taxonomy.root), place)
        sifted = Sifted(dict.fromkeys(taxa, ()), is_shortlist or filters.invasive or filters.endemic)
        if filters.invasive:
            sifted.facts = dict.fromkeys(self._words.invaders(taxa, place), ())
            if not sifted.facts:
                return replace(sifted, obstacle=Text("lists.cannot.invasive", place=place))
        if filters.categories:
            rated = self._words.categories(list(sifted.facts))
            if unrated := len(sifted.facts) - len(rated):
                sifted.cautions.append(Text("lists.unrated", count=unrated))
            sifted.facts = {
                taxon: (fact,) for taxon, (code, fact) in rated.items() if code in filters.categories
            }
            if not sifted.facts:
                kinds = filter_words(Filters(categories=filters.categories))
                return replace(
                    sifted,
                    obstacle=Text(
                        "lists.cannot.none_rated" if rated else "lists.cannot.categories", kinds=kinds
                    ),
                )
        if filters.endemic:
            endemics = self._words.endemics(sifted.facts, place)
            sifted.facts = {taxon: (*sifted.facts[taxon], fact) for taxon, fact in endemics.items()}
            if not sifted.facts:
                return replace(sifted, obstacle=Text("lists.cannot.endemic", place=place))
        if sifted.is_shortlist:  # The best known come first in a shortlist.
            sifted.facts = dict(islice(sifted.facts.items(), MOST_MEMBERS))
        return sifted

    def group(self, name: str) -> Found[Taxon]:
        return Found(self._library.taxonomy.largest(name))

    def refusal(self, claim: FilteredClaim, why: Text, links: tuple[Citation, ...]) -> Assessment:
        """Say which filter cannot be applied, and offer the nearest request that can be met."""
        assert claim.place
        place, group = self._library.places.unambiguous(claim.place), _spoken(claim)
        offers = (
            [Text("requests.introduced", taxon=group or Text("lists.species.all"), place=place)]
            if claim.filters.invasive
            else []
        )
        if group:
            offers.append(Text(f"requests.{claim.kind}", taxon=group, place=place))
        elif not isinstance(claim, ListClaim):
            offers.append(Text("requests.brief_on", topic=place))
        return Assessment(claim=Refusal.of(claim, why), sources=links, instead=tuple(map(str, offers)))

    def _too_small(self, claim: ListClaim, town: Place, links: tuple[Citation, ...]) -> Assessment:
        """A town is only ever ruled out, so no member could be listed."""
        around = next(outer for outer in town.ancestry() if outer.level is not Level.LOCALITY)
        group, wider = _spoken(claim), self._library.places.unambiguous(around)
        instead = (Text("requests.list", taxon=group, place=wider),) if group else ()
        missing = (Text("lists.cannot.town", place=town, around=around),)
        return SpeciesList(claim=claim, sources=links, missing=missing, instead=instead, cells=())


def member(taxon: Taxon, facts: tuple[Statement, ...], claim: FilteredClaim) -> Plan:
    """The species in the claim's place, and in each place that the claim excludes."""
    filters = claim.filters
    assert claim.place
    here = cell(taxon, claim.place)
    if filters:
        aspect = Aspect.INVASIVE if filters.invasive else Aspect.PRESENCE
        is_introduced = filters.introduced or filters.invasive
        here = replace(here, native_only=filters.native, introduced_only=is_introduced, aspect=aspect)

    def combine(parts: list[Assessment]) -> Member:
        first, *others = parts
        return Member(
            claim=here,
            sources=first.sources,
            cautions=first.cautions,
            here=first,
            elsewhere=tuple(others),
            facts=facts,
        )

    return Plan(here, [Plan(here), *(Plan(cell(taxon, other)) for other in filters.excluded)], combine)


def _spoken(claim: FilteredClaim) -> str:
    """A name for the claim's group that the parser reads as the same group."""
    name = claim.taxon_name
    return (name.written if name.is_informal else name.value.name) if isinstance(name, Found) else ""
