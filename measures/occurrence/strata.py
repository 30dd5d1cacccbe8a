"""The groups of pairs that are calibrated apart: by kind of organism and place, and by kind of evidence."""

from enum import StrEnum
from functools import cache, lru_cache

import numpy as np

from measures.arrays import Mask, Names
from measures.occurrence.features import is_within_country
from measures.occurrence.range_model import universe
from measures.occurrence.range_text import Columns
from retrieval.places.gazetteer import Level, Place, area_of, gazetteer
from retrieval.ranges.shapes import INSIDE
from retrieval.taxa.taxonomy import Taxon

CLADES = {"Tetrapoda": "land vertebrates", "Anthophila": "bees", "Tracheophyta": "vascular plants"}
OTHER_CLADE = "other life"
NARROWER_CLADES = {"Chondrichthyes": ("sharks", None), "Papilionoidea": ("butterflies", "Europe")}
"""Other life that has a labelled set of its own, each with any region that the set keeps to."""
WELL_KNOWN = "well-known"
FAR_KM = 3500
SEVERAL = 3
"""The introductions network expects any famous animal in a country or two."""
FEW_SPECIES = 10
"""When the page of a larger group says "extinct", it means some of its members."""


@lru_cache(20_000)
def clade(taxon: Taxon) -> str:
    return CLADES.get(taxon.name) or (clade(taxon.parent) if taxon.parent else OTHER_CLADE)


def domain(taxon: Taxon, place: Place) -> str:
    """The kind of organism and of place that a pair belongs to, such as "bees/country"."""
    return f"{clade(taxon)}/{universe(place)}"


def is_animal(taxon: Taxon) -> bool:
    return "kingdom" in taxon.ranked and taxon.ranked["kingdom"].name == "Metazoa"


def calibration_domains(taxon: Taxon, place: Place, well_known: bool, stratum: str) -> tuple[str, ...]:
    """The domains that could calibrate a pair, the most like it first."""
    own = domain(taxon, place)
    name, region = _narrower_clade(taxon)
    narrower = (f"{name}/{universe(place)}",) if name and (not region or _lies_in(place, region)) else ()
    # A checklist's entry means much the same for any clade and place. Its silence does not.
    anywhere = ("any life",) if stratum in (Stratum.LISTED, Stratum.INTRODUCED) else ()
    if not well_known:
        return (*narrower, own, *anywhere)
    by_state = (f"{WELL_KNOWN} animals/state",) if place.level is Level.STATE and is_animal(taxon) else ()
    any_clade = (f"{WELL_KNOWN} life",) if stratum in ON_CHECKLIST else ()
    return (*narrower, *(by_state or [f"{WELL_KNOWN} {own}"]), own, *any_clade, *anywhere)


@lru_cache(20_000)
def _narrower_clade(taxon: Taxon) -> tuple[str, str | None]:
    return NARROWER_CLADES.get(taxon.name) or (_narrower_clade(taxon.parent) if taxon.parent else ("", None))


@cache
def _lies_in(place: Place, region: str) -> bool:
    outer = next(p for p in gazetteer().places if p.level is Level.REGION and p.name == region)
    own, around = (gazetteer().points(area_of(each.index)) for each in (place, outer))
    return bool(np.isin(own, around).mean() > 0.5)


class Stratum(StrEnum):
    """The kind of evidence that a pair is judged from. A pair is in the first that applies."""

    EXTINCT = "extinct"
    """A checklist or its page says that the taxon lives wild nowhere."""
    DISPUTED = "disputed"
    """A checklist is unsure of the place, or two disagree."""
    LISTED = "listed"
    INTRODUCED = "introduced"
    """A checklist has it there, but only as an introduction."""
    FORMER = "former"
    """A checklist gives it as absent, or its page gives the place only as a former or doubtful one."""
    UNLISTED_SPREADING = "unlisted spreading"
    """A checklist of its whole range lacks the place, but such lists miss introductions."""
    UNLISTED = "unlisted"
    NAMED = "named"
    """The taxon's page, or a checklist's range in prose, names the place or one inside it."""
    RECORDED = "recorded"
    COUNTED_ALONE = "counted alone"
    """A user's file has records of it there, and too little else to show the recording effort."""
    DOCUMENTED = "documented"
    """Only a whole article or a user's document names the place."""
    GROUP = "group"
    INTRODUCED_ELSEWHERE = "introduced elsewhere"
    """A checklist gives it as introduced to other places, and says nothing of this one."""
    SPREADING = "spreading"
    """People have spread the taxon, so it may live in places that no text names."""
    MAY_SPREAD = "may spread"
    """The taxon is grown, found worldwide, or somewhat like those that people have spread."""
    RELATIVES = "relatives"
    """No text says where the taxon lives."""
    FAR = "far"
    """The text names only countries other than that of the state or county, or another continent."""
    NEAR = "near"


