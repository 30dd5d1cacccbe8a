"""The pipeline for occurrence claims. It works on many pairs at once; one question is a batch of one."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import exp

from assistant.assessment import Assessment, Prediction
from assistant.claims import OccurrenceClaim
from assistant.pipelines import citations
from assistant.pipelines.occurrence.evidence import EvidenceBatch, assessed_as
from assistant.pipelines.occurrence.microbatch import MicroBatcher
from assistant.pipelines.occurrence.pages import Pages
from assistant.pipelines.occurrence.profiles import Profiles
from assistant.pipelines.occurrence.reasons import Explainer
from assistant.pipelines.occurrence.scoring import Scoring, score
from assistant.pipelines.pipeline import Job
from assistant.settings import Settings
from measures.llm.models import LanguageModel
from measures.llm.reading import Query, Reading
from measures.occurrence.features import Features
from measures.occurrence.record_features import NO_PAIR_EVIDENCE, RecordFeatures
from retrieval.places.gazetteer import Place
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
        self.features, self.record_features = Features(self.library), RecordFeatures(self.library)
        self.pages = Pages(self.features)
        self.take_readings = MicroBatcher[Query, Reading](
            lambda queries: language_model().read_all(queries), READ_AT_ONCE, REMEMBERED_READINGS
        )

    def gather(self, claims: Sequence[OccurrenceClaim], job: Job) -> list[Work]:
        """Questions of nativeness and the cells of grids are calibrated apart, so are batched apart."""
        gathered: list[Work] = []
        groups: dict[tuple[bool, bool], list[tuple[OccurrenceClaim, Taxon, Place]]] = defaultdict(list)
        for claim in claims:
            if claim.taxon and claim.place and (place := assessed_as(claim.place)):
                groups[claim.native_only, claim.on_grid].append((claim, claim.taxon, place))
            else:
                gathered.append(claim)
        wide = any(model.sources for model in self.profiles.confidence)  # Those count relatives' records too.
        for (native_only, on_grid), rows in groups.items():
            own, taxa, places = map(list, zip(*rows, strict=True))
            many = on_grid or job.has_brief
            results = self.sources.about_pairs(taxa, places, many, wide and not on_grid, job.began)
            evidence = self.profiles.evidence.predict(taxa, places, self.features, native_only)
            gathered.append(EvidenceBatch(taxa, places, evidence, results, (), native_only, on_grid, own))
        return gathered

    def needs_model(self, work: Work, job: Job) -> bool:
        """A language model with no profile is not asked, as its votes would not count."""
        if not isinstance(work, EvidenceBatch) or (work.on_grid and not job.refine):
            return False
        return any(model.language_model for model in self.profiles.usable(work.results.consulted))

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
        scoring, outages = score(work, self.profiles, self.record_features, self.prior), work.results.outages
        return [self._assessment(work, scoring, row, outages, job.explain) for row in range(len(work.claims))]

    def _assessment(
        self, batch: EvidenceBatch, scoring: Scoring, row: int, outages: tuple[Text, ...], explain: bool
    ) -> Assessment:
        claim, taxon, place = batch.claims[row], batch.taxa[row], batch.places[row]
        log_odds = float(scoring.log_odds[row])
        sources, cautions = self.pages.sources(taxon, None if claim.on_grid else place), outages
        found = NO_PAIR_EVIDENCE
        if batch.results.contributors:
            found = self.record_features.pair_evidence(batch.results, taxon, place)
            sources = (*sources[:-1], *citations.of_pair(found, place), sources[-1])  # NCBI stays last.
            cautions += citations.outdated(found, batch.results.outdated)

        explainer = Explainer(batch, row, self.pages, found)
        missing = () if claim.on_grid else tuple(explainer.missing())
        unanswered = Assessment(claim=claim, sources=sources, cautions=cautions, missing=missing)
        if claim.place != place:  # A town, scored as the place that contains it.
            why = Text("occurrence.missing.locality", place=claim.place, container=place)
            container = self.library.places.unambiguous(place)
            wider = Text("requests.occurrence", taxon=taxon.name, place=container)
            unanswered = replace(unanswered, missing=(why,), instead=(wider,))
            if log_odds > 0:  # A county's "yes" is not a town's.
                return unanswered
        prediction = Prediction(
            **vars(unanswered),
            present=log_odds > 0,
            confidence=round(1 / (1 + exp(-abs(log_odds))), 4),
            elsewhere=None if claim.on_grid else self.pages.elsewhere(taxon),
        )
        if not explain or claim.on_grid:
            return prediction
        return replace(prediction, explanation=explainer.explanation(scoring, self.profiles.evidence))
