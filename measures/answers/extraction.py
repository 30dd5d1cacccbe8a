"""From a question to candidate answers: retrieve sentences, rerank them, and read the best few."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from measures.answers import care
from measures.answers.candidates import Bearing, Candidate
from measures.answers.classification import from_classification
from measures.answers.question import Form, Question
from measures.answers.readers import CONTRADICTS, ENTAILS, Readers
from measures.answers.status import with_status
from measures.answers.wordings import as_statement, shortened, stems
from retrieval.documents.passages import Passage, subject_of
from retrieval.documents.search import Documents
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import fold

MOST_READ, MOST_RERANKED = 5, 40
LIKENESS = re.compile(r"(?i)(?:^|, )(?:like|as with|as in) ([^,.;]{3,40})[,.]")
SETTLED = 0.1
"""A passage that is less likely than this to settle a yes-or-no question gives no answer to it."""
LARGEST_GROUP, NEAREST_GROUPS = 3_000, 6
REMOTENESS = {
    Bearing.OWN: 0,
    Bearing.NAMES_IT: 1.5,
    Bearing.MEMBER: 2,
    Bearing.GROUP: 2,
    Bearing.ELSEWHERE: 4,
}
"""Taken from a passage's relevance in choosing which to read."""


class Extractor:
    def __init__(self, documents: Documents, readers: Readers) -> None:
        self.documents, self.readers = documents, readers

    def candidates(self, question: Question, further: Sequence[Passage] = ()) -> list[Candidate]:
        """`further` passages come from whole articles and imports."""
        classified = from_classification(question, self.documents.taxonomy)
        if classified and question.form is Form.CLASSIFICATION:
            return classified
        found = [
            Candidate(_wording(passage, bearing, question), passage.page, passage, bearing)
            for passage, bearing in self._retrieved(question, further)
        ]
        found = self._most_relevant(question, found)
        found = self._judged(question, found) if question.statement else self._read(question, found)
        found = [self._with_coverage(question, candidate) for candidate in found]
        return [candidate for candidate in (*classified, *found) if _is_careful(question, candidate)]

    def _retrieved(self, question: Question, further: Sequence[Passage]) -> list[tuple[Passage, Bearing]]:
        """Its own page whole, and from other pages the sentences that share its words or its topic."""
        documents, subjects, topic = self.documents, question.subjects, question.topic
        own = [passage for subject in subjects for passage in documents.about(subject)]
        more: list[Passage] = []
        if topic.shared or not question.is_plain:
            more += [passage for group in _groups(subjects) for passage in documents.about(group)]
        if not (question.is_plain and subjects):
            more += [passage for other in question.others for passage in documents.about(other)]
            groups = [taxon for taxon in subjects or question.others[:1] if taxon.last > taxon.id]
            more += documents.by_keyword(question.words, fold(question.name).split(), groups)
            more += documents.by_meaning(question.text)
        asked = stems(" ".join(question.words))
        pinned = bool(question.name) and (
            question.is_plain or bool(question.statement) or any(not s.is_group for s in subjects)
        )
        overlap = {passage: len(asked & stems(passage.in_context)) for passage in more}
        more = [p for p in sorted(overlap, key=lambda p: -overlap[p]) if overlap[p] or not asked]
        return [
            (passage, bearing)
            for passage in dict.fromkeys([*own, *further, *more])
            if care.may_be_said(passage.text)
            and (not question.is_plain or question.matches(topic.answers, passage.text))
            and ((bearing := self._bearing(question, passage)) < Bearing.ELSEWHERE or not pinned)
        ][:MOST_RERANKED]

    def _bearing(self, question: Question, passage: Passage) -> Bearing:
        page, subjects = passage.page, question.subjects
        if not passage.is_opening:  # The profile knows these only as it knows mentions on other pages.
            return Bearing.NAMES_IT
        if not question.name or page in (*subjects, *map(self.documents.taxonomy.described_as, subjects)):
            return Bearing.OWN
        if page in _groups(subjects):
            return Bearing.GROUP
        if any(subject.holds(page) for subject in subjects):
            return Bearing.MEMBER
        name = stems(question.name)
        if subjects and name <= stems(page.common_name):  # An elephant shrew is no elephant.
            return Bearing.ELSEWHERE
        return Bearing.NAMES_IT if name <= stems(passage.in_context) else Bearing.ELSEWHERE

    def _most_relevant(self, question: Question, found: list[Candidate]) -> list[Candidate]:
        asked = [_asked(question, candidate) for candidate in found]
        scores = self.documents.relevance(asked, [candidate.evidence for candidate in found])
        found = [replace(candidate, relevance=score) for candidate, score in zip(found, scores, strict=True)]
        return sorted(found, key=lambda c: REMOTENESS[c.bearing] - c.relevance)[:MOST_READ]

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
        """A sentence about something else seems to contradict anything, so only its own can say "no"."""
        premises = [_premise(question, candidate) for candidate in found]
        verdicts = self.readers.verdicts(premises, [question.statement] * len(found)).tolist()
        judged = []
        for candidate, premise, (yes, no) in zip(found, premises, verdicts, strict=True):
            says = yes > no
            if max(yes, no) < SETTLED or not (says or candidate.bearing in (Bearing.OWN, Bearing.GROUP)):
                continue
            denied = self.readers.verdicts([premise], [question.denial])[0]
            text = f"{'Yes' if says else 'No'}. {shortened(candidate.text)}"
            one_sided = 1 - float(denied[CONTRADICTS if says else ENTAILS])
            judged.append(
                replace(candidate, text=text, says=says, entails=yes, contradicts=no, one_sided=one_sided)
            )
        if judged and (own := next((c for c in found if c.bearing is Bearing.OWN), None)):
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


