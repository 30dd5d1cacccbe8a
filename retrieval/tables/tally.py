"""The account of a table's rows: each is either used, or left out for a reason."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from retrieval.tables.darwin_core import ORPHAN
from retrieval.tables.statuses import Status
from retrieval.tables.table import TOO_WIDE

UNKNOWN_NAME, UNKNOWN_PLACE = "with a name that I don't know", "with a place that I don't know"
FAULTS = {TOO_WIDE: "with more cells than the header", ORPHAN: "with no row in the archive's core"}
NOT_PRESENCES = {
    Status.UNKNOWN: "with a status that is empty or that I don't know",
    Status.FOSSIL: "fossils",
    Status.NOT_WILD: "captive, cultivated or casual",
    Status.UNCERTAIN: "doubtful or vagrant",
    Status.ABSENT: "absences",
}
MOST_EXAMPLES, LONGEST_EXAMPLE = 5, 60


@dataclass
class Tally:
    used: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    """By what the rows are, or what is wrong with them."""
    examples: dict[str, None] = field(default_factory=dict)
    """Names, places and statuses that could not be read."""

    def leave_out(self, reason: str, example: str = "", rows: int = 1) -> None:
        self.left_out[reason] += rows
        self.note(example)

    def leave_out_faulty(self, fault: str) -> None:
        self.leave_out(FAULTS.get(fault, "that are not rows of this table"))

    def note(self, example: str) -> None:
        if example and len(self.examples) < MOST_EXAMPLES:
            self.examples[example[:LONGEST_EXAMPLE]] = None

    @property
    def report(self) -> str:
        """Nothing, if every row was used and understood."""
        reasons = "; ".join(f"{count:,} {why}" for why, count in (+self.left_out).items())
        examples = ", ".join(f"“{example}”" for example in self.examples)
        parts = {"Rows left out": reasons, "Not recognised, for example": examples}
        return " ".join(f"{label}: {said}." for label, said in parts.items() if said)
