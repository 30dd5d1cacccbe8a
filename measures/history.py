"""Historical performance: how often past predictions were wrong for similar taxa and places."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from measures.arrays import Mask, Values
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

RANKS, LEVELS = ("kingdom", "phylum", "family"), ("country", "state")
KEYS = (*RANKS, *LEVELS)
PRIOR_ROWS = 10
"""A group's rate starts as the overall one, with the weight of this many rows."""


def groups(taxon: Taxon, place: Place) -> dict[str, str]:
    """The groups that a pair belongs to, such as {"family": "family:Felidae"}."""
    taxa = {rank: f"{rank}:{taxon.ranked[rank].name}" for rank in RANKS if rank in taxon.ranked}
    return taxa | {key: f"{key}:{outer.label}" for key in LEVELS if (outer := place.within(Level(key)))}


@dataclass(frozen=True)
class History:
    """The error rate of each group that had past predictions (Elliott and Fortes, eq. 12)."""

    rates: dict[str, float]

    @classmethod
    def of(cls, taxa: Sequence[Taxon], places: Sequence[Place], wrong: Mask) -> Self:
        rows, errors = Counter[str](), Counter[str]()
        for taxon, place, is_wrong in zip(taxa, places, wrong, strict=True):
            names = groups(taxon, place).values()
            rows.update(names)
            errors.update(names if is_wrong else ())
        prior = PRIOR_ROWS * float(wrong.mean())
        return cls({name: round((errors[name] + prior) / (rows[name] + PRIOR_ROWS), 4) for name in rows})

    def error_rates(self, taxa: Sequence[Taxon], places: Sequence[Place]) -> dict[str, Values]:
        """Each pair's rate under each of `KEYS`, or NaN where its group had no past predictions."""
        pairs = list(map(groups, taxa, places, strict=True))
        return {key: np.array([self.rates.get(pair.get(key, ""), np.nan) for pair in pairs]) for key in KEYS}
