"""Fitting the grid model on whole ranges, each judged by a range model that has not seen its species."""

import random
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import batched, compress, groupby, product
from math import inf
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from measures import calibration
from measures.arrays import Mask, Names, Values
from measures.occurrence.evidence_model import NO_RESULTS, EvidenceModel, margin
from measures.occurrence.features import Features, matrix
from measures.occurrence.grid import (
    PAIR_MARGIN,
    GridModel,
    grid_columns,
    grid_keys,
    is_described,
    is_restated,
    transfer_keys,
)
from measures.occurrence.networks import Networks
from measures.occurrence.range_model import RangeModel, bag
from measures.training.evidence import ROWS_PER_SPECIES, train_trees
from measures.training.examples import Examples
from measures.training.masking import masked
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
from measures.trees import Trees
from retrieval.places.gazetteer import Level
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

ROWS_PER_SOURCE, PLACES_PER_SPECIES = 110_000, 1_000
"""The most that one fold's grid takes."""
TREES: dict[str, Any] = {"max_depth": 7, "eta": 0.07, "max_bin": 64}
CHUNK, ROUNDS, FEWEST_PRESENT = 20_000, 350, 100
REMOTE, REMOTE_KEPT = -6.0, 0.08
"""Most of a grid is absences with log-odds this low. A share of them stands for the rest."""
FAMILIAR = "familiar"
WIDE = 10
"""Species of this many countries are few, and yet the most mapped, so the trees are fitted on them all."""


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
        chosen = own[:half] + chance.sample(own[half:], min(half, len(own[half:])))
        if fold != CALIBRATION_FOLD and places[0].level is Level.COUNTRY:
            chosen += [c for c in own[half:] if len(c.present) >= WIDE and c not in chosen]
        for c in chosen:
            drawn = chance.sample(places, each)
            pairs += [Pair(c.taxon, p, p in c.present, source) for p in drawn if p not in c.uncertain]
    return pairs


def fit_grids(
    examples: Examples, evidence_model: EvidenceModel, networks: Mapping[int, Networks], features: Features
) -> tuple[GridModel, list[Pair]]:
    """The model, and the pairs that calibrated it. `networks` holds those without each fold."""
    familiar = {pair.taxon for pair in examples.pairs if pair.source == FAMILIAR}
    names, folds = [*evidence_model.specialist.trees.feature_names, PAIR_MARGIN], {}
    for fold in tqdm(range(FOLDS), str(Text("profiles.progress.grids"))):
        pairs, weights = _thinned(
            grid_pairs(examples.checklists, fold, familiar), networks[fold].ranges, features
        )
        model = replace(evidence_model, networks=networks[fold])
        folds[fold] = _predict(pairs, weights, names, model, features, examples.results)
    held = folds.pop(CALIBRATION_FOLD)
    fitting = [
        (c.values[c.restated], labels(c.pairs)[c.restated], c.weights[c.restated]) for c in folds.values()
    ]
    values, present, weights = map(np.concatenate, zip(*fitting, strict=True))

    def fit(rows: Mask) -> Trees:
        return train_trees(values[rows], present[rows], weights[rows], names, ROUNDS, **TREES)

    described = is_described(dict(zip(names, values.T, strict=True)))
    trees = fit(~described)
    grids = GridModel(trees, fit(described) if described.any() else trees, {}, {})
    present, source = labels(held.pairs), np.array([pair.source for pair in held.pairs])

    def curve(margins: Values, rows: Mask) -> calibration.Curve:
        species, weights = {pair.taxon.name for pair in compress(held.pairs, rows)}, held.weights[rows]
        variance = calibration.PRIOR_VARIANCE * min(ROWS_PER_SPECIES * len(species) / float(weights.sum()), 1)
        return calibration.fit_capped(margins[rows], present[rows], calibration.KNOTS, variance, weights)

    margins = grids.margins(dict(zip(names, held.values.T, strict=True)), np.ones(len(present), bool))
    covered = {name: held.restated & (held.keys == name) for name in np.unique(held.keys).tolist()}
    curves = {d: curve(margins, rows) for d, rows in covered.items() if present[rows].sum() >= FEWEST_PRESENT}

    alike, counties = defaultdict(list), np.array([pair.place.level is Level.COUNTY for pair in held.pairs])
    for key, name in product(np.unique(held.transfer_keys).tolist(), np.unique(source[~counties])):
        if present[rows := (held.transfer_keys == key) & (source == name)].sum() >= FEWEST_PRESENT:
            alike[key].append(curve(held.generalist_margins, rows))
    transfer = {key: np.min(some, axis=0) for key, some in alike.items()}
    return replace(grids, curves=curves, transfer_curves=transfer), held.pairs


class Cells(NamedTuple):
    """The cells of one fold's grids, with what the evidence model makes of each."""

    pairs: list[Pair]
    weights: Values
    values: Values
    """The inputs of the grid trees."""
    restated: Mask
    keys: Names
    generalist_margins: Values
    transfer_keys: Names


def _thinned(pairs: list[Pair], ranges: RangeModel, features: Features) -> tuple[list[Pair], Values]:
    """The pairs that are kept, and how many each stands for."""
    chunks = (taxa_and_places(chunk) for chunk in batched(pairs, CHUNK, strict=False))
    log_odds = [ranges.columns(*chunk, lambda taxon: bag(taxon, features))["log_odds"] for chunk in chunks]
    remote = (np.concatenate(log_odds) < REMOTE) & ~labels(pairs)
    kept = ~remote | (np.random.default_rng(0).random(len(pairs)) < REMOTE_KEPT)
    return list(compress(pairs, kept)), np.where(remote, 1 / REMOTE_KEPT, 1)[kept]


def _predict(
    pairs: list[Pair],
    weights: Values,
    names: Sequence[str],
    model: EvidenceModel,
    features: Features,
    results: SourceResults,
) -> Cells:
    """Each cell with the pages alone, and again with the packs if they give its species' range in prose."""
    described = [pair.taxon in results.descriptions for pair in pairs]
    again = [list(group) for _, group in groupby(compress(pairs, described), lambda pair: pair.source)]
    parts = []
    for own, seen in [(pairs, NO_RESULTS), *((own, masked(results, own, kept=1)) for own in again)]:
        for taxa, places in map(taxa_and_places, batched(own, CHUNK, strict=False)):
            evidence = model.predict(taxa, places, features, seen)
            restated = is_restated(evidence), grid_keys(taxa, places, evidence.columns)
            transfer = margin(model.generalist, evidence.columns), transfer_keys(places, evidence)
            parts.append((matrix(grid_columns(evidence), names), *restated, *transfer))
    pairs, weights = [*pairs, *compress(pairs, described)], np.concatenate([weights, weights[described]])
    return Cells(pairs, weights, *map(np.concatenate, zip(*parts, strict=True)))
