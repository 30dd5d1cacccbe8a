"""The evidence model: calibrated log-odds of presence, with no language model.

There are two sets of trees. The specialist knows the places and faunas of the fitting data, and speaks only
in the domains where it was calibrated. Everywhere else the generalist goes by text and distance alone, and
claims no more than it could keep on sources that it was fitted without.
"""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measures import calibration
from measures.occurrence.features import SCALE, Features, matrix
from measures.occurrence.objections import is_extinct
from measures.occurrence.range_model import RangeModel, bag, members, universe
from measures.occurrence.range_text import INSIDE, Columns
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

CLADES = {"Tetrapoda": "land vertebrates", "Anthophila": "bees", "Tracheophyta": "vascular plants"}
OTHER_CLADE = "other life"
FAR_KM = 3500
EVERYDAY, EXTINCT = "everyday", "extinct"
WELL_KNOWN_LEAD = 300
FEATURES = tomllib.loads(Path(__file__).with_name("features.toml").read_text(encoding="utf-8"))


@lru_cache(20_000)
def clade(taxon: Taxon) -> str:
    return CLADES.get(taxon.name) or (clade(taxon.parent) if taxon.parent else OTHER_CLADE)


def domain(taxon: Taxon, place: Place) -> str:
    return f"{clade(taxon)}/{universe(place)}"


def is_animal(taxon: Taxon) -> bool:
    return "kingdom" in taxon.ranked and taxon.ranked["kingdom"].name == "Metazoa"


def everyday_domain(taxon: Taxon, place: Place, features: Features) -> str:
    """The domain of a well-known species where no public list covers it, and otherwise nothing."""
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
    """It has no page that says where it lives."""
    SPREADING = "spreading"
    """Its page says that people have spread it, so places that go unnamed may have it too."""
    FAR = "far"
    """Its page puts it in another country than the state or county asked about, or on another continent."""
    NEAR = "near"


def strata(columns: Columns) -> NDArray[np.str_]:
    own_page = ~np.isnan(columns["named.inside"]) & (columns["taxon.namesake"] == 0)
    abroad = (columns["place.scale"] < SCALE[Level.COUNTRY]) & (columns["named.in_country"] < 0.01)
    spreading = columns["taxon.spread"] + columns["taxon.cultivated"] + columns["taxon.cosmopolitan"] > 0
    conditions = {  # The first that applies.
        Stratum.NAMED: own_page & (columns["named.inside"] > INSIDE),
        Stratum.GROUP: columns["taxon.group"] > 0,
        Stratum.RELATIVES: ~own_page,
        Stratum.SPREADING: spreading,
        Stratum.FAR: (abroad & (columns["distance.km"] > 0)) | (columns["distance.km"] > FAR_KM),
    }
    return np.select(list(conditions.values()), [basis.value for basis in conditions], Stratum.NEAR.value)


@dataclass(frozen=True)
class Evidence:
    """A batch of pairs as the evidence model sees them."""

    log_odds: NDArray[np.floating]
    """Calibrated, for pairs of which half are present."""
    limits: NDArray[np.floating]
    """The lowest and highest log-odds that each pair's calibration supports."""
    specialist: NDArray[np.bool_]
    from_country: NDArray[np.bool_]
    """The log-odds are those of absence from the whole country."""
    guarded: NDArray[np.bool_]
    """The taxon is extinct, or people have spread it. Most labels miss both, so no profile may override."""
    columns: Columns

    def subset(self, rows: NDArray[np.integer]) -> Evidence:
        columns = {name: values[rows] for name, values in self.columns.items()}
        arrays = (self.log_odds, self.limits, self.specialist, self.from_country, self.guarded)
        log_odds, limits, specialist, from_country, guarded = (values[rows] for values in arrays)
        return Evidence(log_odds, limits, specialist, from_country, guarded, columns)


@dataclass(frozen=True)
class Specialist:
    trees: Any
    county_trees: Any
    """Few species have county maps, and trees that serve every level neglect them. The two are averaged."""

    def trees_for(self, columns: Columns, row: int) -> list[Any]:
        return [self.trees, *[self.county_trees] * bool(columns["place.scale"][row] == SCALE[Level.COUNTY])]

    def margin(self, columns: Columns, rows: NDArray[np.bool_]) -> NDArray[np.floating]:
        margins, county = margin(self.trees, columns, rows), columns["place.scale"] == SCALE[Level.COUNTY]
        if county[rows].any():
            margins[county[rows]] = (
                margins[county[rows]] + margin(self.county_trees, columns, rows & county)
            ) / 2
        return margins


