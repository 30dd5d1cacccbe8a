"""Fitting the evidence model's trees. curves.py calibrates them."""

from collections import Counter
from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np
import xgboost
from tqdm import tqdm

from measures.arrays import Mask, Values
from measures.occurrence.evidence_model import FEATURES, EvidenceModel, Specialist, margin
from measures.occurrence.features import is_county, matrix
from measures.occurrence.networks import Networks
from measures.occurrence.range_text import Columns
from measures.occurrence.strata import COUNTED, LOST, strata
from measures.training import curves
from measures.training.examples import Examples
from measures.training.pairs import EVERYDAY
from measures.trees import Trees
from retrieval.places.gazetteer import Level
from retrieval.text import Text

TREES = {"objective": "binary:logistic", "min_child_weight": 20, "colsample_bytree": 0.5}
SPECIALIST = {"max_depth": 9, "eta": 0.06, "rounds": 700, "colsample_bytree": 0.35, "rows_per_batch": 80_000}
COUNTIES = {"max_depth": 5, "eta": 0.04, "rounds": 400, "rows_per_batch": 20_000, "rows_per_species": 40}
GENERALIST = {"max_depth": 6, "eta": 0.12, "rounds": 120, "rows_per_batch": 6_000}
ROWS_PER_SPECIES = 12
"""A species' rows rise and fall together, so they count as at most this many."""


def fit_evidence(examples: Examples, networks: Networks) -> EvidenceModel:
    """The evidence model. `examples` must have the networks' columns, each from outside its own fold."""
    least_spread = curves.least_spread(examples)
    stratum = strata(examples.columns, least_spread)
    # The public lists often count a lost population as present, so they have no say on those.
    trusted = ~np.isin(stratum, LOST) | (examples.source == EVERYDAY)
    fitting = trusted & ~curves.calibrating(examples)
    specialist = fit_specialist(examples, examples.columns, fitting)
    generalist, left_out = fit_generalist(examples, fitting)
    by_domain = curves.domain_curves(examples, specialist.margin(examples.columns), stratum)
    # There are only two tables of counts, and each has what the other lacks, so neither can be left out.
    left_out = np.where(np.isin(stratum, COUNTED), margin(generalist, examples.columns), left_out)
    transfer = curves.transfer_curves(examples, left_out, stratum)
    return EvidenceModel(
        networks, specialist, generalist, by_domain, transfer, examples.completeness, least_spread
    )


def train_trees(
    values: Values,
    outcome: Mask,
    weights: Values,
    names: list[str],
    rounds: int,
    directions: Mapping[str, str] = FEATURES,
    **parameters: Any,
) -> Trees:
    """Boosted trees that are monotone in the features that `directions` lists as raising or lowering."""
    signs = dict.fromkeys(directions["raising"].split(), 1) | dict.fromkeys(
        directions["lowering"].split(), -1
    )
    of_any_text = (name.removeprefix("article.").removeprefix("described.") for name in names)
    parameters["monotone_constraints"] = tuple(signs.get(name, 0) for name in of_any_text)
    bins = parameters["max_bin"]
    data = xgboost.QuantileDMatrix(values, outcome, weight=weights, feature_names=names, max_bin=bins)
    return Trees(xgboost.train(TREES | parameters, data, rounds).save_raw())


def fit_trees(
    examples: Examples,
    columns: Columns,
    rows: Mask,
    settings: dict[str, Any],
    outcome: Mask | None = None,
    directions: Mapping[str, str] = FEATURES,
) -> Trees:
    """Trees for presence, or another `outcome`. Large batches are thinned and small ones weighted up."""
    _, batch, sizes = np.unique(examples.batch[rows], return_inverse=True, return_counts=True)
    kept = np.minimum(sizes, settings["rows_per_batch"])
    drawn = np.random.default_rng(0).random(len(batch)) < (kept / sizes)[batch]
    typical = np.average(kept, weights=np.sqrt(kept))
    picks, weights = (
        np.flatnonzero(rows)[drawn],
        np.sqrt(typical / np.maximum(kept, typical / 9))[batch[drawn]],
    )
    # Unweighted, one oak's many counties could fill a leaf alone.
    species = [(examples.batch[row], examples.pairs[row].taxon) for row in picks]
    counts = Counter(species)
    weights *= [min(1, settings.get("rows_per_species", ROWS_PER_SPECIES) / counts[key]) for key in species]
    parameters = {key: value for key, value in settings.items() if not key.startswith("rows_per")}
    parameters |= {"base_score": 0.5, "max_bin": 128, "lambda": 10, "directions": directions}
    names, outcome = list(columns), examples.present if outcome is None else outcome
    return train_trees(matrix(columns, names, picks), outcome[picks], weights, names, **parameters)


def fit_specialist(examples: Examples, columns: Columns, fitting: Mask) -> Specialist:
    """Trees on every source, and county trees on counties and on the states of the same countries."""
    counties = is_county(examples.columns)
    mapped = {pair.place.within(Level.COUNTRY) for pair in compress(examples.pairs, counties)}
    states = np.array([p.place.level is Level.STATE and p.place.parent in mapped for p in examples.pairs])
    trees = fit_trees(examples, columns, fitting, SPECIALIST)
    local = fitting & (counties | states) & examples.pages_only & (examples.source != EVERYDAY)
    return Specialist(trees, fit_trees(examples, columns, local, COUNTIES) if local.any() else trees)


def general_columns(examples: Examples) -> Columns:
    """The features that mean the same for any organism in any place."""
    hidden = FEATURES["specialist_only"].split()
    return {name: values for name, values in examples.columns.items() if name.split(".")[0] not in hidden}


def fit_generalist(examples: Examples, fitting: Mask) -> tuple[Trees, Values]:
    """The trees to ship, and each pair's margin from trees fitted without its whole source."""
    columns, margins = general_columns(examples), np.empty(len(examples.pairs))
    for source in tqdm(np.unique(examples.source), str(Text("profiles.progress.leaving_out"))):
        own = examples.source == source
        margins[own] = margin(fit_trees(examples, columns, fitting & ~own, GENERALIST), columns, own)
    return fit_trees(examples, columns, fitting, GENERALIST), margins
