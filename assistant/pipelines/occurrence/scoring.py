"""From a docket to calibrated log-odds of presence, one step after another."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from assistant.pipelines.occurrence.evidence import EvidenceBatch
from assistant.pipelines.occurrence.profiles import Profiles
from assistant.settings import EVEN
from measures import calibration
from measures.occurrence.evidence_model import domain
from measures.occurrence.objections import highest_log_odds, objections
from measures.occurrence.record_features import RecordFeatures
from measures.occurrence.uncertainty import BY_NAME, OWN_RECORDS

Values = NDArray[np.floating]
GRID_PRIOR = 0.2
"""Pairs that are present this seldom are taken for a grid."""
OUTWEIGHED = ("unlisted", "overseas", "marine")
"""The objections that records or a checklist can overcome."""


@dataclass(frozen=True)
class Scored:
    log_odds: Values
    without_records: Values
    influences: dict[str, Values]
    """How far each family of measures moved each claim towards "present"."""
    objection: NDArray[np.str_]


def score(docket: EvidenceBatch, profiles: Profiles, record_features: RecordFeatures, prior: float) -> Scored:
    judged, influences, own_records = _judged(docket, profiles, record_features)
    raised = objections(docket.evidence.columns, docket.native_only)
    objection = np.select(list(raised.values()), list(raised), "")
    highest = highest_log_odds(raised)
    before = np.minimum(_at_base_rate(docket, judged, profiles, prior), highest)
    after = before
    if docket.findings.speakers:
        columns = record_features.columns(docket.findings, docket.taxa, docket.places)
        single = np.minimum(
            docket.evidence.log_odds, np.where(np.isin(objection, ("", "unlisted")), np.inf, 0)
        )
        after = profiles.records.update(before, single, columns, _domains(docket), docket.native_only)
        after = np.where(own_records, calibration.no_surer(after, before), after)  # Not counted twice.
        firm = np.any([rows for name, rows in raised.items() if name not in OUTWEIGHED], axis=0)
        after = np.where(firm, np.minimum(after, calibration.UNDECIDED), after)
    objected = (after > 0) & (np.abs(after - highest) <= calibration.UNDECIDED)
    return Scored(after, before, influences, np.where(objected, objection, ""))


def _domains(docket: EvidenceBatch) -> NDArray[np.str_]:
    return np.array(list(map(domain, docket.taxa, docket.places)))


def _judged(
    docket: EvidenceBatch, profiles: Profiles, record_features: RecordFeatures
) -> tuple[Values, dict[str, Values], NDArray[np.bool_]]:
    """Each pair by the first confidence profile that covers it, and whether that weighed its records."""
    size, readings = len(docket.claims), docket.readings
    log_odds, waiting, own_records = (
        docket.evidence.log_odds.copy(),
        np.ones(size, bool),
        np.zeros(size, bool),
    )
    influences: dict[str, Values] = defaultdict(lambda: np.zeros(size))
    for model in profiles.usable(docket.findings.consulted):
        if model.language_model and not (readings and readings[0].sampled == model.sampled):
            continue
        covered = waiting.copy()
        if model.domains is not None:  # Its labels were of presence, and of pairs that were asked about.
            covered &= np.isin(_domains(docket), model.domains) & (not docket.native_only)
            covered &= bool(readings) or not docket.on_grid
        if rows := np.flatnonzero(covered).tolist():
            taxa, places = [docket.taxa[row] for row in rows], [docket.places[row] for row in rows]
            evidence = docket.evidence.subset(np.array(rows))
            outside = (
                record_features.columns(docket.findings, taxa, places, model.sources) if model.sources else {}
            )
            judgement = model.judge(
                taxa,
                places,
                replace(evidence, columns=evidence.columns | outside),
                [readings[row] for row in rows if model.language_model],
            )
            log_odds[rows], waiting[rows] = judgement.log_odds, False
            own_records[rows] = any(BY_NAME[name].family == OWN_RECORDS for name in model.measures)
            for family, shap_values in judgement.influences.items():
                influences[family][rows] = shap_values
    return log_odds, dict(influences), own_records


def _at_base_rate(docket: EvidenceBatch, log_odds: Values, profiles: Profiles, prior: float) -> Values:
    """No grid was calibrated with the language model, so there it can only lower confidence."""
    if not docket.on_grid and prior > GRID_PRIOR:
        return with_prior(log_odds, prior)
    grid = profiles.grids.log_odds(docket.taxa, docket.places, docket.evidence, profiles.evidence)
    if not docket.on_grid:  # A lower prior never makes presence likelier.
        grid = np.minimum(grid, docket.evidence.log_odds)
    doubt = np.minimum(np.sign(grid) * (log_odds - docket.evidence.log_odds), 0)
    return np.sign(grid) * np.maximum(np.abs(grid) + doubt, np.abs(grid) * calibration.UNDECIDED)


def with_prior(log_odds: Values, prior: float) -> Values:
    """Bayes' rule, from the even base rate of the fitting pairs to another."""
    if prior == EVEN:
        return log_odds
    ceiling = logit(calibration.HIGHEST_CONFIDENCE)
    return np.clip(log_odds + logit(prior), -ceiling, ceiling)
