"""The pipeline for open questions: find candidate answers, let the language model draft, judge the best."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from assistant.assessment import Answer, Assessment, Basis, Quotation, Statement
from assistant.claims import OpenClaim
from assistant.pipelines.open_qa import reasons, red_list
from assistant.pipelines.open_qa.article_retrieval import article_passages
from assistant.pipelines.pipeline import Job
from assistant.settings import DEFAULT_THRESHOLD, EVEN, Settings
from measures.llm.models import LanguageModel
from measures.open_qa import profile, safety
from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.confidence import AnswerModel, DraftModel
from measures.open_qa.drafts import Drafter, DraftRequest, Drafts
from measures.open_qa.extraction import RELEVANT, Extractor
from measures.open_qa.passage_models import PassageModels
from measures.open_qa.question import Form, Question
from measures.open_qa.rewording import reworded
from measures.open_qa.sentences import shortened
from measures.open_qa.support import doubts
from retrieval.documents.passages import Passage
from retrieval.documents.search import Documents
from retrieval.errors import UnusableInputError
from retrieval.sources.http import ServiceDownError
from retrieval.sources.protocol import FEW_TAXA
from retrieval.sources.registry import SourceResults, Sources
from retrieval.text import Text

REMEMBERED = 2_000
OVERVIEW_SENTENCES, FURTHER_SENTENCES = 4, 2


@dataclass(frozen=True)
class Retrieved:
    """One open question, with what has been found for it so far."""

    claim: OpenClaim
    results: SourceResults
    passages: Sequence[Passage]
    """From whole articles and imported documents. The offline leads are searched besides."""
    candidates: Sequence[Candidate]
    drafts: Drafts | None = None


def answers_file(settings: Settings) -> Path:
    if (path := profile.in_use(profile.ANSWERS_FILE, settings.data_dir)) is None:
        raise UnusableInputError(Text("renewal.no_answer_profile"))
    return path


class OpenQAPipeline:
    """Profiles and models are loaded with the first open question, so other questions never wait for them."""

    def __init__(
        self, settings: Settings, sources: Sources, language_model: Callable[[], LanguageModel]
    ) -> None:
        self.settings, self.sources, self.language_model = settings, sources, language_model
        self.documents = Documents(sources.library.taxonomy, settings.data_dir, settings.chroma)
        self.passage_models = PassageModels()
        self.extractor = Extractor(self.documents, self.passage_models)
        self.candidates = lru_cache(REMEMBERED)(self.extractor.candidates)
        self._lock = threading.Lock()

    @cached_property
    def models(self) -> tuple[AnswerModel, DraftModel | None]:
        """A language model with no profile may still draft, but has no say in the confidence."""
        answers = answers_file(self.settings)
        drafts = profile.in_use(profile.drafts_file(self.settings.model_id), self.settings.data_dir)
        if drafts is None or self.settings.quick or not profile.rests_on(drafts, answers):
            return profile.load_answers(answers), None
        return profile.load_answers(answers), profile.load_drafts(drafts, answers)

    @cached_property
    def draft(self) -> Callable[[DraftRequest], Drafts]:
        drafter = Drafter(self.language_model(), self.passage_models, self.documents.embedder)
        return lru_cache(REMEMBERED)(drafter.write_and_measure if self.models[1] else drafter.write)

    def warm_up(self) -> None:
        """Load the profiles, indexes and small models now, so that the first question need not."""
        with self._lock:
            _ = self.models, self.passage_models.extractor, self.passage_models.judge
            _ = self.documents.keywords, self.documents.semantic_index
            _ = self.documents.chunks, self.documents.reranker

    def gather(self, claims: Sequence[OpenClaim], job: Job) -> list[Retrieved]:
        questions = [claim.question for claim in claims]
        subjects = [s for q in questions if q.form is not Form.CLASSIFICATION for s in q.subjects]
        on_status = (q for q in questions if q.topic.name == "status" or red_list.asks_for_category(q))
        rated = [subject for question in on_status for subject in question.subjects]
        live = not job.has_brief or len({claim.taxon for claim in claims}) <= FEW_TAXA
        results = self.sources.about_subjects(subjects, rated, live)
        return [self._retrieved(claim, results) for claim in job.counted("progress.gather", claims)]

    def _retrieved(self, claim: OpenClaim, results: SourceResults) -> Retrieved:
        if red_list.from_packs(claim, results):
            return Retrieved(claim, results, (), ())
        with self._lock:
            passages = article_passages(claim.question, results, self.sources, self.documents)
            candidates = () if claim.question.is_quoted else self.candidates(claim.question, passages)
        return Retrieved(claim, results, passages, candidates)

    def needs_model(self, work: Retrieved, job: Job) -> bool:
        return bool(work.candidates) and not (self.settings.quick or work.claim.is_caption)

    def consult(self, work: Retrieved) -> Retrieved:
        request = DraftRequest.about(work.claim.question, work.candidates)
        try:
            with self._lock:
                return replace(work, drafts=self.draft(request))
        except ServiceDownError as error:
            return replace(work, results=work.results.without(error))

    def conclude(self, work: Retrieved, job: Job) -> list[Assessment]:
        if listed := red_list.from_packs(work.claim, work.results):
            return [listed]
        question = work.claim.question
        pages = [self.documents.taxonomy.described_as(subject) for subject in question.subjects]
        unanswered = reasons.unanswered(work.claim, pages, work.passages, work.results)
        with self._lock:
            if work.candidates:
                return [self._answer(work, unanswered)]
            if not (question.is_quoted and (sentences := self._overview(question, work.passages))):
                return [unanswered]
        quoted = " ".join(str(sentence.text) for sentence in sentences)
        cautions = tuple(dict.fromkeys([*reasons.cautions(question, quoted), *unanswered.cautions]))
        return [Quotation(claim=work.claim, cautions=cautions, sentences=sentences)]

    def _answer(self, work: Retrieved, unanswered: Assessment) -> Answer:
        """Choose the best candidate. Its confidence is at most the chance that its passage supports it."""
        (model, draft_model), question = self.models, work.claim.question
        choice = model.choose(question, work.candidates)
        best = choice.context.answer
        text, support = best.text, 1.0
        if work.drafts:
            choice = draft_model.judge(choice, work.drafts) if draft_model else choice
            text, support = reworded(question, best, work.drafts, model.support, self.passage_models)
        if reasons.is_disputed(question, best, work.results):
            support = EVEN
        agreeing = [
            other.passage
            for other in choice.context.rivals
            if other.passage and other.taxon == best.taxon and other.relation is PassageRelation.OWN
            if other.relevance >= RELEVANT and other.uncovered_by_page == other.uncovered
            if other.says == best.says
        ]
        return Answer(
            **vars(unanswered),
            text=text,
            confidence=round(min(choice.confidence, support), 4),
            cited=reasons.cited(best.taxon, best.passage),
            explanation=reasons.explanation(choice, drafted=text != best.text),
            further=self._quoted(agreeing[:FURTHER_SENTENCES]),
            basis=Basis.PASSAGE if best.passage else Basis.CLASSIFICATION,
        )

    def _overview(self, question: Question, articles: Sequence[Passage]) -> tuple[Statement, ...]:
        """The first sentences on the question's topic, shared between its subjects."""
        each, chosen = max(OVERVIEW_SENTENCES // len(question.subjects), 1), []
        for subject in question.subjects:
            own = (*self.documents.about(subject), *(p for p in articles if p.page == subject))
            on_topic = (p for p in own if question.matches(question.topic.answers, p.text))
            chosen += [passage for passage in on_topic if safety.may_be_said(passage.text)][:each]
        return self._quoted(chosen)

    def _quoted(self, passages: Sequence[Passage]) -> tuple[Statement, ...]:
        """Shorten each passage for quoting. One whose meaning may not have survived that is left out."""
        texts = [shortened(passage.standalone) for passage in passages]
        chances = self.models[0].support.chance(
            doubts([p.in_context for p in passages], texts, self.passage_models)
        )
        return tuple(
            Statement(text, (reasons.cited(passage.page, passage),))
            for passage, text, chance in zip(passages, texts, chances.tolist(), strict=True)
            if chance >= DEFAULT_THRESHOLD
        )
