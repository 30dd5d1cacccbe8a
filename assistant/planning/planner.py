"""Choosing the plan for each kind of claim."""

from assistant.assessment import Assessment, Citation
from assistant.claims import BriefClaim, Claim, ListClaim, MapClaim, OccurrenceClaim, OpenClaim, RecordsClaim
from assistant.pipelines.occurrence.pages import Pages
from assistant.planning.briefs import BriefPlanner
from assistant.planning.candidates import Candidates
from assistant.planning.filters import SourceFilters
from assistant.planning.groups import plan_informal_group
from assistant.planning.lists import ListPlanner
from assistant.planning.maps import plan_map
from assistant.planning.plan import Assess, Plan
from assistant.planning.records import plan_records, with_sightings
from retrieval.resolution import Found
from retrieval.sources.registry import Sources


class Planner:
    def __init__(self, pages: Pages, sources: Sources, assess: Assess) -> None:
        self._pages, self._assess, self._candidates = pages, assess, Candidates(sources)
        self._lists = ListPlanner(sources.library, self._candidates, SourceFilters(sources, pages))
        self._briefs = BriefPlanner(self._lists, self._plan, assess)

    def plan(self, claim: Claim) -> Plan:
        """A question about a town or a park also asks what has been observed there."""
        return with_sightings(self._plan(claim))

    def _plan(self, claim: Claim) -> Plan:
        match claim:
            case OccurrenceClaim(taxon_name=Found(is_informal=True)):
                return plan_informal_group(claim, self._candidates)
            case OccurrenceClaim() | OpenClaim():
                return Plan(claim)
            case RecordsClaim():
                return plan_records(claim, self._links(claim), self._assess)
            case MapClaim():
                return plan_map(claim, self._links(claim))
            case ListClaim():
                return self._lists.plan(claim, self._links(claim))
            case BriefClaim():
                return self._briefs.plan(claim, self._links(claim))
        return Plan.settled(Assessment(claim=claim, sources=self._links(claim)))

    def _links(self, claim: Claim) -> tuple[Citation, ...]:
        """Even a refusal links to its taxon's page."""
        return self._pages.sources(claim.taxon, None) if claim.taxon else ()
