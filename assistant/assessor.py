"""Assessing claims: gather evidence, take readings, and turn them into a calibrated confidence."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from assistant.assessment import Assessment
from assistant.claims import Claim, Kind
from assistant.explanation import Explainer
from assistant.settings import Settings
from measures import calibration, profile
from measures.evidence.features import Features
from measures.evidence.model import Evidence
from measures.evidence.objections import objections
from measures.language.reading import Query, Reading
from retrieval.errors import UnusableInputError
from retrieval.library import open_library
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

REMEMBERED_READINGS = 5_000


@dataclass(frozen=True)
class Docket:
    """Claims that are weighed together, with their evidence."""

    claims: list[Claim]
    taxa: list[Taxon]
    places: list[Place]
    """A city stands in as the place that contains it."""
    evidence: Evidence
    readings: Sequence[Reading] = ()


class Assessor:
    def __init__(self, settings: Settings) -> None:
        self.prior = settings.prior
        evidence_file = profile.find(profile.EVIDENCE_FILE, settings.data_dir)
        if evidence_file is None:
            raise UnusableInputError("The evidence profile is missing. Reinstall Surefinch.")
        self.evidence_model = profile.load_evidence(evidence_file)
        self.confidence_model = None
        self._model_name = settings.model
        if not settings.quick:
            confidence_file = profile.find(profile.confidence_file(settings.model), settings.data_dir)
            if confidence_file is None:
                raise UnusableInputError(
                    f"The model {settings.model} has no profile, so its answers cannot be calibrated. "
                    "Fit one with “surefinch refit”, or use --quick."
                )
            self.confidence_model = profile.load_confidence(confidence_file, evidence_file)
        self.library = open_library(settings.data_dir)
        self.features = Features(self.library)
        self.explainer = Explainer(self.features)
        self._loading = threading.Lock()
        self.read: Callable[[Query], Reading] | None = None
        """Takes the language model's reading of a claim. The model is loaded when first needed."""

    def load_language_model(self) -> Callable[[Query], Reading]:
        with self._loading:
            if self.read is None:
                from measures.language.local import LocalModel

                self.read = lru_cache(REMEMBERED_READINGS)(LocalModel(self._model_name).read)
            return self.read

    def gather(self, claims: Sequence[Claim]) -> list[Docket]:
        """Evidence for the claims that can be assessed. Questions of nativeness are weighed apart."""
        dockets = []
        for native in (False, True):
            rows = [
                (claim, claim.taxon, place)
                for claim in dict.fromkeys(claims)
                if claim.kind is Kind.OCCURRENCE
                and claim.native_only == native
                and claim.taxon
                and claim.place
                if (place := _assessed_as(claim.place))
            ]
            if rows:
                some, taxa, places = map(list, zip(*rows, strict=True))
                dockets.append(
                    Docket(some, taxa, places, self.evidence_model.weigh(taxa, places, self.features, native))
                )
        return dockets

    def consult(self, docket: Docket) -> Docket:
        """Add the language model's readings."""
        read = self.load_language_model()
        return replace(
            docket, readings=[read(query) for query in map(Query.about, docket.taxa, docket.places)]
        )

    def conclude(self, claims: Sequence[Claim], dockets: Sequence[Docket], explain: bool) -> list[Assessment]:
        """One assessment for each claim. Reasons cost more than the rest, so are given only on request."""
        assessed = {a.claim: a for docket in dockets for a in self._assessments(docket, explain)}
        return [assessed.get(claim) or self.explainer.unassessed(claim) for claim in claims]

    def _assessments(self, docket: Docket, explain: bool) -> list[Assessment]:
        evidence, influences = docket.evidence, {}
        log_odds = evidence.log_odds
        if self.confidence_model and docket.readings:
            judgement = self.confidence_model.judge(docket.taxa, docket.places, evidence, docket.readings)
            log_odds, influences = judgement.log_odds, judgement.influences
        log_odds = with_prior(log_odds, self.prior)
        raised = objections(evidence.columns, docket.claims[0].native_only)
        objection = np.where(log_odds > 0, np.select(list(raised.values()), list(raised), ""), "")
        log_odds = np.where(objection != "", calibration.UNDECIDED, log_odds)

        assessments = []
        for row, (claim, place) in enumerate(zip(docket.claims, docket.places, strict=True)):
            present, confidence = bool(log_odds[row] > 0), round(float(expit(abs(log_odds[row]))), 4)
            assessment = self.explainer.cited(Assessment(claim, present, confidence), place, evidence, row)
            if place != claim.place and present:
                assessment = self.explainer.too_small(assessment, place)
            elif explain:
                pushes = self.evidence_model.influences(evidence, row)
                pushes |= {family: float(values[row]) for family, values in influences.items()}
                reading = docket.readings[row] if docket.readings else None
                assessment = self.explainer.reasoned(assessment, place, evidence, row, pushes, reading)
                if objection[row]:
                    assessment = self.explainer.objected(assessment, objection[row])
            assessments.append(assessment)
        return assessments


def with_prior(log_odds: NDArray[np.floating], prior: float) -> NDArray[np.floating]:
    """Bayes' rule, from the even base rate of the fitting pairs to another."""
    if prior == 0.5:
        return log_odds
    ceiling = logit(calibration.HIGHEST_CONFIDENCE)
    return np.clip(log_odds + logit(prior), -ceiling, ceiling)


def _assessed_as(place: Place) -> Place | None:
    """A locality inherits absence from the place that contains it. Seas cannot be assessed."""
    shape = next(outer for outer in place.ancestry() if outer.level is not Level.LOCALITY)
    return None if shape.level is Level.SEA else shape
