"""Objections: hand-set rules that limit how sure a "yes" can be, for facts that no profile could learn.

The fitting lists often count lost populations as present, never say which are native, and hold only species
that exist, and live somewhere in the country that they cover.
"""

import numpy as np
from scipy.special import logit

from measures.arrays import Mask, Values
from measures.calibration import UNDECIDED
from measures.occurrence.features import is_within_country
from measures.occurrence.range_text import COVERED, INSIDE, Columns

UNLISTED_LIMIT = float(logit(0.79))
"""Most unlisted names are of living species, so their "yes" is only kept below the default threshold."""
OVERSEAS_KM = 3000
FEW_SPECIES = 10
"""When the page of a larger group says "extinct", it means some of its members."""


def is_extinct(columns: Columns) -> Mask:
    return (columns["taxon.extinct"] > 0) & (columns["taxon.species"] <= FEW_SPECIES)


def objections(columns: Columns, native: bool) -> dict[str, Mask]:
    """The pairs that each objection applies to. The first objection that applies is the one to show."""
    named = columns["named.inside"] > INSIDE
    introduced = columns["introduced.match"] > COVERED
    spread = introduced | (columns["taxon.spread"] > 0) | (columns["taxon.cosmopolitan"] > 0)
    inland = is_within_country(columns) & (columns["place.coast"] == 0)
    raised = {
        # The taxon lives wild nowhere today.
        "extinct": is_extinct(columns),
        # The page names the place only as a former or doubtful part of the range.
        "former": (columns["doubtful.inside"] > INSIDE) & ~named,
        # A state or county lies a continent away from the range, and people have not spread the taxon.
        "overseas": is_within_country(columns) & (columns["distance.km"] > OVERSEAS_KM) & ~spread,
        # A sea creature is asked about in a state or county with no coast, which its page does not cover.
        "marine": inland & (columns["taxon.marine"] > 0) & (columns["named.cover_specific"] == 0) & ~named,
    }
    if native:
        # The native range does not reach the place, the pages name the place only for an introduction,
        # or one says that the taxon was introduced there, whatever another says.
        in_range = np.fmax(columns["named.inside"], columns["named.cover"]) > COVERED
        raised["foreign"] = ~in_range | (introduced & ~named) | (columns["introduced.same_place"] > INSIDE)
    # The taxonomy lacks the name, so the species may not exist, whatever its relatives do.
    raised["unlisted"] = (columns["taxon.unlisted"] > 0) & (columns["taxon.namesake"] == 0)
    return raised


def highest_log_odds(raised: dict[str, Mask]) -> Values:
    """The most that a "yes" may be for each pair, given its `objections`."""
    limits = {name: UNLISTED_LIMIT if name == "unlisted" else UNDECIDED for name in raised}
    return np.min([np.where(rows, limits[name], np.inf) for name, rows in raised.items()], axis=0)
