"""Whether a free-text reply gives a labelled question's gold answer."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from measures.open_qa.sentences import verdict_and_reason
from retrieval.normalization import fold

MOST_WORDS = 60
"""A longer reply could be a list of guesses."""
UNITS: dict[str, dict[str, float]] = {
    "g": {
        "mg": 1e-3,
        "g": 1,
        "gram": 1,
        "kg": 1e3,
        "kilogram": 1e3,
        "oz": 28.35,
        "ounce": 28.35,
        "lb": 453.6,
        "pound": 453.6,
        "ton": 1e6,
        "tonne": 1e6,
    },
    "m": {
        "mm": 1e-3,
        "millimetre": 1e-3,
        "cm": 0.01,
        "centimetre": 0.01,
        "m": 1,
        "metre": 1,
        "inch": 0.0254,
        "inche": 0.0254,
        "ft": 0.3048,
        "foot": 0.3048,
        "feet": 0.3048,
        "km": 1e3,
        "kilometre": 1e3,
        "mile": 1609,
    },
    "days": {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30.4, "year": 365},
    "km/h": {"km/h": 1, "mph": 1.609},
    "%": {"%": 1, "percent": 1},
}
SIZES = {unit: (base, size) for base, sizes in UNITS.items() for unit, size in sizes.items()}
COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
SPELLED = {word: n for n, word in enumerate(COUNTING.split())} | {"single": 1, "twins": 2, "twenty": 20}
NUMBER = rf"(\d+(?:,\d{{3}})*(?:\.\d+)?|(?:{'|'.join(SPELLED)})\b(?! of\b|-))"
QUANTITY = re.compile(
    rf"(?<![\w.]){NUMBER}(?:\s*(?:[-–]|to|and|or)\s*{NUMBER})?\s*(million)?[\s-]*(%|km/h|[a-z]+)?"
)
CLAUSE_END = re.compile(r"[,;:.!()]|\b(?:and|but|while|whereas|although|though|because)\b")
DENIAL = re.compile(r"\b(?:not|no|never|nor|non|unlike|than|formerly|previously)\b")
PLURAL = re.compile(r"(?<=\w\w[^su])s\b|(?<=sh|ch|ss)es\b")


@dataclass(frozen=True)
class Gold:
    answers: tuple[str, ...]
    """With none, every reply is wrong."""
    wrong: tuple[str, ...] = ()
    range: tuple[float, float, str] | None = None
    """For a quantity: the lowest and highest that count, and their unit."""

    def accepts(self, question: str, reply: str) -> bool:
        if len(reply.split()) > MOST_WORDS:
            return False
        if self.answers in (("yes",), ("no",)):
            return verdict_and_reason(reply)[0] == (self.answers == ("yes",))
        if any(_asserts(reply, rival, question, self.answers) for rival in self.wrong):
            return False
        if self.range:
            low, high, unit = self.range
            base, size = SIZES.get(unit, (unit, 1))
            first = next((value for value, found in _quantities(reply, question) if found == base), None)
            return first is not None and low * size <= first <= high * size
        return any(_asserts(reply, answer, question, self.wrong) for answer in self.answers)


def _plain(text: str) -> str:
    words = PLURAL.sub("", fold(text).replace("vorous", "vore").replace("ies ", "y ")).split()
    same = {
        "mostly": "mainly",
        "primarily": "mainly",
        "chiefly": "mainly",
        "largely": "mainly",
        "gray": "grey",
    }
    return f" {' '.join(same.get(word, word) for word in words if word not in ('a', 'an', 'the'))} "


def _asserts(reply: str, answer: str, question: str, rivals: tuple[str, ...]) -> bool:
    """Whether each part of the answer is stated: not denied, nor only inside a rival or an echo."""
    clauses = [_plain(clause) for clause in CLAUSE_END.split(reply.lower())]

    def stated(part: str) -> bool:
        longer = [rival for rival in map(_plain, rivals) if part in rival and part != rival]
        for clause in clauses:
            for rival in longer:
                clause = clause.replace(rival, " ")
            before, found, _ = clause.partition(part)
            echoed = f" {' '.join(before.split()[-2:])}{part}" in _plain(question)
            if found and not echoed and not DENIAL.search(before):
                return True
        return False

    return all(stated(_plain(part)) for part in re.split(r",? and |, ", answer.strip(" .")))


def _quantities(reply: str, question: str) -> Iterator[tuple[float, str]]:
    """Each quantity in its base unit, an interval as its middle. Counts have no unit."""
    for match in QUANTITY.finditer(reply.lower()):
        low, high, million, word = match.groups("")
        word = word.replace("meter", "metre")
        base, size = SIZES.get(word) or SIZES.get(word.removesuffix("s"), ("", 1))
        ends = [SPELLED[end] if end in SPELLED else float(end.replace(",", "")) for end in (low, high or low)]
        if not (word and match[0] in question.lower()):
            yield sum(ends) / 2 * size * (1e6 if million else 1), base
