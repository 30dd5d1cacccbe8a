"""The words that narrow a list or a brief: "endangered", "endemic", "but not in Peru"."""

import re
from dataclasses import replace

from assistant.claims import Filters, PlaceName
from assistant.parsing.clauses import Clause
from assistant.parsing.english import FILTERS, PATTERNS
from assistant.parsing.message import Slot

MARK = "FILTER"
CATEGORIES = ("CR", "EN", "VU", "NT", "LC", "DD")
MARKS = re.compile(rf"\b{MARK}(?: (?:(?:and|or) )?{MARK})*\b")


def take_filters(clause: Clause) -> tuple[Filters, Clause]:
    """The clause's filters, and the clause with `MARK` in place of each of their words.

    Filters that cannot all hold at once, or that are hedged as in "most endangered", stay as qualifiers.
    """
    rest, not_in = clause, tuple[PlaceName, ...]()
    if (match := PATTERNS["not_in"].search(" ".join(clause.words))) and Slot.PLACE in match.string[
        : match.start()
    ]:
        count = match[0].count(Slot.PLACE)
        kept = len(clause.words) - len(match[0].split())
        rest = clause.without(PATTERNS["not_in"])
        rest = replace(rest, words=clause.words[:kept], entities=clause.entities[:-count])
        not_in = tuple(entity.name for entity in clause.entities[-count:])
    qualifiers, said = rest.qualifiers, {}
    for name, pattern in FILTERS.items():
        if found := pattern.search(" ".join(rest.words)):
            said[name], rest = found[0], rest.without(pattern, MARK)
    kinds = [name for name in said if name.islower()]
    codes = " ".join(name for name in said if name.isupper()).split()
    text = " ".join(rest.words)
    if set(said) == {"native", "introduced"} and re.search(rf"{MARK} (?:and|or) {MARK}", text):
        return Filters(not_in=not_in), rest  # Either origin will do.
    is_choice = (
        f"{MARK} or {MARK}" in text
        and bool(kinds)
        and len(said) > 1
        and set(said) != {"invasive", "introduced"}
    )
    is_impossible = bool({"native", "endemic"} & set(said) and {"introduced", "invasive"} & set(said))
    if rest.says("hedged") or is_choice or is_impossible:
        return Filters(not_in=not_in), replace(rest, qualifiers=qualifiers or tuple(said.values()))
    if f"{MARK} or {MARK}" in text and "introduced" in kinds:  # Every invasive species is introduced.
        kinds = ["introduced"]
    categories = tuple(code for code in CATEGORIES if code in codes)
    native, introduced, invasive, endemic = (
        name in kinds for name in ("native", "introduced", "invasive", "endemic")
    )
    return Filters(native, introduced, invasive, endemic, categories, not_in), rest


def unmarked(clause: Clause) -> Clause:
    """The plain request that is left when the marks of `take_filters` are gone."""
    return replace(clause, words=MARKS.sub("", " ".join(clause.words)).split())


def combined(earlier: Filters, later: Filters) -> Filters:
    """The filters of a list that "which of these are endangered?" narrows further."""
    return replace(earlier, **{name: value for name, value in vars(later).items() if value})