def _asked(question: Question, candidate: Candidate) -> str:
    """The question under the page's own name for its subject, which a small model may not know."""
    if (
        candidate.bearing is Bearing.OWN
        or (candidate.bearing is Bearing.GROUP and question.is_plain)
        or _likened(question, candidate)
    ):
        return question.asked_of(subject_of(candidate.taxon))
    return question.asked_of(question.name) if question.is_plain else question.text


def _likened(question: Question, candidate: Candidate) -> bool:
    """What is said of a page's subject "like the flamingo" is said of the flamingo too."""
    likenesses = LIKENESS.findall(candidate.evidence) if candidate.bearing is Bearing.NAMES_IT else []
    return any(stems(question.name) <= stems(likeness) for likeness in likenesses)


def _premise(question: Question, candidate: Candidate) -> str:
    """The sentence, after what the taxonomy adds to it."""
    name = subject_of(candidate.taxon)
    if candidate.bearing is Bearing.GROUP:
        return f"{question.name} belongs to {name}. {candidate.evidence}"
    if candidate.bearing is Bearing.OWN and not stems(question.name) <= stems(candidate.evidence):
        return f"{question.name} is {name}. {candidate.evidence}"
    return candidate.evidence


def _wording(passage: Passage, bearing: Bearing, question: Question) -> str:
    """A sentence from another taxon's page says whose it is."""
    page, text = passage.page, passage.standalone
    if bearing is Bearing.GROUP:
        rank = page.rank if page.rank not in ("clade", "no_rank") else "group"
        return f"Of its {rank}, {page.name}, as a whole: {text}"
    own = bearing is Bearing.OWN and len(question.subjects) == 1
    return text if own or passage.in_context == text else f"Of {subject_of(page)}: {text}"


def _is_careful(question: Question, candidate: Candidate) -> bool:
    """Asked whether something can harm, only a sentence that says that it can is an answer."""
    if not (question.statement and care.concerns_harm(question.text)):
        return True
    denied = re.search(r"\b(?:not|non|no|never)\b", question.statement.lower())
    return candidate.says != bool(denied) and care.concerns_harm(candidate.evidence)
