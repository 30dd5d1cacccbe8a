"""The pipeline for counts and dates of records, and for what has been observed in a town or a park."""

from collections.abc import Sequence
from dataclasses import dataclass

from assistant.assessment import Assessment
from assistant.claims import RecordsClaim, SightingsClaim
from assistant.pipelines.pipeline import Job
from assistant.pipelines.records.facts import of_counts, of_sightings
from retrieval.places.gazetteer import NO_SHAPE, Level, Place
from retrieval.sources.registry import SourceResults, Sources

WORLD = Place(NO_SHAPE, "", Level.REGION)
"""No source counts records by region, so asking about this one fetches only the worldwide count."""


@dataclass(frozen=True)
class Fetched:
    claim: RecordsClaim | SightingsClaim
    results: SourceResults


class RecordsPipeline:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources

    def gather(self, claims: Sequence[RecordsClaim | SightingsClaim], job: Job) -> list[Fetched]:
        return [Fetched(claim, self._fetch(claim, job)) for claim in claims]

    def _fetch(self, claim: RecordsClaim | SightingsClaim, job: Job) -> SourceResults:
        """Sightings are fetched only for a message, as a table of towns would flood the service."""
        if isinstance(claim, RecordsClaim) and claim.taxon:
            return self.sources.about_pairs([claim.taxon], [claim.place or WORLD], False, False, job.began)
        if isinstance(claim, SightingsClaim) and job.explain:
            return self.sources.sightings(claim.taxon, claim.locality, claim.within, job.began)
        return SourceResults()

    def needs_model(self, work: Fetched, job: Job) -> bool:
        return False

    def consult(self, work: Fetched) -> Fetched:
        return work

    def conclude(self, work: Fetched, job: Job) -> list[Assessment]:
        if isinstance(work.claim, SightingsClaim):
            return [of_sightings(work.claim, work.results)]
        return [of_counts(work.claim, work.results, {stored.key for stored in self.sources.imports()})]
