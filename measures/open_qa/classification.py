"""Answers that the taxonomy gives: ranks, scientific names, and what belongs to what."""

import re
from dataclasses import replace

from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.question import Form, Question
from measures.open_qa.sentences import verdict_and_reason
from retrieval.documents.passages import subject_of
from retrieval.taxa.taxonomy import UNLISTED, Taxon, Taxonomy
from retrieval.text import Text

AGREES, SILENT, DIFFERS = 0, 1, 2
"""How the subject's page stands to the taxonomy's answer."""
NAMED_RANK = r"(?<![a-z]){rank},? (?:of )?[A-Z][a-z]"


def from_classification(question: Question, taxonomy: Taxonomy) -> list[Candidate]:
    """The taxonomy's answers to the question, if it is of a kind that the taxonomy settles."""
    if not question.subjects:
        return _rank_of_kind(question)
    taxon = question.subjects[0]
    lead = taxonomy.described_as(taxon).lead
    if question.membership and question.others:
        answers = [answer for group in question.others for answer in _membership(question, group, lead)]
        if question.statement:
            return answers
        # "Is it a frog or a toad?" is answered, with no "yes", only if just one of them holds.
        holding = [replace(c, text=verdict_and_reason(c.text)[1]) for c in answers if c.says]
        return holding if len(holding) == 1 else []
    if question.topic.name == "scientific_name" and question.form is Form.CLASSIFICATION:
        if len(question.subjects) > 1 or taxon.id == UNLISTED:
            return []
        text = str(Text("facts.scientific_name", taxon=taxon))
        return [Candidate(text, taxon, span=taxon.name, dispute=AGREES if taxon.name in lead else SILENT)]
    return _rank(question, lead) if question.topic.name == "rank" else []


def _rank(question: Question, lead: str) -> list[Candidate]:
    group, *others = {subject.ranked.get(question.rank) for subject in question.subjects}
    if others or not group:
        return []
    names_a_group = re.search(NAMED_RANK.format(rank=question.rank), lead)
    dispute = AGREES if group.name in lead else DIFFERS if names_a_group else SILENT
    label = _label(group, group.common_name if group.common_name.endswith("s") else "")
    subject, count = _subject(question)
    text = Text("facts.rank", subject=subject, count=count, rank=question.rank, group=label)
    return [Candidate(str(text), question.subjects[0], span=group.name, dispute=dispute)]


def _rank_of_kind(question: Question) -> list[Candidate]:
    """Nothing is said of a species that may not exist, only of the group that its name ends in."""
    kind = question.kind
    if kind is None or (group := kind.ranked.get(question.rank)) is None:
        return []
    name = subject_of(kind)
    members = Text("facts.names.members", group=kind) if name == kind.name else _mid_sentence(name)
    text = Text("facts.rank_of_kind", name=question.name, members=members, rank=question.rank, group=group)
    return [Candidate(str(text), kind, relation=PassageRelation.GROUP, span=group.name, dispute=SILENT)]


def _membership(question: Question, group: Taxon, lead: str) -> list[Candidate]:
    """A killer whale is a dolphin if that group holds it, and is not if the two share no member."""
    says, *mixed = {group.holds(subject.listed) for subject in question.subjects}
    if mixed or group.id == UNLISTED or any(subject.holds(group) for subject in question.subjects):
        return []
    taxon, (subject, count) = question.subjects[0], _subject(question)
    subject = _mid_sentence(subject) if isinstance(subject, str) else subject
    if says and any(excluded.holds(taxon.listed) for excluded in question.apart):
        text = Text("facts.not_called", subject=subject, count=count, group=group)
        return [Candidate(str(text), taxon, says=False, dispute=SILENT)]
    # Everyday groups are looser than the taxa that stand for them: sharks are fish, but not ray-finned ones.
    words = {group.name.lower(), *(word.removesuffix("s") for word in question.words if len(word) > 3)}
    mentioned = any(re.search(rf"\b{re.escape(word)}", lead.lower()) for word in words)
    dispute = (AGREES if says else DIFFERS) if mentioned else SILENT
    name = subject_of(group)
    name_helps = group.is_group and not group.name.startswith(name[:4].title())
    label = _label(group, _mid_sentence(name) if name_helps else "")
    text = Text(
        "facts.belongs" if says else "facts.does_not_belong", subject=subject, count=count, group=label
    )
    return [Candidate(str(text), taxon, says=says, dispute=dispute)]


def _subject(question: Question) -> tuple[Text | str, int]:
    """What to call the subject, and a count for the verb to agree with."""
    taxon, *others = question.subjects
    if others:
        return Text("facts.names.loose", name=question.name), 2 if question.name.endswith("s") else 1
    return subject_of(taxon), 2 if taxon.is_group and subject_of(taxon) != taxon.name else 1


def _label(group: Taxon, common: str) -> Text | str:
    return Text("facts.names.with_common_name", group=group, common_name=common) if common else group.name


def _mid_sentence(name: str) -> str:
    """A page opens with "Bats", which within a sentence is "bats"."""
    return name.lower() if name.isalpha() and name.endswith("s") else name
