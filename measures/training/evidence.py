"""Fitting and calibrating the evidence model."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, product
from typing import Any

import numpy as np
import xgboost
from numpy.typing import NDArray
from tqdm import tqdm

from measures import calibration
from measures.occurrence.evidence_model import (
    FEATURES,
    EvidenceModel,
    Specialist,
    Stratum,
    domain,
    margin,
    strata,
)
from measures.occurrence.features import SCALE, Features, matrix
from measures.occurrence.range_model import Bag, RangeModel, bag, members, universe
from measures.occurrence.range_text import Columns
from measures.training import range_model
from measures.training.everyday import everyday_curves
from measures.training.pairs import (
    ASSESSED_LEVELS,
    CALIBRATION_FOLD,
    FOLDS,
    REGION_SOURCE,
    Checklist,
    Pair,
    fold_of,
)
from retrieval.normalization import words
from retrieval.places.gazetteer import Gazetteer, Level
from retrieval.taxa.taxonomy import Taxon

Mask = NDArray[np.bool_]
SPECIALIST = {"max_depth": 8, "eta": 0.06, "rounds": 480, "rows_per_source": 80_000}
COUNTIES = {"max_depth": 5, "eta": 0.04, "rounds": 400, "rows_per_source": 20_000, "rows_per_species": 40}
GENERALIST = {"max_depth": 6, "eta": 0.12, "rounds": 120, "rows_per_source": 6_000}
ROWS_PER_SPECIES = 12
FEWEST_DOMAIN_ROWS = 500
FEWEST_BASIS_ROWS = 30
ENOUGH_SOURCES, FEW_SOURCES_DISCOUNT = 4, 0.75
"""A new source is often harder than the hardest of only a few, so their log-odds are discounted."""


@dataclass(frozen=True)
class Examples:
    """The labelled data with everything that no fitted model goes into, computed once."""

    pairs: list[Pair]
    checklists: list[Checklist]
    columns: Columns
    bags: dict[Taxon, Bag]
    members: dict[Taxon, list[Taxon]]

    @classmethod
    def gather(cls, pairs: Sequence[Pair], checklists: list[Checklist], features: Features) -> Examples:
        pairs = sorted(pairs, key=lambda pair: (pair.source, pair.taxon.name))
        columns = features.columns([pair.taxon for pair in pairs], [pair.place for pair in pairs])
        taxa = dict.fromkeys(item.taxon for item in (*pairs, *checklists))  # type: ignore[attr-defined]
        groups = {taxon: members(taxon, features) for taxon in taxa if taxon.is_group}
        bags = {taxon: bag(taxon, features) for taxon in dict.fromkeys(chain(taxa, *groups.values()))}
        return cls(pairs, checklists, columns, bags, groups)

    def without(self, source: str) -> Examples:
        """With nothing of the source: its pairs, its checklists, and the pairs for regions made from them."""
        checklists = [checklist for checklist in self.checklists if checklist.source != source]
        dropped = {checklist.taxon for checklist in self.checklists if checklist.source == source}
        derived = np.array([pair.source == REGION_SOURCE and pair.taxon in dropped for pair in self.pairs])
        keep = (self.source != source) & ~derived
        pairs = list(compress(self.pairs, keep))
        columns = {name: values[keep] for name, values in self.columns.items()}
        return Examples(pairs, checklists, columns, self.bags, self.members)

    @cached_property
    def source(self) -> NDArray[np.str_]:
        return np.array([pair.source for pair in self.pairs])

    @cached_property
    def present(self) -> Mask:
        return np.array([pair.present for pair in self.pairs])

    @cached_property
    def fold(self) -> NDArray[np.integer]:
        return np.array([fold_of(pair.taxon) for pair in self.pairs])

    @cached_property
    def basis(self) -> NDArray[np.str_]:
        return strata(self.columns)


def fit_evidence(examples: Examples, ranges: Mapping[int, RangeModel], features: Features) -> EvidenceModel:
    """It holds the range model that lacks the calibration species."""
    columns = examples.columns | learned_columns(examples, ranges)
    specialist = fit_specialist(examples, columns)
    curves = domain_curves(examples, specialist.margin(columns, np.ones(len(examples.pairs), dtype=bool)))
    generalist, margins = fit_generalist(examples)
    transfer = transfer_curves(examples, margins) | everyday_curves(generalist, features)
    return EvidenceModel(ranges[CALIBRATION_FOLD], specialist, generalist, curves, transfer)


def range_models(examples: Examples, gazetteer: Gazetteer) -> dict[int, RangeModel]:
    """For each fold of the species, one that was trained without it."""
    return {
        fold: range_model.train(
            [c for c in examples.checklists if fold_of(c.taxon) != fold], examples.bags, gazetteer
        )
        for fold in tqdm(range(FOLDS), desc="Fitting range models")
    }


def learned_columns(examples: Examples, models: Mapping[int, RangeModel]) -> Columns:
    """Each pair's, from the model that never saw its species."""
    learned: Columns = {}
    for fold, ranges in models.items():
        rows = np.flatnonzero(examples.fold == fold)
        taxa, places = zip(*((examples.pairs[r].taxon, examples.pairs[r].place) for r in rows), strict=True)
        found = ranges.columns(taxa, places, examples.bags.__getitem__, examples.members.__getitem__)
        for name, values in found.items():
            learned.setdefault(name, np.empty(len(examples.pairs), dtype=np.float32))[rows] = values
    return learned


def monotone(names: Sequence[str]) -> tuple[int, ...]:
    return tuple(
        (name in words(FEATURES["raising"])) - (name in words(FEATURES["lowering"])) for name in names
    )


