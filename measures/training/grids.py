"""Fitting the grid model on whole ranges, each judged by a range model that has not seen its species."""

import random
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, product
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from measures import calibration
from measures.arrays import Mask, Values
from measures.occurrence.evidence_model import EvidenceModel, domain, margin
from measures.occurrence.features import Features, matrix
from measures.occurrence.grid import PAIR_MARGIN, GridModel, grid_columns, transfer_keys
from measures.occurrence.range_model import RangeModel
from measures.training.evidence import ROWS_PER_SPECIES, Examples, train_trees
from measures.training.pairs import (
    CALIBRATION_FOLD,
    FOLDS,
    Checklist,
    Pair,
    covered_places,
    fold_of,
    labels,
    taxa_and_places,
)
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

ROWS_PER_SOURCE, PLACES_PER_SPECIES = 110_000, 1_000
"""The most that one fold's grid takes."""
CHUNK, ROUNDS, FEWEST_PRESENT = 20_000, 350, 100
REMOTE, REMOTE_KEPT = -6.0, 0.08
"""Most of a grid is absences with log-odds this low. A share of them stands for the rest in fitting."""
FAMILIAR = "familiar"


def is_reserved(taxon: Taxon) -> bool:
    """Whether a species is in the fifth of the calibration species that is left for benchmarks/lists.py."""
    return fold_of(taxon) == CALIBRATION_FOLD and zlib.adler32(taxon.name.encode()) % 5 == 4


def grid_pairs(checklists: Sequence[Checklist], fold: int, familiar: Collection[Taxon]) -> list[Pair]:
    """Every place that a source covers, for its best-known species and as many others: maps are of both."""
    pairs, chance = [], random.Random(0)
    for source in dict.fromkeys(checklist.source for checklist in checklists):
        lists = [checklist for checklist in checklists if checklist.source == source]
        places = covered_places(lists)
        each = min(len(places), PLACES_PER_SPECIES)
        own = [c for c in lists if fold_of(c.taxon) == fold and not is_reserved(c.taxon)]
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
    names, fitting = [*evidence_model.specialist.trees.feature_names, PAIR_MARGIN], []
    for fold in tqdm(sorted(set(range(FOLDS)) - {CALIBRATION_FOLD}), str(Text("profiles.progress.grids"))):
        pairs, weights = _thinned(grid_pairs(examples.checklists, fold, familiar), ranges[fold], examples)
        values, specialist, *_ = _predict(
            pairs, names, replace(evidence_model, ranges=ranges[fold]), features
        )
        fitting.append((values[specialist], labels(pairs)[specialist], weights[specialist]))
    values, present, weights = map(np.concatenate, zip(*fitting, strict=True))
    trees = train_trees(values, present, weights, names, ROUNDS, max_depth=7, eta=0.07, max_bin=64)

    pairs = grid_pairs(examples.checklists, CALIBRATION_FOLD, familiar)
    values, specialist, generalist_margins, keys = _predict(pairs, names, evidence_model, features)
    present, source = labels(pairs), np.array([pair.source for pair in pairs])

    def curve(margins: Values, rows: Mask) -> calibration.Curve:
        species = {pair.taxon.name for pair in compress(pairs, rows)}
        variance = calibration.PRIOR_VARIANCE * min(ROWS_PER_SPECIES * len(species) / rows.sum(), 1)
        return calibration.fit_capped(margins[rows], present[rows], prior_variance=variance)

    margins, domains = trees.margins(values), np.array([domain(pair.taxon, pair.place) for pair in pairs])
    covered = {name: specialist & (domains == name) for name in np.unique(domains).tolist()}
    curves = {d: curve(margins, rows) for d, rows in covered.items() if present[rows].sum() >= FEWEST_PRESENT}

    alike, counties = defaultdict(list), np.array([pair.place.level is Level.COUNTY for pair in pairs])
    for key, name in product(np.unique(keys).tolist(), np.unique(source[~counties])):
        if present[rows := (keys == key) & (source == name)].sum() >= FEWEST_PRESENT:
            alike[key].append(curve(generalist_margins, rows))
    return GridModel(trees, curves, {key: np.min(some, axis=0) for key, some in alike.items()}), pairs


def _thinned(pairs: list[Pair], ranges: RangeModel, examples: Examples) -> tuple[list[Pair], Values]:
    """The pairs that are kept, and how many each stands for."""
    columns = (ranges.columns(*chunk, examples.bags.__getitem__, lambda _: ()) for chunk in _chunks(pairs))
    remote = (np.concatenate([some["learned.log_odds"] for some in columns]) < REMOTE) & ~labels(pairs)
    kept = ~remote | (np.random.default_rng(0).random(len(pairs)) < REMOTE_KEPT)
    return list(compress(pairs, kept)), np.where(remote, 1 / REMOTE_KEPT, 1)[kept]


def _chunks(pairs: Sequence[Pair]) -> Iterator[tuple[list[Taxon], list[Place]]]:
    return (taxa_and_places(pairs[at : at + CHUNK]) for at in range(0, len(pairs), CHUNK))


def _predict(
    pairs: Sequence[Pair], names: Sequence[str], model: EvidenceModel, features: Features
) -> list[NDArray[Any]]:
    """The grid trees' inputs, where the specialist applies, the generalist's margins and curve keys."""
    parts = []
    for taxa, places in _chunks(pairs):
        evidence = model.predict(taxa, places, features)
        values = matrix(grid_columns(evidence, model), names)
        margins = margin(model.generalist, evidence.columns)
        parts.append((values, evidence.specialist, margins, transfer_keys(places, evidence.columns)))
    return list(map(np.concatenate, zip(*parts, strict=True)))
