"""The evidence model: one calibrated score of presence from every source, with no language model.

Pages, checklists, ranges in prose, whole articles and record counts are all columns of the same monotone
trees. There are two sets. The specialist knows the places and faunas of the fitting data, and is used only
in the domains where it was calibrated. Everywhere else the generalist goes without those, and claims no
more than it could keep on sources that it was fitted without.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit

from measures import calibration
from measures.arrays import Indices, Mask, Names, Values
from measures.occurrence.features import Features, is_county, is_within_country, matrix
from measures.occurrence.listings import Completeness
from measures.occurrence.networks import Networks
from measures.occurrence.range_model import MOST_MEMBERS, members
from measures.occurrence.range_text import Columns
from measures.occurrence.record_features import direct_counts
from measures.occurrence.source_features import count_columns, source_columns
from measures.occurrence.strata import (
    BROADER,
    COUNTED,
    FAR_KM,
    LOST,
    SAID_PRESENT,
    STATED,
    Stratum,
    calibration_domains,
    domain,
    is_animal,
    is_spreading,
    strata,
)
from measures.trees import Trees
from retrieval.places.gazetteer import Level, Place
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxon

FEATURES = tomllib.loads(Path(__file__).with_name("features.toml").read_text(encoding="utf-8"))
NO_RESULTS = SourceResults()
OF_SOURCES = ("listed.", "introductions.", "described.", "prose.", "article.", "counted.")
"""The prefixes of the features that come from sources other than the pages."""
LONE_RECORD = float(logit(0.79))
"""The most that one record can earn: it may be a stray, a captive or a slip of the pen."""
SAYING_PRESENT = ("listed.present", "listed.introduced", "counted.here", "article.named.inside")


def margin(trees: Trees, columns: Columns, rows: Mask | slice = slice(None)) -> Values:
    """The trees' uncalibrated log-odds for these rows."""
    return trees.margins(matrix(columns, trees.feature_names, rows))


def observed_columns(
    taxa: Sequence[Taxon],
    places: Sequence[Place],
    features: Features,
    results: SourceResults,
    completeness: Completeness,
    counts: Columns | None = None,
) -> Columns:
    """Every feature but the networks'. Any `counts` take the place of those in `results`."""
    counted = count_columns(counts or direct_counts(results, taxa, places))
    return (
        features.columns(taxa, places)
        | source_columns(taxa, places, features, results, completeness)
        | counted
    )


@dataclass(frozen=True)
class Evidence:
    """The evidence model's prediction for a batch of pairs, with the feature `columns` behind it."""

    log_odds: Values
    """Calibrated, for pairs of which half are present."""
    margins: Values
    """The same before calibration."""
    limits: Values
    """The lowest and highest log-odds that each pair's calibration supports."""
    strata: Names
    specialist: Mask
    from_country: Mask
    """Whether the log-odds are those of absence from the whole country."""
    columns: Columns

    @property
    def guarded(self) -> Mask:
        """The taxon is lost, or people have spread it. Most labels miss both, so no profile may override."""
        return np.isin(self.strata, LOST) | is_spreading(self.columns)

    @staticmethod
    def joined(parts: Sequence[Evidence]) -> Evidence:
        def stacked(each: Sequence[dict[str, Any]]) -> dict[str, Any]:
            return {
                name: np.concatenate([one[name] for one in each]) for name in each[0] if name != "columns"
            }

        return Evidence(**stacked(list(map(vars, parts))), columns=stacked([part.columns for part in parts]))

    def subset(self, rows: Indices) -> Evidence:
        arrays = {name: values[rows] for name, values in vars(self).items() if name != "columns"}
        return Evidence(**arrays, columns={name: values[rows] for name, values in self.columns.items()})


@dataclass(frozen=True)
class Specialist:
    trees: Trees
    county_trees: Trees
    """Few species have county maps, so `trees` neglect counties. These judge one that no source speaks of."""

    def is_for_county_trees(self, columns: Columns) -> Mask:
        return is_county(columns) & ~np.any(
            [columns[n] > 0 for n in (*SAYING_PRESENT, "listed.silence")], axis=0
        )

    def margin(self, columns: Columns, rows: Mask | slice = slice(None)) -> Values:
        chosen = {name: values[rows] for name, values in columns.items()}
        county = self.is_for_county_trees(chosen)
        margins = np.empty(len(county))
        for trees, own in ((self.trees, ~county), (self.county_trees, county)):
            if own.any():
                margins[own] = margin(trees, chosen, own)
        return margins