def fit_trees(examples: Examples, columns: Columns, rows: Mask, settings: dict[str, Any]) -> Any:
    """Large sources are thinned and small ones weighted up, so that none sets the rules for the rest."""
    _, source, sizes = np.unique(examples.source[rows], return_inverse=True, return_counts=True)
    kept = np.minimum(sizes, settings["rows_per_source"])
    drawn = np.random.default_rng(0).random(len(source)) < (kept / sizes)[source]
    picks, weights = np.flatnonzero(rows)[drawn], np.sqrt(kept.mean() / kept)[source[drawn]]
    # A species' rows rise and fall together. Unweighted, one oak's many counties could fill a leaf alone.
    species = [(examples.pairs[row].source, examples.pairs[row].taxon) for row in picks]
    counts = Counter(species)
    weights *= [min(1, settings.get("rows_per_species", ROWS_PER_SPECIES) / counts[key]) for key in species]
    names = list(columns)
    values = matrix({name: columns[name][picks] for name in names}, names)
    parameters = {
        "objective": "binary:logistic",
        "base_score": 0.5,
        "max_bin": 128,
        "max_depth": settings["max_depth"],
        "eta": settings["eta"],
        "min_child_weight": 20,
        "lambda": 10,
        "colsample_bytree": 0.5,
        "monotone_constraints": monotone(names),
    }
    data = xgboost.QuantileDMatrix(
        values, examples.present[picks], weight=weights, feature_names=names, max_bin=128
    )
    return xgboost.train(parameters, data, settings["rounds"])


def fit_specialist(examples: Examples, columns: Columns) -> Specialist:
    """The county trees learn from the states of the same countries too."""
    fitting = examples.fold != CALIBRATION_FOLD
    counties = examples.columns["place.scale"] == SCALE[Level.COUNTY]
    mapped = {pair.place.within(Level.COUNTRY) for pair in compress(examples.pairs, counties)}
    within = np.array([p.place.level is Level.STATE and p.place.parent in mapped for p in examples.pairs])
    trees, fine = fit_trees(examples, columns, fitting, SPECIALIST), fitting & (counties | within)
    return Specialist(trees, fit_trees(examples, columns, fine, COUNTIES) if fine.any() else trees)


def fit_generalist(examples: Examples) -> tuple[Any, NDArray[np.floating]]:
    """The trees to ship, and each pair's margin from trees fitted without its whole source."""
    hidden = words(FEATURES["specialist_only"])
    columns = {
        name: values for name, values in examples.columns.items() if name.partition(".")[0] not in hidden
    }
    fitting, margins = examples.fold != CALIBRATION_FOLD, np.empty(len(examples.pairs))
    for source in tqdm(np.unique(examples.source), desc="Leaving out each source"):
        own = examples.source == source
        margins[own] = margin(fit_trees(examples, columns, fitting & ~own, GENERALIST), columns, own)
    return fit_trees(examples, columns, fitting, GENERALIST), margins


def basis_curves(
    examples: Examples, margins: NDArray[np.floating], rows: Mask
) -> dict[str, calibration.Curve]:
    """A curve for each kind of evidence that these rows hold enough of."""
    present, curves = examples.present, {}
    overall = calibration.fit(margins[rows], present[rows])
    for basis in Stratum:
        if (some := rows & (examples.basis == basis)).sum() >= FEWEST_BASIS_ROWS:
            curve = calibration.fit(margins[some], present[some], overall)
            curves[basis.value] = calibration.capped(curve, margins[some], present[some])
    return curves


def domain_curves(examples: Examples, margins: NDArray[np.floating]) -> dict[str, calibration.Curve]:
    domains = np.array([domain(pair.taxon, pair.place) for pair in examples.pairs])
    curves: dict[str, calibration.Curve] = {}
    for name in np.unique(domains):
        if (rows := (domains == name) & (examples.fold == CALIBRATION_FOLD)).sum() >= FEWEST_DOMAIN_ROWS:
            curves |= {
                f"{name}/{basis}": curve for basis, curve in basis_curves(examples, margins, rows).items()
            }
    return curves


def transfer_curves(examples: Examples, margins: NDArray[np.floating]) -> dict[str, calibration.Curve]:
    """For each level and kind of evidence, the most cautious curve of the left-out sources at that level."""
    curves, by_level, transfer = {}, defaultdict(list), {}
    for source in np.unique(examples.source).tolist():
        own = examples.source == source
        curves[source] = basis_curves(examples, margins, own & (examples.fold == CALIBRATION_FOLD))
        places = {examples.pairs[row].place for row in np.flatnonzero(own)}
        level = next(iter(places)).level
        by_level[level].append(source)
        if level is Level.STATE:  # Other life in these same states is most like this source.
            for name, (basis, curve) in product(
                {universe(place) for place in places}, curves[source].items()
            ):
                transfer[f"{name}/{basis}"] = curve * FEW_SOURCES_DISCOUNT
    by_level[Level.REGION] += by_level[Level.COUNTRY]

    def of(sources: Iterable[str], basis: Stratum) -> list[calibration.Curve]:
        return [curves[source][basis] for source in sources if basis in curves[source]]

    for level, basis in product(ASSESSED_LEVELS, Stratum):
        alike, anywhere = of(by_level[level], basis), of(curves, basis) or of(curves, Stratum.NEAR)
        if not alike and basis is Stratum.GROUP:
            anywhere += of(by_level[level], Stratum.NEAR)
        curve = calibration.most_cautious(alike if len(alike) > 1 else anywhere)
        if (
            basis is Stratum.SPREADING
        ):  # Only the lists of states count introductions, so they must have their say.
            curve = np.maximum(curve, np.minimum(calibration.most_cautious(anywhere), 0))
        transfer[f"{level}/{basis}"] = curve * (1 if len(alike) >= ENOUGH_SOURCES else FEW_SOURCES_DISCOUNT)
    return transfer
