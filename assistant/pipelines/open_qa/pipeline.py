"""Assessing open questions: find candidate answers, let the language model draft, and judge the best."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from assistant.assessment import Assessment, Statement
from assistant.claims import Claim, Kind
from assistant.pipelines.open_qa import reasons as explain
from assistant.pipelines.open_qa.article_retrieval import further_passages
from assistant.settings import EVEN, Settings
from measures.llm.models import LanguageModel
from measures.open_qa import profile, safety
from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.confidence import AnswerModel, DraftModel
from measures.open_qa.drafts import Drafter, Drafts, Request
from measures.open_qa.extraction import RELEVANT, Extractor
from measures.open_qa.question import Form, Question
from measures.open_qa.readers import Readers
from measures.open_qa.rewording import reworded
from measures.open_qa.sentences import shortened
from measures.open_qa.support import doubts
from retrieval.documents.passages import Passage
from retrieval.documents.search import Documents
from retrieval.errors import UnusableInputError
from retrieval.sources.fetch import FEW_TAXA
from retrieval.sources.http import ServiceDownError
from retrieval.sources.registry import SourceResults, Sources

REMEMBERED = 2_000
OVERVIEW_SENTENCES, FURTHER_SENTENCES = 4, 2


@dataclass(frozen=True)
class Inquiry:
    claim: Claim
    question: Question
    findings: SourceResults
    further: Sequence[Passage] = ()
    found: Sequence[Candidate] = ()
    drafts: Drafts | None = None

    @property
    def wants_draft(self) -> bool:
        """A map does not wait for the language model to reword its caption."""
        return bool(self.found) and self.claim.kind is not Kind.RANGE


def answers_file(settings: Settings) -> Path:
    if (path := profile.in_use(profile.ANSWERS_FILE, settings.data_dir)) is None:
        raise UnusableInputError("The answer profile is missing. Reinstall Surefinch.")
    return path


class OpenQAPipeline:
    """Profiles and models are loaded with the first open question, so other questions never wait for them."""

    def __init__(
        self, settings: Settings, sources: Sources, language_model: Callable[[], LanguageModel]
    ) -> None:
        self.settings, self.sources, self.language_model = settings, sources, language_model
        self.documents, self.readers = (
            Documents(sources.library.taxonomy, settings.data_dir, settings.chroma),
            Readers(),
        )
        self.extractor = Extractor(self.documents, self.readers)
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
    def draft(self) -> Callable[[Request], Drafts]:
        drafter = Drafter(self.language_model(), self.readers, self.documents.embedder)
        return lru_cache(REMEMBERED)(drafter.read if self.models[1] else drafter.write)

    def warm_up(self) -> None:
        with self._lock:
            documents, readers = self.documents, self.readers
            _ = (
                self.models,
                documents.keywords,
                documents.meaning,
                documents.chunks,
                documents.reranker,
                readers.extractor,
                readers.judge,
            )

    def look_around(self, claims: Sequence[Claim]) -> SourceResults:
        """The articles, imported documents and Red List categories for all these questions, at once."""
        questions = [claim.question for claim in claims if claim.question]
        subjects = [s for q in questions if q.form is not Form.CLASSIFICATION for s in q.subjects]
        rated = [s for q in questions if q.topic.name == "status" for s in q.subjects]
        briefed = {claim.taxon for claim in claims if claim.section}
        return self.sources.about_subjects(subjects, rated, len(briefed) <= FEW_TAXA)

    def retrieve(self, claim: Claim, findings: SourceResults) -> Inquiry:
        question, sources = claim.question, self.sources
        assert question
        with self._lock:
            further = further_passages(
                question, findings, sources.imports(), self.documents, sources.library.taxa
            )
            found = () if question.is_quoted else self.candidates(question, further)
        return Inquiry(claim, question, findings, further, found)

    def consult(self, inquiry: Inquiry) -> Inquiry:
        if not inquiry.wants_draft:
            return inquiry
        try:
            with self._lock:
                return replace(inquiry, drafts=self.draft(Request.about(inquiry.question, inquiry.found)))
        except ServiceDownError as error:
            return replace(inquiry, findings=inquiry.findings.without(error))

    def conclude(self, inquiry: Inquiry) -> Assessment:
        question = inquiry.question
        pages = [self.documents.taxonomy.described_as(subject) for subject in question.subjects]
        unanswered = explain.unanswered(inquiry.claim, question, pages, inquiry.further, inquiry.findings)
        with self._lock:
            if question.is_quoted:
                return self._quoted(question, inquiry.further, unanswered)
            return self._answer(inquiry, unanswered) if inquiry.found else unanswered

    def _answer(self, inquiry: Inquiry, unanswered: Assessment) -> Assessment:
        (model, draft_model), question, drafts = self.models, inquiry.question, inquiry.drafts
        choice = model.choose(question, inquiry.found)
        answer = choice.seen.answer
        text, support = answer.text, 1.0
        if drafts:
            choice = draft_model.judge(choice, drafts) if draft_model else choice
            text, support = reworded(question, answer, drafts, model.support, self.readers)
        if explain.is_disputed(question, answer, inquiry.findings):
            support = EVEN
        further = [
            other.passage
            for other in choice.seen.rivals
            if other.passage and other.taxon == answer.taxon and other.relation is PassageRelation.OWN
            if other.relevance >= RELEVANT
            and other.uncovered_by_page == other.uncovered
            and other.says == answer.says
        ]
        return replace(
            unanswered,
            answer=text,
            confidence=round(min(choice.confidence, support), 4),
            statements=self._checked(further[:FURTHER_SENTENCES]),
            reasons=explain.reasons(choice),
            remark=explain.remark(choice.seen, drafted=text != answer.text),
            detail=explain.detail(choice.seen),
            cited=(explain.cited(answer.taxon, answer.passage),),
        )

    def _quoted(self, question: Question, further: Sequence[Passage], unanswered: Assessment) -> Assessment:
        """Its page's own account. No one fact was asked for, so the figure is that of the sentence check."""
        each = max(OVERVIEW_SENTENCES // len(question.subjects), 1)
        pages = (
            [
                p
                for p in (*self.documents.about(s), *(p for p in further if p.page == s))
                if safety.may_be_said(p.text) and question.matches(question.topic.answers, p.text)
            ][:each]
            for s in question.subjects
        )
        statements = self._checked([passage for page in pages for passage in page])
        if not statements:
            return unanswered
        first, *rest = statements
        said = " ".join(statement.text for statement in statements)
        cautions = tuple(dict.fromkeys([*explain.cautions(question, said), *unanswered.cautions]))
        cited = tuple(replace(source, quote="") for source in first.sources)
        return replace(
            unanswered,
            answer=first.text,
            confidence=first.confidence,
            statements=tuple(rest),
            cited=cited,
            quoted=True,
            cautions=cautions,
        )

    def _checked(self, passages: Sequence[Passage]) -> tuple[Statement, ...]:
        texts = [shortened(passage.standalone) for passage in passages]
        chances = self.models[0].support.chance(doubts([p.in_context for p in passages], texts, self.readers))
        return tuple(
            Statement(text, round(chance, 4), (explain.cited(passage.page, passage),))
            for passage, text, chance in zip(passages, texts, chances.tolist(), strict=True)
        )
