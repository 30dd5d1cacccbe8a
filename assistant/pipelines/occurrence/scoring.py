"""From evidence to the log-odds that each taxon lives in its place. `score` lists the steps in order."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from enum import StrEnum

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
"""Pairs that are present this seldom are scored as the cells of a map are."""
OUTWEIGHED = ("unlisted", "overseas", "marine")
"""The objections that records or a checklist can overcome."""


class Step(StrEnum):
    EVIDENCE = "evidence model"
    CONFIDENCE = "confidence model"
    BASE_RATE = "base rate"
    OBJECTIONS = "objections"
    RECORDS = "records and checklists"
    COUNTED_ONCE = "records counted once"
    FIRM_OBJECTIONS = "firm objections"


@dataclass
class Scoring:
    """The record of a scoring. Each array has a row for each pair."""

    after: dict[Step, Values] = field(default_factory=dict)
    """The log-odds of presence after each step that was taken, in order."""
    influences: dict[str, Values] = field(default_factory=dict)
    """How far each family of the confidence model's measures moved a pair towards "present"."""
    objection: NDArray[np.str_] = field(default_factory=lambda: np.array([], str))
    """The name of the objection that holds a "yes" down, or an empty string."""

    @property
    def log_odds(self) -> Values:
        """The result of the latest step."""
        return next(reversed(self.after.values()))


def score(batch: EvidenceBatch, profiles: Profiles, record_features: RecordFeatures, prior: float) -> Scoring:
    """`prior` is the share of such pairs that is expected to be present."""
    scoring = Scoring()
    after = scoring.after

    # 1. The evidence model has judged each pair by the pages of the taxon and of its relatives.
    after[Step.EVIDENCE] = batch.evidence.log_odds

    # 2. A confidence model, where one covers the pair, weighs that with the measures of uncertainty.
    after[Step.CONFIDENCE], scoring.influences, used_records = _by_confidence(
        batch, profiles, record_features
    )

    # 3. Both were calibrated on pairs of which half are present. On a map, far fewer are.
    after[Step.BASE_RATE] = _at_base_rate(batch, scoring.log_odds, profiles, prior)

    # 4. What no fitted model could learn, such as extinction, caps a "yes".
    raised = objections(batch.evidence.columns, batch.native_only)
    first_objection, cap = np.select(list(raised.values()), list(raised), ""), highest_log_odds(raised)
    after[Step.OBJECTIONS] = np.minimum(scoring.log_odds, cap)

    if batch.results.contributors:
        # 5. Records, checklists and documents update the result.
        columns = record_features.columns(batch.results, batch.taxa, batch.places)
        is_doubted = ~np.isin(first_objection, ("", "unlisted"))
        from_pages = np.minimum(after[Step.EVIDENCE], np.where(is_doubted, 0, np.inf))
        after[Step.RECORDS] = profiles.records.update(
            scoring.log_odds, from_pages, columns, _domains(batch), batch.native_only
        )

        # 6. If step 2 already weighed a pair's records, step 5 can only have made it less sure.
        no_surer = calibration.no_surer(scoring.log_odds, after[Step.OBJECTIONS])
        after[Step.COUNTED_ONCE] = np.where(used_records, no_surer, scoring.log_odds)

        # 7. Old records do not bring back an extinct species, or make an introduced one native.
        firm = np.any([rows for name, rows in raised.items() if name not in OUTWEIGHED], axis=0)
        after[Step.FIRM_OBJECTIONS] = np.minimum(
            scoring.log_odds, np.where(firm, calibration.UNDECIDED, np.inf)
        )

    at_cap = (scoring.log_odds > 0) & (np.abs(scoring.log_odds - cap) <= calibration.UNDECIDED)
    scoring.objection = np.where(at_cap, first_objection, "")
    return scoring


def _domains(batch: EvidenceBatch) -> NDArray[np.str_]:
    return np.array(list(map(domain, batch.taxa, batch.places, strict=True)))


def _by_confidence(
    batch: EvidenceBatch, profiles: Profiles, record_features: RecordFeatures
) -> tuple[Values, dict[str, Values], NDArray[np.bool_]]:
    """Judge each pair by the first confidence model that covers it.

    Return the log-odds, each family's influence, and whether the model weighed the pair's own records.
    """
    size, readings = len(batch.taxa), batch.readings
    log_odds = batch.evidence.log_odds.copy()
    waiting, used_records = np.ones(size, bool), np.zeros(size, bool)
    influences: dict[str, Values] = defaultdict(lambda: np.zeros(size))
    for model in profiles.usable(batch.results.consulted):
        if model.language_model and not (readings and readings[0].sampled == model.sampled):
            continue
        covered = waiting.copy()
        if model.domains is not None:  # A user's labels are of presence, and of pairs that were asked about.
            covered &= np.isin(_domains(batch), model.domains) & (not batch.native_only)
            covered &= bool(readings) or not batch.on_grid
        if not (rows := np.flatnonzero(covered).tolist()):
            continue
        taxa, places = [batch.taxa[row] for row in rows], [batch.places[row] for row in rows]
        evidence = batch.evidence.subset(np.array(rows))
        if model.sources:
            columns = record_features.columns(batch.results, taxa, places, model.sources)
            evidence = replace(evidence, columns=evidence.columns | columns)
        judgement = model.judge(
            taxa, places, evidence, [readings[row] for row in rows if model.language_model]
        )
        log_odds[rows], waiting[rows] = judgement.log_odds, False
        used_records[rows] = any(BY_NAME[name].family == OWN_RECORDS for name in model.measures)
        for family, shap_values in judgement.influences.items():
            influences[family][rows] = shap_values
    return log_odds, dict(influences), used_records


def _at_base_rate(batch: EvidenceBatch, log_odds: Values, profiles: Profiles, prior: float) -> Values:
    """Move to another base rate: by Bayes' rule, or for rare presences by the model fitted on grids."""
    if not batch.on_grid and prior > GRID_PRIOR:
        return with_prior(log_odds, prior)
    grid = profiles.grids.log_odds(batch.taxa, batch.places, batch.evidence, profiles.evidence)
    if not batch.on_grid:  # A lower prior never makes presence likelier.
        grid = np.minimum(grid, batch.evidence.log_odds)
    # No grid was calibrated with the confidence model, so that can only lower a grid's confidence.
    doubt = np.minimum(np.sign(grid) * (log_odds - batch.evidence.log_odds), 0)
    return np.sign(grid) * np.maximum(np.abs(grid) + doubt, np.abs(grid) * calibration.UNDECIDED)


def with_prior(log_odds: Values, prior: float) -> Values:
    """Bayes' rule, from the even base rate of the fitting pairs to another."""
    if prior == EVEN:
        return log_odds
    ceiling = logit(calibration.HIGHEST_CONFIDENCE)
    return np.clip(log_odds + logit(prior), -ceiling, ceiling)
