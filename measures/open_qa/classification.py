"""Answers that the taxonomy gives: ranks, scientific names, and what belongs to what."""

from __future__ import annotations

import re
from dataclasses import replace

from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.question import Form, Question
from measures.open_qa.sentences import capitalised, verdict_and_reason
from retrieval.documents.passages import subject_of
from retrieval.taxa.taxonomy import UNLISTED, Taxon, Taxonomy

AGREES, SILENT, DIFFERS = 0, 1, 2
NAMED_RANK = r"(?<![a-z]){rank},? (?:of )?([A-Z][a-z]+)"


def from_classification(question: Question, taxonomy: Taxonomy) -> list[Candidate]:
    if not question.subjects:
        return _of_its_kind(question)
    taxon = question.subjects[0]
    lead = taxonomy.described_as(taxon).lead
    if question.membership and question.others:
        found = [candidate for group in question.others for candidate in _membership(question, group, lead)]
        if question.statement:
            return found
        chosen = [replace(c, text=verdict_and_reason(c.text)[1]) for c in found if c.says]
        return chosen if len(chosen) == 1 else []
    if question.topic.name == "scientific_name" and question.form is Form.CLASSIFICATION:
        if len(question.subjects) > 1 or taxon.id == UNLISTED:
            return []
        text = f"The scientific name of {subject_of(taxon)} is {taxon.name}."
        return [Candidate(text, taxon, span=taxon.name, dispute=AGREES if taxon.name in lead else SILENT)]
    groups = {subject.ranked.get(question.rank) for subject in question.subjects}
    if question.topic.name != "rank" or len(groups) > 1 or not (group := groups.pop()):
        return []
    named = re.findall(NAMED_RANK.format(rank=question.rank), lead)
    dispute = AGREES if group.name in lead else DIFFERS if named else SILENT
    familiar = f" ({group.common_name})" if group.common_name.endswith("s") else ""
    verb = _is(question, "belongs", "belong")
    text = f"{_called(question)} {verb} to the {question.rank} {group.name}{familiar}."
    return [Candidate(capitalised(text), taxon, span=group.name, dispute=dispute)]


def _of_its_kind(question: Question) -> list[Candidate]:
    """Nothing is said of a species that may not exist, only of the group that its name ends in."""
    kind = question.kind
    if kind is None or (group := kind.ranked.get(question.rank)) is None:
        return []
    members = f"members of {kind.name}" if subject_of(kind) == kind.name else _lowered(subject_of(kind))
    text = f"I don't know “{question.name}”, but {members} belong to the {question.rank} {group.name}."
    return [Candidate(text, kind, relation=PassageRelation.GROUP, span=group.name, dispute=SILENT)]


def _membership(question: Question, group: Taxon, lead: str) -> list[Candidate]:
    """ "Is a killer whale a dolphin?" It is if the group holds it, and is not if they share no member."""
    inside = {group.holds(subject.listed) for subject in question.subjects}
    if len(inside) > 1 or group.id == UNLISTED or any(subject.holds(group) for subject in question.subjects):
        return []
    (says,) = inside
    if says and any(other.holds(question.subjects[0].listed) for other in question.apart):
        be = _is(question, "is", "are")
        text = f"No, {_lowered(_called(question))} {be} not called that, though both belong to {group.name}."
        return [Candidate(text, question.subjects[0], says=False, dispute=SILENT)]
    # Everyday groups are looser than the taxa that stand for them: sharks are fish, but not ray-finned ones.
    words = {group.name.lower(), *(word.removesuffix("s") for word in question.words if len(word) > 3)}
    mentioned = any(re.search(rf"\b{re.escape(word)}", lead.lower()) for word in words)
    dispute = (AGREES if says else DIFFERS) if mentioned else SILENT
    verb = _is(question, "belongs", "belong") if says else _is(question, "does not belong", "do not belong")
    familiar = (
        f" ({_lowered(subject_of(group))})"
        if group.is_group and not group.name.startswith(subject_of(group)[:4].title())
        else ""
    )
    text = f"{'Yes' if says else 'No'}, {_lowered(_called(question))} {verb} to {group.name}{familiar}."
    return [Candidate(text, question.subjects[0], says=says, dispute=dispute)]


def _called(question: Question) -> str:
    return subject_of(question.subjects[0]) if len(question.subjects) == 1 else f"the {question.name}"


def _lowered(name: str) -> str:
    """A page opens with "Bats", which within a sentence is "bats"."""
    return name.lower() if name.isalpha() and name.endswith("s") else name


def _is(question: Question, singular: str, plural: str) -> str:
    taxon = question.subjects[0]
    many = (
        taxon.is_group and subject_of(taxon) != taxon.name
        if len(question.subjects) == 1
        else question.name.endswith("s")
    )
    return plural if many else singular
