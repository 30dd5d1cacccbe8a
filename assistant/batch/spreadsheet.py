"""Writing CSV that a spreadsheet shows as it was meant."""

import csv
import io
import json
from collections.abc import Iterable

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula is marked as text."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = " | ".join(value)
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    is_number = value[1:].replace(".", "", 1).isdigit()
    return f"'{value}" if value.startswith(FORMULA_STARTS) and not (value[0] in "+-" and is_number) else value
