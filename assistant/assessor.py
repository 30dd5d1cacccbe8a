"""Assessing occurrence: gather evidence, take readings, and turn them into a calibrated confidence."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from math import exp
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from assistant.assessment import Assessment
from assistant.claims import Claim, Kind
from assistant.explaining.case import Case, remark
from assistant.explaining.pages import Pages
from assistant.settings import EVEN, Settings
from assistant.wording import SAY, place_called
from measures import calibration, profile, profile_file
from measures.evidence.features import Features
from measures.evidence.grid import GridModel
from measures.evidence.model import Evidence
from measures.evidence.objections import objections
from measures.language.reading import Query, Reading
from retrieval.errors import UnusableInputError
from retrieval.library import open_library
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

if TYPE_CHECKING:
    from measures.language.local import LocalModel

REMEMBERED_READINGS = 5_000
GRID_PRIOR = 0.2
"""Pairs that are present this seldom are taken for a grid."""


@dataclass(frozen=True)
class Docket:
    """Claims that are weighed together, with their evidence."""

    claims: list[Claim]
    taxa: list[Taxon]
    places: list[Place]
    """A city stands in as the place that contains it."""
    evidence: Evidence
    readings: Sequence[Reading] = ()

    @property
    def on_grid(self) -> bool:
        return self.claims[0].on_grid


class Assessor:
    def __init__(self, settings: Settings) -> None:
        self.prior = settings.prior
        evidence_file = profile_file.find(profile.EVIDENCE_FILE, settings.data_dir)
        if evidence_file is None:
            raise UnusableInputError("The evidence profile is missing. Reinstall Surefinch.")
        self.evidence_model = profile.load_evidence(evidence_file)
        self._evidence_file = evidence_file
        self.confidence_model = None
        self._model_name = settings.model
        if not settings.quick:
            confidence_file = profile_file.find(profile.confidence_file(settings.model), settings.data_dir)
            if confidence_file is None:
                raise UnusableInputError(
                    f"The model {settings.model} has no profile, so its answers cannot be calibrated. "
                    "Fit one with “surefinch refit”, or use --quick."
                )
            self.confidence_model = profile.load_confidence(confidence_file, evidence_file)
        self.library = open_library(settings.data_dir)
        self.features = Features(self.library)
        self.pages = Pages(self.features)
        self._loading = threading.Lock()
        self._language_model: LocalModel | None = None
        self.read: Callable[[Query], Reading] = lru_cache(REMEMBERED_READINGS)(
            lambda query: self.language_model().read(query)
        )

    @cached_property
    def grid_model(self) -> GridModel:
        if not (path := self._evidence_file.with_name(profile.GRIDS_FILE)).exists():
            raise UnusableInputError(
                f"Maps and lists need the profile {path}. Fit it with “surefinch refit”."
            )
        return profile.load_grids(path, self._evidence_file)

    def language_model(self) -> LocalModel:
        """It is loaded when first needed."""
        with self._loading:
            if self._language_model is None:
                from measures.language.local import LocalModel

                self._language_model = LocalModel(self._model_name)
            return self._language_model

    def gather(self, claims: Sequence[Claim]) -> list[Docket]:
        """Evidence for the claims that can be assessed. Nativeness and grids are weighed apart."""
        dockets = []
        for native, on_grid in product((False, True), repeat=2):
            rows = [
                (claim, claim.taxon, place)
                for claim in dict.fromkeys(claims)
                if claim.kind is Kind.OCCURRENCE
                and (claim.native_only, claim.on_grid) == (native, on_grid)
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
        return replace(
            docket, readings=[self.read(query) for query in map(Query.about, docket.taxa, docket.places)]
        )

    def conclude(self, claims: Sequence[Claim], dockets: Sequence[Docket], explain: bool) -> list[Assessment]:
        """One assessment for each claim. Reasons cost more than the rest, so are given only on request."""
        assessed = {a.claim: a for docket in dockets for a in self._assessments(docket, explain)}
        return [assessed.get(claim) or self._unassessed(claim) for claim in claims]

    def _assessments(self, docket: Docket, explain: bool) -> list[Assessment]:
        evidence, influences = docket.evidence, {}
        log_odds = evidence.log_odds
        if self.confidence_model and docket.readings:
            judgement = self.confidence_model.judge(docket.taxa, docket.places, evidence, docket.readings)
            log_odds, influences = judgement.log_odds, judgement.influences
        log_odds = self._at_base_rate(docket, log_odds)
        raised = objections(evidence.columns, docket.claims[0].native_only)
        objection = np.where(log_odds > 0, np.select(list(raised.values()), list(raised), ""), "")
        log_odds = np.where(objection != "", calibration.UNDECIDED, log_odds)

        assessments = []
        for row, claim in enumerate(docket.claims):
            case = Case(docket.taxa[row], docket.places[row], evidence, row, self.pages)
            assessment = self._assessment(claim, case, float(log_odds[row]))
            if explain and not claim.on_grid and claim.place and assessment.present is not None:
                pushes = self.evidence_model.influences(evidence, row)
                pushes |= {family: float(values[row]) for family, values in influences.items()}
                reasons = case.reasons(claim.place, assessment.present, pushes, objection[row])
                said = remark(docket.readings[row], pushes) if docket.readings else ""
                assessment = replace(
                    assessment,
                    reasons=tuple(dict.fromkeys(reasons)),
                    remark=said,
                    workings=case.workings(docket.readings[row] if docket.readings else None),
                )
            assessments.append(assessment)
        return assessments

    def _at_base_rate(self, docket: Docket, log_odds: NDArray[np.floating]) -> NDArray[np.floating]:
        """No grid was calibrated with the language model, so there it can only lower confidence."""
        if not docket.on_grid and self.prior > GRID_PRIOR:
            return with_prior(log_odds, self.prior)
        grid = self.grid_model.log_odds(docket.taxa, docket.places, docket.evidence, self.evidence_model)
        if not docket.on_grid:  # A lower prior never makes presence likelier.
            grid = np.minimum(grid, docket.evidence.log_odds)
        doubt = np.minimum(np.sign(grid) * (log_odds - docket.evidence.log_odds), 0)
        return np.sign(grid) * np.maximum(np.abs(grid) + doubt, np.abs(grid) * calibration.UNDECIDED)

    def _assessment(self, claim: Claim, case: Case, log_odds: float) -> Assessment:
        sources = self.pages.sources(case.taxon, None if claim.on_grid else case.place)
        if (
            claim.place and claim.place != case.place and log_odds > 0
        ):  # A county's "yes" says nothing of a city.
            names = {"place": place_called(claim.place), "container": place_called(case.place)}
            instead = f"Does {case.taxon.name} live in {self.library.places.unambiguous(case.place)}?"
            missing = SAY["missing"]["locality"].format(**names)
            return Assessment(claim, sources=sources, missing=(missing,), instead=(instead,))
        confidence = round(1 / (1 + exp(-abs(log_odds))), 4)
        if claim.on_grid:
            return Assessment(claim, log_odds > 0, confidence, sources=sources)
        return Assessment(
            claim,
            present=log_odds > 0,
            confidence=confidence,
            elsewhere=self.pages.elsewhere(case.taxon),
            missing=tuple(case.missing()),
            sources=sources,
        )

    def _unassessed(self, claim: Claim) -> Assessment:
        """A claim that gets a question or a refusal. Its taxon's page may still be of use."""
        sources = self.pages.sources(claim.taxon, None) if claim.taxon else ()
        missing = (SAY["missing"]["sea"],) if claim.kind is Kind.OCCURRENCE else ()
        return Assessment(claim, sources=sources, missing=missing)


def with_prior(log_odds: NDArray[np.floating], prior: float) -> NDArray[np.floating]:
    """Bayes' rule, from the even base rate of the fitting pairs to another."""
    if prior == EVEN:
        return log_odds
    ceiling = logit(calibration.HIGHEST_CONFIDENCE)
    return np.clip(log_odds + logit(prior), -ceiling, ceiling)


def _assessed_as(place: Place) -> Place | None:
    """A locality inherits absence from the place that contains it. Seas cannot be assessed."""
    shape = next(outer for outer in place.ancestry() if outer.level is not Level.LOCALITY)
    return None if shape.level is Level.SEA else shape
