"""What a row says of whether its taxon lives wild in its place."""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache

from retrieval.normalization import fold, squash
from retrieval.tables.headings import MISSING, VOCABULARY

PRESENCE_FIELDS = ("present", "status", "occurrence")
ORIGIN_FIELDS = ("means", "degree")
AMOUNT_FIELDS = ("records", "count", "individuals", "quantity")
STATUS_FIELDS = (*PRESENCE_FIELDS, *ORIGIN_FIELDS, *AMOUNT_FIELDS, "captive", "basis")
ZERO = re.compile(r"(?i)0+(?:[.,]0*)?(?:e[+-]?\d+)? ?%?")
LONGEST_CELL = 200


class Status(StrEnum):
    """Where a row says several things, the earliest of these is what it comes to."""

    UNKNOWN = "unknown"
    """Its words are not in the vocabulary, or contradict one another."""
    FOSSIL = "fossil"
    NOT_WILD = "not wild"
    UNCERTAIN = "uncertain"
    ABSENT = "absent"
    INTRODUCED = "introduced"
    PRESENT = "present"


TERMS = {
    squash(term): None if meaning == "neutral" else Status(meaning)
    for meaning, terms in VOCABULARY["statuses"].items()
    for term in terms
}
TERM = re.compile("|".join(sorted(TERMS, key=len, reverse=True)))
ANSWERS = dict.fromkeys(VOCABULARY["cells"]["yes"], Status.PRESENT)
ANSWERS |= dict.fromkeys(VOCABULARY["cells"]["no"], Status.ABSENT)
TICKS = ("✓", "✔", "+")


@lru_cache(10_000)
def cell_status(cell: str) -> Status | None:
    """None for an empty cell. Spacing and case are ignored, so "nativeReintroduced" is two terms."""
    if cell in MISSING:
        return None
    if len(cell) > LONGEST_CELL or re.match(r"[-−]\d", cell):
        return Status.UNKNOWN
    if cell in TICKS or (fold(cell) in ANSWERS and "?" not in cell):
        return ANSWERS.get(fold(cell), Status.PRESENT)
    squashed = squash(cell)
    terms = TERM.findall(squashed)
    said = {status for term in terms if (status := TERMS[term])}
    if not said or "".join(terms) != squashed or ("present" in terms and "absent" in terms):
        return Status.UNKNOWN
    if Status.NOT_WILD in said and {"naturalised", "naturalized", "established", "wild"} & set(terms):
        said.remove(Status.NOT_WILD)  # "Cultivated and naturalised".
    return _foremost(said | ({Status.UNCERTAIN} if "?" in cell else set()))


def _foremost(said: set[Status]) -> Status:
    return next(status for status in Status if status in said)


def status_of(fields: Mapping[str, str], is_record: bool) -> Status:
    """A record stands for a presence unless it says otherwise, and so does a line of a bare list.

    In a column that is there to say whether the taxon is present, an empty cell says nothing.
    """
    stated = {name: cell_status(fields[name]) for name in PRESENCE_FIELDS if name in fields}
    if stated.get("status") is Status.UNKNOWN and len(stated) > 1:  # It is some other kind of status.
        del stated["status"]
    presence = {status for status in stated.values() if status}
    origin = {_origin(fields.get(name, "")) for name in ORIGIN_FIELDS} - {None}
    said = presence | {status for status in origin if status}
    if any(ZERO.fullmatch(fields.get(name, "")) for name in AMOUNT_FIELDS):
        said.add(Status.ABSENT)
    basis = squash(fields.get("basis", ""))
    if "fossil" in basis:
        said.add(Status.FOSSIL)
    if basis == "livingspecimen" or cell_status(fields.get("captive", "")) in (
        Status.PRESENT,
        Status.NOT_WILD,
    ):
        said.add(Status.NOT_WILD)
    unstated = stated and not presence and ("present" in stated or not (is_record or origin))
    if unstated and said <= {Status.PRESENT, Status.INTRODUCED}:
        return Status.UNKNOWN
    return _foremost(said | {Status.PRESENT})


def _origin(cell: str) -> Status | None:
    """Doubt about how a taxon came to a place is no doubt that it is there."""
    if fold(cell) in ("uncertain", "unknown", "cryptogenic", "origin uncertain"):
        return None
    return Status.UNKNOWN if fold(cell) in ANSWERS else cell_status(cell)


def status_words(fields: Mapping[str, str]) -> str:
    """The row's own words, for a report."""
    return ", ".join(filter(None, map(fields.get, (*PRESENCE_FIELDS, *ORIGIN_FIELDS))))
