"""From a question to candidate answers: retrieve sentences, rerank them, and find answers in the best."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan

from measures.open_qa import safety
from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.classification import DIFFERS, from_classification
from measures.open_qa.passage_models import PassageModels
from measures.open_qa.question import Form, Question
from measures.open_qa.search import relevant_passages
from measures.open_qa.sentences import NEGATION, as_statement, shortened, stems
from measures.open_qa.status import with_status
from retrieval.documents.passages import Passage, subject_of
from retrieval.documents.search import Documents
from retrieval.text import Text

MOST_CANDIDATES = 5
SETTLED = 0.5
"""A passage answers a yes-or-no question only if it is this likely to entail the statement, or its denial."""
RELEVANT = 4.0
"""The reranker's log-odds for a sentence that plainly speaks to the question."""
RELEVANCE_PENALTY = dict(zip(PassageRelation, (0, 1.5, 2, 2, 4), strict=True))
"""Subtracted in ranking the passages, so that those nearer to the subject come first."""


class Extractor:
    def __init__(self, documents: Documents, models: PassageModels) -> None:
        self.documents, self.models = documents, models

    def candidates(self, question: Question, further: Sequence[Passage] = ()) -> list[Candidate]:
        """The taxonomy's answers, then the passages'. `further` ones come from whole articles and imports."""
        classified = from_classification(question, self.documents.taxonomy)
        undisputed = all(candidate.dispute != DIFFERS for candidate in classified)
        if classified and (undisputed or question.form is Form.CLASSIFICATION):
            return classified
        retrieved = [
            Candidate(_attributed(passage, relation, question), passage.page, passage, relation)
            for passage, relation in relevant_passages(question, further, self.documents)
        ]
        best = self._reranked(question, retrieved)[:MOST_CANDIDATES]
        answers = self._yes_or_no(question, best) if question.statement else self._with_spans(question, best)
        # A passage may overrule the classification only where an everyday group is wider than its taxon.
        answers = [self._with_coverage(question, c) for c in answers if c.says or not classified]
        return [c for c in (*classified, *filter(_is_on_topic, answers)) if _is_safe_answer(question, c)]

    def _reranked(self, question: Question, candidates: list[Candidate]) -> list[Candidate]:
        questions = [_question_for(question, c) for c in candidates]
        scores = self.documents.relevance(questions, [c.evidence for c in candidates])
        scored = [replace(c, relevance=score) for c, score in zip(candidates, scores, strict=True)]
        return sorted(scored, key=lambda c: RELEVANCE_PENALTY[c.relation] - c.relevance)

    def _with_spans(self, question: Question, candidates: list[Candidate]) -> list[Candidate]:
        """Find the answer in each passage and, unless the question is plain, whether it is entailed."""
        questions = [_question_for(question, c) for c in candidates]
        spans = self.models.spans(questions, [c.evidence for c in candidates])
        answers = [
            replace(c, text=shortened(c.text, span), span=span, span_margin=margin)
            for c, (span, margin) in zip(candidates, spans, strict=True)
        ]
        if question.is_plain:
            return [with_status(question, c) for c in answers] if question.topic.name == "status" else answers
        claims = [as_statement(asked, c.span) for asked, c in zip(questions, answers, strict=True)]
        return self._with_entailment(question, answers, claims)

    def _with_entailment(
        self, question: Question, candidates: list[Candidate], claims: list[str]
    ) -> list[Candidate]:
        chances = self.models.entailment([_premise(question, c) for c in candidates], claims)
        return [
            replace(c, entails=yes, contradicts=no) for c, (yes, no) in zip(candidates, chances, strict=True)
        ]

    def _yes_or_no(self, question: Question, candidates: list[Candidate]) -> list[Candidate]:
        """The candidates that settle the question's statement, each with its "Yes" or "No"."""
        answers = []
        for candidate in self._with_entailment(question, candidates, [question.statement] * len(candidates)):
            premise, says = _premise(question, candidate), candidate.entails > candidate.contradicts
            names_places = all(stems(place) <= stems(premise) for place in question.places)
            if candidate.support_for(says) < SETTLED or not names_places:
                continue
            # A sentence about something else seems to contradict anything, so a "no" must entail the denial.
            (denial,) = self.models.entailment([premise], [question.denial])
            if says or denial.entails >= SETTLED:
                text = Text("facts.yes" if says else "facts.no", sentence=shortened(candidate.text))
                one_sided = 1 - (denial.contradicts if says else denial.entails)
                answers.append(replace(candidate, text=str(text), says=says, one_sided=one_sided))
        if answers and (own := next((c for c in candidates if c.relation is PassageRelation.OWN), None)):
            ((yes, no),) = self.models.entailment([own.surroundings], [question.statement])
            answers = [replace(c, page_doubt=no - yes if c.says else yes - no) for c in answers]
        return answers

    def _with_coverage(self, question: Question, candidate: Candidate) -> Candidate:
        rarity = {word: self.documents.keywords.rarity(word) for word in question.words}

        def missing_from(text: str) -> list[float]:
            present = stems(text)
            return [weight for word, weight in rarity.items() if not stems(word) <= present]

        total, missing = sum(rarity.values()) or 1, missing_from(candidate.evidence)
        return replace(
            candidate,
            uncovered=sum(missing) / total,
            rarest_uncovered=max(missing, default=0),
            uncovered_by_page=sum(missing_from(candidate.surroundings)) / total,
        )


def _question_for(question: Question, candidate: Candidate) -> str:
    """The question under the page's own name for its subject, which a small model may not know."""
    relation = candidate.relation
    if relation is PassageRelation.OWN or (relation is PassageRelation.GROUP and question.is_plain):
        return question.asked_of(subject_of(candidate.taxon))
    return question.asked_of(question.name) if question.is_plain else question.text


def _premise(question: Question, candidate: Candidate) -> str:
    """The sentence for the entailment model, after how the question's subject relates to the page's."""
    name = subject_of(candidate.taxon)
    if candidate.relation is PassageRelation.GROUP:
        return f"{question.name} belongs to {name}. {candidate.evidence}"
    if candidate.relation is PassageRelation.OWN and not stems(question.name) <= stems(candidate.evidence):
        return f"{question.name} is {name}. {candidate.evidence}"
    return candidate.evidence


def _attributed(passage: Passage, relation: PassageRelation, question: Question) -> str:
    """The sentence as an answer. One from another taxon's page says whose page that is."""
    page, sentence = passage.page, passage.standalone
    if relation is PassageRelation.GROUP:
        key = "facts.of_unranked_group" if page.rank in ("clade", "no_rank") else "facts.of_ranked_group"
        return str(Text(key, rank=page.rank, page=page, sentence=sentence))
    if (relation is PassageRelation.OWN and len(question.subjects) == 1) or passage.in_context == sentence:
        return sentence
    return str(Text("facts.of_page", page=page, sentence=sentence))


def _is_on_topic(candidate: Candidate) -> bool:
    """The entailment model takes "koalas are arboreal" to deny that they swim, so a yes or no needs more.

    Its sentence holds most of the question's words, or the reranker is sure, as of "flightless" for "fly".
    """
    return isnan(candidate.one_sided) or candidate.uncovered < 1 / 2 or candidate.relevance >= RELEVANT


def _is_safe_answer(question: Question, candidate: Candidate) -> bool:
    """Asked whether something can harm, only a sentence that says that it can is an answer."""
    if not (question.statement and question.harm):
        return True
    negated = bool(NEGATION.search(question.statement.lower()))
    return candidate.says != negated and safety.concerns_harm(candidate.evidence)
