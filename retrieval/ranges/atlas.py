"""Every lead's places, grounded once and stored in the taxonomy's order."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from retrieval.ranges.grounding import Grounder
from retrieval.taxa.taxonomy import Taxon, Taxonomy

MENTION = np.dtype(
    [("taxon", "i4"), ("area", "i4"), ("role", "i1"), ("exclusive", "?"), ("span", "?"), ("container", "?")]
)


def build(path: Path, taxonomy: Taxonomy, grounder: Grounder) -> None:
    mentions = []
    leads = taxonomy.leads()
    for taxon, lead in tqdm(leads, desc="Reading ranges (first run only)", unit=" pages", mininterval=1):
        mentions += [(taxon, m.area, m.role, m.exclusive, m.span, m.container) for m in grounder.ground(lead)]
    np.savez(path, mentions=np.array(mentions, dtype=MENTION))


class Atlas:
    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self.mentions = stored["mentions"]
        self._taxa = np.ascontiguousarray(self.mentions["taxon"])

    def rows(self, first: int, last: int) -> slice:
        """The rows of `mentions` for the taxa numbered from `first` to `last`."""
        start, stop = self._taxa.searchsorted(np.array([first, last + 1], dtype=self._taxa.dtype))
        return slice(start, stop)

    def own(self, taxon: Taxon) -> NDArray[np.void]:
        return self.mentions[self.rows(taxon.id, taxon.id)]
