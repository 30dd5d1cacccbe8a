"""Where what is known of a taxon speaks against a "yes" in a way that no profile could learn.

The fitting lists often count lost populations as present, never say which are native, and hold only species
that exist, and live somewhere in the country that they cover. An objection limits how sure a "yes" can be.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from measures.calibration import UNDECIDED
from measures.occurrence.features import SCALE
from measures.occurrence.range_text import COVERED, INSIDE, Columns
from retrieval.places.gazetteer import Level

FROM_RELATIVES = float(logit(0.79))
"""Most unlisted names are of living species, so their "yes" is only kept below the default threshold."""
OVERSEAS_KM = 3000
FEW_SPECIES = 10
"""When the page of a larger group says "extinct", it means some of its members."""


def is_extinct(columns: Columns) -> NDArray[np.bool_]:
    return (columns["taxon.extinct"] > 0) & (columns["taxon.species"] <= FEW_SPECIES)


def objections(columns: Columns, native: bool) -> dict[str, NDArray[np.bool_]]:
    """For each objection, the pairs that it applies to."""
    named, introduced = columns["named.inside"] > INSIDE, columns["introduced.match"] > COVERED
    spread = introduced | (columns["taxon.spread"] > 0) | (columns["taxon.cosmopolitan"] > 0)
    within_a_country = columns["place.scale"] < SCALE[Level.COUNTRY]
    inland = within_a_country & (columns["place.coast"] == 0)
    found = {
        "extinct": is_extinct(columns),
        "former": (columns["doubtful.inside"] > INSIDE) & ~named,
        "overseas": within_a_country & (columns["distance.km"] > OVERSEAS_KM) & ~spread,
        "marine": inland & (columns["taxon.marine"] > 0) & (columns["named.cover_specific"] == 0) & ~named,
    }
    if native:
        covered = np.fmax(columns["named.inside"], columns["named.cover"]) > COVERED
        found["foreign"] = ~covered | (introduced & ~named)
    return found | {"unlisted": (columns["taxon.unlisted"] > 0) & (columns["taxon.namesake"] == 0)}


def highest_log_odds(raised: dict[str, NDArray[np.bool_]]) -> NDArray[np.floating]:
    """The most that a "yes" may be for each pair, given what `objections` found."""
    limits = {name: FROM_RELATIVES if name == "unlisted" else UNDECIDED for name in raised}
    return np.min([np.where(rows, limits[name], np.inf) for name, rows in raised.items()], axis=0)
