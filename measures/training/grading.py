"""Whether a free-text reply gives a labelled question's gold answer."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measures.open_qa.sentences import DENIAL, verdict_and_reason
from retrieval.normalization import fold

MOST_WORDS = 60
"""A longer reply could be a list of guesses."""
WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
SPELLED, SYNONYMS = WORDS["numbers"], WORDS["synonyms"]
UNITS = {unit: (base, size) for base, sizes in WORDS["units"].items() for unit, size in sizes.items()}
NUMBER = rf"(\d+(?:,\d{{3}})*(?:\.\d+)?|(?:{'|'.join(SPELLED)})\b(?! of\b|-))"
QUANTITY = re.compile(
    rf"(?<![\w.]){NUMBER}(?:\s*(?:[-–]|to|and|or)\s*{NUMBER})?\s*(million)?[\s-]*(%|km/h|[a-z]+)?"
)
CLAUSE_END = re.compile(r"[,;:.!()]|\b(?:and|but|while|whereas|although|though|because)\b")
PLURAL = re.compile(r"(?<=\w\w[^su])s\b|(?<=sh|ch|ss)es\b")


@dataclass(frozen=True)
class Gold:
    """What counts as a right reply to one question."""

    answers: tuple[str, ...]
    """Any one of these will do. With none, the question's premise is false and every reply is wrong."""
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
            base, size = UNITS.get(unit, (unit, 1))
            first = next((value for value, of in _quantities(reply, question) if of == base), None)
            return first is not None and low * size <= first <= high * size
        return any(_asserts(reply, answer, question, self.wrong) for answer in self.answers)


def _normalised(text: str) -> str:
    """Singular, without articles, and between spaces so that `in` matches whole words."""
    words = PLURAL.sub("", fold(text).replace("vorous", "vore").replace("ies ", "y ")).split()
    return f" {' '.join(SYNONYMS.get(word, word) for word in words if word not in ('a', 'an', 'the'))} "


def _asserts(reply: str, answer: str, question: str, rivals: tuple[str, ...]) -> bool:
    """Whether each part of the answer is stated: not denied, nor only inside a rival or an echo."""
    clauses = [_normalised(clause) for clause in CLAUSE_END.split(reply.lower())]

    def stated(part: str) -> bool:
        longer = [rival for rival in map(_normalised, rivals) if part in rival and part != rival]
        for clause in clauses:
            for rival in longer:
                clause = clause.replace(rival, " ")
            before, present, _ = clause.partition(part)
            echoed = f" {' '.join(before.split()[-2:])}{part}" in _normalised(question)
            if present and not echoed and not DENIAL.search(before):
                return True
        return False

    return all(stated(_normalised(part)) for part in re.split(r",? and |, ", answer.strip(" .")))


def _quantities(reply: str, question: str) -> Iterator[tuple[float, str]]:
    """Each quantity in its base unit, an interval as its middle. Counts have no unit."""
    for match in QUANTITY.finditer(reply.lower()):
        low, high, million, word = match.groups("")
        word = word.replace("meter", "metre")
        base, size = UNITS.get(word) or UNITS.get(word.removesuffix("s"), ("", 1))
        ends = [SPELLED[end] if end in SPELLED else float(end.replace(",", "")) for end in (low, high or low)]
        if not (word and match[0] in question.lower()):
            yield sum(ends) / 2 * size * (1e6 if million else 1), base
