"""Fitting the grid model on whole ranges, each judged by a range model that has not seen its species."""

from __future__ import annotations

import random
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress, product
from math import inf
from typing import Any

import numpy as np
import xgboost
from numpy.typing import NDArray
from tqdm import tqdm

from measures import calibration
from measures.occurrence import grid
from measures.occurrence.evidence_model import EvidenceModel, domain, margin, strata
from measures.occurrence.features import Features, matrix
from measures.occurrence.grid import GridModel
from measures.occurrence.range_model import RangeModel
from measures.training.evidence import ROWS_PER_SPECIES, Examples, monotone
from measures.training.pairs import CALIBRATION_FOLD, FOLDS, Checklist, Pair, fold_of
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

PARTS, UNTOUCHED = 5, 4
"""The calibration species are cut in five. The last part is left for benchmarks/lists.py."""
ROWS_PER_SOURCE, PLACES_PER_SPECIES, CHUNK = 110_000, 1_000, 20_000
"""In each fold."""
TREES = {
    "objective": "binary:logistic", "max_depth": 7, "eta": 0.07, "min_child_weight": 20, "max_bin": 64,
    "colsample_bytree": 0.5,
}  # fmt: skip
ROUNDS = 350
FEWEST_PRESENT = 100
REMOTE, REMOTE_KEPT = -6.0, 0.08
"""Most of a grid is absences that are this unlikely. A share of them stands for the rest in fitting."""
FAMILIAR = "familiar"


def part_of(taxon: Taxon) -> int:
    return zlib.adler32(taxon.name.encode()) % PARTS


def grid_pairs(checklists: Sequence[Checklist], fold: int, familiar: Collection[Taxon]) -> list[Pair]:
    """Every place that a source covers, for its best-known species and as many others: maps are of both."""
    by_source: dict[str, list[Checklist]] = defaultdict(list)
    for checklist in checklists:
        by_source[checklist.source].append(checklist)
    pairs, chance = [], random.Random(0)
    for source, lists in by_source.items():
        places: list[Place] = sorted(set().union(*(c.present for c in lists)), key=lambda place: place.index)
        each = min(len(places), PLACES_PER_SPECIES)
        own = [c for c in lists if fold_of(c.taxon) == fold]
        own = [c for c in own if fold != CALIBRATION_FOLD or part_of(c.taxon) != UNTOUCHED]
        own.sort(key=lambda c: (c.taxon not in familiar, not c.taxon.lead, c.taxon.ncbi or inf))
        half = ROWS_PER_SOURCE // each // 2
        for c in own[:half] + chance.sample(own[half:], min(half, len(own[half:]))):
            drawn = chance.sample(places, each)
            pairs += [Pair(c.taxon, p, p in c.present, source) for p in drawn if p not in c.uncertain]
    return pairs


def fit_grids(
    examples: Examples, evidence_model: EvidenceModel, ranges: Mapping[int, RangeModel], features: Features
) -> tuple[GridModel, list[Pair]]:
    """The model, and the pairs that calibrated it. `ranges` holds the range model without each fold."""
    familiar = {pair.taxon for pair in examples.pairs if pair.source == FAMILIAR}
    names, fitting = [*evidence_model.specialist.trees.feature_names, grid.PAIR_MARGIN], []
    for fold in tqdm([fold for fold in range(FOLDS) if fold != CALIBRATION_FOLD], "Weighing whole maps"):
        pairs, weight = _thinned(grid_pairs(examples.checklists, fold, familiar), ranges[fold], examples)
        values, specialist, *_ = _weighed(
            pairs, names, replace(evidence_model, ranges=ranges[fold]), features
        )
        fitting.append([some[specialist] for some in (values, np.array([p.present for p in pairs]), weight)])
    values, labels, weight = map(np.concatenate, zip(*fitting, strict=True))
    data = xgboost.QuantileDMatrix(values, labels, weight=weight, feature_names=names, max_bin=64)
    trees = xgboost.train(TREES | {"monotone_constraints": monotone(names)}, data, ROUNDS)

    pairs = grid_pairs(examples.checklists, CALIBRATION_FOLD, familiar)
    values, specialist, general, keys = _weighed(pairs, names, evidence_model, features)
    present, source = np.array([pair.present for pair in pairs]), np.array([pair.source for pair in pairs])
    species = [pair.taxon.name for pair in pairs]
    margins = trees.inplace_predict(values, predict_type="margin", validate_features=False)

    def curve(margins: NDArray[np.floating], rows: NDArray[np.bool_]) -> calibration.Curve:
        # A species' places rise and fall together, so they count as far fewer rows.
        worth = min(ROWS_PER_SPECIES * len(set(compress(species, rows))) / rows.sum(), 1)
        fitted = calibration.fit(
            margins[rows], present[rows], prior_variance=calibration.PRIOR_VARIANCE * worth
        )
        return calibration.capped(fitted, margins[rows], present[rows])

    domains = np.array([domain(pair.taxon, pair.place) for pair in pairs])
    covered = {domain: specialist & (domains == domain) for domain in np.unique(domains).tolist()}
    curves = {d: curve(margins, rows) for d, rows in covered.items() if present[rows].sum() >= FEWEST_PRESENT}

    alike, counties = defaultdict(list), np.array([pair.place.level is Level.COUNTY for pair in pairs])
    for key, name in product(np.unique(keys).tolist(), np.unique(source[~counties])):
        if present[rows := (keys == key) & (source == name)].sum() >= FEWEST_PRESENT:
            alike[key].append(curve(general, rows))
    return GridModel(trees, curves, {key: np.min(some, axis=0) for key, some in alike.items()}), pairs


def _thinned(
    pairs: list[Pair], ranges: RangeModel, examples: Examples
) -> tuple[list[Pair], NDArray[np.floating]]:
    """The pairs that are kept, and how many each stands for."""
    columns = [
        ranges.columns(
            [p.taxon for p in some], [p.place for p in some], examples.bags.__getitem__, lambda _: ()
        )
        for some in _chunks(pairs)
    ]
    log_odds = np.concatenate([some["learned.log_odds"] for some in columns])
    remote = (log_odds < REMOTE) & ~np.array([pair.present for pair in pairs])
    kept = ~remote | (np.random.default_rng(0).random(len(pairs)) < REMOTE_KEPT)
    return list(compress(pairs, kept)), np.where(remote, 1 / REMOTE_KEPT, 1)[kept]


def _chunks(pairs: Sequence[Pair]) -> list[Sequence[Pair]]:
    return [pairs[at : at + CHUNK] for at in range(0, len(pairs), CHUNK)]


def _weighed(
    pairs: Sequence[Pair], names: Sequence[str], evidence_model: EvidenceModel, features: Features
) -> list[NDArray[Any]]:
    """The grid trees' inputs, whether the specialist speaks, the generalist's margin, and its curve."""
    parts = []
    for some in _chunks(pairs):
        taxa, places = [pair.taxon for pair in some], [pair.place for pair in some]
        evidence = evidence_model.predict(taxa, places, features)
        general = margin(evidence_model.generalist, evidence.columns, np.ones(len(some), dtype=bool))
        keys = np.array(list(map(grid.transfer_key, places, strata(evidence.columns))))
        values = matrix(grid.grid_columns(evidence, evidence_model), names)
        parts.append((values, evidence.specialist, general, keys))
    return list(map(np.concatenate, zip(*parts, strict=True)))
