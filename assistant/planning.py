"""Breaking a map, a list or a brief into single claims, and putting their assessments together again."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from assistant.assessment import Assessment, Brief, BriefPart, Grid, Prediction, RangeMap, Section
from assistant.claims import BriefClaim, Claim, ListClaim, MapClaim, OccurrenceClaim, OpenClaim
from assistant.pipelines.occurrence.pages import Pages
from assistant.settings import DEFAULT_THRESHOLD
from measures.occurrence.range_text import INSIDE
from measures.open_qa.question import TOPICS, Question
from retrieval.documents.passages import subject_of
from retrieval.places import outlines
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

MOST_MEMBERS = 12_000
"""The largest group that can be listed, in species."""
MOST_BRIEFED, PLACE_SHORTLIST = 50, 1_500
BRIEFED_CLADE = "Tetrapoda"
"""A brief on a place covers land vertebrates, as only they are calibrated for every country."""


@dataclass(frozen=True)
class Plan:
    """A claim, with the plans of the claims that it is made of. A single claim has no parts."""

    claim: Claim
    parts: Sequence[Plan] = ()
    section: Section = Section.OVERVIEW
    given: Claim | None = None
    """Within a brief, `section` and `given` become those of its `BriefPart`."""

    def single_claims(self) -> Iterator[Claim]:
        if not self.parts:
            yield self.claim
        for part in self.parts:
            yield from part.single_claims()


class Planner:
    def __init__(self, pages: Pages, assess: Callable[[Sequence[Claim]], list[Assessment]]) -> None:
        """`assess` is the agent's. It is used to pick the species for a brief on a place."""
        self._pages, self._library, self._assess = pages, pages.library, assess

    def plan(self, claim: Claim) -> Plan:
        match claim:
            case MapClaim():
                return Plan(claim, _map_parts(claim))
            case ListClaim(place=Place() as place):
                cells = (_cell(member, place, claim.native_only) for member in self._members(claim))
                return Plan(claim, list(map(Plan, cells)))
            case BriefClaim():
                return Plan(claim, self._brief_parts(claim))
        return Plan(claim)

    def assemble(self, plan: Plan, assessed: Mapping[Claim, Assessment]) -> Assessment:
        """The assessment of a plan's claim, from those of its single claims."""
        claim = plan.claim
        if not plan.parts and (single := assessed.get(claim)):
            return single
        # Even a refusal links to its taxon's page.
        sources = self._pages.sources(claim.taxon, None) if claim.taxon else ()
        parts = [self.assemble(part, assessed) for part in plan.parts]
        match claim:
            case MapClaim():
                caption = parts.pop(0) if claim.question else Assessment(claim=claim, sources=sources)
                cautions = _cautions([caption, *parts])
                return RangeMap(claim=claim, cautions=cautions, cells=tuple(parts), caption=caption)
            case ListClaim():
                return Grid(claim=claim, sources=sources, cautions=_cautions(parts), cells=tuple(parts))
            case BriefClaim():
                cautions = _cautions(part for part in parts if not isinstance(part.claim, OpenClaim))
                own = (BriefPart(p.section, part, p.given) for p, part in zip(plan.parts, parts, strict=True))
                return Brief(claim=claim, sources=sources, cautions=cautions, parts=tuple(own))
        return Assessment(claim=claim, sources=sources)

    def _members(self, claim: Claim) -> list[Taxon]:
        """The species of a claim's group, without hybrids and any that its everyday name leaves out."""
        assert isinstance(claim.taxon_name, Found)
        taxonomy, group, apart = self._library.taxonomy, claim.taxon_name.value, claim.taxon_name.apart
        named = taxonomy.species_names(group).items() if group.is_group else ()
        members = (taxonomy.get(number) for number, name in named if " x " not in name)
        return [member for member in members if not any(other.holds(member) for other in apart)] or [group]

    def _brief_parts(self, claim: BriefClaim) -> list[Plan]:
        taxon, place = claim.taxon, claim.place
        if claim.rows:
            by_row = (part for row in claim.rows if row.taxon for part in _about(row.taxon, row.place))
            return list(dict.fromkeys(by_row))  # A taxon in several places has its status and threats once.
        parts: list[Plan] = []
        if taxon:
            parts = [_asked(taxon, Section.OVERVIEW), *_about(taxon, place)]
            for within in dict.fromkeys((claim.place_name, None)):  # A map of the place, then of the world.
                parts.append(replace(self.plan(MapClaim(Found(taxon), within)), section=Section.MAP))
        if place and (taxon is None or (taxon.is_group and taxon.species <= MOST_MEMBERS)):
            candidates = self._members(claim) if taxon else self._shortlist(place)
            for member in self._likeliest(candidates, place):
                there = _cell(member, place)
                about = [Plan(there, section=Section.OCCURRENCE), *_about(member, place)[1:]]
                parts += [replace(part, given=there) for part in about]
        return parts

    def _shortlist(self, place: Place) -> list[Taxon]:
        """The best-known species whose pages give an area that overlaps the place."""
        ranges, taxonomy = self._library.range_index, self._library.taxonomy
        shape = next(outer for outer in place.ancestry() if outer.level is not Level.LOCALITY)
        shapes, clade = ranges.shapes([shape]), self._library.taxonomy.largest(BRIEFED_CLADE)
        rows = ranges.rows(clade.id, clade.last)
        areas = ranges.mentions["area"][rows]
        overlap = shapes.shared_km2[0, areas] / np.minimum(ranges.km2[areas], shapes.km2[0])
        numbers = np.unique(ranges.mentions["taxon"][rows][ranges.specific[rows] & (overlap > INSIDE)])
        species = [taxon for taxon in map(taxonomy.get, numbers.tolist()) if taxon.rank == "species"]
        return sorted(species, key=lambda taxon: -len(taxon.lead))[:PLACE_SHORTLIST]

    def _likeliest(self, candidates: Sequence[Taxon], place: Place) -> list[Taxon]:
        """The candidates likelier than not to be there: the sure ones first, and of those the Red-Listed."""
        assessments = self._assess([_cell(taxon, place) for taxon in candidates])
        present = {
            taxon: found.confidence
            for taxon, found in zip(candidates, assessments, strict=True)
            if isinstance(found, Prediction) and found.present
        }
        status = Question("", topic=TOPICS[Section.STATUS])

        def rank(taxon: Taxon) -> tuple[bool, bool, float]:
            has_status = status.matches(status.topic.answers, taxon.lead)
            return present[taxon] < DEFAULT_THRESHOLD, not has_status, -present[taxon]

        return sorted(present, key=rank)[:MOST_BRIEFED]


