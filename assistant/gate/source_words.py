"""What follows for a pair from a source's word, which may be about a place in or around the one asked."""

from collections.abc import Collection, Iterable

from assistant.assessment import Prediction, SourceWord, Statement
from assistant.claims import Claim
from assistant.containment import lies_in
from assistant.verdict import question_of
from retrieval.evidence import ABSENCES, INTRODUCTIONS, PRESENCES, OccurrenceStatus
from retrieval.text import Text

NATIVE = frozenset({OccurrenceStatus.NATIVE})
AFFIRMING = {"wild": PRESENCES, "native": NATIVE, "introduced": INTRODUCTIONS}
"""The statuses that say "yes" to each question of presence."""
OTHER_ORIGIN = {"wild": frozenset[OccurrenceStatus](), "native": INTRODUCTIONS, "introduced": NATIVE}


def implied(word: SourceWord, claim: Claim) -> bool | None:
    """The answer that a word gives to a claim, if any.

    A presence holds for the places around its own, and an absence for those within it.
    """
    question = question_of(claim)
    if word.status in AFFIRMING[question] and lies_in(word.place, claim.place):
        return True
    if word.status in ABSENCES and lies_in(claim.place, word.place):
        return False
    # A native of one state may have been brought to the next, so only the very place counts.
    return False if word.status in OTHER_ORIGIN[question] and word.place == claim.place else None


def having(prediction: Prediction, statuses: Collection[OccurrenceStatus]) -> list[SourceWord]:
    """The words with one of these statuses: the user's own first, and then those on the very place."""
    words = (word for word in prediction.words if word.status in statuses)
    return sorted(words, key=lambda word: (not word.is_own, word.place != prediction.claim.place))


def origin_of(words: Iterable[SourceWord]) -> OccurrenceStatus | None:
    """Native or introduced, if the words that give an origin all give that one."""
    statuses = {word.status for word in words}
    if bool(statuses & NATIVE) == bool(statuses & INTRODUCTIONS):
        return None
    return OccurrenceStatus.NATIVE if statuses & NATIVE else OccurrenceStatus.INTRODUCED


def source_name(word: SourceWord) -> Text | str:
    return Text("origins.source.own", name=word.cited.name) if word.is_own else word.cited.short_name


def status_name(word: SourceWord) -> Text:
    """The status with its place: "invasive in Australia"."""
    if word.place is None:
        return Text("origins.extinct_in_wild" if word.survives_in_captivity else "origins.extinct")
    return Text(f"origins.status.{word.status}", place=word.place)


def attributed(word: SourceWord, claim: Claim) -> Text:
    """The clause "GRIIS gives the cane toad as invasive in Australia"."""
    return Text("origins.gives", source=source_name(word), taxon=claim.taxon_name, status=status_name(word))


def as_statement(word: SourceWord, claim: Claim) -> Statement:
    return Statement(Text("answers.bare", fact=attributed(word, claim)), (word.cited,), is_attributed=True)