ON_CHECKLIST = (
    Stratum.DISPUTED,
    Stratum.LISTED,
    Stratum.INTRODUCED,
    Stratum.UNLISTED_SPREADING,
    Stratum.UNLISTED,
)
"""The strata in which a checklist has settled the pair, as far as it can be."""
LOST = (Stratum.EXTINCT, Stratum.FORMER)
COUNTED = (Stratum.RECORDED, Stratum.COUNTED_ALONE)
FROM_SOURCES = (*ON_CHECKLIST, *COUNTED, Stratum.DOCUMENTED)
STATED = (*FROM_SOURCES, *LOST)
"""The strata in which some source speaks of the very pair, so that far from half are present."""
SAID_PRESENT = (Stratum.LISTED, Stratum.INTRODUCED, Stratum.NAMED, *COUNTED, Stratum.DOCUMENTED)
SPREAD = (Stratum.INTRODUCED, Stratum.UNLISTED_SPREADING, Stratum.SPREADING)

BROADER = dict.fromkeys((Stratum.INTRODUCED_ELSEWHERE, Stratum.UNLISTED_SPREADING), Stratum.SPREADING)
"""The stratum whose curve serves where a domain has too few rows of another. It has less to go on."""


def is_extinct(columns: Columns) -> Mask:
    """A checklist that has the taxon somewhere today outranks a page that seems to call it extinct."""
    by_page = (columns["taxon.extinct"] > 0) & (columns["taxon.species"] <= FEW_SPECIES)
    return (columns["listed.extinct"] > 0) | (by_page & ~(columns["listed.count"] > 0))


def is_spreading(columns: Columns) -> Mask:
    """A page or a checklist says so, or the introductions network expects it in several countries."""
    expected = (columns["spread.expected_places"] > SEVERAL) & (columns["taxon.group"] == 0)
    return expected | (columns["taxon.spread"] > 0) | (columns["introductions.count"] > 0)


def may_spread(columns: Columns, least_spread: float) -> Mask:
    """`least_spread` is the fraction of a country that the introductions network must expect."""
    by_page = columns["taxon.cultivated"] + columns["taxon.cosmopolitan"] > 0
    return is_spreading(columns) | by_page | (columns["spread.expected_places"] > least_spread)


def strata(columns: Columns, least_spread: float) -> Names:
    def has(name: str) -> Mask:
        return columns[name] > 0

    def of_texts(name: str, combine: np.ufunc = np.fmax) -> np.ndarray:
        """The page's feature or the range description's. A namesake's page is not the taxon's own."""
        return combine(np.where(has("taxon.namesake"), np.nan, columns[name]), columns[f"described.{name}"])

    inside, km = of_texts("named.inside"), of_texts("distance.km", np.fmin)
    named, documented = inside > INSIDE, columns["article.named.inside"] > INSIDE
    doubted = np.fmax(columns["doubtful.inside"], columns["described.doubtful.inside"]) > INSIDE
    listed, spreading = has("listed.present") | has("listed.introduced"), is_spreading(columns)
    abroad = is_within_country(columns) & (of_texts("named.in_country") < 0.01)
    conditions = {
        Stratum.EXTINCT: is_extinct(columns),
        Stratum.DISPUTED: np.where(listed, has("listed.absent"), has("listed.uncertain")),
        Stratum.LISTED: has("listed.present"),
        Stratum.INTRODUCED: listed,
        Stratum.FORMER: has("listed.absent") | (doubted & ~named & ~has("listed.silence")),
        Stratum.UNLISTED_SPREADING: has("listed.silence") & spreading,
        Stratum.UNLISTED: has("listed.silence"),
        Stratum.NAMED: named,
        Stratum.RECORDED: has("counted.share_of_effort"),
        Stratum.COUNTED_ALONE: has("counted.here"),
        Stratum.DOCUMENTED: documented,
        Stratum.GROUP: has("taxon.group"),
        Stratum.INTRODUCED_ELSEWHERE: has("introductions.count"),
        Stratum.SPREADING: spreading,
        Stratum.MAY_SPREAD: may_spread(columns, least_spread),
        Stratum.RELATIVES: np.isnan(inside),
        Stratum.FAR: (abroad & (km > 0)) | (km > FAR_KM),
    }
    return np.select(list(conditions.values()), [stratum.value for stratum in conditions], Stratum.NEAR.value)
