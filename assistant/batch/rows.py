"""Answering rows of questions, and writing the answers as JSON Lines or CSV."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from assistant.agent import Agent
from assistant.batch.spreadsheet import csv_text
from assistant.claims import Claim, Refusal
from assistant.gate import gate
from assistant.parsing.fields import pair_claim
from assistant.parsing.parser import context_after, parse
from assistant.verdict import Verdict
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.sources.pacing import patiently
from retrieval.tables.headings import ANY_PLACE, NAMING_FIELDS
from retrieval.tables.table import Row

QUICK_PAIRS, QUICK_QUESTIONS, WITH_MODEL = 1024, 32, 4
"""How many rows of each kind make a chunk."""
CSV_FIELDS = (
    "kind", "taxon", "place", "place_name", "outcome", "native_only", "present", "answer", "confidence",
    "message", "choices", "notes", "elsewhere", "missing", "sources", "origin", "basis", "introduced_only",
)  # fmt: skip


class AnsweredChunk(NamedTuple):
    rows: int
    output: bytes
    outcomes: Counter[str]


def chunks(rows: Iterable[Row], quick: bool) -> Iterator[list[Row]]:
    """Cut the rows into chunks that each take a few seconds at most to answer."""
    chunk, cost = [], 0.0
    for row in rows:
        chunk.append(row)
        cost += 1 / (
            WITH_MODEL if not quick else QUICK_QUESTIONS if "question" in row.fields else QUICK_PAIRS
        )
        if cost >= 1:
            yield chunk
            chunk, cost = [], 0
    if chunk:
        yield chunk


def answer_rows(
    rows: Iterable[Row], agent: Agent, threshold: float | None = None
) -> Iterator[tuple[Row, list[Verdict]]]:
    """Each row with its verdicts, in order. A whole chunk goes through the agent at once.

    The services are waited for, as a deadline would make the answers differ from run to run.
    """
    threshold = agent.settings.allowed(threshold)
    for chunk in chunks(rows, agent.settings.quick):
        library = agent.library
        claims = [claims_of(row, library) for row in chunk]
        with patiently():
            assessments = iter(agent.assess([claim for own in claims for claim in own]))
        for row, own in zip(chunk, claims, strict=True):
            yield row, [gate(assessment, threshold) for assessment in islice(assessments, len(own))]


def claims_of(row: Row, library: Library) -> list[Claim]:
    """A row that cannot be used becomes one declined claim that says why."""
    fields = row.texts()
    try:
        if row.fault:
            raise UnusableInputError(row.fault)
        if "question" in fields and not all(
            any(map(fields.get, some)) for some in (NAMING_FIELDS, ANY_PLACE)
        ):
            return parse(fields["question"], context_after(row.fields.get("history", []), library), library)
        return [pair_claim(fields, library)]
    except UnusableInputError as error:
        return [Refusal(why=error.text)]


def record(given: dict[str, Any], verdicts: Iterable[Verdict]) -> str:
    return json.dumps(
        {"input": given, "claims": [verdict.as_record() for verdict in verdicts]}, ensure_ascii=False
    )


def csv_header(columns: Sequence[str]) -> str:
    """The result's columns keep their names, so an input column that shares one becomes `input_NAME`."""
    return csv_text([[*(f"input_{c}" if c in CSV_FIELDS else c for c in columns), *CSV_FIELDS]])


def answer_chunk(rows: Sequence[Row], agent: Agent, columns: Sequence[str] | None) -> AnsweredChunk:
    """Answer some rows, as CSV under the input's `columns`, or if there are none as JSON Lines."""
    answered = list(answer_rows(rows, agent))
    if columns is None:
        text = "".join(f"{record(row.given, verdicts)}\n" for row, verdicts in answered)
    else:
        text = csv_text(_cells(row, verdict, columns) for row, verdicts in answered for verdict in verdicts)
    outcomes = Counter(verdict.outcome.value for _, verdicts in answered for verdict in verdicts)
    return AnsweredChunk(len(rows), text.encode(errors="backslashreplace"), outcomes)


def _cells(row: Row, verdict: Verdict, columns: Sequence[str]) -> list[object]:
    fields = verdict.as_record() | {"sources": [source.url or str(source.name) for source in verdict.sources]}
    return [*map(row.given.get, columns), *map(fields.get, CSV_FIELDS)]
