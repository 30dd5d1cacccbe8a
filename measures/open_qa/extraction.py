"""From a question to candidate answers: retrieve sentences, rerank them, and read the best few."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import isnan

from measures.open_qa import safety
from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.classification import DIFFERS, from_classification
from measures.open_qa.question import Form, Question
from measures.open_qa.readers import CONTRADICTS, ENTAILS, Readers
from measures.open_qa.sentences import as_statement, shortened, stems
from measures.open_qa.status import with_status
from retrieval.documents.passages import Passage, subject_of
from retrieval.documents.search import Documents
from retrieval.normalization import fold
from retrieval.taxa.taxonomy import Taxon

MOST_READ, MOST_RERANKED = 5, 40
SETTLED = 0.5
"""A passage answers a yes-or-no question only if it is this likely to entail the statement, or its denial."""
RELEVANT = 4.0
"""The reranker's log-odds for a sentence that plainly speaks to the question."""
LONGEST_NAME = 4
LARGEST_GROUP, NEAREST_GROUPS = 3_000, 6
REMOTENESS = {
    PassageRelation.OWN: 0,
    PassageRelation.NAMES_IT: 1.5,
    PassageRelation.MEMBER: 2,
    PassageRelation.GROUP: 2,
    PassageRelation.ELSEWHERE: 4,
}
"""Taken from a passage's relevance in choosing which to read."""


class Extractor:
    def __init__(self, documents: Documents, readers: Readers) -> None:
        self.documents, self.readers = documents, readers

    def candidates(self, question: Question, further: Sequence[Passage] = ()) -> list[Candidate]:
        """`further` passages come from whole articles and imports."""
        classified = from_classification(question, self.documents.taxonomy)
        if classified and (
            question.form is Form.CLASSIFICATION or all(c.dispute != DIFFERS for c in classified)
        ):
            return classified
        found = [
            Candidate(_wording(passage, relation, question), passage.page, passage, relation)
            for passage, relation in self._retrieved(question, further)
        ]
        found = self._most_relevant(question, found)
        found = self._judged(question, found) if question.statement else self._read(question, found)
        # A passage may overrule the classification only where an everyday group is wider than its taxon.
        found = [self._with_coverage(question, c) for c in found if c.says or not classified]
        found = list(filter(_is_on_the_point, found))
        return [candidate for candidate in (*classified, *found) if _is_careful(question, candidate)]

    def _retrieved(
        self, question: Question, further: Sequence[Passage]
    ) -> list[tuple[Passage, PassageRelation]]:
        """The pages of its subject and of that one's groups. With no known subject, any page is searched."""
        documents, subjects, topic = self.documents, question.subjects, question.topic
        own = [passage for subject in subjects for passage in documents.about(subject)]
        more: list[Passage] = []
        if topic.shared or not question.is_plain:
            more += [passage for group in _groups(subjects) for passage in documents.about(group)]
        if not subjects:
            more += [passage for other in question.others for passage in documents.about(other)]
            groups = [taxon for taxon in question.others[:1] if taxon.last > taxon.id]
            more += documents.by_keyword(question.words, fold(question.name).split(), groups)
            more += documents.by_meaning(question.text)
        asked = stems(" ".join(question.words))
        overlap = {passage: len(asked & stems(passage.in_context)) for passage in more}
        more = [p for p in sorted(overlap, key=lambda p: -overlap[p]) if overlap[p] or not asked]
        return [
            (passage, relation)
            for passage in dict.fromkeys([*own, *further, *more])
            if safety.may_be_said(passage.text)
            and (not question.is_plain or question.could_answer(passage.text))
            and _speaks_for(question, passage, relation := self._bearing(question, passage))
        ][:MOST_RERANKED]

    def _bearing(self, question: Question, passage: Passage) -> PassageRelation:
        page, subjects = passage.page, question.subjects
        if self._opens_with_another(passage, question):
            return (
                PassageRelation.MEMBER
                if any(subject.holds(page) for subject in subjects)
                else PassageRelation.ELSEWHERE
            )
        if not passage.is_opening:  # The profile knows these only as it knows mentions on other pages.
            return PassageRelation.NAMES_IT
        if not question.name or page in (*subjects, *map(self.documents.taxonomy.described_as, subjects)):
            return PassageRelation.OWN
        if page in _groups(subjects):
            return PassageRelation.GROUP
        if any(subject.holds(page) for subject in subjects):
            return PassageRelation.MEMBER
        name = stems(question.name)
        if subjects and name <= stems(page.common_name):  # An elephant shrew is no elephant.
            return PassageRelation.ELSEWHERE
        return PassageRelation.NAMES_IT if name <= stems(passage.in_context) else PassageRelation.ELSEWHERE

    def _opens_with_another(self, passage: Passage, question: Question) -> bool:
        """On the sea turtles' page, "The flatback turtle is found only in…" is about that turtle alone."""
        first, *opening = fold(passage.text).split()[: LONGEST_NAME + 1] or [""]
        groups = [subject for subject in question.subjects if subject.species > 1]
        if passage.position == 0 or first != "the" or not groups:
            return False
        own = stems(f"{question.name} {passage.page.common_name}")
        return any(
            any(group.holds(member) for member in self.documents.taxonomy.ending_in(word) for group in groups)
            and not stems(" ".join(opening[:at])) <= own
            for at, word in enumerate(opening)
        )

    def _most_relevant(self, question: Question, found: list[Candidate]) -> list[Candidate]:
        asked = [_asked(question, candidate) for candidate in found]
        scores = self.documents.relevance(asked, [candidate.evidence for candidate in found])
        found = [replace(candidate, relevance=score) for candidate, score in zip(found, scores, strict=True)]
        return sorted(found, key=lambda c: REMOTENESS[c.relation] - c.relevance)[:MOST_READ]

    def _read(self, question: Question, found: list[Candidate]) -> list[Candidate]:
        spans = self.readers.spans([_asked(question, c) for c in found], [c.evidence for c in found])
        found = [
            replace(c, text=shortened(c.text, span.text), span=span.text, span_margin=span.margin)
            for c, span in zip(found, spans, strict=True)
        ]
        if question.is_plain:
            return [with_status(question, c) for c in found] if question.topic.name == "status" else found
        claims = [as_statement(_asked(question, c), c.span) for c in found]
        verdicts = self.readers.verdicts([_premise(question, c) for c in found], claims).tolist()
        return [replace(c, entails=yes, contradicts=no) for c, (yes, no) in zip(found, verdicts, strict=True)]

    def _judged(self, question: Question, found: list[Candidate]) -> list[Candidate]:
        """A sentence about something else seems to contradict anything, so a "no" must entail the denial."""
        premises = [_premise(question, candidate) for candidate in found]
        verdicts = self.readers.verdicts(premises, [question.statement] * len(found)).tolist()
        judged = []
        for candidate, premise, (yes, no) in zip(found, premises, verdicts, strict=True):
            says = yes > no
            if max(yes, no) < SETTLED or not all(stems(place) <= stems(premise) for place in question.places):
                continue
            denied = self.readers.verdicts([premise], [question.denial])[0]
            if not says and denied[ENTAILS] < SETTLED:
                continue
            text = f"{'Yes' if says else 'No'}. {shortened(candidate.text)}"
            one_sided = 1 - float(denied[CONTRADICTS if says else ENTAILS])
            judged.append(
                replace(candidate, text=text, says=says, entails=yes, contradicts=no, one_sided=one_sided)
            )
        if judged and (own := next((c for c in found if c.relation is PassageRelation.OWN), None)):
            ((yes, no),) = self.readers.verdicts([own.surroundings], [question.statement]).tolist()
            judged = [replace(c, page_doubt=no - yes if c.says else yes - no) for c in judged]
        return judged

    def _with_coverage(self, question: Question, candidate: Candidate) -> Candidate:
        rarity = {word: self.documents.keywords.rarity(word) for word in question.words}

        def lacking(text: str) -> list[float]:
            held = stems(text)
            return [weight for word, weight in rarity.items() if not stems(word) <= held]

        whole, missing = sum(rarity.values()) or 1, lacking(candidate.evidence)
        return replace(
            candidate,
            uncovered=sum(missing) / whole,
            rarest_uncovered=max(missing, default=0),
            uncovered_by_page=sum(lacking(candidate.surroundings)) / whole,
        )


