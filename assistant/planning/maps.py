"""The plan of a map: its caption, its places, and the coarser places that it may fall back on."""

from contextlib import suppress
from itertools import islice

from assistant.assessment import Assessment, Citation, RangeMap
from assistant.claims import MapClaim, OpenClaim
from assistant.planning.plan import Plan, cautions_of, cell
from retrieval.errors import UnusableInputError
from retrieval.places import outlines
from retrieval.places.gazetteer import Level, Place

COARSER = {Level.COUNTY: (Level.STATE, Level.COUNTRY), Level.STATE: (Level.COUNTRY,)}


def plan_map(claim: MapClaim, links: tuple[Citation, ...]) -> Plan:
    caption = Plan.settled(Assessment(claim=claim, sources=links))
    if claim.question:
        caption = Plan(OpenClaim(claim.taxon_name, question=claim.question, is_caption=True))
    taxon = claim.taxon
    levels = [[Plan(cell(taxon, unit)) for unit in units] for units in _levels(claim)] if taxon else [[]]

    def combine(parts: list[Assessment]) -> RangeMap:
        rest = iter(parts[1:])
        cells, *coarser = (tuple(islice(rest, len(level))) for level in levels)
        cautions = cautions_of(parts)
        return RangeMap(claim=claim, cautions=cautions, cells=cells, caption=parts[0], coarser=tuple(coarser))

    return Plan(claim, [caption, *(plan for level in levels for plan in level)], combine)


def _levels(claim: MapClaim) -> list[list[Place]]:
    """The map's units, finest first. One that was asked for by certain units has only those."""
    within = outlines.mapped(claim.place)
    levels = [outlines.units(within, claim.by)]
    for level in () if claim.by else COARSER.get(levels[0][0].level, ()):
        with suppress(UnusableInputError):  # A state is not mapped by country.
            levels.append(outlines.units(within, level))
    return levels
