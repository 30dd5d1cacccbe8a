"""Calibrating the evidence model's trees: within the labelled domains, and for transfer to all others."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from measures import calibration
from measures.arrays import Indices, Mask, Names, Values
from measures.calibration import Curve, Curves
from measures.occurrence.profile import species_key
from measures.occurrence.strata import (
    COUNTED,
    LOST,
    OTHER_CLADE,
    SPREAD,
    STATED,
    WELL_KNOWN,
    Stratum,
    calibration_domains,
    domain,
    may_spread,
)
from measures.training.examples import Examples
from measures.training.pairs import ASSESSED_LEVELS, CALIBRATION_FOLD, EVERYDAY, INVASIONS, PLANTS
from retrieval.places.gazetteer import Level

FEWEST_DOMAIN_ROWS, FEWEST_STRATUM_ROWS = 400, 30
SMALL_SETS = (EVERYDAY, PLANTS, "butterflies", "sharks")
"""These are alone in their domains, so a second fold of their species is kept for calibration."""
SELECTIVE_SETS = (EVERYDAY, INVASIONS, PLANTS, "butterflies", "sharks")
"""These are no fair sample of a whole `domain`, so calibrate only the narrower ones that they stand for."""
SPREAD_RECALL = 0.95
"""The share of listed introductions whose species must count as ones that may spread."""
UNPROVEN_WEIGHT = 1 / 3
"""A country that does not list an invader may still have it, so such a row counts for less towards a "no"."""
LOOSE_PRIOR = (1.0, 1.0, 4.0)
"""The prior variances of the slopes and the intercept, for a stratum that is quite unlike its parent."""
ENOUGH_SOURCES, FEW_SOURCES_DISCOUNT = 4, 0.75
"""A new source is often harder than the hardest of only a few, so their log-odds are discounted."""
MIXED_DOMAINS = (f"{WELL_KNOWN} {OTHER_CLADE}/country", f"{WELL_KNOWN} animals/state")
NEAR_MISSES = (Stratum.NEAR, Stratum.RELATIVES, Stratum.MAY_SPREAD)
"""Those domains hold clades that no set stands for, so a "no" in these strata is discounted likewise."""


def calibrating(examples: Examples) -> Mask:
    """The rows that no trees are fitted on."""
    second = np.isin(examples.source, SMALL_SETS) & (examples.fold == CALIBRATION_FOLD + 1)
    return (examples.fold == CALIBRATION_FOLD) | second


def least_spread(examples: Examples) -> float:
    """The threshold on the introductions network that, with the pages, gives `SPREAD_RECALL`."""
    rows = (examples.source == INVASIONS) & examples.present & examples.pages_only
    if not rows.any():
        return np.inf
    expected = np.where(
        may_spread(examples.columns, np.inf), np.inf, examples.columns["spread.expected_places"]
    )
    return float(np.quantile(expected[rows], 1 - SPREAD_RECALL, method="lower"))


def _has_a_say(examples: Examples, stratum: Names) -> Mask:
    """Only the everyday pairs tell lost populations apart, and the invasions hold none but spreading taxa."""
    invasions = np.isin(stratum, (Stratum.UNLISTED_SPREADING, Stratum.SPREADING, Stratum.MAY_SPREAD))
    return np.select(
        [np.isin(stratum, LOST), examples.source == INVASIONS], [examples.source == EVERYDAY, invasions], True
    )


def stratum_curves(examples: Examples, margins: Values, stratum: Names, rows: Indices) -> Curves:
    """A curve for each stratum that these rows hold enough of, shrunk towards that of the unstated ones."""
    plain = rows[~np.isin(stratum[rows], STATED)]
    parent, curves = calibration.fit(margins[plain], examples.present[plain]), {}
    for name in np.unique(stratum[rows]).tolist():
        if len(own := rows[stratum[rows] == name]) < FEWEST_STRATUM_ROWS:
            continue
        source, present = examples.source[own], examples.present[own]
        variance = LOOSE_PRIOR if name in STATED else calibration.PRIOR_VARIANCE
        weights = _ways_of_asking(source, with_invasions=name != Stratum.MAY_SPREAD)
        unproven = np.where((source == INVASIONS) & ~present, UNPROVEN_WEIGHT, 1)
        species = np.array([species_key(examples.pairs[row].taxon) for row in own])
        fit = partial(_fit, margins[own], present, species, parent, variance)
        yes, no = fit(weights), fit(weights * unproven)
        if (source == INVASIONS).mean() > 0.5:  # The smaller sets, weighted up, must not outvote them.
            no = np.maximum(no, fit(unproven * (source == INVASIONS)))
        curves[name] = np.where(yes > 0, yes, np.minimum(no, yes * calibration.UNDECIDED))
        if name in (Stratum.LISTED, Stratum.INTRODUCED):  # Too few such pairs are absent to support a "no".
            curves[name] = np.maximum(curves[name], calibration.UNDECIDED)
    return curves


def _fit(
    margins: Values, present: Mask, species: Indices, parent: Curve, variance: ArrayLike, weights: Values
) -> Curve:
    rows = weights > 0
    return calibration.fit_capped(
        margins[rows], present[rows], parent, variance, weights[rows], species[rows]
    )


def _ways_of_asking(source: Names, with_invasions: bool) -> Values:
    """Row weights by which the public lists, the everyday pairs and perhaps the invasions count the same."""
    apart = (EVERYDAY, INVASIONS) if with_invasions else (EVERYDAY,)
    _, way, sizes = np.unique(
        np.where(np.isin(source, apart), source, ""), return_inverse=True, return_counts=True
    )
    return (sizes.mean() / np.maximum(sizes, FEWEST_STRATUM_ROWS))[way]


def domain_curves(examples: Examples, margins: Values, stratum: Names) -> Curves:
    """The specialist's curves, for each domain that has enough calibration rows."""
    by_domain, usable = defaultdict(list), calibrating(examples) & _has_a_say(examples, stratum)
    for row in np.flatnonzero(usable & ~np.isin(stratum, LOST)).tolist():
        pair = examples.pairs[row]
        well_known = examples.batches[examples.batch[row]].features.summary(pair.taxon).well_known
        for name in calibration_domains(pair.taxon, pair.place, well_known, stratum[row]):
            is_fair = pair.source not in SELECTIVE_SETS or stratum[row] in SPREAD
            if is_fair or name != domain(pair.taxon, pair.place):
                by_domain[name].append(row)
    return {
        f"{name}/{key}": _for_any_clade(curve) if name in MIXED_DOMAINS and key in NEAR_MISSES else curve
        for name, rows in sorted(by_domain.items())
        if len(rows) >= FEWEST_DOMAIN_ROWS
        for key, curve in stratum_curves(examples, margins, stratum, np.array(rows)).items()
    }


