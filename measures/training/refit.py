"""Fitting the occurrence profiles from a folder of labelled data."""

import sys
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from measures.arrays import Values
from measures.llm.models import Loader
from measures.llm.reading import Query
from measures.llm.store import stored_readings
from measures.metrics import Scores
from measures.occurrence import profile
from measures.occurrence.features import Features
from measures.training import pairs as labelled
from measures.training import range_model
from measures.training.confidence import fit_confidence
from measures.training.evidence import Examples, fit_evidence, range_models
from measures.training.grids import fit_grids
from measures.training.measured import MeasuredPairs
from measures.training.pairs import CALIBRATION_FOLD, Pair, fold_of, labels, taxa_and_places
from measures.training.records import fit_records
from retrieval.library import Library
from retrieval.text import Text

QUOTAS = tomllib.loads(Path(__file__).with_name("quotas.toml").read_text(encoding="utf-8"))
PRIOR_VARIANCE = 0.001
"""Small, as the confidence model starts from log-odds that were calibrated on fifty times as many rows."""


def gather_examples(data: Path, features: Features) -> Examples:
    checklists = labelled.read_checklists(data, features.library)
    pairs = labelled.read_pairs(data, features.library)
    pairs += labelled.region_pairs(checklists, features.library) + labelled.county_pairs(checklists)
    print(Text("profiles.progress.gathering", count=len(pairs)), file=sys.stderr)
    return Examples.gather(pairs, checklists, features)


def refit(data: Path, out: Path, library: Library, name: str, load: Loader, readings: Path) -> Iterator[Path]:
    """Write the evidence profile and those that build on it: for grids, records, and the model `name` if any.

    All are calibrated on species that the range model has not seen. Only the saved one learns those too.
    """
    features = Features(library)
    examples = gather_examples(data, features)
    ranges = range_models(examples, library.gazetteer)
    model = fit_evidence(examples, ranges, features)
    held_out = [pair for pair in examples.pairs if fold_of(pair.taxon) == CALIBRATION_FOLD]
    scores = _scores(held_out, model.predict(*taxa_and_places(held_out), features).log_odds)
    final = replace(model, ranges=range_model.train(examples.checklists, examples.bags, library.gazetteer))
    base = profile.save_evidence(final, out / profile.EVIDENCE_FILE, _contents(examples.pairs) | scores)
    yield base

    grids, pairs = fit_grids(examples, model, ranges, features)
    yield profile.save_grids(grids, out / profile.GRIDS_FILE, base, _contents(pairs))

    # The trees learned from the fitting species, and the range model from those of every checklist.
    learned = [pair.taxon for pair in examples.pairs if fold_of(pair.taxon) != CALIBRATION_FOLD]
    learned += [checklist.taxon for checklist in examples.checklists]
    yield profile.save_species(learned, out / profile.SPECIES_FILE, base)

    if (data / "records").is_dir():
        records, pairs = fit_records(data, examples, model, features)
        yield profile.save_records(records, out / profile.RECORDS_FILE, base, _contents(pairs))

    if name:
        pairs = labelled.sample_for_readings(examples.pairs, QUOTAS)
        taxa, places = taxa_and_places(pairs)
        taken = stored_readings(list(map(Query.about, taxa, places, strict=True)), name, readings, load)
        measured = MeasuredPairs(pairs, model.predict(taxa, places, features), taken, sources=[])
        fitted = fit_confidence(measured, name, measured.usable_measures(True), prior_variance=PRIOR_VARIANCE)
        scores = _scores(pairs, fitted.judge(taxa, places, measured.evidence, taken).log_odds)
        about = _contents(pairs) | scores | {"precision": "float32"}
        yield profile.save_confidence(fitted, out / profile.confidence_file(name), base, about)


def _contents(pairs: Sequence[Pair]) -> dict[str, Any]:
    return {"pairs": Counter(p.source for p in pairs), "base_rate": round(float(labels(pairs).mean()), 3)}


def _scores(pairs: Sequence[Pair], log_odds: Values) -> dict[str, Any]:
    scores = Scores.of(log_odds, labels(pairs))
    return {
        "evidence": ["Wikipedia leads", "NCBI Taxonomy"],
        "accuracy": round(scores.accuracy, 4),
        "calibration_error": round(scores.calibration_error, 4),
    }
