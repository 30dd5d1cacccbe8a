"""Fitting the grid model, on the whole ranges of species that the evidence model has not seen."""

from __future__ import annotations

import random
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import xgboost
from numpy.typing import NDArray
from tqdm import trange

from measures import calibration
from measures.evidence import grid, model
from measures.evidence.features import Features, matrix
from measures.evidence.grid import GridModel
from measures.evidence.model import EvidenceModel
from measures.fitting.pairs import CALIBRATION_FOLD, Checklist, Pair, fold_of
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

PARTS, UNTOUCHED = 5, 4
"""The calibration species are cut in five. The last part is left for benchmarks/lists.py."""
ROWS_PER_SOURCE, PLACES_PER_SPECIES, CHUNK = 130_000, 1_000, 20_000
TREES = {"objective": "binary:logistic", "max_depth": 5, "eta": 0.1, "min_child_weight": 10, "max_bin": 64}
ROUNDS = 100
FEWEST_PRESENT = 100


def part_of(taxon: Taxon) -> int:
    return zlib.adler32(taxon.name.encode()) % PARTS


def grid_pairs(checklists: Sequence[Checklist]) -> list[Pair]:
    """Every place that a source covers, for its best-known species and as many others: maps are of both."""
    by_source: dict[str, list[Checklist]] = defaultdict(list)
    for checklist in checklists:
        by_source[checklist.source].append(checklist)
    pairs, chance = [], random.Random(0)
    for source, lists in by_source.items():
        places: list[Place] = sorted(set().union(*(c.present for c in lists)), key=lambda place: place.index)
        each = min(len(places), PLACES_PER_SPECIES)
        unseen = [c for c in lists if fold_of(c.taxon) == CALIBRATION_FOLD and part_of(c.taxon) != UNTOUCHED]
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
    signs = {
        name: sign
        for sign, names in ((1, grid.RAISING), (-1, grid.LOWERING), (0, grid.FREE))
        for name in names.split()
    }
    parts = [
        _weighed(pairs[at : at + CHUNK], list(signs), evidence_model, features)
        for at in trange(0, len(pairs), CHUNK, desc="Weighing whole maps")
    ]
    values, specialist, general, keys = map(np.concatenate, zip(*parts, strict=True))
    present, source = np.array([pair.present for pair in pairs]), np.array([pair.source for pair in pairs])
    part = np.array([part_of(pair.taxon) for pair in pairs])

    def train(rows: NDArray[np.bool_]) -> Any:
        data = xgboost.DMatrix(values[rows], present[rows], feature_names=list(signs))
        return xgboost.train(TREES | {"monotone_constraints": tuple(signs.values())}, data, ROUNDS)

    def curve(margins: NDArray[np.floating], rows: NDArray[np.bool_]) -> calibration.Curve:
        return calibration.capped(calibration.fit(margins[rows], present[rows]), margins[rows], present[rows])

    # Each species calibrates trees that were fitted without it.
    margins = np.zeros(len(pairs))
    for held in np.unique(part):
        margins[part == held] = train(specialist & (part != held)).inplace_predict(
            values[part == held], predict_type="margin", validate_features=False
        )
    domains = np.array([model.domain(pair.taxon, pair.place) for pair in pairs])
    covered = {domain: specialist & (domains == domain) for domain in np.unique(domains).tolist()}
    curves = {
        domain: curve(margins, rows)
        for domain, rows in covered.items()
        if present[rows].sum() >= FEWEST_PRESENT
    }

    alike, counties = defaultdict(list), np.array([pair.place.level is Level.COUNTY for pair in pairs])
    for key, name in product(np.unique(keys).tolist(), np.unique(source[~counties])):
        if present[rows := (keys == key) & (source == name)].sum() >= FEWEST_PRESENT:
            alike[key].append(curve(general, rows))
    return GridModel(
        train(specialist), curves, {key: np.min(some, axis=0) for key, some in alike.items()}
    ), pairs


def _weighed(
    pairs: Sequence[Pair], names: Sequence[str], evidence_model: EvidenceModel, features: Features
) -> tuple[NDArray[Any], ...]:
    """The grid trees' inputs, whether the specialist speaks, the generalist's margin, and its curve."""
    taxa, places = [pair.taxon for pair in pairs], [pair.place for pair in pairs]
    evidence = evidence_model.weigh(taxa, places, features)
    general = model.margin(evidence_model.generalist, evidence.columns, np.ones(len(pairs), dtype=bool))
    keys = np.array(list(map(grid.transfer_key, places, model.bases(evidence.columns))))
    return (
        matrix(grid.grid_columns(taxa, evidence, evidence_model), names),
        evidence.specialist,
        general,
        keys,
    )
