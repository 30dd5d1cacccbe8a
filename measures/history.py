"""Historical performance: how often past predictions were wrong for similar claims."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

KEYS = ("kingdom", "phylum", "family", "country", "state")
PRIOR_ROWS = 10
"""A rate starts as the overall one, with the weight of this many rows."""


def groups(taxon: Taxon, place: Place) -> dict[str, str]:
    """The groups that a claim belongs to, by key."""
    taxa = {rank: f"{rank}:{taxon.ranked[rank].name}" for rank in KEYS[:3] if rank in taxon.ranked}
    return taxa | {key: f"{key}:{outer.label}" for key in KEYS[3:] if (outer := place.within(Level(key)))}


@dataclass(frozen=True)
class History:
    rates: dict[str, float]

    @classmethod
    def of(cls, taxa: Sequence[Taxon], places: Sequence[Place], wrong: NDArray[np.bool_]) -> History:
        rows: Counter[str] = Counter()
        errors: Counter[str] = Counter()
        for taxon, place, miss in zip(taxa, places, wrong, strict=True):
            names = groups(taxon, place).values()
            rows.update(names)
            errors.update(names if miss else ())
        prior = PRIOR_ROWS * float(wrong.mean())
        return cls(
            {name: round((errors[name] + prior) / (count + PRIOR_ROWS), 4) for name, count in rows.items()}
        )

    def error_rates(self, taxa: Sequence[Taxon], places: Sequence[Place]) -> dict[str, NDArray[np.floating]]:
        """By key; NaN where there were no past predictions."""
        claims = [groups(taxon, place) for taxon, place in zip(taxa, places, strict=True)]
        return {
            key: np.array([self.rates.get(claim.get(key, ""), np.nan) for claim in claims]) for key in KEYS
        }
