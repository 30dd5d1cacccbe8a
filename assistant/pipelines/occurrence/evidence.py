"""Taxon–place pairs that are scored together, with all that is known of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from assistant.claims import OccurrenceClaim
from measures.llm.reading import Reading
from measures.occurrence.evidence_model import Evidence
from retrieval.places.gazetteer import Level, Place
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxon


@dataclass(frozen=True)
class EvidenceBatch:
    taxa: Sequence[Taxon]
    places: Sequence[Place]
    evidence: Evidence
    """The features of each pair from the pages and the sources, and what the evidence model makes of them."""
    results: SourceResults
    """What the services and the imports said."""
    readings: Sequence[Reading] = ()
    """The language model's, if it was consulted."""
    on_grid: bool = False
    claims: Sequence[OccurrenceClaim] = ()
    """The claim behind each pair. Labelled pairs that are only being scored have none."""


class Chances(NamedTuple):
    """That a taxon lives in a place, that it does so as a native, and that it does so as an introduction."""

    present: float
    native: float
    introduced: float

    def asked_by(self, claim: OccurrenceClaim) -> float:
        return (
            self.native if claim.native_only else self.introduced if claim.introduced_only else self.present
        )


def assessed_as(place: Place) -> Place | None:
    """The place to score: for a town, the one that contains it. Seas cannot be assessed."""
    shape = next(outer for outer in place.ancestry() if outer.level is not Level.LOCALITY)
    return None if shape.level is Level.SEA else shape