def _groups(subjects: Iterable[Taxon]) -> list[Taxon]:
    """The nearest groups that hold them, and that are small enough to have much in common."""
    groups = (group for subject in subjects for group in list(subject.ancestry())[1 : NEAREST_GROUPS + 1])
    return [group for group in dict.fromkeys(groups) if group.species <= LARGEST_GROUP and group.lead]


def _speaks_for(question: Question, passage: Passage, relation: PassageRelation) -> bool:
    """Whether a passage is about the subject. What holds for one member, or for a neighbour, is no answer."""
    if relation is PassageRelation.OWN or (passage.chunk and relation is PassageRelation.NAMES_IT):
        return True
    if not question.subjects:  # A name that the taxonomy lacks has no page, so a mention is all there is.
        return relation is PassageRelation.NAMES_IT or not (question.is_plain or question.statement)
    return relation is PassageRelation.GROUP and not question.statement


def _asked(question: Question, candidate: Candidate) -> str:
    """The question under the page's own name for its subject, which a small model may not know."""
    if candidate.relation is PassageRelation.OWN or (
        candidate.relation is PassageRelation.GROUP and question.is_plain
    ):
        return question.asked_of(subject_of(candidate.taxon))
    return question.asked_of(question.name) if question.is_plain else question.text


def _premise(question: Question, candidate: Candidate) -> str:
    """The sentence, after what the taxonomy adds to it."""
    name = subject_of(candidate.taxon)
    if candidate.relation is PassageRelation.GROUP:
        return f"{question.name} belongs to {name}. {candidate.evidence}"
    if candidate.relation is PassageRelation.OWN and not stems(question.name) <= stems(candidate.evidence):
        return f"{question.name} is {name}. {candidate.evidence}"
    return candidate.evidence


def _wording(passage: Passage, relation: PassageRelation, question: Question) -> str:
    """A sentence from another taxon's page says whose it is."""
    page, text = passage.page, passage.standalone
    if relation is PassageRelation.GROUP:
        rank = page.rank if page.rank not in ("clade", "no_rank") else "group"
        return f"Of its {rank}, {page.name}, as a whole: {text}"
    own = relation is PassageRelation.OWN and len(question.subjects) == 1
    return text if own or passage.in_context == text else f"Of {subject_of(page)}: {text}"


def _is_on_the_point(candidate: Candidate) -> bool:
    """The judge takes "koalas are arboreal" to deny that they swim, so a yes or no must speak of the point.

    It holds most of the question's words, or the reranker is sure of it, as of "flightless" for "fly".
    """
    return isnan(candidate.one_sided) or candidate.uncovered < 1 / 2 or candidate.relevance >= RELEVANT


def _is_careful(question: Question, candidate: Candidate) -> bool:
    """Asked whether something can harm, only a sentence that says that it can is an answer."""
    if not (question.statement and question.harm):
        return True
    denied = re.search(r"\b(?:not|non|no|never)\b", question.statement.lower())
    return candidate.says != bool(denied) and safety.concerns_harm(candidate.evidence)
