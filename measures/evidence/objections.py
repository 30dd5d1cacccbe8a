"""Where what is known of a taxon speaks against a "yes" in a way that no profile could learn.

The fitting lists often count lost populations as present, never say which are native, and hold only species
that exist, and live somewhere in the country that they cover. An objection lowers a "yes" to even odds.
"""

import numpy as np
from numpy.typing import NDArray

from measures.evidence.features import SCALE
from measures.evidence.range_text import COVERED, INSIDE, Columns
from retrieval.places.gazetteer import Level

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
        "unlisted": (columns["taxon.unlisted"] > 0) & (columns["taxon.namesake"] == 0),
        "overseas": within_a_country & (columns["distance.km"] > OVERSEAS_KM) & ~spread,
        "marine": inland & (columns["taxon.marine"] > 0) & (columns["named.cover_specific"] == 0) & ~named,
    }
    if native:
        covered = np.fmax(columns["named.inside"], columns["named.cover"]) > COVERED
        found["foreign"] = ~covered | (introduced & ~named)
    return found
