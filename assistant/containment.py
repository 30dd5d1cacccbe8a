"""Whether one place lies in another, for relating a source's word to the place that was asked about."""

from functools import lru_cache

from retrieval.places.gazetteer import Level, Place
from retrieval.places.names import place_names


@lru_cache(50_000)
def lies_in(inner: Place | None, outer: Place | None) -> bool:
    """Whether `inner` is, or is part of, `outer`. None is the whole world."""
    if inner is None or outer is None:
        return outer is None
    if outer.level in (Level.REGION, Level.FEATURE) or inner.level is Level.FEATURE:
        return place_names().lies_in(inner, outer)
    return outer in inner.ancestry()
