"""Comparing and reshaping sentences, without a model."""

import re

from retrieval.normalization import fold

SUFFIX = re.compile(r"(?<=\w{3})(?:ies|ing|ed|es|ly|[sey])$")
STEM_LENGTH, MOST_WORDS = 6, 55
ASIDE = re.compile(r"\s*\([^()]*\)")
QUESTION_WORD = re.compile(
    r"(?i)\b(?:how \w+|what|which|where|when|whom?|this|these)\b(?: (?:kind|type|sort|species) of)?"
)
ASKED_OF_A_VERB = re.compile(
    r"(?i)(?:how many (?P<noun>[\w ]+?)|(?:\w+ )?(?:what|which|where|when|why|how)[\w ]*?) (?:do|does|did) "
)
VERDICT = re.compile(r"(?i)(yes|no)\b[,.:!]\s*")
# The patterns of negation match lower-case text.
_NOT = r"\b(?:not|no|never|cannot)\b|n['’]t\b"
NEGATION = re.compile(rf"{_NOT}|\bnon\b")
ABSOLUTE = re.compile(rf"{_NOT}|\b(?:without|lacks?|unable|only|all|always|exclusively)\b")
"""Words that leave no exception, which make a question harder to settle from one sentence."""
DENIAL = re.compile(rf"{_NOT}|\b(?:non|nor|unlike|than|formerly|previously)\b")
"""Words after which a reply names something without giving it as the answer."""


def stems(text: str) -> set[str]:
    """Crude stems. The profiles were fitted on these, and Snowball's would change their features."""
    return {SUFFIX.sub("", word)[:STEM_LENGTH] for word in fold(text).split()}


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def as_statement(asked: str, span: str) -> str:
    """The question with the answer in place of its question word. Entailment forgives the grammar."""
    asked = re.sub(r"(?i) What is it\?$|\?$", "", asked)
    if match := ASKED_OF_A_VERB.match(asked):
        return f"{asked[match.end() :]} {span} {match['noun'] or ''}".strip() + "."
    stated = QUESTION_WORD.sub(lambda _: span, asked, count=1)
    return f"{stated}." if stated != asked else f"{asked}: {span}."


def shortened(text: str, span: str = "") -> str:
    """The text without brackets that hold no part of the answer, cut at a comma if it is still too long."""
    text = ASIDE.sub(lambda aside: aside[0] if span and (span in aside[0] or aside[0] in span) else "", text)
    needed = max(text.find(span) + len(span), len(text) // 4)
    while len(text.split()) > MOST_WORDS and (cut := max(text.rfind(", "), text.rfind("; "))) > needed:
        text = f"{text[:cut]}…"
    return text


def verdict_and_reason(reply: str) -> tuple[bool | None, str]:
    """The "yes" or "no" that a reply opens with, if any, and the rest of it."""
    match = VERDICT.match(reply)
    return (match[1].lower() == "yes", capitalised(reply[match.end() :])) if match else (None, reply)
