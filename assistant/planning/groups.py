"""Whether an everyday group that is no one taxon, such as "eagles", lives in a place.

No model is calibrated on such groups, so the answer is a bound. The chance that any member is there is at
least that of the likeliest, and at most the sum of them all (the Fréchet inequalities).
"""

from collections.abc import Sequence
from dataclasses import replace

from assistant.assessment import Assessment, Explanation, Prediction, Reason
from assistant.claims import OccurrenceClaim
from assistant.planning.candidates import Candidates
from assistant.planning.plan import Plan, cautions_of
from retrieval.evidence import PRESENCES, OccurrenceStatus
from retrieval.resolution import Found
from retrieval.taxa.groups import INFORMAL_GROUPS, smallest_holding
from retrieval.text import Text

MOST_SPECIES = 2_000


def plan_informal_group(claim: OccurrenceClaim, candidates: Candidates) -> Plan:
    """Assess the group's clades, or else the taxon around it; and its species, if they are few enough."""
    name, place = claim.taxon_name, claim.place
    assert isinstance(name, Found) and place
    clades = [part for part in name.parts if part.is_group]
    wholes = clades or [smallest_holding(name.parts or [name.value])]
    is_small = sum(part.species for part in name.parts) <= MOST_SPECIES
    species = candidates.of(name, place).taxa if is_small else []
    loose = [n for n, taxon in enumerate(species) if not any(whole.holds(taxon.listed) for whole in wholes)]
    # Species that share a word may leave out one that does not, as the white-tailed eagle is a sea eagle.
    are_all = bool(species) and (bool(clades) or name.written in INFORMAL_GROUPS)

    def combine(parts: list[Assessment]) -> Assessment:
        around, members = parts[: len(wholes)], parts[len(wholes) :]
        cover = [*around, *(members[n] for n in loose)]
        return _bounded(claim, parts if clades else members, [cover, members] if are_all else [cover])

    claims = [replace(claim, taxon_name=Found(taxon)) for taxon in wholes]
    claims += [replace(claim, taxon_name=Found(taxon), on_grid=True) for taxon in species]
    return Plan(claim, list(map(Plan, claims)), combine)


def _chance(assessment: Assessment, unknown: float) -> float:
    if not isinstance(assessment, Prediction):
        return unknown
    return assessment.confidence if assessment.present else 1 - assessment.confidence


def _bounded(
    claim: OccurrenceClaim, within: Sequence[Assessment], covers: Sequence[Sequence[Assessment]]
) -> Assessment:
    """Each of `within` is part of the group, and each of `covers` is some taxa that hold all of it."""
    whole = covers[0][0]
    likeliest = max(within, key=lambda member: _chance(member, 0), default=whole)
    at_least = _chance(likeliest, 0) if within else 0
    at_most = max(min(sum(_chance(one, 1) for one in cover) for cover in covers), at_least)
    present = at_least >= 1 - at_most
    decisive = likeliest if present and within else whole
    # A withheld answer shows these links too, so they must not single out the likeliest member.
    unanswered = Assessment(
        claim=claim, sources=whole.sources, cautions=cautions_of(covers[0]), missing=whole.missing
    )
    if not isinstance(decisive, Prediction) or not (confidence := round(max(at_least, 1 - at_most), 4)):
        return unanswered
    found = Reason(Text("lists.member_found", taxon=decisive.claim.taxon), True)
    words = (word for member in within if isinstance(member, Prediction) for word in member.words)
    own = (word for word in words if word.is_own and word.status in PRESENCES)
    return Prediction(
        **vars(unanswered),
        present=present,
        confidence=confidence,
        basis=decisive.basis,
        explanation=Explanation((found,)) if present else decisive.explanation,
        words=tuple(replace(word, status=OccurrenceStatus.PRESENT) for word in own),
    )
