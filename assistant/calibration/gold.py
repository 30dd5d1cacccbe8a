"""Reading the user's questions and their gold answers."""

import re
import sys
from pathlib import Path
from typing import Any

from measures import profile_file
from measures.training.grading import Gold
from retrieval.tables.files import has_header, open_table
from retrieval.tables.headings import RequiredFields
from retrieval.tables.row_counts import RowCounts
from retrieval.text import Text, joined

Rows = list[tuple[str, Gold]]
GOLD = RequiredFields(({"question", "gold"},), Text("calibration.needs.gold"))


def read_gold(path: Path) -> Rows:
    """The questions and gold answers of a table, where "|" separates right answers, or of a profile."""
    if path.suffix == ".safetensors":
        kept = profile_file.unpack_json(profile_file.stored_rows(path)[1][profile_file.ROWS])
        return [
            (text, Gold(tuple(right), tuple(wrong), within and tuple(within)))
            for text, (right, wrong, within) in kept
        ]
    rows, row_counts = [], RowCounts()
    with open_table(path, GOLD) as file:
        for row in file.rows:
            answers, wrong = (_several(cell) for cell in (row.fields.get("gold"), row.given.get("wrong")))
            within: Any = row.given.get("range")
            if row.fault:
                row_counts.leave_out_faulty(row.fault)
            elif not (answers and row.fields["question"]):
                row_counts.leave_out("calibration.left_out.no_gold")
            else:
                gold = Gold(answers, wrong, tuple(within) if isinstance(within, list) else None)
                rows.append((row.fields["question"], gold))
    if report := joined(row_counts.report, *file.skipped):
        print(report, file=sys.stderr)
    return rows


def _several(cell: object) -> tuple[str, ...]:
    parts = cell if isinstance(cell, list) else [] if cell is None else re.split(r" *\| *", str(cell))
    return tuple(filter(None, map(str, parts)))


def holds_questions(path: Path) -> bool:
    if path.suffix == ".safetensors":
        return "scope" not in profile_file.stored_rows(path)[0]
    return has_header(path, GOLD)
