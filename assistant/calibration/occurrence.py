"""Fitting a confidence profile for the user's model and sources, and refitting it after an upgrade."""

from __future__ import annotations

import sys
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from assistant.calibration.comparison import Comparison
from assistant.calibration.observed import Observed
from assistant.pipelines.occurrence.profiles import Profiles
from measures import profile_file
from measures.measure import Needs
from measures.metrics import Scores
from measures.occurrence import profile
from measures.occurrence.confidence import ConfidenceModel, within_guards
from measures.occurrence.evidence_model import domain
from measures.occurrence.features import Features
from measures.occurrence.objections import highest_log_odds, objections
from measures.occurrence.uncertainty import MEASURES, OWN_RECORDS
from measures.training.confidence import fit_confidence
from measures.training.cross_validation import held_out_log_odds
from retrieval.errors import UnusableInputError
from retrieval.sources.registry import SERVICES

FEWEST_IN_DOMAIN = 100
CLUSTERED_DISCOUNT = 0.75
"""On log-odds. A presence drawn from an import was collected beside its relatives, as others were not."""
COPIED = 0.95
"""Real records miss presences and hold strays. Labels that follow them this closely came from them."""


@dataclass(frozen=True)
class Fitted:
    observed: Observed
    own_records: bool
    model: ConfidenceModel
    scores: Scores
    """Five-fold by species, on the pairs that it covers."""
    comparison: Comparison

    def save(self, path: Path, evidence: Path) -> None:
        about = {
            "pairs": Counter(domain(pair.taxon, pair.place) for pair in self.observed.pairs),
            "base_rate": float(np.mean([pair.present for pair in self.observed.pairs])),
            "accuracy": self.scores.accuracy,
            "own_records": self.own_records,
            "in_use": self.comparison.is_better,
        }
        profile.save_confidence(self.model, path, evidence, about, self.observed.as_arrays())


def follows_records(observed: Observed) -> bool:
    """Whether, among the species that the sources know, "present" just means that they have it there."""
    columns, present = observed.evidence.columns, np.array([pair.present for pair in observed.pairs])
    said = (columns["records.here"] > 0) | (columns["records.listed"] > 0)
    known = {pair.taxon for pair, there in zip(observed.pairs, said, strict=True) if there}
    rows = np.array([pair.taxon in known for pair in observed.pairs])
    sides = [said[rows & (present == side)] == side for side in (True, False)]
    return rows.sum() >= FEWEST_IN_DOMAIN and all(len(agree) and agree.mean() >= COPIED for agree in sides)


def usable_measures(observed: Observed, own_records: bool) -> list[str]:
    """Where the labels were made from the records, a pair's own records are its label and no measure."""
    return [
        measure.name
        for measure in MEASURES
        if (own_records or measure.family != OWN_RECORDS)
        and (observed.sources or measure.needs is not Needs.RECORDS)
        and (observed.readings or measure.needs is not Needs.LANGUAGE_MODEL)
    ]


def fit(observed: Observed, language_model: str, own_records: bool, standing: NDArray[np.floating]) -> Fitted:
    """`standing` has the log-odds that the profiles in use give each pair."""
    pairs, where = observed.pairs, [domain(pair.taxon, pair.place) for pair in observed.pairs]
    sizes = Counter(where)
    if not (domains := sorted(name for name, size in sizes.items() if size >= FEWEST_IN_DOMAIN)):
        raise UnusableInputError(
            f"No kind of organism has {FEWEST_IN_DOMAIN} pairs in one kind of place. The most are "
            f"{max(sizes.values())}, for {sizes.most_common(1)[0][0]}."
        )
    taken, measures = (pairs, observed.evidence, observed.readings), usable_measures(observed, own_records)
    model = fit_confidence(*taken, language_model, measures)
    discount = CLUSTERED_DISCOUNT if not own_records and set(observed.sources) - set(SERVICES) else 1
    model = replace(model, sources=observed.sources, domains=domains, curve=model.curve * discount)
    held_out = within_guards(held_out_log_odds(*taken, measures)[0] * discount, observed.evidence)
    held_out = _past_objections(held_out, observed)
    covered = np.isin(where, domains)
    present, species = np.array([p.present for p in pairs])[covered], np.array([p.taxon.name for p in pairs])
    scores = Scores.of(held_out[covered], present)
    old, new = (expit(log_odds[covered]) - present for log_odds in (standing, held_out))
    comparison = Comparison.of(old, new, species[covered].tolist(), scores.precisions())
    return Fitted(observed, own_records, model, scores, comparison)


def _past_objections(log_odds: NDArray[np.floating], observed: Observed) -> NDArray[np.floating]:
    """A profile is scored as it would be used."""
    return np.minimum(log_odds, highest_log_odds(objections(observed.evidence.columns, native=False)))


def renew(path: Path, profiles: Profiles, features: Features) -> None:
    """Refit a profile on its own rows, over today's shipped models. No model or service is asked."""
    print(f"The shipped models have changed, so I am refitting {path}…", file=sys.stderr)
    header, arrays = profile_file.stored_rows(path)
    observed, own_records = (
        Observed.restored(header, arrays, profiles.evidence, features),
        header["about"]["own_records"],
    )
    standing = _past_objections(observed.evidence.log_odds, observed)
    if own_records and observed.sources:
        where = np.array([domain(pair.taxon, pair.place) for pair in observed.pairs])
        standing = profiles.records.update(standing, standing, observed.evidence.columns, where, False)
    fitted = fit(observed, header["language_model"], own_records, standing)
    fitted.save(path, profiles.evidence_file)
    outcome = (
        "It stays in use" if fitted.comparison.is_better else "It is kept, but the shipped ones now apply"
    )
    print(f"{outcome}. {fitted.comparison}", file=sys.stderr)
