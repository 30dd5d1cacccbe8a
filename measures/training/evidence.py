"""Fitting and calibrating the evidence model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, product
from typing import Any, Self

import numpy as np
import xgboost
from tqdm import tqdm

from measures import calibration
from measures.arrays import Indices, Mask, Names, Values
from measures.calibration import Curves
from measures.occurrence import evidence_model
from measures.occurrence.evidence_model import FEATURES, EvidenceModel, Specialist, Stratum, domain, margin
from measures.occurrence.features import Features, is_county, matrix
from measures.occurrence.range_model import Bag, RangeModel, bag, members, universe
from measures.occurrence.range_text import Columns
from measures.profile_file import in_folder
from measures.training import range_model
from measures.training.everyday import everyday_curves
from measures.training.pairs import (
    ASSESSED_LEVELS,
    CALIBRATION_FOLD,
    FOLDS,
    Checklist,
    Pair,
    fold_of,
    labels,
    taxa_and_places,
)
from measures.trees import Trees
from retrieval.places.gazetteer import Gazetteer, Level
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

TREES = {"objective": "binary:logistic", "min_child_weight": 20, "colsample_bytree": 0.5}
SPECIALIST = {"max_depth": 8, "eta": 0.06, "rounds": 480, "rows_per_source": 80_000}
COUNTIES = {"max_depth": 5, "eta": 0.04, "rounds": 400, "rows_per_source": 20_000, "rows_per_species": 40}
GENERALIST = {"max_depth": 6, "eta": 0.12, "rounds": 120, "rows_per_source": 6_000}
ROWS_PER_SPECIES = 12
"""A species' rows rise and fall together, so they count as at most this many."""
FEWEST_DOMAIN_ROWS, FEWEST_STRATUM_ROWS = 500, 30
ENOUGH_SOURCES, FEW_SOURCES_DISCOUNT = 4, 0.75
"""A new source is often harder than the hardest of only a few, so their log-odds are discounted."""


@dataclass(frozen=True)
class Examples:
    """The labelled data, with the features that depend on no fitted model and so are computed once."""

    pairs: list[Pair]
    checklists: list[Checklist]
    columns: Columns
    bags: dict[Taxon, Bag]
    members: dict[Taxon, list[Taxon]]

    @classmethod
    def gather(cls, pairs: Sequence[Pair], checklists: list[Checklist], features: Features) -> Self:
        pairs = sorted(pairs, key=lambda pair: (pair.source, pair.taxon.name))
        taxa = dict.fromkeys([pair.taxon for pair in pairs] + [checklist.taxon for checklist in checklists])
        groups = {taxon: members(taxon, features) for taxon in taxa if taxon.is_group}
        bags = {taxon: bag(taxon, features) for taxon in dict.fromkeys(chain(taxa, *groups.values()))}
        return cls(pairs, checklists, features.columns(*taxa_and_places(pairs)), bags, groups)

    @cached_property
    def source(self) -> Names:
        return np.array([pair.source for pair in self.pairs])

    @cached_property
    def present(self) -> Mask:
        return labels(self.pairs)

    @cached_property
    def fold(self) -> Indices:
        return np.array([fold_of(pair.taxon) for pair in self.pairs])


def fit_evidence(examples: Examples, ranges: Mapping[int, RangeModel], features: Features) -> EvidenceModel:
    """The evidence model, holding the range model that has not seen the calibration species."""
    columns = examples.columns | learned_columns(examples, ranges)
    specialist = fit_specialist(examples, columns)
    curves = domain_curves(examples, specialist.margin(columns))
    generalist, margins = fit_generalist(examples)
    transfer = transfer_curves(examples, margins) | everyday_curves(generalist, features)
    return EvidenceModel(ranges[CALIBRATION_FOLD], specialist, generalist, curves, transfer)


def range_models(examples: Examples, gazetteer: Gazetteer) -> dict[int, RangeModel]:
    """For each fold of the species, a range model that was trained without it."""
    models = {}
    for fold in tqdm(range(FOLDS), str(Text("profiles.progress.range_models"))):
        others = [checklist for checklist in examples.checklists if fold_of(checklist.taxon) != fold]
        models[fold] = range_model.train(others, examples.bags, gazetteer)
    return models


def learned_columns(examples: Examples, models: Mapping[int, RangeModel]) -> Columns:
    """Each pair's range-model features, from the model that never saw its species."""
    learned: Columns = defaultdict(lambda: np.empty(len(examples.pairs), dtype=np.float32))
    for fold, ranges in models.items():
        rows = examples.fold == fold
        taxa, places = taxa_and_places(list(compress(examples.pairs, rows)))
        columns = ranges.columns(taxa, places, examples.bags.__getitem__, examples.members.__getitem__)
        for name, values in columns.items():
            learned[name][rows] = values
    return dict(learned)


def train_trees(
    values: Values, present: Mask, weights: Values, names: list[str], rounds: int, **parameters: Any
) -> Trees:
    """Boosted trees that are monotone in the features that features.toml lists as raising or lowering."""
    signs = dict.fromkeys(FEATURES["raising"].split(), 1) | dict.fromkeys(FEATURES["lowering"].split(), -1)
    parameters["monotone_constraints"] = tuple(signs.get(name, 0) for name in names)
    bins = parameters["max_bin"]
    data = xgboost.QuantileDMatrix(values, present, weight=weights, feature_names=names, max_bin=bins)
    return Trees(xgboost.train(TREES | parameters, data, rounds).save_raw())


