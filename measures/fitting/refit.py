"""Fitting the occurrence profiles from a folder of labelled data."""

from __future__ import annotations

import sys
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from measures import profile
from measures.evidence.features import Features
from measures.fitting.confidence import fit_confidence
from measures.fitting.evidence import Examples, fit_evidence
from measures.fitting.grids import fit_grids
from measures.fitting.pairs import (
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
from measures.language.reading import Query
from measures.language.store import stored_readings
from measures.scoring import Scores
from retrieval.library import Library

QUOTAS = tomllib.loads(Path(__file__).with_name("quotas.toml").read_text(encoding="utf-8"))


def gather_examples(data: Path, features: Features) -> Examples:
    checklists = read_checklists(data, features.library)
    pairs = read_pairs(data, features.library) + region_pairs(checklists, features.library)
    pairs += county_pairs(checklists)
    print(f"Gathering the evidence for {len(pairs):,} pairs…", file=sys.stderr)
    return Examples.gather(pairs, checklists, features)


def refit(data: Path, out: Path, library: Library, language_model: str | None, readings: Path) -> list[Path]:
    """Write the evidence and grid profiles, and the language model's if one is named."""
    features = Features(library)
    examples = gather_examples(data, features)
    model = fit_evidence(examples, features)
    unseen = [pair for pair in examples.pairs if fold_of(pair.taxon) == CALIBRATION_FOLD]
    evidence = model.weigh([pair.taxon for pair in unseen], [pair.place for pair in unseen], features)
    paths = [out / profile.EVIDENCE_FILE]
    profile.save_evidence(model, paths[0], _about(examples.pairs, unseen, evidence.log_odds))
    paths.append(refit_grids(examples.checklists, paths[0], features))
    if language_model:
        paths.append(refit_confidence(examples.pairs, paths[0], features, language_model, readings))
    return paths


def refit_grids(checklists: Sequence[Checklist], evidence_file: Path, features: Features) -> Path:
    """Write the profile for maps and lists beside the evidence profile that it builds on."""
    model, pairs = fit_grids(checklists, profile.load_evidence(evidence_file), features)
    about = {
        "pairs": Counter(pair.source for pair in pairs),
        "base_rate": round(float(np.mean([p.present for p in pairs])), 3),
    }
    path = evidence_file.with_name(profile.GRIDS_FILE)
    profile.save_grids(model, path, evidence_file, about)
    return path


def refit_confidence(
    labelled: Sequence[Pair], evidence_file: Path, features: Features, language_model: str, readings: Path
) -> Path:
    """Write the language model's profile beside the evidence profile that it builds on."""
    pairs = sample_for_readings(labelled, QUOTAS)
    taxa, places = [pair.taxon for pair in pairs], [pair.place for pair in pairs]
    taken = stored_readings(list(map(Query.about, taxa, places)), language_model, readings)
    evidence = profile.load_evidence(evidence_file).weigh(taxa, places, features)
    confidence = fit_confidence(pairs, evidence, taken, language_model)
    about = _about(pairs, pairs, confidence.judge(taxa, places, evidence, taken).log_odds)
    path = evidence_file.with_name(profile.confidence_file(language_model))
    profile.save_confidence(confidence, path, evidence_file, about | {"precision": "float32"})
    return path


def _about(pairs: Sequence[Pair], scored: Sequence[Pair], log_odds: np.ndarray) -> dict[str, Any]:
    scores = Scores.of(log_odds, np.array([pair.present for pair in scored]))
    return {
        "pairs": Counter(pair.source for pair in pairs),
        "base_rate": round(float(np.mean([pair.present for pair in pairs])), 3),
        "evidence": ["Wikipedia leads", "NCBI Taxonomy"],
        "accuracy": round(scores.accuracy, 4),
        "calibration_error": round(scores.calibration_error, 4),
    }
