"""The passages that could answer a question, and how each relates to the question's subject."""

from collections.abc import Sequence

from measures.open_qa import safety
from measures.open_qa.candidates import PassageRelation
from measures.open_qa.question import Question
from measures.open_qa.sentences import stems
from retrieval.documents.passages import Passage
from retrieval.documents.search import Documents
from retrieval.normalization import fold
from retrieval.taxa.taxonomy import Taxon, Taxonomy

MOST_PASSAGES, LONGEST_NAME = 40, 4
LARGEST_GROUP, NEAREST_GROUPS = 3_000, 6


def relevant_passages(
    question: Question, further: Sequence[Passage], documents: Documents
) -> list[tuple[Passage, PassageRelation]]:
    """From the subject's page, `further`, and its groups' pages. With no known subject, from any page."""
    own = [passage for subject in question.subjects for passage in documents.about(subject)]
    others: list[Passage] = []
    if question.topic.shared or not question.is_plain:
        others += [passage for group in _groups(question) for passage in documents.about(group)]
    if not question.subjects:
        others += [passage for taxon in question.others for passage in documents.about(taxon)]
        within = [taxon for taxon in question.others[:1] if taxon.last > taxon.id]
        others += documents.by_keyword(question.words, fold(question.name).split(), within)
        others += documents.by_meaning(question.text)
    keywords = stems(" ".join(question.words))
    overlap = {passage: len(keywords & stems(passage.in_context)) for passage in others}
    others = [p for p in sorted(overlap, key=lambda p: -overlap[p]) if overlap[p] or not keywords]
    return [
        (passage, relation)
        for passage in dict.fromkeys([*own, *further, *others])
        if safety.may_be_said(passage.text)
        and (not question.is_plain or question.could_answer(passage.text))
        and _is_about_subject(question, passage, relation := _relation(question, passage, documents.taxonomy))
    ][:MOST_PASSAGES]


def _groups(question: Question) -> list[Taxon]:
    """The nearest groups that hold the subject, and that are small enough to have much in common."""
    groups = (
        group for taxon in question.subjects for group in list(taxon.ancestry())[1 : NEAREST_GROUPS + 1]
    )
    return [group for group in dict.fromkeys(groups) if group.species <= LARGEST_GROUP and group.lead]


def _relation(question: Question, passage: Passage, taxonomy: Taxonomy) -> PassageRelation:
    page, subjects = passage.page, question.subjects
    is_member = any(subject.holds(page) for subject in subjects)
    if _opens_with_one_member(question, passage, taxonomy):
        return PassageRelation.MEMBER if is_member else PassageRelation.ELSEWHERE
    if (
        not passage.is_opening
    ):  # No profile was fitted on articles' bodies, and a mention is the nearest kind.
        return PassageRelation.NAMES_IT
    if not question.name or page in (*subjects, *map(taxonomy.described_as, subjects)):
        return PassageRelation.OWN
    if page in _groups(question):
        return PassageRelation.GROUP
    if is_member:
        return PassageRelation.MEMBER
    name = stems(question.name)
    if subjects and name <= stems(page.common_name):  # An elephant shrew is no elephant.
        return PassageRelation.ELSEWHERE
    return PassageRelation.NAMES_IT if name <= stems(passage.in_context) else PassageRelation.ELSEWHERE


def _opens_with_one_member(question: Question, passage: Passage, taxonomy: Taxonomy) -> bool:
    """On the sea turtles' page, "The flatback turtle is found only in…" is about that turtle alone."""
    first, *opening = fold(passage.text).split()[: LONGEST_NAME + 1] or [""]
    groups = [subject for subject in question.subjects if subject.species > 1]
    if passage.position == 0 or first != "the" or not groups:
        return False
    own_names = stems(f"{question.name} {passage.page.common_name}")
    return any(
        any(group.holds(member) for member in taxonomy.ending_in(word) for group in groups)
        and not stems(" ".join(opening[:at])) <= own_names
        for at, word in enumerate(opening)
    )


def _is_about_subject(question: Question, passage: Passage, relation: PassageRelation) -> bool:
    """What holds for one member of the subject, or for a neighbour, is no answer."""
    if relation is PassageRelation.OWN or (passage.chunk and relation is PassageRelation.NAMES_IT):
        return True
    if not question.subjects:  # A name that the taxonomy lacks has no page, so a mention is all there is.
        return relation is PassageRelation.NAMES_IT or not (question.is_plain or question.statement)
    return relation is PassageRelation.GROUP and not question.statement
