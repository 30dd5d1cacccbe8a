"""Taking a message as the reply to a question back, such as "the American one" to "which robin?"."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.claims import Claim, Clarification, FilteredClaim, ListClaim, open_question
from assistant.parsing.english import GRAMMAR, ORDINALS, WORDS
from assistant.parsing.place_entities import is_park
from assistant.parsing.questions import about
from assistant.parsing.vetting import amended
from retrieval.library import Library
from retrieval.normalization import fold
from retrieval.places.gazetteer import Place
from retrieval.places.names import somewhere_in
from retrieval.resolution import Found, Unresolved
from retrieval.taxa.groups import everyday_group
from retrieval.taxa.taxonomy import Taxon

LONGEST_REPLY = 5
PREFIX = 5
"""Words that share this many first letters count as one. Likeness would confuse Iceland with Ireland."""


def settle(message: str, earlier: Sequence[Claim], library: Library) -> list[Claim]:
    """The earlier claims that this message clears up. The list is empty if the message is no such reply."""
    if {"no", "not"} & set(fold(message).split()):
        return []
    clarifications = [claim for claim in earlier if isinstance(claim, Clarification)]
    for question in filter(None, dict.fromkeys(claim.unresolved for claim in clarifications)):
        waiting = [claim for claim in clarifications if claim.unresolved == question]
        first, choice = waiting[0], _chosen(message, question)
        # A bare name starts a new request, unless it answers a question about a name or completes a list.
        is_awaited = question.text or isinstance(first.pending, ListClaim)
        if question == first.doubt:
            if choice:
                return [claim.pending for claim in waiting]
        elif question == first.taxon_name:
            names = library.taxa
            taxon = names.resolve(choice) if choice else names.exact(_in_full(message, question.text))
            if isinstance(first.pending, ListClaim) and not question.text:
                taxon = everyday_group(_content(message), taxon, library.taxonomy, to_list=True)
            if isinstance(taxon, Found) and (is_awaited or choice or open_question(first)):
                return [_with_taxon(claim, taxon, library) for claim in waiting]
        elif is_awaited and (choice or len(fold(message).split()) <= LONGEST_REPLY):
            place = library.places.resolve(choice or f"{question.text}, {_content(message)}".strip(", "))
            if is_park(question.text) and isinstance(
                around := library.places.resolve(_content(message)), Found
            ):
                return [
                    _with_place(claim, question, somewhere_in(around.value, question.text))
                    for claim in waiting
                ]
            if isinstance(place, Found) and not place.note:
                return [_with_place(claim, question, place) for claim in waiting]
    return []


def _with_taxon(claim: Claim, taxon: Found[Taxon], library: Library) -> Claim:
    if question := open_question(claim):
        return amended(claim, taxon_name=taxon, question=about(question, taxon, library))
    return amended(claim, taxon_name=taxon)


def _with_place(claim: Claim, question: Unresolved, place: Found[Place]) -> Claim:
    """The claim with the place that was in question settled, which may be one that a list excludes."""
    request = claim.request
    if isinstance(request, FilteredClaim) and question != request.place_name:
        not_in = tuple(place if name == question else name for name in request.filters.not_in)
        return amended(claim, filters=replace(request.filters, not_in=not_in))
    return amended(claim, place_name=place)


def _in_full(message: str, name: str) -> str:
    """The whole name that a reply means: "American" and "American robin" both say which robin."""
    said = _content(message)
    return said if said.removesuffix("s").endswith(fold(name).removesuffix("s")) else f"{said} {name}"


def _content(message: str) -> str:
    """The message without its grammar."""
    return " ".join(word for word in fold(message).split() if word not in GRAMMAR or word == "us")


def _describes(words: set[str], choice: str) -> bool:
    """Whether each word begins as one of the choice's does: "Australian" picks "Victoria, Australia"."""
    own = fold(choice).split()
    return all(any(word[:PREFIX] == other[:PREFIX] for other in own) for word in words)


def _chosen(message: str, question: Unresolved) -> str | None:
    """The choice that the message names in full, by its position, by agreeing, or by words of its own."""
    said, choices = fold(message).split(), question.choices
    if exact := [choice for choice in choices if fold(choice).split() == said]:
        return exact[0]
    if len(choices) == 1 and said and set(said) <= WORDS["agreement"]:
        return choices[0]
    content = set(_content(message).split()) - set(fold(question.text).split())
    picked = [
        choice
        for position, choice in enumerate(choices)
        if content and (_describes(content, choice) or content <= {ORDINALS[position], str(position + 1)})
    ]
    return picked[0] if len(picked) == 1 else None
