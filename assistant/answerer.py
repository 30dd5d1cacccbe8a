"""Assessing open questions: find candidate answers, let the language model draft, and judge the best."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from assistant.assessment import Assessment, Statement
from assistant.claims import Claim
from assistant.explaining import answers as explain
from assistant.settings import Settings
from measures import profile_file
from measures.answers import care, profile
from measures.answers.candidates import Bearing, Candidate
from measures.answers.confidence import AnswerModel, DraftModel
from measures.answers.drafts import Drafter, Drafts, Request
from measures.answers.extraction import Extractor
from measures.answers.question import Question
from measures.answers.readers import Readers
from measures.answers.rewording import reworded
from measures.answers.support import doubts
from measures.answers.wordings import shortened
from retrieval.documents.passages import Passage
from retrieval.documents.search import Documents
from retrieval.errors import UnusableInputError
from retrieval.library import Library

if TYPE_CHECKING:
    from measures.language.local import LocalModel

REMEMBERED = 2_000
OVERVIEW_SENTENCES, FURTHER_SENTENCES, RELEVANT = 4, 2, 4.0


@dataclass(frozen=True)
class Inquiry:
    claim: Claim
    question: Question
    found: Sequence[Candidate] = ()
    drafts: Drafts | None = None


class Answerer:
    """Profiles and models are loaded with the first open question, so other questions never wait for them."""

    def __init__(
        self, settings: Settings, library: Library, language_model: Callable[[], LocalModel]
    ) -> None:
        self.settings, self._language_model = settings, language_model
        self.documents, self.readers = (
            Documents(library.taxonomy, settings.data_dir, settings.chroma),
            Readers(),
        )
        self.extractor = Extractor(self.documents, self.readers)
        self.candidates = lru_cache(REMEMBERED)(self.extractor.candidates)
        self._lock = threading.Lock()

    @cached_property
    def models(self) -> tuple[AnswerModel, DraftModel | None]:
        """A language model with no profile may still draft, but has no say in the confidence."""
        answers = profile_file.find(profile.ANSWERS_FILE, self.settings.data_dir)
        if answers is None:
            raise UnusableInputError("The answer profile is missing. Reinstall Surefinch.")
        drafts = profile_file.find(profile.drafts_file(self.settings.model), self.settings.data_dir)
        usable = drafts and not self.settings.quick and drafts.parent == answers.parent
        return profile.load_answers(answers), profile.load_drafts(
            drafts, answers
        ) if drafts and usable else None

    @cached_property
    def draft(self) -> Callable[[Request], Drafts]:
        return lru_cache(REMEMBERED)(
            Drafter(self._language_model(), self.readers, self.documents.embedder).read
        )

    def warm_up(self) -> None:
        with self._lock:
            documents, readers = self.documents, self.readers
            _ = (
                self.models,
                documents.keywords,
                documents.meaning,
                documents.reranker,
                readers.extractor,
                readers.judge,
            )

    def retrieve(self, claim: Claim) -> Inquiry:
        question = claim.question
        assert question
        with self._lock:
            return Inquiry(claim, question, () if question.is_quoted else self.candidates(question))

    def consult(self, inquiry: Inquiry) -> Inquiry:
        if not inquiry.found:
            return inquiry
        with self._lock:
            return replace(inquiry, drafts=self.draft(Request.about(inquiry.question, inquiry.found)))

    def conclude(self, inquiry: Inquiry) -> Assessment:
        question = inquiry.question
        pages = [self.documents.taxonomy.described_as(subject) for subject in question.subjects]
        unanswered = explain.unanswered(inquiry.claim, question, pages)
        with self._lock:
            if question.is_quoted:
                return self._quoted(question, unanswered)
            return self._answer(inquiry, unanswered) if inquiry.found else unanswered

    def _answer(self, inquiry: Inquiry, unanswered: Assessment) -> Assessment:
        (model, draft_model), question, drafts = self.models, inquiry.question, inquiry.drafts
        choice = model.choose(question, inquiry.found)
        answer = choice.seen.answer
        text, support = answer.text, 1.0
        if drafts:
            choice = draft_model.judge(choice, drafts) if draft_model else choice
            text, support = reworded(question, answer, drafts, model.support, self.readers)
        further = [
            other.passage
            for other in choice.seen.rivals
            if other.passage and other.taxon == answer.taxon and other.bearing is Bearing.OWN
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
            workings=explain.workings(choice.seen),
            cited=(explain.cited(answer.taxon, answer.passage),),
        )

    def _quoted(self, question: Question, unanswered: Assessment) -> Assessment:
        """Its page's own account. No one fact was asked for, so the figure is that of the sentence check."""
        each = max(OVERVIEW_SENTENCES // len(question.subjects), 1)
        pages = (
            [
                p
                for p in self.documents.about(s)
                if care.may_be_said(p.text) and question.matches(question.topic.answers, p.text)
            ][:each]
            for s in question.subjects
        )
        statements = self._checked([passage for page in pages for passage in page])
        if not statements:
            return unanswered
        first, *rest = statements
        cautions = explain.cautions(question, " ".join(statement.text for statement in statements))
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
