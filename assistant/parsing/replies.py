"""Replies to a clarifying question."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from assistant.claims import Claim, Kind
from assistant.parsing.english import GRAMMAR, ORDINALS, WORDS
from assistant.parsing.questions import about
from retrieval.library import Library
from retrieval.normalization import fold
from retrieval.resolution import Found, Unresolved

LONGEST_REPLY, STEM = 5, 5


def settle(message: str, earlier: Sequence[Claim], library: Library) -> list[Claim]:
    """The earlier claims that this message clears up. None, if it is not a reply."""
    if {"no", "not"} & set(fold(message).split()):
        return []
    for question in dict.fromkeys(claim.unresolved for claim in earlier):
        if question is None:
            continue
        waiting = [claim for claim in earlier if claim.unresolved == question]
        choice = _chosen(message, question)
        if waiting[0].doubt == question:
            if choice:
                return [replace(claim, doubt=None) for claim in waiting]
        elif waiting[0].taxon_name == question:
            taxon = (
                library.taxa.resolve(choice)
                if choice
                else library.taxa.exact(_in_full(message, question.text))
            )
            if isinstance(taxon, Found) and (question.text or choice or waiting[0].question):
                return [
                    replace(
                        claim,
                        taxon_name=taxon,
                        question=claim.question and about(claim.question, taxon, library),
                    )
                    for claim in waiting
                ]
        elif (question.text or waiting[0].asked is Kind.LIST) and (
            choice or len(fold(message).split()) <= LONGEST_REPLY
        ):
            place = library.places.resolve(choice or f"{question.text}, {_content(message)}".strip(", "))
            if isinstance(place, Found) and not place.note:
                return [replace(claim, place_name=place) for claim in waiting]
    return []


def _in_full(message: str, name: str) -> str:
    """ "American" and "American robin" both say which robin. Asked for any taxon, a name is enough."""
    said = _content(message)
    return said if said.removesuffix("s").endswith(fold(name).removesuffix("s")) else f"{said} {name}"


def _content(message: str) -> str:
    return " ".join(word for word in fold(message).split() if word not in GRAMMAR or word == "us")


def _describes(words: set[str], choice: str) -> bool:
    """ "Australian" picks out "Victoria, Australia"."""
    own = fold(choice).split()
    return all(any(word == other or word[:STEM] == other[:STEM] for other in own) for word in words)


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
