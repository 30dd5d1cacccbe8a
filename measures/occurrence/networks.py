"""The three range networks, whose predictions are features of the evidence model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit

from measures.occurrence.features import Features
from measures.occurrence.range_model import RangeModel, bag, described_bag, members
from measures.occurrence.range_text import Columns
from retrieval.places.gazetteer import Level, Place
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxon

OF_PROSE, OF_SPREAD = ("log_odds", "below_best", "expected_places"), ("log_odds", "expected_places")


@dataclass(frozen=True)
class Networks:
    """The last two are None if the packs that they learn from were not there at the fit."""

    ranges: RangeModel
    """Where a taxon lives, from its page, its name and its relatives."""
    prose: RangeModel | None = None
    """The same, for a taxon whose range a checklist gives in prose: it reads that too."""
    spread: RangeModel | None = None
    """The countries that people have introduced a taxon to."""

    def columns(
        self, taxa: Sequence[Taxon], places: Sequence[Place], features: Features, results: SourceResults
    ) -> Columns:
        """The features named "learned.*", "prose.*" and "spread.*"."""
        bag_of = cache(lambda taxon: bag(taxon, features))
        learned = self.ranges.columns(taxa, places, bag_of, lambda group: members(group, features))
        columns = {f"learned.{name}": values for name, values in learned.items()}
        for prefix, names in (("prose", OF_PROSE), ("spread", OF_SPREAD)):
            columns |= {f"{prefix}.{name}": np.full(len(taxa), np.nan, np.float32) for name in names}
        rows = [row for row, taxon in enumerate(taxa) if taxon in results.descriptions and not taxon.is_group]
        if self.prose and rows:
            some = [taxa[row] for row in rows], [places[row] for row in rows]
            found = self.prose.columns(*some, lambda t: described_bag(bag_of(t), results.descriptions[t]))
            for name in OF_PROSE:
                columns[f"prose.{name}"][rows] = found[name]
        if self.spread:
            number = {taxon: n for n, taxon in enumerate(dict.fromkeys(taxa))}
            log_odds, own = self.spread.everywhere(list(map(bag_of, number))), [number[t] for t in taxa]
            at = np.array([self.spread.places.get((p.within(Level.COUNTRY) or p).key, -1) for p in places])
            columns["spread.log_odds"][:] = np.where(at >= 0, log_odds[own, at], np.nan)
            columns["spread.expected_places"][:] = expit(log_odds).sum(axis=1)[own]
        return columns
