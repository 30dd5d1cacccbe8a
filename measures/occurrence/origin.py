"""The origin model: if a taxon lives in a place, is it native there, or did people bring it?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import expit, logit

from measures import calibration
from measures.arrays import Mask, Names, Values
from measures.occurrence.evidence_model import margin
from measures.occurrence.features import Features
from measures.occurrence.range_text import Columns
from measures.occurrence.strata import is_spreading, may_spread
from measures.trees import Trees
from retrieval.documents.passages import sentences
from retrieval.mention import Role
from retrieval.places.gazetteer import Place, split_area
from retrieval.ranges.grounding import NATIVE_CUE
from retrieval.ranges.shapes import INSIDE, units_within
from retrieval.taxa.taxonomy import Taxon


@lru_cache(20_000)
def _homeland(taxon: Taxon, features: Features) -> frozenset[int]:
    """The places that a taxon's page calls it native to, as against those where it is only "found"."""
    summary = features.summary(taxon)
    if not NATIVE_CUE.search(summary.page.lead + summary.note):
        return frozenset()
    said = [bool(NATIVE_CUE.search(sentence)) for sentence in sentences(summary.page.lead, summary.note)]
    mentions = features.range_index.grounded(summary.rows)
    return frozenset(split_area(m.area)[0] for m in mentions if m.role is Role.NATIVE and said[m.sentence])


def is_called_native(taxa: Sequence[Taxon], places: Sequence[Place], features: Features) -> Mask:
    homes = (_homeland(taxon, features) for taxon in taxa)
    return np.array(
        [
            p.index in home or not home.isdisjoint(units_within(p))
            for home, p in zip(homes, places, strict=True)
        ]
    )


def origin_strata(columns: Columns, called_native: Mask, least_spread: float) -> Names:
    """The kind of evidence on each pair's origin. Each has its own calibration."""
    native, introduced = columns["listed.native"] > 0, columns["listed.introduced"] > 0
    by_text = np.fmax(columns["introduced.inside"], columns["described.introduced.inside"]) > INSIDE
    conditions = {
        "listed as both": (columns["listed.present"] > 0) & introduced,
        "listed as introduced": introduced,
        "listed as native": native,
        # A page that gives a country as its home may add that it was introduced to another part of it.
        "said to be native": called_native & ~(columns["introduced.same_place"] > INSIDE),
        "said to be introduced": by_text | (columns["article.introduced.inside"] > INSIDE),
        "spreading": is_spreading(columns),
        "may spread": may_spread(columns, least_spread),
    }
    return np.select(list(conditions.values()), list(conditions), "other")


@dataclass(frozen=True)
class OriginModel:
    trees: Trees
    curves: calibration.Curves
    """By `origin_strata`. A stratum that had too few labels has no curve, and is left undecided."""
    least_spread: float

    def native_log_odds(self, columns: Columns, called_native: Mask) -> Values:
        """The calibrated log-odds that each taxon is native to its place, given that it lives there."""
        keys = origin_strata(columns, called_native, self.least_spread)
        curves = dict.fromkeys(keys.tolist(), calibration.KNOTS * calibration.UNDECIDED) | self.curves
        return calibration.apply_each(curves, keys, margin(self.trees, columns))


def both(first: Values, second: Values) -> Values:
    """The log-odds that two things hold, where `second` is the log-odds of one given the other.

    Each is cautious, and so may be nearer even odds than the truth. Their product is then safe for a "yes",
    but a "no" may rest only on whichever is less likely by itself.
    """
    product, weaker = logit(expit(first) * expit(second)), np.minimum(first, second)
    return np.where(weaker < 0, weaker, np.maximum(product, weaker * calibration.UNDECIDED))
