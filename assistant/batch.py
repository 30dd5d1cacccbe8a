"""Answering a table of questions, in order, a chunk at a time."""

from __future__ import annotations

import csv
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from assistant.agent import Agent
from assistant.claims import Claim, Kind
from assistant.gate import Verdict, gate
from assistant.reading.reader import LONGEST_MESSAGE, Context, read
from assistant.settings import Settings
from assistant.tables import Row, open_table
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.storage import replacing

QUICK_CHUNK, MODEL_CHUNK = 1024, 4
REMEMBERED_TURNS = 20
CSV_FIELDS = (
    "kind", "taxon", "place", "place_name", "outcome", "native_only", "present", "answer", "confidence",
    "message", "choices", "notes", "elsewhere", "missing", "sources",
)  # fmt: skip
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
Writer = Callable[[Row, list[Verdict]], None]


def run_batch(source: Path, out: Path, settings: Settings) -> Counter[str]:
    """Write `out` whole or not at all, and return how many claims had each outcome."""
    writer_for = {".csv": _csv_writer, ".jsonl": _jsonl_writer}.get(out.suffix.lower())
    if writer_for is None:
        raise UnusableInputError(f"The output file must end in .csv or .jsonl, and {out.name} does not.")
    if not out.parent.is_dir():
        raise UnusableInputError(f"There is no folder {out.parent} to write {out.name} in.")
    if out.exists() and source.exists() and out.samefile(source):
        raise UnusableInputError(f"The output would overwrite the input, {source}. Choose another name.")
    outcomes: Counter[str] = Counter()
    with (
        open_table(source) as table,
        replacing(out) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        agent, write = Agent(settings), writer_for(file, table.columns)
        for row, verdicts in tqdm(answer_rows(table.rows, agent), desc="Answering", unit=" rows", delay=1):
            write(row, verdicts)
            outcomes.update(verdict.outcome for verdict in verdicts)
    return outcomes


def answer_rows(rows: Iterable[Row], agent: Agent) -> Iterator[tuple[Row, list[Verdict]]]:
    rows = iter(rows)
    while chunk := list(islice(rows, QUICK_CHUNK if agent.settings.quick else MODEL_CHUNK)):
        claims = [claims_of(row, agent.library) for row in chunk]
        assessments = iter(agent.assess([claim for own in claims for claim in own]))
        for row, own in zip(chunk, claims, strict=True):
            yield (
                row,
                [gate(assessment, agent.settings.threshold) for assessment in islice(assessments, len(own))],
            )


def claims_of(row: Row, library: Library) -> list[Claim]:
    """A row that cannot be used becomes one declined claim that says why."""
    # JSON can spell half of a character, which is not text.
    fields = {
        k: v.encode(errors="replace").decode() if isinstance(v, str) else v for k, v in row.fields.items()
    }
    try:
        if row.fault:
            raise UnusableInputError(row.fault)
        species, place = fields.get("species", ""), fields.get("place", "")
        if "question" not in fields or (species and place):
            if max(len(species), len(place)) > LONGEST_MESSAGE:
                raise UnusableInputError(f"A name in this row is longer than {LONGEST_MESSAGE:,} characters.")
            groups = tuple(fields[rank] for rank in ("kingdom", "phylum", "family") if fields.get(rank))
            return [
                Claim(Kind.OCCURRENCE, library.taxa.resolve(species, groups), library.places.resolve(place))
            ]
        context = Context()
        for earlier in fields.get("history", [])[-REMEMBERED_TURNS:]:
            with suppress(UnusableInputError):
                context = context.after(read(earlier, context, library))
        return read(fields["question"], context, library)
    except UnusableInputError as error:
        return [Claim(Kind.OFF_TOPIC, refusal=str(error))]


def record(given: dict[str, Any], verdicts: Iterable[Verdict]) -> str:
    return json.dumps(
        {"input": given, "claims": [verdict.as_record() for verdict in verdicts]}, ensure_ascii=False
    )


def _jsonl_writer(file: TextIO, _columns: list[str]) -> Writer:
    return lambda row, verdicts: print(record(row.given, verdicts), file=file)


def _csv_writer(file: TextIO, columns: list[str]) -> Writer:
    """The result's columns keep their names, so an input column that shares one becomes `input_NAME`."""
    writer = csv.writer(file)
    writer.writerow(map(_cell, [*(f"input_{c}" if c in CSV_FIELDS else c for c in columns), *CSV_FIELDS]))

    def write(row: Row, verdicts: list[Verdict]) -> None:
        for verdict in verdicts:
            fields = verdict.as_record() | {"sources": [source.url for source in verdict.sources]}
            writer.writerow(map(_cell, [*map(row.given.get, columns), *map(fields.get, CSV_FIELDS)]))

    return write


def _cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula is marked as text."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = " | ".join(value)
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    is_number = value[1:].replace(".", "", 1).isdigit()
    return f"'{value}" if value.startswith(FORMULA_STARTS) and not (value[0] in "+-" and is_number) else value
