"""The evidence model: calibrated log-odds of presence, with no language model.

There are two sets of trees. The specialist knows the places and faunas of the fitting data, and is used only
in the domains where it was calibrated. Everywhere else the generalist goes by text and distance alone, and
claims no more than it could keep on sources that it was fitted without.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

import numpy as np

from measures import calibration
from measures.arrays import Indices, Mask, Names, Values
from measures.occurrence.features import Features, is_county, is_within_country, matrix
from measures.occurrence.objections import is_extinct
from measures.occurrence.range_model import RangeModel, bag, members, universe
from measures.occurrence.range_text import INSIDE, Columns
from measures.trees import Trees
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

CLADES = {"Tetrapoda": "land vertebrates", "Anthophila": "bees", "Tracheophyta": "vascular plants"}
OTHER_CLADE = "other life"
FAR_KM = 3500
EVERYDAY, EXTINCT = "everyday", "extinct"
WELL_KNOWN_LEAD = 300
"""A species with a common name and a lead of this many characters counts as well known."""
FEATURES = tomllib.loads(Path(__file__).with_name("features.toml").read_text(encoding="utf-8"))


@lru_cache(20_000)
def clade(taxon: Taxon) -> str:
    return CLADES.get(taxon.name) or (clade(taxon.parent) if taxon.parent else OTHER_CLADE)


def domain(taxon: Taxon, place: Place) -> str:
    """The kind of organism and of place that a pair is calibrated under, such as "bees/country"."""
    return f"{clade(taxon)}/{universe(place)}"


def is_animal(taxon: Taxon) -> bool:
    return "kingdom" in taxon.ranked and taxon.ranked["kingdom"].name == "Metazoa"


def everyday_domain(taxon: Taxon, place: Place, features: Features) -> str:
    """The domain of a well-known species where no public list covers it, and otherwise ""."""
    page = features.summary(taxon).page
    if taxon.is_group or not page.common_name or len(page.lead) < WELL_KNOWN_LEAD:
        return ""
    if place.level is Level.COUNTRY and clade(taxon) not in ("land vertebrates", "bees"):
        return f"{EVERYDAY}/country"
    return f"{EVERYDAY}/state" if place.level is Level.STATE and is_animal(taxon) else ""


class Stratum(StrEnum):
    """The kind of evidence that a pair is judged from. Each has its own calibration."""

    NAMED = "named"
    """The taxon's page names the place, or one inside it."""
    GROUP = "group"
    RELATIVES = "relatives"
    """The taxon has no page that says where it lives."""
    SPREADING = "spreading"
    """People have spread the taxon, so places that its page does not name may have it too."""
    FAR = "far"
    """The page names only countries other than that of the state or county, or another continent."""
    NEAR = "near"


def strata(columns: Columns) -> Names:
    own_page = ~np.isnan(columns["named.inside"]) & (columns["taxon.namesake"] == 0)
    abroad = is_within_country(columns) & (columns["named.in_country"] < 0.01)
    spreading = columns["taxon.spread"] + columns["taxon.cultivated"] + columns["taxon.cosmopolitan"] > 0
    conditions = {  # The first that applies.
        Stratum.NAMED: own_page & (columns["named.inside"] > INSIDE),
        Stratum.GROUP: columns["taxon.group"] > 0,
        Stratum.RELATIVES: ~own_page,
        Stratum.SPREADING: spreading,
        Stratum.FAR: (abroad & (columns["distance.km"] > 0)) | (columns["distance.km"] > FAR_KM),
    }
    return np.select(list(conditions.values()), [stratum.value for stratum in conditions], Stratum.NEAR.value)


def margin(trees: Trees, columns: Columns, rows: Mask | slice = slice(None)) -> Values:
    """The trees' uncalibrated log-odds for these rows."""
    return trees.margins(matrix(columns, trees.feature_names, rows))


@dataclass(frozen=True)
class Evidence:
    """The evidence model's prediction for a batch of pairs, with the feature `columns` behind it."""

    log_odds: Values
    """Calibrated, for pairs of which half are present."""
    limits: Values
    """The lowest and highest log-odds that each pair's calibration supports."""
    specialist: Mask
    from_country: Mask
    """Whether the log-odds are those of absence from the whole country."""
    guarded: Mask
    """The taxon is extinct, or people have spread it. Most labels miss both, so no profile may override."""
    columns: Columns

    def subset(self, rows: Indices) -> Evidence:
        arrays = {name: values[rows] for name, values in vars(self).items() if name != "columns"}
        return Evidence(**arrays, columns={name: values[rows] for name, values in self.columns.items()})


@dataclass(frozen=True)
class Specialist:
    trees: Trees
    county_trees: Trees
    """Few species have county maps, so `trees` neglect counties. For a county, the two are averaged."""

    def margin(self, columns: Columns, rows: Mask | slice = slice(None)) -> Values:
        chosen = {name: values[rows] for name, values in columns.items()}
        margins = margin(self.trees, chosen)
        if (county := is_county(chosen)).any():
            margins[county] = (margins[county] + margin(self.county_trees, chosen, county)) / 2
        return margins


