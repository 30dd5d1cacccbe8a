"""From evidence to the log-odds that each taxon lives in its place. `score` lists the steps in order."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
from scipy.special import logit

from assistant.pipelines.occurrence.evidence import EvidenceBatch
from assistant.pipelines.occurrence.profiles import Profiles
from assistant.settings import EVEN
from measures import calibration
from measures.arrays import Mask, Names, Values
from measures.occurrence.confidence import ConfidenceModel
from measures.occurrence.features import Features
from measures.occurrence.objections import contradicted, highest_log_odds, merely_doubted, objections
from measures.occurrence.strata import FROM_SOURCES, domain

GRID_PRIOR = 0.2
"""Pairs that are present this seldom are scored as the cells of a map are."""


class Step(StrEnum):
    EVIDENCE = "evidence model"
    CONFIDENCE = "confidence model"
    BASE_RATE = "base rate"
    OBJECTIONS = "objections"


@dataclass
class Scoring:
    """The record of a scoring. Each array has a row for each pair."""

    after: dict[Step, Values] = field(default_factory=dict)
    """The log-odds of presence after each step, in order."""
    influences: dict[str, Values] = field(default_factory=dict)
    """How far each family of the confidence model's measures moved a pair towards "present"."""
    objection: Names = field(default_factory=lambda: np.array([], str))
    """The name of the objection that holds an answer down, or an empty string."""

    @property
    def log_odds(self) -> Values:
        """The result of the latest step."""
        return next(reversed(self.after.values()))


def score(batch: EvidenceBatch, profiles: Profiles, features: Features, prior: float) -> Scoring:
    """`prior` is the share of such pairs that is expected to be present."""
    scoring = Scoring()
    after = scoring.after

    # 1. The evidence model has weighed all that the pages and the sources say of each pair.
    after[Step.EVIDENCE] = batch.evidence.log_odds

    # 2. A confidence model, where one covers the pair, weighs that with the measures of uncertainty.
    after[Step.CONFIDENCE], scoring.influences = _by_confidence(batch, profiles, features)

    # 3. Both were calibrated on pairs of which half are present. On a map, far fewer are.
    after[Step.BASE_RATE] = before = _at_base_rate(batch, scoring.log_odds, profiles, prior)

    # 4. What no fitted model could learn limits the confidence, and never turns the answer.
    raised = objections(batch.evidence)
    capped = np.minimum(before, highest_log_odds(raised))
    opposed = contradicted(capped, batch.taxa, batch.places, batch.results, batch.evidence)
    doubted = merely_doubted(batch.taxa, batch.places, features, batch.results, batch.evidence)
    after[Step.OBJECTIONS] = np.where(opposed | doubted, capped * calibration.UNDECIDED, capped)
    first = np.select(list(raised.values()), list(raised), "")
    scoring.objection = np.select([opposed, doubted, capped < before], ["contradicted", "doubted", first], "")
    return scoring


def covers(model: ConfidenceModel, batch: EvidenceBatch) -> Mask:
    """The pairs that are like those that a confidence model was calibrated on."""
    covered = model.own_records | ~np.isin(batch.evidence.strata, FROM_SOURCES)
    if model.domains is not None:
        covered &= np.isin(list(map(domain, batch.taxa, batch.places, strict=True)), model.domains)
    return covered


def _by_confidence(
    batch: EvidenceBatch, profiles: Profiles, features: Features
) -> tuple[Values, dict[str, Values]]:
    """The log-odds from the first confidence model that covers each pair, and each family's influence."""
    size, readings = len(batch.taxa), batch.readings
    log_odds, waiting = batch.evidence.log_odds.copy(), np.ones(size, bool)
    influences: dict[str, Values] = defaultdict(lambda: np.zeros(size))
    for model in profiles.usable(batch.results.consulted):
        if model.language_model and not (readings and readings[0].sampled == model.sampled):
            continue
        if batch.on_grid and not readings:  # The labels are of pairs that were asked about.
            continue
        if not (rows := np.flatnonzero(waiting & covers(model, batch)).tolist()):
            continue
        taxa, places = [batch.taxa[row] for row in rows], [batch.places[row] for row in rows]
        evidence = batch.evidence.subset(np.array(rows))
        if model.sources:
            columns = features.records.columns(batch.results, taxa, places, model.sources)
            evidence = replace(evidence, columns=evidence.columns | columns)
        judgement = model.judge(
            taxa, places, evidence, [readings[row] for row in rows if model.language_model]
        )
        log_odds[rows], waiting[rows] = judgement.log_odds, False
        for family, shap_values in judgement.influences.items():
            influences[family][rows] = shap_values
    return log_odds, dict(influences)


def _at_base_rate(batch: EvidenceBatch, log_odds: Values, profiles: Profiles, prior: float) -> Values:
    """Move to another base rate: by Bayes' rule, or for rare presences by the model fitted on grids."""
    if not batch.on_grid and prior > GRID_PRIOR:
        return with_prior(log_odds, prior)
    single = batch.evidence.log_odds
    grid = profiles.grids.log_odds(batch.taxa, batch.places, batch.evidence, profiles.evidence.generalist)
    # A lower base rate never turns a "no" into a "yes", and a map or a list never turns either answer.
    opposite = (grid * single < 0) & ((single < 0) | batch.on_grid)
    grid = np.where(opposite, single * calibration.UNDECIDED, grid)
    # No grid was calibrated with the confidence model, so that can only lower a grid's confidence.
    doubt = np.minimum(np.sign(grid) * (log_odds - single), 0)
    return np.sign(grid) * np.maximum(np.abs(grid) + doubt, np.abs(grid) * calibration.UNDECIDED)


def with_prior(log_odds: Values, prior: float) -> Values:
    """Bayes' rule, from the even base rate of the fitting pairs to another."""
    if prior == EVEN:
        return log_odds
    ceiling = logit(calibration.HIGHEST_CONFIDENCE)
    return np.clip(log_odds + logit(prior), -ceiling, ceiling)