def _cautions(parts: Iterable[Assessment]) -> tuple[Text, ...]:
    return tuple(dict.fromkeys(caution for part in parts for caution in part.cautions))


def _cell(taxon: Taxon, place: Place, native_only: bool = False) -> OccurrenceClaim:
    return OccurrenceClaim(Found(taxon), Found(place), native_only=native_only, on_grid=True)


def _map_parts(claim: MapClaim) -> list[Plan]:
    """The caption, if the map was asked for in words, and then a cell for each place."""
    parts = []
    if claim.question:
        parts.append(Plan(OpenClaim(claim.taxon_name, question=claim.question, is_caption=True)))
    if taxon := claim.taxon:
        parts += [Plan(_cell(taxon, unit)) for unit in outlines.units(outlines.mapped(claim.place), claim.by)]
    return parts


def _asked(taxon: Taxon, section: Section) -> Plan:
    """The open question that fills a section of a brief."""
    topic = replace(TOPICS[Section.STATUS], quoted=True) if section is Section.REPORTED else TOPICS[section]
    name = subject_of(taxon)
    question = Question(topic.plain.format(name=name), name, (taxon,), topic=topic)
    return Plan(OpenClaim(Found(taxon), question=question), section=section)


def _about(taxon: Taxon, place: Place | None) -> list[Plan]:
    """What a brief says of each taxon: whether it is in the place, or else where; its status; its threats."""
    where = _asked(taxon, Section.RANGE)
    if place:
        where = Plan(OccurrenceClaim(Found(taxon), Found(place), negated=True), section=Section.OCCURRENCE)
    sections = [Section.THREATS] if taxon.is_group else [Section.STATUS, Section.REPORTED, Section.THREATS]
    return [where, *(_asked(taxon, section) for section in sections)]
