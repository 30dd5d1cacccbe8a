"""Claims that are weighed together, with all that is known of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from assistant.claims import Claim
from measures.llm.reading import Reading
from measures.occurrence.evidence_model import Evidence
from retrieval.places.gazetteer import Level, Place
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxon


@dataclass(frozen=True)
class EvidenceBatch:
    claims: list[Claim]
    taxa: list[Taxon]
    places: list[Place]
    """A city stands in as the place that contains it."""
    evidence: Evidence
    findings: SourceResults
    readings: Sequence[Reading] = ()

    @property
    def on_grid(self) -> bool:
        return self.claims[0].on_grid

    @property
    def native_only(self) -> bool:
        return self.claims[0].native_only


def assessed_as(place: Place) -> Place | None:
    """A locality inherits absence from the place that contains it. Seas cannot be assessed."""
    shape = next(outer for outer in place.ancestry() if outer.level is not Level.LOCALITY)
    return None if shape.level is Level.SEA else shape
