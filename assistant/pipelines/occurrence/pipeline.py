"""The pipeline for occurrence claims. It works on many pairs at once; one question is a batch of one."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from assistant.assessment import Assessment, Basis, Prediction
from assistant.claims import OccurrenceClaim
from assistant.pipelines import citations
from assistant.pipelines.occurrence.evidence import Chances, EvidenceBatch, assessed_as
from assistant.pipelines.occurrence.microbatch import MicroBatcher
from assistant.pipelines.occurrence.pages import Pages
from assistant.pipelines.occurrence.profiles import Profiles
from assistant.pipelines.occurrence.reasons import Explainer
from assistant.pipelines.occurrence.scoring import Scoring, covers, score
from assistant.pipelines.occurrence.witnesses import Witnesses
from assistant.pipelines.pipeline import Job
from assistant.settings import EVEN, Settings
from measures.llm.models import LanguageModel
from measures.llm.reading import Query, Reading
from measures.occurrence.features import Features
from measures.occurrence.origin import both, is_called_native
from measures.occurrence.record_features import NO_PAIR_EVIDENCE
from retrieval.places.gazetteer import Place
from retrieval.sources import NOTES
from retrieval.sources.http import ServiceDownError
from retrieval.sources.registry import Sources
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

READ_AT_ONCE, REMEMBERED_READINGS = 4, 5_000
Work = EvidenceBatch | OccurrenceClaim
"""A batch of pairs, or a claim about a sea, on which there is no evidence to gather."""


class OccurrencePipeline:
    def __init__(
        self,
        settings: Settings,
        sources: Sources,
        language_model: Callable[[], LanguageModel],
        profiles: Profiles,
    ) -> None:
        self.settings, self.sources, self.language_model = settings, sources, language_model
        self.profiles, self.prior, self.library = profiles, settings.prior, sources.library
        self.features = Features(self.library, with_notes=NOTES not in settings.without)
        self.pages = Pages(self.features)
        self.take_readings = MicroBatcher[Query, Reading](
            lambda queries: language_model().read_all(queries), READ_AT_ONCE, REMEMBERED_READINGS
        )

    def gather(self, claims: Sequence[OccurrenceClaim], job: Job) -> list[Work]:
        """The cells of grids are calibrated apart from single questions, so are batched apart."""
        gathered: list[Work] = []
        groups: dict[bool, list[tuple[OccurrenceClaim, Taxon, Place]]] = defaultdict(list)
        for claim in claims:
            if claim.taxon and claim.place and (place := assessed_as(claim.place)):
                groups[claim.on_grid].append((claim, claim.taxon, place))
            else:
                gathered.append(claim)
        wide = any(model.sources for model in self.profiles.confidence)  # Those count relatives' records too.
        for on_grid, rows in groups.items():
            own, taxa, places = map(list, zip(*rows, strict=True))
            many = on_grid or job.has_brief
            results = self.sources.about_pairs(taxa, places, many, wide and not on_grid, job.began)
            evidence = self.profiles.evidence.predict(taxa, places, self.features, results)
            gathered.append(EvidenceBatch(taxa, places, evidence, results, (), on_grid, own))
        return gathered

    def needs_model(self, work: Work, job: Job) -> bool:
        """A language model is asked only where a profile would count its votes."""
        if not isinstance(work, EvidenceBatch) or (work.on_grid and not job.refine):
            return False
        usable = self.profiles.usable(work.results.consulted)
        return any(model.language_model and covers(model, work).any() for model in usable)

    def consult(self, work: Work) -> Work:
        assert isinstance(work, EvidenceBatch)
        try:
            return replace(
                work, readings=self.take_readings(list(map(Query.about, work.taxa, work.places, strict=True)))
            )
        except ServiceDownError as error:
            return replace(work, results=work.results.without(error))

    def conclude(self, work: Work, job: Job) -> list[Assessment]:
        if not isinstance(work, EvidenceBatch):
            sources = self.pages.sources(work.taxon, None) if work.taxon else ()
            return [Assessment(claim=work, sources=sources, missing=(Text("occurrence.missing.sea"),))]
        scoring, outages = score(work, self.profiles, self.features, self.prior), work.results.outages
        called_native = is_called_native(work.taxa, work.places, self.features)
        native = self.profiles.origin.native_log_odds(work.evidence.columns, called_native)
        log_odds = np.column_stack(
            [scoring.log_odds, *(both(scoring.log_odds, side) for side in (native, -native))]
        )
        chances = map(Chances._make, expit(log_odds).tolist())
        return [self._assessment(work, scoring, *row, outages, job.explain) for row in enumerate(chances)]

    def _assessment(
        self,
        batch: EvidenceBatch,
        scoring: Scoring,
        row: int,
        chances: Chances,
        outages: tuple[Text, ...],
        explain: bool,
    ) -> Assessment:
        claim, taxon, place = batch.claims[row], batch.taxa[row], batch.places[row]
        chance = chances.asked_by(claim)
        sources, cautions = self.pages.sources(taxon, None if claim.on_grid else place), outages
        if not claim.on_grid:
            cautions += tuple(
                filter(None, (service.caveat(place) for service in self.sources.services.values()))
            )
        found = NO_PAIR_EVIDENCE
        if batch.results.contributors:
            found = self.features.records.pair_evidence(batch.results, taxon, place)
            cautions += citations.outdated(found, batch.results.outdated)
        witnesses = Witnesses(batch, row, found, self.pages, self.profiles.evidence.completeness)
        basis, cited = witnesses.basis(), tuple(witnesses.citations())
        # What the answer rests on comes first, and NCBI last.
        is_first = basis in (Basis.CHECKLIST, Basis.RECORDS)
        sources = (*cited, *sources) if is_first else (*sources[:-1], *cited, sources[-1])

        explainer = Explainer(witnesses)
        missing = () if claim.on_grid else tuple(explainer.missing())
        unanswered = Assessment(claim=claim, sources=sources, cautions=cautions, missing=missing)
        if claim.place != place:  # A town, scored as the place that contains it.
            why = Text("occurrence.missing.locality", place=claim.place, container=place)
            container = self.library.places.unambiguous(place)
            wider = Text("requests.occurrence", taxon=taxon.name, place=container)
            unanswered = replace(unanswered, missing=(why,), instead=(wider,))
            if chance > EVEN:  # A county's "yes" is not a town's.
                return unanswered
        is_there = chances.present > EVEN
        prediction = Prediction(
            **vars(unanswered),
            present=chance > EVEN,
            confidence=round(max(chance, 1 - chance), 4),
            elsewhere=None if claim.on_grid or chance > EVEN else witnesses.elsewhere(),
            basis=basis,
            native=round(chances.native, 4) if claim.place == place else None,
            introduced=round(chances.introduced, 4) if claim.place == place else None,
            words=witnesses.words() if claim.place == place or not is_there else (),
        )
        if not explain or claim.on_grid:
            return prediction
        return replace(
            prediction, explanation=explainer.explanation(scoring, self.profiles.evidence, chances)
        )