def fit_trees(examples: Examples, columns: Columns, rows: Mask, settings: dict[str, Any]) -> Trees:
    """Trees on these rows. Large sources are thinned and small ones weighted up, so that none dominates."""
    _, source, sizes = np.unique(examples.source[rows], return_inverse=True, return_counts=True)
    kept = np.minimum(sizes, settings["rows_per_source"])
    drawn = np.random.default_rng(0).random(len(source)) < (kept / sizes)[source]
    picks, weights = np.flatnonzero(rows)[drawn], np.sqrt(kept.mean() / kept)[source[drawn]]
    # Unweighted, one oak's many counties could fill a leaf alone.
    species = [(examples.pairs[row].source, examples.pairs[row].taxon) for row in picks]
    counts = Counter(species)
    weights *= [min(1, settings.get("rows_per_species", ROWS_PER_SPECIES) / counts[key]) for key in species]
    parameters = {key: settings[key] for key in ("rounds", "max_depth", "eta")}
    parameters |= {"base_score": 0.5, "max_bin": 128, "lambda": 10}
    names = list(columns)
    return train_trees(matrix(columns, names, picks), examples.present[picks], weights, names, **parameters)


def fit_specialist(examples: Examples, columns: Columns) -> Specialist:
    """Trees on every source, and county trees on counties and on the states of the same countries."""
    fitting, counties = examples.fold != CALIBRATION_FOLD, is_county(examples.columns)
    mapped = {pair.place.within(Level.COUNTRY) for pair in compress(examples.pairs, counties)}
    states = np.array([p.place.level is Level.STATE and p.place.parent in mapped for p in examples.pairs])
    trees = fit_trees(examples, columns, fitting, SPECIALIST)
    local = fitting & (counties | states)
    return Specialist(trees, fit_trees(examples, columns, local, COUNTIES) if local.any() else trees)


def fit_generalist(examples: Examples) -> tuple[Trees, Values]:
    """The trees to ship, and each pair's margin from trees fitted without its whole source."""
    hidden = FEATURES["specialist_only"].split()
    columns = {name: values for name, values in examples.columns.items() if name.split(".")[0] not in hidden}
    fitting, margins = examples.fold != CALIBRATION_FOLD, np.empty(len(examples.pairs))
    for source in tqdm(np.unique(examples.source), str(Text("profiles.progress.leaving_out"))):
        own = examples.source == source
        margins[own] = margin(fit_trees(examples, columns, fitting & ~own, GENERALIST), columns, own)
    return fit_trees(examples, columns, fitting, GENERALIST), margins


def stratum_curves(examples: Examples, margins: Values, rows: Mask) -> Curves:
    """A curve for each stratum that these rows hold enough of, shrunk towards the curve of them all."""
    strata = evidence_model.strata(examples.columns)
    return calibration.fit_strata(margins[rows], examples.present[rows], strata[rows], FEWEST_STRATUM_ROWS)


def domain_curves(examples: Examples, margins: Values) -> Curves:
    """The specialist's curves, for each domain that has enough calibration rows."""
    domains = np.array([domain(pair.taxon, pair.place) for pair in examples.pairs])
    curves: Curves = {}
    for name in np.unique(domains):
        if (rows := (domains == name) & (examples.fold == CALIBRATION_FOLD)).sum() >= FEWEST_DOMAIN_ROWS:
            curves |= in_folder(name, stratum_curves(examples, margins, rows))
    return curves


def transfer_curves(examples: Examples, margins: Values) -> Curves:
    """For each level and stratum, the most cautious curve of the left-out sources at that level."""
    by_source, sources_at, transfer = {}, defaultdict(list), {}
    for source in np.unique(examples.source).tolist():
        own = examples.source == source
        by_source[source] = stratum_curves(examples, margins, own & (examples.fold == CALIBRATION_FOLD))
        places = {pair.place for pair in compress(examples.pairs, own)}
        level = next(iter(places)).level
        sources_at[level].append(source)
        if level is Level.STATE:  # Other life in these same states is most like this source.
            for name, stratum in product(set(map(universe, places)), by_source[source]):
                transfer[f"{name}/{stratum}"] = by_source[source][stratum] * FEW_SOURCES_DISCOUNT
    sources_at[Level.REGION] += sources_at[Level.COUNTRY]

    def curves_of(sources: Iterable[str], stratum: Stratum) -> list[calibration.Curve]:
        return [by_source[source][stratum] for source in sources if stratum in by_source[source]]

    for level, stratum in product(ASSESSED_LEVELS, Stratum):
        alike = curves_of(sources_at[level], stratum)
        anywhere = curves_of(by_source, stratum) or curves_of(by_source, Stratum.NEAR)
        if not alike and stratum is Stratum.GROUP:
            anywhere += curves_of(sources_at[level], Stratum.NEAR)
        curve = calibration.most_cautious(alike if len(alike) > 1 else anywhere)
        if stratum is Stratum.SPREADING:  # Only state lists count introductions, so they limit a "no".
            curve = np.maximum(curve, np.minimum(calibration.most_cautious(anywhere), 0))
        transfer[f"{level}/{stratum}"] = curve * (1 if len(alike) >= ENOUGH_SOURCES else FEW_SOURCES_DISCOUNT)
    return transfer
