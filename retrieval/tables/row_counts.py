"""The account of a table's rows: each is either used, or left out for a reason."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from retrieval.evidence import OccurrenceStatus
from retrieval.tables.statuses import ORIGIN_FIELDS, PRESENCE_FIELDS
from retrieval.tables.table import ORPHAN, TOO_WIDE
from retrieval.text import Text, joined

FAULT_REASONS = {TOO_WIDE: "tables.left_out.too_wide", ORPHAN: "tables.left_out.orphan"}
MOST_EXAMPLES, LONGEST_EXAMPLE = 5, 60


def counted(counts: Counter[str]) -> tuple[Text, ...]:
    """A text for each catalogue key whose count is above zero, with that count as its fact."""
    return tuple(Text(key, count=count) for key, count in (+counts).items())


@dataclass
class RowCounts:
    """How many rows were used, and how many were left out for each reason."""

    used: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    """By the catalogue key of the reason."""
    examples: dict[str, None] = field(default_factory=dict)
    """The first few names, places and statuses that were not recognised."""

    def leave_out(self, reason: str, example: str = "", rows: int = 1) -> None:
        self.left_out[reason] += rows
        self.add_example(example)

    def leave_out_faulty(self, fault: Text) -> None:
        self.leave_out(FAULT_REASONS.get(fault, "tables.left_out.not_a_row"))

    def leave_out_status(self, status: OccurrenceStatus, fields: Mapping[str, str], rows: int = 1) -> None:
        self.leave_out(f"tables.left_out.status.{status}", rows=rows)
        if status is OccurrenceStatus.UNKNOWN:
            self.add_example(", ".join(filter(None, map(fields.get, (*PRESENCE_FIELDS, *ORIGIN_FIELDS)))))

    def add_example(self, example: str) -> None:
        if example and len(self.examples) < MOST_EXAMPLES:
            self.examples[example[:LONGEST_EXAMPLE]] = None

    @property
    def report(self) -> Text | None:
        """What was left out or not recognised. None if every row was used and understood."""
        reasons, examples = counted(self.left_out), tuple(self.examples)
        return joined(
            Text("tables.report.left_out", reasons=reasons) if reasons else None,
            Text("tables.report.unrecognised", examples=examples) if examples else None,
        )
