"""Fitting the occurrence profiles from a folder of labelled data."""

from __future__ import annotations

import sys
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from measures.llm.reading import Query
from measures.llm.store import stored_readings
from measures.measure import Needs
from measures.metrics import Scores
from measures.occurrence import profile
from measures.occurrence.evidence_model import EvidenceModel
from measures.occurrence.features import Features
from measures.occurrence.range_model import bag
from measures.occurrence.uncertainty import MEASURES
from measures.training import range_model
from measures.training.confidence import fit_confidence
from measures.training.evidence import Examples, fit_evidence, range_models
from measures.training.grids import fit_grids
from measures.training.pairs import (
    CALIBRATION_FOLD,
    Checklist,
    Pair,
    county_pairs,
    fold_of,
    read_checklists,
    read_pairs,
    region_pairs,
    sample_for_readings,
)
from measures.training.records import counted, fit_records
from retrieval.library import Library

QUOTAS = tomllib.loads(Path(__file__).with_name("quotas.toml").read_text(encoding="utf-8"))
PRIOR_VARIANCE = 0.001
"""Small, as the margins start from log-odds that were calibrated on fifty times as many rows."""


def gather_examples(data: Path, features: Features) -> Examples:
    checklists = read_checklists(data, features.library)
    pairs = read_pairs(data, features.library) + region_pairs(checklists, features.library)
    pairs += county_pairs(checklists)
    print(f"Gathering the evidence for {len(pairs):,} pairs…", file=sys.stderr)
    return Examples.gather(pairs, checklists, features)


def refit(data: Path, out: Path, library: Library, language_model: str | None, readings: Path) -> list[Path]:
    """Write the evidence profile and those that build on it: for grids, records, and a model if one is named.

    All are calibrated on species that the range model has not seen. Only then does it learn those too.
    """
    features = Features(library)
    examples = gather_examples(data, features)
    ranges = range_models(examples, library.gazetteer)
    model = fit_evidence(examples, ranges, features)
    unseen = [pair for pair in examples.pairs if fold_of(pair.taxon) == CALIBRATION_FOLD]
    evidence = model.predict([pair.taxon for pair in unseen], [pair.place for pair in unseen], features)
    whole = replace(model, ranges=range_model.train(examples.checklists, examples.bags, library.gazetteer))
    paths = [out / profile.EVIDENCE_FILE]
    profile.save_evidence(whole, paths[0], _about(examples.pairs, unseen, evidence.log_odds))
    grids, pairs = fit_grids(examples, model, ranges, features)
    paths.append(out / profile.GRIDS_FILE)
    profile.save_grids(grids, paths[1], paths[0], _made_of(pairs))
    paths.append(save_learned(examples.pairs, examples.checklists, paths[0]))
    if (data / "records").is_dir():
        paths.append(refit_records(data, examples, model, paths[0], features))
    if language_model:
        paths.append(refit_confidence(examples.pairs, model, paths[0], features, language_model, readings))
    return paths


def save_learned(pairs: Sequence[Pair], checklists: Sequence[Checklist], beneath: Path) -> Path:
    """The species of every checklist, which the range model partly memorises, and those of the trees."""
    fitted = [pair.taxon for pair in pairs if fold_of(pair.taxon) != CALIBRATION_FOLD]
    path = beneath.with_name(profile.SPECIES_FILE)
    profile.save_species([*fitted, *(checklist.taxon for checklist in checklists)], path, beneath)
    return path


def without_calibration_species(data: Path, model: EvidenceModel, features: Features) -> EvidenceModel:
    """The model as it was calibrated, for scoring on the species that it was calibrated on."""
    seen = [c for c in read_checklists(data, features.library) if fold_of(c.taxon) != CALIBRATION_FOLD]
    bags = {checklist.taxon: bag(checklist.taxon, features) for checklist in seen}
    return replace(model, ranges=range_model.train(seen, bags, features.library.gazetteer))


def refit_records(
    data: Path, examples: Examples, model: EvidenceModel, beneath: Path, features: Features
) -> Path:
    rows = counted(data, examples.checklists, model, features)
    path = beneath.with_name(profile.RECORDS_FILE)
    records = fit_records(rows, examples.checklists, examples.pairs, model, features)
    profile.save_records(records, path, beneath, _made_of(rows.pairs))
    return path


def refit_confidence(
    labelled: Sequence[Pair],
    model: EvidenceModel,
    beneath: Path,
    features: Features,
    language_model: str,
    readings: Path,
) -> Path:
    pairs = sample_for_readings(labelled, QUOTAS)
    taxa, places = [pair.taxon for pair in pairs], [pair.place for pair in pairs]
    taken = stored_readings(list(map(Query.about, taxa, places)), language_model, readings)
    evidence = model.predict(taxa, places, features)
    measures = [measure.name for measure in MEASURES if measure.needs is not Needs.RECORDS]
    confidence = fit_confidence(
        pairs, evidence, taken, language_model, measures, prior_variance=PRIOR_VARIANCE
    )
    about = _about(pairs, pairs, confidence.judge(taxa, places, evidence, taken).log_odds)
    path = beneath.with_name(profile.confidence_file(language_model))
    profile.save_confidence(confidence, path, beneath, about | {"precision": "float32"})
    return path


def _made_of(pairs: Sequence[Pair]) -> dict[str, Any]:
    return {
        "pairs": Counter(pair.source for pair in pairs),
        "base_rate": round(float(np.mean([pair.present for pair in pairs])), 3),
    }


def _about(pairs: Sequence[Pair], scored: Sequence[Pair], log_odds: np.ndarray) -> dict[str, Any]:
    scores = Scores.of(log_odds, np.array([pair.present for pair in scored]))
    return _made_of(pairs) | {
        "evidence": ["Wikipedia leads", "NCBI Taxonomy"],
        "accuracy": round(scores.accuracy, 4),
        "calibration_error": round(scores.calibration_error, 4),
    }
