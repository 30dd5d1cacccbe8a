"""Fitting the occurrence profiles from a folder of labelled data."""

import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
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
from measures.training.confidence import fit_confidence
from measures.training.evidence import fit_evidence
from measures.training.examples import gather_examples
from measures.training.grids import fit_grids
from measures.training.measured import MeasuredPairs
from measures.training.networks import EVERY_SPECIES, fit_networks
from measures.training.origin import fit_origin
from measures.training.pairs import CALIBRATION_FOLD, FOLDS, Pair, fold_of, labels, taxa_and_places
from retrieval.sources.registry import Sources

QUOTAS = tomllib.loads(Path(__file__).with_name("quotas.toml").read_text(encoding="utf-8"))
PRIOR_VARIANCE = 0.001
"""Small, as the confidence model starts from log-odds that were calibrated on fifty times as many rows."""


def refit(data: Path, out: Path, sources: Sources, name: str, load: Loader, readings: Path) -> Iterator[Path]:
    """Write the evidence profile and those that build on it: for grids, origin, and the model `name` if any.

    All are calibrated on species that the networks have not seen. Only the saved ones learn those too.
    """
    features, examples = Features(sources.library), gather_examples(data, sources)
    networks = fit_networks(examples, features)
    examples = examples.with_networks({fold: networks[fold] for fold in range(FOLDS)})
    model = fit_evidence(examples, networks[CALIBRATION_FOLD])
    every = list(compress(examples.pairs, examples.pages_only))
    held_out = [pair for pair in every if fold_of(pair.taxon) == CALIBRATION_FOLD]
    scores = _scores(held_out, model.predict(*taxa_and_places(held_out), features).log_odds)
    evidence = [source.describe() for source in sources.current()]
    about = (
        _contents(every) | scores | {"evidence": ["Wikipedia leads", "NCBI Taxonomy", *map(str, evidence)]}
    )
    base = profile.save_evidence(
        replace(model, networks=networks[EVERY_SPECIES]), out / profile.EVIDENCE_FILE, about
    )
    yield base

    grids, pairs = fit_grids(examples, model, networks, features)
    yield profile.save_grids(grids, out / profile.GRIDS_FILE, base, _contents(pairs))

    origin, _ = fit_origin(examples, model.least_spread)
    pairs = [pair for pair in every if pair.native is not None]
    yield profile.save_origin(origin, out / profile.ORIGIN_FILE, base, _contents(pairs))

    # The trees learned from the fitting species, and the networks from those of every checklist.
    learned = [pair.taxon for pair in every if fold_of(pair.taxon) != CALIBRATION_FOLD]
    learned += [c.taxon for c in (*examples.checklists, *examples.introductions) if c.present]
    yield profile.save_species(learned, out / profile.SPECIES_FILE, base)

    if name:
        pairs = labelled.sample_for_readings(every, QUOTAS)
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
        "accuracy": round(scores.accuracy, 4),
        "calibration_error": round(scores.calibration_error, 4),
    }