@dataclass(frozen=True)
class EvidenceModel:
    ranges: RangeModel
    specialist: Specialist
    generalist: Trees
    curves: dict[str, calibration.Curve]
    """The specialist's calibration, by domain and stratum."""
    transfer_curves: dict[str, calibration.Curve]
    """The generalist's calibration, by kind of place and stratum."""

    def predict(
        self, taxa: Sequence[Taxon], places: Sequence[Place], features: Features, native: bool = False
    ) -> Evidence:
        """With `native`, the question is whether each taxon is native, and introductions do not count."""
        evidence = self._predict(taxa, places, features, native)
        # What is absent from a country is absent from its parts, and the country may be better calibrated.
        countries = [place.within(Level.COUNTRY) or place for place in places]
        remote = evidence.columns["distance.km"] > FAR_KM
        unsettled = np.flatnonzero(~evidence.specialist & (strata(evidence.columns) != Stratum.NAMED))
        rows = [
            row
            for row in unsettled.tolist()
            if countries[row] != places[row] and self._trusts_country(taxa[row], countries[row], remote[row])
        ]
        if rows:
            whole = self._predict([taxa[n] for n in rows], [countries[n] for n in rows], features, native)
            lower = whole.log_odds < np.minimum(evidence.log_odds[rows], 0)
            inherited = np.array(rows)[lower]
            evidence.log_odds[inherited] = whole.log_odds[lower]
            evidence.from_country[inherited] = True
        return evidence

    def influences(self, evidence: Evidence, row: int) -> dict[str, float]:
        """How far each topic of features.toml moved one pair towards "present", by tree SHAP."""
        used = [self.specialist.trees if evidence.specialist[row] else self.generalist]
        if evidence.specialist[row] and is_county(evidence.columns)[row]:
            used.append(self.specialist.county_trees)
        names = used[0].feature_names
        values = matrix(evidence.columns, names, slice(row, row + 1))
        *shap_values, _bias = np.mean([trees.shap_values(values)[0] for trees in used], axis=0).tolist()
        totals = dict.fromkeys(FEATURES["topics"].values(), 0.0)
        for name, shap_value in zip(names, shap_values, strict=True):
            totals[FEATURES["topics"][name.partition(".")[0]]] += shap_value
        return totals

    def _trusts_country(self, taxon: Taxon, country: Place, remote: bool) -> bool:
        """Distance alone rules out no plant: the state lists hold many whose pages name only Europe."""
        return f"{domain(taxon, country)}/{Stratum.NEAR}" in self.curves or (is_animal(taxon) and remote)

    def _predict(
        self, taxa: Sequence[Taxon], places: Sequence[Place], features: Features, native: bool
    ) -> Evidence:
        columns = features.columns(taxa, places, native)
        columns |= self.ranges.columns(
            taxa, places, lambda taxon: bag(taxon, features), lambda group: members(group, features)
        )
        hidden = [name for name in columns if native and name.startswith("introduced.")]
        inputs = columns | dict.fromkeys(hidden, np.full(len(taxa), np.nan))

        introduced = columns["introduced.inside"] > INSIDE
        rows = zip(taxa, places, strata(inputs).tolist(), introduced.tolist(), strict=True)
        chosen = [self._curve_key(*row, features, native) for row in rows]
        keys, specialist = np.array(chosen), np.array([key in self.curves for key in chosen])
        margins = np.empty(len(taxa))
        if specialist.any():
            margins[specialist] = self.specialist.margin(inputs, specialist)
        if not specialist.all():
            margins[~specialist] = margin(self.generalist, inputs, ~specialist)
        curves = self.curves | self.transfer_curves
        log_odds = calibration.apply_each(curves, keys, margins)
        distinct, position = np.unique(keys, return_inverse=True)
        limits = np.array([curves[key][[0, -1]] for key in distinct])[position]

        evidence = Evidence(log_odds, limits, specialist, np.zeros(len(taxa), bool), introduced, columns)
        if not native:
            widely_introduced = np.array([features.summary(taxon).widely_introduced for taxon in taxa])
            self._guard(evidence, widely_introduced, everyday=np.char.startswith(keys, EVERYDAY))
        return evidence

    def _curve_key(
        self, taxon: Taxon, place: Place, stratum: str, introduced: bool, features: Features, native: bool
    ) -> str:
        """The key of the narrowest calibration that covers the pair. An island counts as a state."""
        # The specialist's lists mix native and introduced ranges unevenly, so it is not asked about either.
        if not (native or introduced) and (key := f"{domain(taxon, place)}/{stratum}") in self.curves:
            return key
        everyday = "" if native else everyday_domain(taxon, place, features)
        level = Level.STATE if place.level is Level.FEATURE else place.level
        keys = (f"{name}/{stratum}" for name in (everyday, universe(place), level))
        return next(key for key in keys if key in self.transfer_curves)

    def _guard(self, evidence: Evidence, widely_introduced: Mask, everyday: Mask) -> None:
        """Correct `evidence` in place for what most labels miss: introductions and extinctions."""
        log_odds, limits, columns = evidence.log_odds, evidence.limits, evidence.columns
        # Country lists leave introductions out, so cannot vouch for the absence of a widely spread taxon.
        unvouched = (columns["taxon.spread"] > 0) & ~(evidence.specialist & is_within_country(columns))
        floored = unvouched & ~everyday  # The everyday labels do count introductions.
        floor = self.transfer_curves[f"{Level.COUNTRY}/{Stratum.SPREADING}"][0]
        limits[floored, 0] = np.maximum(limits[floored, 0], floor)
        limits[unvouched & widely_introduced, 0] = -calibration.UNDECIDED
        np.maximum(log_odds, limits[:, 0], out=log_odds)

        extinct = is_extinct(columns)
        log_odds[extinct] = limits[extinct] = self.transfer_curves[EXTINCT][0]
        evidence.specialist[extinct] = False
        evidence.guarded[unvouched | extinct] = True
