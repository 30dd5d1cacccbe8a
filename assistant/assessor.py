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
from assistant.docket import Docket, assessed_as
from assistant.explaining import outside
from assistant.explaining.case import NOTICEABLE, Case, remark
from assistant.explaining.pages import Pages
from assistant.pooling import Pool
from assistant.profiles import Profiles
from assistant.settings import Settings
from assistant.weighing import Weighed, weigh
from assistant.wording import SAY, place_called
from measures.evidence.features import Features
from measures.language.models import LanguageModel, load_model
from measures.language.reading import Query, Reading
from measures.records.columns import NO_TESTIMONY, Witnesses
from retrieval.library import open_library
from retrieval.services.web import ServiceDownError
from retrieval.sources import Sources

READ_AT_ONCE, REMEMBERED_READINGS = 4, 5_000


def open_sources(settings: Settings, cached: bool = True) -> Sources:
    addresses = {
        "gbif": settings.gbif_url,
        "idigbio": settings.idigbio_url,
        "wikipedia": settings.wikipedia_url,
    }
    cache = settings.data_dir / "cache" / "replies-1.sqlite" if cached else None
    return Sources(open_library(settings.data_dir), settings.switched_off, addresses, cache, settings.contact)


class Assessor:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.prior = settings, settings.prior
        self.profiles = Profiles(settings, self._renew)  # A damaged one is named before any index is built.
        self.sources = open_sources(settings)
        self.library = self.sources.library
        self.features, self.witnesses = Features(self.library), Witnesses(self.library)
        self.pages = Pages(self.features)
        self._loading = threading.Lock()
        self._language_model: LanguageModel | None = None
        self.read: Callable[[Sequence[Query]], list[Reading]] = Pool[Query, Reading](
            lambda queries: self.language_model().read_all(queries), READ_AT_ONCE, REMEMBERED_READINGS
        )

    def _renew(self, path: Path, profiles: Profiles) -> None:
        from assistant.calibrating.occurrence import renew  # It imports scikit-learn.

        renew(path, profiles, Features(open_library(self.settings.data_dir)))

    def language_model(self) -> LanguageModel:
        """It is loaded when first needed."""
        with self._loading:
            if self._language_model is None:
                self._language_model = load_model(self.settings.model, self.settings.base_url)
            return self._language_model

    def gather(self, claims: Sequence[Claim], began: float | None = None) -> list[Docket]:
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
                evidence = self.profiles.evidence.weigh(taxa, places, self.features, native)
                dockets.append(Docket(some, taxa, places, evidence, findings))
        return dockets

    def has_a_say(self, docket: Docket) -> bool:
        """A language model with no profile is not asked, as its votes would not count."""
        return any(model.language_model for model in self.profiles.usable(docket.findings.consulted))

    def consult(self, docket: Docket) -> Docket:
        """Add the language model's readings."""
        queries = map(Query.about, docket.taxa, docket.places) if self.has_a_say(docket) else ()
        try:
            return replace(docket, readings=self.read(list(queries)))
        except ServiceDownError as error:
            return replace(docket, findings=docket.findings.without(error))

    def conclude(self, claims: Sequence[Claim], dockets: Sequence[Docket], explain: bool) -> list[Assessment]:
        """One assessment for each claim. Reasons cost more than the rest, so are given only on request."""
        assessed = {}
        for docket in dockets:
            weighed = weigh(docket, self.profiles, self.witnesses, self.prior)
            cautions, anything = outside.outages(docket.findings.missing), docket.findings.speakers
            for row, claim in enumerate(docket.claims):
                taxon, place = docket.taxa[row], docket.places[row]
                said = self.witnesses.testimony(docket.findings, taxon, place) if anything else NO_TESTIMONY
                own = (*cautions, *outside.outdated(said, docket.findings.outdated))
                case = Case(taxon, place, docket.evidence, row, self.pages, said)
                assessment = self._assessment(claim, case, float(weighed.log_odds[row]), own)
                if explain and not claim.on_grid and assessment.present is not None:
                    assessment = self._explained(assessment, case, weighed, docket)
                assessed[claim] = assessment
        return [assessed.get(claim) or self._unassessed(claim) for claim in claims]

    def _assessment(self, claim: Claim, case: Case, log_odds: float, cautions: tuple[str, ...]) -> Assessment:
        sources = self.pages.sources(case.taxon, None if claim.on_grid else case.place)
        if case.testimony:
            sources = (*sources[:-1], *outside.sources(case.testimony, case.place), sources[-1])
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

    def _explained(self, assessment: Assessment, case: Case, weighed: Weighed, docket: Docket) -> Assessment:
        row, reading = case.row, docket.readings[case.row] if docket.readings else None
        pushes = self.profiles.evidence.influences(docket.evidence, row)
        pushes |= {family: float(values[row]) for family, values in weighed.influences.items()}
        asked = assessment.claim.place or case.place
        reasons = list(case.reasons(asked, bool(assessment.present), pushes, weighed.objection[row]))
        before, after = weighed.without_records[row], weighed.log_odds[row]
        if abs(after - before) >= NOTICEABLE:
            reasons.insert(0, outside.reason(case.testimony, case.place, before, after))
        return replace(
            assessment,
            reasons=tuple(dict.fromkeys(reasons)),
            remark=remark(reading, pushes) if reading else "",
            workings=case.workings(reading),
        )

    def _unassessed(self, claim: Claim) -> Assessment:
        """A claim that gets a question or a refusal. Its taxon's page may still be of use."""
        sources = self.pages.sources(claim.taxon, None) if claim.taxon else ()
        missing = (SAY["missing"]["sea"],) if claim.kind is Kind.OCCURRENCE else ()
        return Assessment(claim, sources=sources, missing=missing)
