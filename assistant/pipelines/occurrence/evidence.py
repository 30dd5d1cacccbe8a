"""Taxon–place pairs that are scored together, with all that is known of them."""

from collections.abc import Sequence
from dataclasses import dataclass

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
    """The features of each pair from the offline pages, and what the evidence model makes of them."""
    results: SourceResults
    """What the services and the imports said."""
    readings: Sequence[Reading] = ()
    """The language model's, if it was consulted."""
    native_only: bool = False
    on_grid: bool = False
    claims: Sequence[OccurrenceClaim] = ()
    """The claim behind each pair. Labelled pairs that are only being scored have none."""


def assessed_as(place: Place) -> Place | None:
    """The place to score: for a town, the one that contains it. Seas cannot be assessed."""
    shape = next(outer for outer in place.ancestry() if outer.level is not Level.LOCALITY)
    return None if shape.level is Level.SEA else shape
