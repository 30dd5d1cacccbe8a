"""Fitting and calibrating the grid model, on the whole ranges of species that the evidence model has not seen."""

from __future__ import annotations

import random
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
import xgboost
from tqdm import tqdm

from measures import calibration
from measures.evidence import grid, model
from measures.evidence.features import Features, matrix
from measures.evidence.grid import GridModel
from measures.evidence.model import EvidenceModel
from measures.fitting.pairs import CALIBRATION_FOLD, Checklist, Pair, fold_of
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

FITTING, CALIBRATING, UNTOUCHED = (0, 1), (2, 3), (4,)
"""Fifths of the calibration species. The last is left for benchmarks/lists.py."""
ROWS_PER_SOURCE, PLACES_PER_SPECIES = 50_000, 600
TREES = {
    "objective": "binary:logistic",
    "max_depth": 3,
    "eta": 0.08,
    "min_child_weight": 40,
    "base_score": 0.5,
}
ROUNDS = 120
FEWEST_PRESENT = 100


def part_of(taxon: Taxon) -> int:
    return zlib.adler32(taxon.name.encode()) % 5


def grid_pairs(checklists: Sequence[Checklist]) -> list[Pair]:
    """Every place that a source covers, for its best-known species and as many others: maps are of both."""
    by_source: dict[str, list[Checklist]] = defaultdict(list)
    for checklist in checklists:
        by_source[checklist.source].append(checklist)
    pairs, chance = [], random.Random(0)
    for source, lists in by_source.items():
        places: list[Place] = sorted(set().union(*(c.present for c in lists)), key=lambda place: place.index)
        each = min(len(places), PLACES_PER_SPECIES)
        unseen = [
            c for c in lists if fold_of(c.taxon) == CALIBRATION_FOLD and part_of(c.taxon) not in UNTOUCHED
        ]
        unseen.sort(key=lambda checklist: -len(checklist.taxon.lead))
        half = ROWS_PER_SOURCE // each // 2
        for c in unseen[:half] + chance.sample(unseen[half:], min(half, len(unseen[half:]))):
            pairs += [
                Pair(c.taxon, p, p in c.present, source)
                for p in chance.sample(places, each)
                if p not in c.uncertain
            ]
    return pairs


def fit_grids(
    checklists: Sequence[Checklist], evidence_model: EvidenceModel, features: Features
) -> tuple[GridModel, list[Pair]]:
    pairs = grid_pairs(checklists)
    chunks = [pairs[at : at + 20_000] for at in range(0, len(pairs), 20_000)]
    weighed = [
        evidence_model.weigh([pair.taxon for pair in chunk], [pair.place for pair in chunk], features)
        for chunk in tqdm(chunks, desc="Weighing whole maps")
    ]
    columns = {name: np.concatenate([part.columns[name] for part in weighed]) for name in weighed[0].columns}
    columns, specialist = (
        grid.with_margin(evidence_model, columns),
        np.concatenate([e.specialist for e in weighed]),
    )
    present, source = np.array([pair.present for pair in pairs]), np.array([pair.source for pair in pairs])
    fitting = np.isin([part_of(pair.taxon) for pair in pairs], FITTING)
    everything = np.ones_like(fitting)

    signs = (
        dict.fromkeys(grid.RAISING.split(), 1)
        | dict.fromkeys(grid.LOWERING.split(), -1)
        | dict.fromkeys(grid.FREE.split(), 0)
    )
    rows = fitting & specialist
    data = xgboost.DMatrix(matrix(columns, list(signs))[rows], present[rows], feature_names=list(signs))
    trees = xgboost.train(TREES | {"monotone_constraints": tuple(signs.values())}, data, ROUNDS)
    margins, curves = model.margin(trees, columns, everything), {}
    domains = np.array([model.domain(pair.taxon, pair.place) for pair in pairs])
    for domain in np.unique(domains).tolist():
        rows = ~fitting & specialist & (domains == domain)
        if present[rows].sum() >= FEWEST_PRESENT:
            curves[domain] = calibration.capped(
                calibration.fit(margins[rows], present[rows]), margins[rows], present[rows]
            )

    margins, alike = model.margin(evidence_model.generalist, columns, everything), defaultdict(list)
    keys = np.array(
        [
            grid.transfer_key(pair.place, basis)
            for pair, basis in zip(pairs, model.bases(columns), strict=True)
        ]
    )
    counties = np.array([pair.place.level is Level.COUNTY for pair in pairs])
    for key, name in product(np.unique(keys).tolist(), np.unique(source[~counties])):
        if present[rows := (keys == key) & (source == name)].sum() >= FEWEST_PRESENT:
            alike[key].append(
                calibration.capped(
                    calibration.fit(margins[rows], present[rows]), margins[rows], present[rows]
                )
            )
    return GridModel(trees, curves, {key: np.min(some, axis=0) for key, some in alike.items()}), pairs