@dataclass(frozen=True)
class EvidenceModel:
    ranges: RangeModel
    specialist: Specialist
    generalist: Any
    curves: dict[str, calibration.Curve]
    """For the specialist, by domain and kind of evidence."""
    transfer_curves: dict[str, calibration.Curve]
    """For the generalist, by place level and kind of evidence."""

    def predict(
        self, taxa: Sequence[Taxon], places: Sequence[Place], features: Features, native: bool = False
    ) -> Evidence:
        """With `native`, the question is whether each taxon is native, and introductions do not count."""
        evidence = self._predict(taxa, places, features, native)
        # What is absent from a country is absent from its parts, and the country may be better calibrated.
        countries = [place.within(Level.COUNTRY) or place for place in places]
        remote = evidence.columns["distance.km"] > FAR_KM
        open_rows = np.flatnonzero(~evidence.specialist & (strata(evidence.columns) != Stratum.NAMED))
        rows = [
            row
            for row in open_rows.tolist()
            if countries[row] != places[row] and self._trusts_country(taxa[row], countries[row], remote[row])
        ]
        if rows:
            whole = self._predict(
                [taxa[row] for row in rows], [countries[row] for row in rows], features, native
            )
            lower = whole.log_odds < np.minimum(evidence.log_odds[rows], 0)
            inherited = np.array(rows)[lower]
            evidence.log_odds[inherited], evidence.from_country[inherited] = whole.log_odds[lower], True
        return evidence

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
        shown = columns
        if native:
            shown = columns | {
                name: np.full(len(taxa), np.nan) for name in columns if name.startswith("introduced.")
            }
        rows = list(zip(taxa, places, strata(shown).tolist(), strict=True))
        own = [f"{domain(taxon, place)}/{basis}" for taxon, place, basis in rows]
        # The specialist's lists mix native and introduced ranges unevenly, so it is not asked about either.
        specialist = np.array([key in self.curves and not native for key in own])
        specialist &= ~(columns["introduced.inside"] > INSIDE)
        keys = np.array(
            [
                key if special else self._transfer_key(*row, features, native)
                for key, special, row in zip(own, specialist, rows, strict=True)
            ]
        )
        log_odds, limits = np.empty(len(taxa)), np.empty((len(taxa), 2))
        for margins, curves, chosen in (
            (self.specialist.margin, self.curves, specialist),
            (partial(margin, self.generalist), self.transfer_curves, ~specialist),
        ):
            if chosen.any():
                log_odds[chosen] = margins(shown, chosen)
            for key in np.unique(keys[chosen]):
                some, curve = chosen & (keys == key), curves[key]
                log_odds[some], limits[some] = calibration.apply(curve, log_odds[some]), curve[[0, -1]]
        guarded = columns["introduced.inside"] > INSIDE
        if not native:
            # Country lists leave introductions out, so cannot vouch for a widely spread taxon's absence.
            counts_introductions = specialist & (columns["place.scale"] < SCALE[Level.COUNTRY])
            unvouched = (columns["taxon.spread"] > 0) & ~counts_introductions
            floor = self.transfer_curves[f"{Level.COUNTRY}/{Stratum.SPREADING}"][0]
            floored = unvouched & (
                specialist | ~np.char.startswith(keys, EVERYDAY)
            )  # Those labels count them.
            limits[floored, 0] = np.maximum(limits[floored, 0], floor)
            travelled = np.array([features.summary(taxon).travelled for taxon in taxa])
            limits[unvouched & travelled, 0] = -calibration.UNDECIDED
            log_odds = np.maximum(log_odds, limits[:, 0])
            extinct = is_extinct(columns)
            log_odds[extinct] = limits[extinct] = self.transfer_curves[EXTINCT][0]
            specialist &= ~extinct
            guarded |= unvouched | extinct
        return Evidence(log_odds, limits, specialist, np.zeros(len(taxa), dtype=bool), guarded, columns)

    def _transfer_key(self, taxon: Taxon, place: Place, basis: str, features: Features, native: bool) -> str:
        """Well-known species, and states that a source covers, have their own. An island is a state."""
        everyday = [] if native else [everyday_domain(taxon, place, features)]
        level = Level.STATE if place.level is Level.FEATURE else place.level
        keys = (f"{name}/{basis}" for name in (*everyday, universe(place), level))
        return next(key for key in keys if key in self.transfer_curves)

    def influences(self, evidence: Evidence, row: int) -> dict[str, float]:
        """How far each topic of `features.toml` moved one pair towards "present", by tree SHAP."""
        import xgboost

        special = evidence.specialist[row]
        sets = self.specialist.trees_for(evidence.columns, row) if special else [self.generalist]
        names = sets[0].feature_names
        values = xgboost.DMatrix(matrix(evidence.subset(np.array([row])).columns, names), feature_names=names)
        *shap_values, _bias = np.mean(
            [trees.predict(values, pred_contribs=True)[0] for trees in sets], axis=0
        ).tolist()
        totals = dict.fromkeys(FEATURES["topics"].values(), 0.0)
        for name, push in zip(names, shap_values, strict=True):
            totals[FEATURES["topics"][name.partition(".")[0]]] += push
        return totals


def margin(trees: Any, columns: Columns, rows: NDArray[np.bool_]) -> NDArray[np.floating]:
    values = matrix({name: columns[name][rows] for name in trees.feature_names}, trees.feature_names)
    return trees.inplace_predict(values, predict_type="margin", validate_features=False)
