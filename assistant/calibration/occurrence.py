"""Fitting a confidence profile for the user's model and sources, and refitting it after an upgrade."""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from assistant.calibration.comparison import Comparison
from assistant.pipelines.occurrence.profiles import Profiles
from measures import profile_file
from measures.arrays import Values
from measures.metrics import Scores
from measures.occurrence import profile
from measures.occurrence.confidence import ConfidenceModel, within_guards
from measures.occurrence.features import Features
from measures.occurrence.objections import highest_log_odds, objections
from measures.occurrence.strata import domain
from measures.training.confidence import fit_confidence, held_out_log_odds
from measures.training.measured import MeasuredPairs
from measures.training.pairs import labels
from retrieval.errors import UnusableInputError
from retrieval.sources import is_import
from retrieval.sources.registry import Sources
from retrieval.text import Text

FEWEST_IN_DOMAIN = 100
CLUSTERED_DISCOUNT = 0.75
"""Shrinks log-odds fitted on an import's own presences, which were collected beside their relatives."""
COPIED = 0.95
"""Real records miss presences and hold strays. Labels that follow them this closely came from them."""


@dataclass(frozen=True)
class Fitted:
    measured: MeasuredPairs
    own_records: bool
    model: ConfidenceModel
    scores: Scores
    """The model's results on the pairs that it covers, five-fold by species."""
    comparison: Comparison

    def save(self, path: Path, evidence: Path) -> None:
        about = {
            "pairs": Counter(domain(pair.taxon, pair.place) for pair in self.measured.pairs),
            "base_rate": float(np.mean([pair.present for pair in self.measured.pairs])),
            "accuracy": self.scores.accuracy,
            "own_records": self.own_records,
            "in_use": self.comparison.is_better,
        }
        profile.save_confidence(self.model, path, evidence, about, self.measured.as_arrays())


def follows_records(measured: MeasuredPairs) -> bool:
    """Whether, among the species that the sources know, "present" just means that they have it there."""
    columns, present = measured.evidence.columns, labels(measured.pairs)
    recorded = (columns["records.here"] > 0) | (columns["records.listed"] > 0)
    known = {pair.taxon for pair, there in zip(measured.pairs, recorded, strict=True) if there}
    rows = np.array([pair.taxon in known for pair in measured.pairs])
    sides = [recorded[rows & (present == side)] == side for side in (True, False)]
    return int(rows.sum()) >= FEWEST_IN_DOMAIN and all(len(same) and same.mean() >= COPIED for same in sides)


def fit(measured: MeasuredPairs, language_model: str, own_records: bool, in_use: Values) -> Fitted:
    """Fit a profile, and compare it with `in_use`: the log-odds that the present ones give each pair."""
    pairs, where = measured.pairs, [domain(pair.taxon, pair.place) for pair in measured.pairs]
    sizes = Counter(where)
    if not (domains := sorted(name for name, size in sizes.items() if size >= FEWEST_IN_DOMAIN)):
        ((largest, most),) = sizes.most_common(1)
        raise UnusableInputError(
            Text("calibration.errors.few_in_domain", fewest=FEWEST_IN_DOMAIN, most=most, domain=largest)
        )
    measures = measured.usable_measures(own_records)
    model = fit_confidence(measured, language_model, measures)
    discount = CLUSTERED_DISCOUNT if not own_records and any(map(is_import, measured.sources)) else 1
    model = replace(model, sources=measured.sources, domains=domains, curve=model.curve * discount)
    model = replace(model, own_records=own_records and bool(measured.sources))
    held_out = within_guards(held_out_log_odds(measured, measures)[0] * discount, measured.evidence)
    held_out = _capped(held_out, measured)
    covered = np.isin(where, domains)
    present, species = labels(pairs)[covered], np.array([p.taxon.name for p in pairs])
    scores = Scores.of(held_out[covered], present)
    old, new = (expit(log_odds[covered]) - present for log_odds in (in_use, held_out))
    comparison = Comparison.of(old, new, species[covered].tolist(), scores)
    return Fitted(measured, own_records, model, scores, comparison)


def _capped(log_odds: Values, measured: MeasuredPairs) -> Values:
    """Apply the objections, so that a profile is scored as it would be used."""
    return np.minimum(log_odds, highest_log_odds(objections(measured.evidence)))


def renew(path: Path, profiles: Profiles, features: Features, sources: Sources) -> None:
    """Refit a profile on its own rows, over today's shipped models. `sources` are the local ones."""
    print(Text("calibration.refitting.began", path=path), file=sys.stderr)
    header, arrays = profile_file.stored_rows(path)
    measured = MeasuredPairs.restored(header, arrays, profiles.evidence, features, sources)
    own_records = header["about"]["own_records"]
    in_use = _capped(measured.evidence.log_odds, measured)
    fitted = fit(measured, header["language_model"], own_records, in_use)
    fitted.save(path, profiles.evidence_file)
    key = "calibration.refitting.in_use" if fitted.comparison.is_better else "calibration.refitting.set_aside"
    print(Text(key, comparison=fitted.comparison.text), file=sys.stderr)