@dataclass(frozen=True)
class EvidenceModel:
    networks: Networks
    specialist: Specialist
    generalist: Trees
    curves: calibration.Curves
    """The specialist's calibration, by domain and stratum."""
    transfer_curves: calibration.Curves
    """The generalist's calibration, by kind of place and stratum."""
    completeness: Completeness = field(default_factory=dict)
    least_spread: float = np.inf
    """The number of countries of expected introduction above which a taxon may spread."""
    earlier: EvidenceModel | None = None
    """A user's own model of an earlier format. It still judges its domains from the pages."""

    def predict(
        self,
        taxa: Sequence[Taxon],
        places: Sequence[Place],
        features: Features,
        results: SourceResults = NO_RESULTS,
        counts: Columns | None = None,
    ) -> Evidence:
        """Judge each pair by its pages and the sources' `results`. Any `counts` replace those in them."""
        evidence = self._predict(taxa, places, features, results, counts)
        self._bound_by_members(taxa, places, features, evidence)
        # What is absent from a country is absent from its parts, and the country may be better known.
        countries = [place.within(Level.COUNTRY) or place for place in places]
        remote, unlisted = evidence.columns["distance.km"] > FAR_KM, evidence.columns["listed.silence"] > 0
        rows = [
            row
            for row in np.flatnonzero(~np.isin(evidence.strata, SAID_PRESENT)).tolist()
            if countries[row] != places[row]
            and (unlisted[row] or self._trusts_country(taxa[row], countries[row], remote[row]))
        ]
        if rows:
            whole = self._predict([taxa[n] for n in rows], [countries[n] for n in rows], features, results)
            lower = whole.log_odds < np.minimum(evidence.log_odds[rows], 0)
            inherited = np.array(rows)[lower]
            evidence.log_odds[inherited] = whole.log_odds[lower]
            evidence.limits[inherited, 0] = np.minimum(evidence.limits[inherited, 0], whole.limits[lower, 0])
            evidence.from_country[inherited] = True
        return evidence

    def influences(self, evidence: Evidence, row: int) -> dict[str, float]:
        """How far each topic of features.toml moved one pair towards "present", by tree SHAP."""
        trees = self.specialist.trees if evidence.specialist[row] else self.generalist
        if evidence.specialist[row] and self.specialist.is_for_county_trees(evidence.columns)[row]:
            trees = self.specialist.county_trees
        names = trees.feature_names
        *shap_values, _bias = trees.shap_values(matrix(evidence.columns, names, slice(row, row + 1)))[
            0
        ].tolist()
        totals = dict.fromkeys(FEATURES["topics"].values(), 0.0)
        for name, shap_value in zip(names, shap_values, strict=True):
            totals[FEATURES["topics"][name.partition(".")[0]]] += shap_value
        return totals

    def _bound_by_members(
        self, taxa: Sequence[Taxon], places: Sequence[Place], features: Features, evidence: Evidence
    ) -> None:
        """A small, well-known group gets a "yes" in a country only from a member.

        Its members' pages say more than its own: that of the bears gives whole continents.
        """
        pairs = [
            (row, member)
            for row, (taxon, place) in enumerate(zip(taxa, places, strict=True))
            if taxon.is_group and place.level is Level.COUNTRY and taxon.species <= MOST_MEMBERS
            if evidence.strata[row] not in (*LOST, Stratum.LISTED) and features.summary(taxon).well_known
            for member in members(taxon, features)
        ]
        if not pairs:
            return
        group = np.array([row for row, _ in pairs])
        each = self._predict(
            [member for _, member in pairs], [places[n] for n, _ in pairs], features, NO_RESULTS
        )
        inferred = ~np.isin(evidence.strata, (*STATED, Stratum.NAMED))
        likeliest = np.full(len(taxa), calibration.UNDECIDED)
        np.maximum.at(likeliest, group, each.log_odds)
        rows = np.unique(group[inferred[group]])
        evidence.log_odds[rows] = np.minimum(evidence.log_odds[rows], likeliest[rows])
        named = each.strata == Stratum.NAMED
        np.maximum.at(evidence.log_odds, group[named], each.log_odds[named])

    def _trusts_country(self, taxon: Taxon, country: Place, remote: bool) -> bool:
        """Distance alone rules out no plant: the state lists hold many whose pages name only Europe."""
        return f"{domain(taxon, country)}/{Stratum.NEAR}" in self.curves or (is_animal(taxon) and remote)

    def _predict(
        self,
        taxa: Sequence[Taxon],
        places: Sequence[Place],
        features: Features,
        results: SourceResults,
        counts: Columns | None = None,
    ) -> Evidence:
        columns = observed_columns(taxa, places, features, results, self.completeness, counts)
        columns |= self.networks.columns(taxa, places, features, results)
        evidence = self.calibrated(taxa, places, features, columns)
        self._keep_page_score(taxa, places, features, evidence)
        if earlier := self.earlier:
            keys = np.char.add(
                [f"{domain(*pair)}/" for pair in zip(taxa, places, strict=True)], evidence.strata
            )
            rows = (
                np.isin(keys, list(earlier.curves)) & ~evidence.guarded & np.isnan(columns["prose.log_odds"])
            )
            if rows.any():
                own = columns | earlier.networks.columns(taxa, places, features, NO_RESULTS)
                margins = earlier.specialist.margin(own, rows)
                evidence.log_odds[rows] = calibration.apply_each(earlier.curves, keys[rows], margins)
        return evidence

    def _keep_page_score(
        self, taxa: Sequence[Taxon], places: Sequence[Place], features: Features, evidence: Evidence
    ) -> None:
        """A source that has the taxon there never lowers its score, though its calibration is more cautious.

        Only records can, as strays, in the domains where that was fitted. A lone record adds little. Nor does
        a list's silence on a state or a county raise the score.
        """
        strays = (evidence.strata == Stratum.RECORDED) & evidence.specialist
        lone = np.isin(evidence.strata, COUNTED) & (evidence.columns["counted.here"] == 1)
        said = np.any([evidence.columns[name] > 0 for name in SAYING_PRESENT], axis=0)
        said &= np.isin(evidence.strata, SAID_PRESENT) & (lone | ~strays)
        silent = (evidence.strata == Stratum.UNLISTED) | (evidence.strata == Stratum.UNLISTED_SPREADING)
        silent &= is_within_country(evidence.columns)
        if rows := np.flatnonzero(said | silent).tolist():
            unknown = np.full(len(rows), np.nan, np.float32)
            columns = {
                n: unknown if n.startswith(OF_SOURCES) else v[rows] for n, v in evidence.columns.items()
            }
            pages = self.calibrated([taxa[n] for n in rows], [places[n] for n in rows], features, columns)
            lowest = np.where((strays | silent)[rows], -np.inf, pages.log_odds)
            highest = np.where(lone[rows], np.maximum(pages.log_odds, LONE_RECORD), np.inf)
            highest = np.where(silent[rows], pages.log_odds, highest)
            evidence.log_odds[rows] = np.clip(evidence.log_odds[rows], lowest, highest)
            evidence.limits[rows, 1] = np.maximum(evidence.limits[rows, 1], pages.limits[:, 1])

    def calibrated(
        self, taxa: Sequence[Taxon], places: Sequence[Place], features: Features, columns: Columns
    ) -> Evidence:
        """The trees' margins for these columns, through each pair's calibration curve."""
        stratum = strata(columns, self.least_spread)
        chosen = [self._curve_key(*row, features) for row in zip(taxa, places, stratum.tolist(), strict=True)]
        keys, specialist = np.array(chosen), np.array([key in self.curves for key in chosen])
        margins = np.empty(len(taxa))
        if specialist.any():
            margins[specialist] = self.specialist.margin(columns, specialist)
        if not specialist.all():
            margins[~specialist] = margin(self.generalist, columns, ~specialist)
        curves = self.curves | self.transfer_curves
        distinct, position = np.unique(keys, return_inverse=True)
        limits = np.array([curves[key][[0, -1]] for key in distinct])[position]
        log_odds = calibration.apply_each(curves, keys, margins)
        return Evidence(log_odds, margins, limits, stratum, specialist, np.zeros(len(taxa), bool), columns)

    def _curve_key(self, taxon: Taxon, place: Place, stratum: str, features: Features) -> str:
        """The key of the narrowest calibration that covers the pair. An island counts as a state."""
        domains = calibration_domains(taxon, place, features.summary(taxon).well_known, stratum)
        for kind, name in product((stratum, BROADER.get(Stratum(stratum), stratum)), domains):
            if (key := f"{name}/{kind}") in self.curves:
                return key
        return f"{Level.STATE if place.level is Level.FEATURE else place.level}/{stratum}"
