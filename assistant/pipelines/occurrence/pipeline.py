"""Assessing occurrence: gather evidence, take readings, and turn them into a calibrated confidence."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from math import exp
from pathlib import Path

from assistant.assessment import Assessment
from assistant.claims import Claim, Kind
from assistant.pipelines import citations
from assistant.pipelines.occurrence.evidence import EvidenceBatch, assessed_as
from assistant.pipelines.occurrence.microbatch import MicroBatcher
from assistant.pipelines.occurrence.pages import Pages
from assistant.pipelines.occurrence.profiles import Profiles
from assistant.pipelines.occurrence.reasons import NOTICEABLE, Case, remark
from assistant.pipelines.occurrence.scoring import Scored, score
from assistant.settings import Settings
from assistant.sources import open_sources
from assistant.wording import SAY, place_called
from measures.llm.models import LanguageModel, load_model
from measures.llm.reading import Query, Reading
from measures.occurrence.features import Features
from measures.occurrence.record_features import NO_PAIR_EVIDENCE, RecordFeatures
from retrieval.library import open_library
from retrieval.sources.http import ServiceDownError

READ_AT_ONCE, REMEMBERED_READINGS = 4, 5_000


class OccurrencePipeline:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.prior = settings, settings.prior
        self.profiles = Profiles(settings, self._renew)  # A damaged one is named before any index is built.
        self.sources = open_sources(settings)
        self.library = self.sources.library
        self.features, self.record_features = Features(self.library), RecordFeatures(self.library)
        self.pages = Pages(self.features)
        self._loading = threading.Lock()
        self._language_model: LanguageModel | None = None
        self.read: Callable[[Sequence[Query]], list[Reading]] = MicroBatcher[Query, Reading](
            lambda queries: self.language_model().read_all(queries), READ_AT_ONCE, REMEMBERED_READINGS
        )

    def _renew(self, path: Path, profiles: Profiles) -> None:
        from assistant.calibration.occurrence import renew  # It imports scikit-learn.

        renew(path, profiles, Features(open_library(self.settings.data_dir)))

    def language_model(self) -> LanguageModel:
        """It is loaded when first needed."""
        with self._loading:
            if self._language_model is None:
                self._language_model = load_model(self.settings.model, self.settings.base_url)
            return self._language_model

    def gather(self, claims: Sequence[Claim], began: float | None = None) -> list[EvidenceBatch]:
        """Evidence for the claims that can be assessed. Nativeness and grids are weighed apart."""
        dockets, wide = [], any(model.sources for model in self.profiles.confidence)
        for native, on_grid in product((False, True), repeat=2):
            rows = [
                (claim, claim.taxon, place)
                for claim in dict.fromkeys(claims)
                if claim.kind is Kind.OCCURRENCE
                and not claim.refusal
                and (claim.native_only, claim.on_grid) == (native, on_grid)
                and claim.taxon
                and claim.place
                if (place := assessed_as(claim.place))
            ]
            if rows:
                some, taxa, places = map(list, zip(*rows, strict=True))
                many = on_grid or any(claim.section for claim in some)
                findings = self.sources.about_pairs(taxa, places, many, wide and not on_grid, began)
                evidence = self.profiles.evidence.predict(taxa, places, self.features, native)
                dockets.append(EvidenceBatch(some, taxa, places, evidence, findings))
        return dockets

    def has_a_say(self, docket: EvidenceBatch) -> bool:
        """A language model with no profile is not asked, as its votes would not count."""
        return any(model.language_model for model in self.profiles.usable(docket.findings.consulted))

    def consult(self, docket: EvidenceBatch) -> EvidenceBatch:
        """Add the language model's readings."""
        queries = map(Query.about, docket.taxa, docket.places) if self.has_a_say(docket) else ()
        try:
            return replace(docket, readings=self.read(list(queries)))
        except ServiceDownError as error:
            return replace(docket, findings=docket.findings.without(error))

    def conclude(
        self, claims: Sequence[Claim], dockets: Sequence[EvidenceBatch], explain: bool
    ) -> list[Assessment]:
        """One assessment for each claim. Reasons cost more than the rest, so are given only on request."""
        assessed = {}
        for docket in dockets:
            weighed = score(docket, self.profiles, self.record_features, self.prior)
            cautions, anything = citations.outages(docket.findings.missing), docket.findings.speakers
            for row, claim in enumerate(docket.claims):
                taxon, place = docket.taxa[row], docket.places[row]
                said = (
                    self.record_features.pair_evidence(docket.findings, taxon, place)
                    if anything
                    else NO_PAIR_EVIDENCE
                )
                own = (*cautions, *citations.outdated(said, docket.findings.outdated))
                case = Case(taxon, place, docket.evidence, row, self.pages, said)
                assessment = self._assessment(claim, case, float(weighed.log_odds[row]), own)
                if explain and not claim.on_grid and assessment.present is not None:
                    assessment = self._explained(assessment, case, weighed, docket)
                assessed[claim] = assessment
        return [assessed.get(claim) or self._unassessed(claim) for claim in claims]

    def _assessment(self, claim: Claim, case: Case, log_odds: float, cautions: tuple[str, ...]) -> Assessment:
        sources = self.pages.sources(case.taxon, None if claim.on_grid else case.place)
        if case.pair_evidence:
            sources = (*sources[:-1], *citations.sources(case.pair_evidence, case.place), sources[-1])
        missing, instead = tuple(case.missing()) if not claim.on_grid else (), tuple[str, ...]()
        if claim.place and claim.place != case.place:
            names = {"place": place_called(claim.place), "container": place_called(case.place)}
            missing = (SAY["missing"]["locality"].format(**names),)
            instead = (f"Does {case.taxon.name} live in {self.library.places.unambiguous(case.place)}?",)
            if log_odds > 0:  # A county's "yes" is not a city's.
                return Assessment(claim, cautions=cautions, sources=sources, missing=missing, instead=instead)
        confidence = round(1 / (1 + exp(-abs(log_odds))), 4)
        if claim.on_grid:
            return Assessment(claim, log_odds > 0, confidence, cautions=cautions, sources=sources)
        return Assessment(
            claim,
            present=log_odds > 0,
            confidence=confidence,
            cautions=cautions,
            elsewhere=self.pages.elsewhere(case.taxon),
            missing=missing,
            instead=instead,
            sources=sources,
        )

    def _explained(
        self, assessment: Assessment, case: Case, weighed: Scored, docket: EvidenceBatch
    ) -> Assessment:
        row, reading = case.row, docket.readings[case.row] if docket.readings else None
        shap_values = self.profiles.evidence.influences(docket.evidence, row)
        shap_values |= {family: float(values[row]) for family, values in weighed.influences.items()}
        asked = assessment.claim.place or case.place
        reasons = list(case.reasons(asked, bool(assessment.present), shap_values, weighed.objection[row]))
        before, after = weighed.without_records[row], weighed.log_odds[row]
        if abs(after - before) >= NOTICEABLE:
            reasons.insert(0, citations.reason(case.pair_evidence, case.place, before, after))
        return replace(
            assessment,
            reasons=tuple(dict.fromkeys(reasons)),
            remark=remark(reading, shap_values) if reading else "",
            detail=case.detail(reading),
        )

    def _unassessed(self, claim: Claim) -> Assessment:
        """A claim that gets a question or a refusal. Its taxon's page may still be of use."""
        sources = self.pages.sources(claim.taxon, None) if claim.taxon else ()
        missing = (SAY["missing"]["sea"],) if claim.kind is Kind.OCCURRENCE else ()
        return Assessment(claim, sources=sources, missing=missing)
