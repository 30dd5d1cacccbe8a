"""Plans that records answer: their counts and dates, and what has been observed in a small place."""

from dataclasses import replace

from assistant.assessment import Assessment, Citation, Prediction, RecordFacts
from assistant.claims import (
    Aspect,
    Claim,
    Clarification,
    ListClaim,
    OccurrenceClaim,
    OpenClaim,
    RecordsClaim,
    SightingsClaim,
)
from assistant.parsing.place_entities import is_park
from assistant.planning.plan import Assess, Plan, cautions_of
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Found, Unresolved


def plan_records(claim: RecordsClaim, links: tuple[Citation, ...], assess: Assess) -> Plan:
    """If no source has records, the taxon's page may still say when it was last seen."""
    if claim.question is None:
        return Plan(claim, [Plan(claim)], lambda parts: replace(parts[0], sources=parts[0].sources or links))
    (held,) = assess([replace(claim, question=None)])
    if isinstance(held, RecordFacts):
        return Plan.settled(replace(held, claim=claim))

    def combine(parts: list[Assessment]) -> Assessment:
        return replace(parts[0], missing=held.missing, cautions=cautions_of([*parts, held]))

    return Plan(claim, [Plan(OpenClaim(claim.taxon_name, question=claim.question))], combine)


def with_sightings(plan: Plan) -> Plan:
    """The plan, with the observations in its place if that is too small to assess, or unknown."""
    if (sightings := _sightings_for(plan.claim)) is None:
        return plan

    def combine(parts: list[Assessment]) -> Assessment:
        assessed, observed = parts
        cautions = cautions_of(parts)
        if not isinstance(observed, RecordFacts):
            return replace(assessed, cautions=cautions, missing=(*assessed.missing, *observed.missing))
        prediction = assessed if isinstance(assessed, Prediction) else None
        return replace(observed, claim=plan.claim.request, instead=assessed.instead, prediction=prediction)

    return Plan(plan.claim, [plan, Plan(sightings)], combine)


def _sightings_for(claim: Claim) -> SightingsClaim | None:
    name, place = claim.taxon_name, claim.place_name
    if isinstance(place, Found) and not _is_small(place.value):
        return None
    if not (isinstance(name, Found) and _asks_only_what_is_there(claim)) or name.is_informal:
        return None
    if isinstance(place, Found):
        around = place.value.parent if place.value.level is Level.LOCALITY else place.value
        return SightingsClaim(name, locality=place.value.name, within=around)
    if (
        isinstance(place, Unresolved) and place.text and not place.choices
    ):  # No misspelling, so a small place.
        return SightingsClaim(name, locality=place.text)
    return None


def _is_small(place: Place) -> bool:
    return place.level is Level.LOCALITY or (place.level is Level.FEATURE and is_park(place.name))


def _asks_only_what_is_there(claim: Claim) -> bool:
    """Observations say nothing of origin, history or a filter."""
    if isinstance(claim, Clarification) and claim.doubt:
        return False
    match claim.request:
        case OccurrenceClaim(aspect=Aspect.PRESENCE, native_only=False, introduced_only=False):
            return True
        case RecordsClaim(latest=False):
            return True
        case ListClaim(filters=filters):
            return not filters
    return False
