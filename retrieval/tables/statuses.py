"""What a row says of whether its taxon lives wild in its place."""

import re
from collections.abc import Mapping
from functools import lru_cache

from retrieval.evidence import PRESENCES, OccurrenceStatus
from retrieval.normalization import fold, squash
from retrieval.tables.headings import MISSING, VOCABULARY

PRESENCE_FIELDS = ("present", "status", "occurrence")
ORIGIN_FIELDS = ("means", "degree")
AMOUNT_FIELDS = ("records", "count", "individuals", "quantity")
STATUS_FIELDS = (*PRESENCE_FIELDS, *ORIGIN_FIELDS, *AMOUNT_FIELDS, "captive", "basis")
ZERO = re.compile(r"(?i)0+(?:[.,]0*)?(?:e[+-]?\d+)? ?%?")
LONGEST_CELL = 200
TERMS = {
    squash(term): None if meaning == "neutral" else OccurrenceStatus(meaning)
    for meaning, terms in VOCABULARY["statuses"].items()
    for term in terms
}
TERM = re.compile("|".join(sorted(TERMS, key=len, reverse=True)))
ANSWERS = dict.fromkeys(VOCABULARY["cells"]["yes"], OccurrenceStatus.PRESENT)
ANSWERS |= dict.fromkeys(VOCABULARY["cells"]["no"], OccurrenceStatus.ABSENT)
WILD_TERMS = {"naturalised", "naturalized", "established", "wild"}
TICKS = ("✓", "✔", "+")


@lru_cache(10_000)
def cell_status(cell: str) -> OccurrenceStatus | None:
    """The status in one cell, or None if it is empty. Spacing and case are ignored."""
    if cell in MISSING:
        return None
    if len(cell) > LONGEST_CELL or re.match(r"[-−]\d", cell):
        return OccurrenceStatus.UNKNOWN
    if cell in TICKS or (fold(cell) in ANSWERS and "?" not in cell):
        return ANSWERS.get(fold(cell), OccurrenceStatus.PRESENT)
    squashed = squash(cell)
    terms = TERM.findall(squashed)
    statuses = {status for term in terms if (status := TERMS[term])}
    if not statuses or "".join(terms) != squashed or ("present" in terms and "absent" in terms):
        return OccurrenceStatus.UNKNOWN
    if OccurrenceStatus.NOT_WILD in statuses and WILD_TERMS.intersection(terms):
        statuses.remove(OccurrenceStatus.NOT_WILD)  # "Cultivated and naturalised".
    return _foremost(statuses | ({OccurrenceStatus.UNCERTAIN} if "?" in cell else set()))


def _foremost(statuses: set[OccurrenceStatus]) -> OccurrenceStatus:
    return next(status for status in OccurrenceStatus if status in statuses)


def status_of(fields: Mapping[str, str], is_record: bool) -> OccurrenceStatus:
    """The status of a whole row. A record, or a line of a bare list, is a presence unless it says otherwise.

    In a column that is there to say whether the taxon is present, an empty cell says nothing.
    """
    stated = {name: cell_status(fields[name]) for name in PRESENCE_FIELDS if name in fields}
    if stated.get("status") is OccurrenceStatus.UNKNOWN and len(stated) > 1:  # A Red List category, say.
        del stated["status"]
    presence = set(filter(None, stated.values()))
    origin = set(filter(None, (_origin(fields.get(name, "")) for name in ORIGIN_FIELDS)))
    statuses = presence | origin
    if any(ZERO.fullmatch(fields.get(name, "")) for name in AMOUNT_FIELDS):
        statuses.add(OccurrenceStatus.ABSENT)
    basis = squash(fields.get("basis", ""))
    if "fossil" in basis:
        statuses.add(OccurrenceStatus.FOSSIL)
    captive = fields.get("captive", "")
    says_yes = captive in TICKS or ANSWERS.get(fold(captive)) is OccurrenceStatus.PRESENT
    if basis == "livingspecimen" or says_yes or cell_status(captive) is OccurrenceStatus.NOT_WILD:
        statuses.add(OccurrenceStatus.NOT_WILD)
    unstated = stated and not presence and ("present" in stated or not (is_record or origin))
    if unstated and statuses.issubset(PRESENCES):
        return OccurrenceStatus.UNKNOWN
    return _foremost(statuses | {OccurrenceStatus.PRESENT})


def _origin(cell: str) -> OccurrenceStatus | None:
    """The status in a cell on how a taxon came to a place. Doubt about that is no doubt that it is there."""
    if fold(cell) in ("uncertain", "unknown", "cryptogenic", "origin uncertain"):
        return None
    return OccurrenceStatus.UNKNOWN if fold(cell) in ANSWERS else cell_status(cell)
