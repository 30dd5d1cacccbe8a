"""Fitting a confidence profile for the user's model and sources."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from assistant.assessor import Assessor
from assistant.calibrating.observing import Observed
from measures import profile
from measures.evidence.model import domain
from measures.fitting.confidence import fit_confidence
from measures.fitting.cross_validation import held_out_log_odds
from measures.measure import Needs
from measures.scoring import Scores
from measures.uncertainty import MEASURES, OWN_RECORDS
from retrieval.errors import UnusableInputError
from retrieval.sources import SERVICES

FEWEST_IN_DOMAIN = 100
CLUSTERED_DISCOUNT = 0.75
"""On log-odds. A presence drawn from an import was collected beside its relatives, as others were not."""


def usable_measures(observed: Observed, own_records: bool) -> list[str]:
    """Where the labels were made from the records, a pair's own records are its label and no measure."""
    return [
        measure.name
        for measure in MEASURES
        if (own_records or measure.family != OWN_RECORDS)
        and (observed.sources or measure.needs is not Needs.RECORDS)
        and (observed.readings or measure.needs is not Needs.LANGUAGE_MODEL)
    ]


def calibrate(observed: Observed, assessor: Assessor, own_records: bool) -> tuple[Path, Scores, list[str]]:
    """The profile, its five-fold scores, and the domains that it is valid for."""
    pairs, settings = observed.pairs, assessor.settings
    sizes = Counter(domain(pair.taxon, pair.place) for pair in pairs)
    if not (domains := sorted(name for name, size in sizes.items() if size >= FEWEST_IN_DOMAIN)):
        raise UnusableInputError(
            f"No kind of organism has {FEWEST_IN_DOMAIN} pairs in one kind of place. The most are "
            f"{max(sizes.values())}, for {sizes.most_common(1)[0][0]}."
        )
    taken, measures = (pairs, observed.evidence, observed.readings), usable_measures(observed, own_records)
    model = fit_confidence(*taken, "" if settings.quick else settings.model_id, measures)
    model = replace(model, sources=observed.sources, domains=domains)
    if not own_records and set(observed.sources) - set(SERVICES):
        model = replace(model, curve=model.curve * CLUSTERED_DISCOUNT)
    scores = Scores.of(held_out_log_odds(*taken, measures)[0], np.array([pair.present for pair in pairs]))
    about = {"pairs": sizes, "base_rate": float(scores.present.mean()), "accuracy": scores.accuracy}
    path = settings.data_dir / "profiles" / profile.calibrated_file(model)
    profile.save_confidence(model, path, assessor.profiles.evidence_file, about)
    return path, scores, domains