def _for_any_clade(curve: Curve) -> Curve:
    return np.where(curve < 0, curve * FEW_SOURCES_DISCOUNT, curve)


def transfer_curves(examples: Examples, margins: Values, stratum: Names) -> Curves:
    """For each level and stratum, the most cautious curve of the left-out sources at that level."""
    # A source that shares no species with the others was wholly unseen, so all its rows can calibrate.
    unseen = calibrating(examples) | np.isin(examples.source, SMALL_SETS) | np.isin(stratum, STATED)
    unseen &= calibrating(examples) | ~np.isin(stratum, COUNTED)
    unseen &= ~((examples.source == INVASIONS) & np.isin(stratum, STATED))  # They cannot see their own list.
    usable, levels = unseen & _has_a_say(examples, stratum), np.array([p.place.level for p in examples.pairs])
    by_level: dict[Level, list[Curves]] = defaultdict(list)
    transfer = {}
    for source, level in product(np.unique(examples.source).tolist(), ASSESSED_LEVELS):
        if len(rows := np.flatnonzero(usable & (examples.source == source) & (levels == level))):
            by_level[level].append(stratum_curves(examples, margins, stratum, rows))
    every = [own for some in by_level.values() for own in some]
    by_level[Level.REGION] += by_level[Level.COUNTRY]

    def curves_of(sources: Sequence[Curves], name: Stratum) -> list[Curve]:
        return [own[name] for own in sources if name in own]

    for level, name in product(ASSESSED_LEVELS, Stratum):
        alike, anywhere = curves_of(by_level[level], name), curves_of(every, name)
        if name in STATED:  # Evidence that was never fitted leaves the answer undecided.
            curve = calibration.most_cautious(anywhere or [calibration.KNOTS * calibration.UNDECIDED])
            transfer[f"{level}/{name}"] = np.minimum(curve, calibration.UNDECIDED) if name in LOST else curve
            continue
        anywhere = anywhere or curves_of(every, Stratum.NEAR)
        if not alike and name is Stratum.GROUP:
            anywhere += curves_of(by_level[level], Stratum.NEAR)
        curve = calibration.most_cautious(alike if len(alike) > 1 else anywhere)
        transfer[f"{level}/{name}"] = curve * (1 if len(alike) >= ENOUGH_SOURCES else FEW_SOURCES_DISCOUNT)
    extinct = _extinct_curve(examples, stratum)
    return transfer | {f"{level}/{Stratum.EXTINCT}": extinct for level in ASSESSED_LEVELS}


def _extinct_curve(examples: Examples, stratum: Names) -> Curve:
    """How often a taxon that is said to be extinct really is, whatever the place. A species counts once."""
    rows = np.flatnonzero((stratum == Stratum.EXTINCT) & (examples.source == EVERYDAY))
    said = {examples.pairs[row].taxon for row in rows}
    living = {examples.pairs[row].taxon for row in rows if examples.present[row]}
    share = calibration.wilson(
        np.array(1 - len(living) / len(said)), np.array(len(said)), -calibration.SUPPORT_Z
    )
    return np.full_like(calibration.KNOTS, -logit(share))
