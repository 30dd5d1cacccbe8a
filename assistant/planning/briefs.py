"""The plan of a brief: the ordinary claims that fill each of its sections."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from assistant.assessment import Assessment, Brief, BriefPart, Citation, Section, Statement
from assistant.claims import BriefClaim, Claim, MapClaim, OccurrenceClaim, OpenClaim
from assistant.gate import gate
from assistant.planning.filters import RED_LIST
from assistant.planning.lists import ListPlanner, Sifted, member
from assistant.planning.plan import Assess, Plan, cautions_of
from assistant.settings import DEFAULT_THRESHOLD
from measures.open_qa.question import TOPICS, Question
from retrieval.documents.passages import subject_of
from retrieval.places.gazetteer import Place
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon

MOST_BRIEFED = 50
BRIEFED_CLADE = "Tetrapoda"
"""A plain brief on a place covers land vertebrates, as only they are calibrated for every country."""
LIKELIER_THAN_NOT = 0.5


class PartPlan(NamedTuple):
    """The plan of a `BriefPart`."""

    section: Section
    plan: Plan
    given: Claim | None = None


class BriefPlanner:
    """`plan_any` plans the claims of other kinds that a brief holds."""

    def __init__(self, lists: ListPlanner, plan_any: Callable[[Claim], Plan], assess: Assess) -> None:
        self._lists, self._plan_any, self._assess = lists, plan_any, assess

    def plan(self, claim: BriefClaim, links: tuple[Citation, ...]) -> Plan:
        name = claim.taxon_name if isinstance(claim.taxon_name, Found) else None
        parts, cautions = self._on_subjects(claim, name), []
        if claim.place and not claim.rows and (name is None or name.value.is_group):
            sifted = self._lists.sift(
                claim, name or (None if claim.filters else self._lists.group(BRIEFED_CLADE))
            )
            if sifted.obstacle:
                return Plan.settled(self._lists.refusal(claim, sifted.obstacle, links))
            parts += self._on_members(claim, sifted)
            cautions = sifted.cautions

        def combine(assessed: list[Assessment]) -> Brief:
            own = (BriefPart(p.section, one, p.given) for p, one in zip(parts, assessed, strict=True))
            noted = cautions_of(one for one in assessed if not isinstance(one.claim, OpenClaim))
            return Brief(claim=claim, sources=links, cautions=(*noted, *cautions), parts=tuple(own))

        return Plan(claim, [part.plan for part in parts], combine)

    def _on_subjects(self, claim: BriefClaim, name: Found[Taxon] | None) -> list[PartPlan]:
        """The parts on each row of a table, or on the brief's own taxon unless filters narrow that."""
        if claim.rows:
            named = ((row.taxon_name, row.place) for row in claim.rows)
            parts = (part for n, place in named if isinstance(n, Found) for part in self._about(n, place))
            # A taxon in several places has its status and threats once.
            return list({(part.section, part.plan.claim): part for part in parts}.values())
        if name is None or claim.filters:
            return []
        if name.is_informal:
            return self._about(name, claim.place)
        maps = (MapClaim(Found(name.value), within) for within in dict.fromkeys((claim.place_name, None)))
        return [
            _asked(name.value, Section.OVERVIEW),
            *self._about(name, claim.place),
            *(PartPlan(Section.MAP, self._plan_any(one)) for one in maps),  # Of the place, then of the world.
        ]

    def _about(self, name: Found[Taxon], place: Place | None) -> list[PartPlan]:
        """Whether a taxon is in the place, or else where it is; its status; and its threats."""
        where = _asked(name.value, Section.RANGE)
        if place:
            there = OccurrenceClaim(
                name if name.is_informal else Found(name.value), Found(place), negated=True
            )
            where = PartPlan(Section.OCCURRENCE, self._plan_any(there))
        return [where] if name.is_informal else [where, *_on_conservation(name.value)]

    def _on_members(self, claim: BriefClaim, sifted: Sifted) -> list[PartPlan]:
        """The species likelier than not to be there: the sure ones first, and of those the Red-Listed."""
        plans = {taxon: member(taxon, _unrated(facts), claim) for taxon, facts in sifted.facts.items()}
        claims = list(dict.fromkeys(single for plan in plans.values() for single in plan.single_claims()))
        assessed = dict(zip(claims, self._assess(claims), strict=True))
        verdicts = {taxon: gate(plan.assemble(assessed), LIKELIER_THAN_NOT) for taxon, plan in plans.items()}
        status = Question("", topic=TOPICS[Section.STATUS])

        def rank(taxon: Taxon) -> tuple[bool, bool, float]:
            confidence = verdicts[
                taxon
            ].confidence  # A checklist's word has none, and is given at any threshold.
            is_unsure = confidence is not None and confidence < DEFAULT_THRESHOLD
            if claim.filters:  # Any that meets them will do, so the best known come first.
                return is_unsure, False, -len(taxon.lead)
            return is_unsure, not status.matches(status.topic.answers, taxon.lead), -(confidence or 1)

        parts = []
        for taxon in sorted((taxon for taxon in plans if verdicts[taxon].present), key=rank)[:MOST_BRIEFED]:
            about = [PartPlan(Section.OCCURRENCE, plans[taxon]), *_on_conservation(taxon)]
            parts += [part._replace(given=plans[taxon].claim) for part in about]
        return parts


def _unrated(facts: tuple[Statement, ...]) -> tuple[Statement, ...]:
    """A member's facts without its Red List category, which has a section of its own."""
    return tuple(fact for fact in facts if fact.sources[0].title != RED_LIST)


def _asked(taxon: Taxon, section: Section) -> PartPlan:
    """The open question that fills a section."""
    topic = replace(TOPICS[Section.STATUS], quoted=True) if section is Section.REPORTED else TOPICS[section]
    name = subject_of(taxon)
    question = Question(topic.plain.format(name=name), name, (taxon,), topic=topic)
    return PartPlan(section, Plan(OpenClaim(Found(taxon), question=question)))


def _on_conservation(taxon: Taxon) -> list[PartPlan]:
    sections = [Section.THREATS] if taxon.is_group else [Section.STATUS, Section.REPORTED, Section.THREATS]
    return [_asked(taxon, section) for section in sections]
