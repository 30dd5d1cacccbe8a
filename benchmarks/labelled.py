"""Scoring the product on the labelled benchmarks, through the same path as `surefinch batch`."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, astuple, replace
from pathlib import Path

import numpy as np

from assistant.agent import Agent
from assistant.batch.rows import answer_rows
from assistant.settings import EVEN, Settings
from measures import held_out
from measures.metrics import OpenScores, Scores
from retrieval.library import open_library
from retrieval.tables.files import open_table
from retrieval.tables.table import Row

PRIORS = {"world-maps": 0.07}
DRAWN_FROM = {"sugar-maple-map": "trees-counties", "world-maps": "familiar"}
"""The fitting set that shares a source with each benchmark that has no set of its name."""


def read_rows(path: Path) -> list[Row]:
    """A table's rows without their place codes, which a user's table would not have."""
    with open_table(path) as table:
        return [replace(row, fields=row.fields | {"code": ""}) for row in table.rows]


def benchmarks(data: Path) -> dict[str, list[Row]]:
    return {path.stem: read_rows(path) for path in sorted((data / "benchmarks").glob("*.csv"))}


def score(name: str, rows: Sequence[Row], agent: Agent) -> Scores:
    """The agent's scores on a benchmark. Its threshold must be 0, so that every prediction shows."""
    agent.occurrence.prior = PRIORS.get(name, EVEN)
    verdicts = [verdict for _, (verdict,) in answer_rows(rows, agent)]
    return Scores(
        np.array([bool(verdict.present) for verdict in verdicts]),
        np.array([verdict.confidence or np.nan for verdict in verdicts]),
        np.array([row.given["present"] == "1" for row in rows]),
    )


def pooled(scores: Sequence[Scores]) -> Scores:
    return Scores(*map(np.concatenate, zip(*map(astuple, scores), strict=True)))


def save_held_out(kind: str, scores: OpenScores) -> None:
    """Write the results that the "How sure?" view shows."""
    assessed = ~np.isnan(scores.confidence)
    percents = np.minimum((scores.confidence[assessed] * 100 + 1e-6).astype(int), 99)
    counts = (
        np.bincount(some, minlength=100).tolist() for some in (percents, percents[scores.right[assessed]])
    )
    results = json.loads(held_out.FILE.read_text(encoding="utf-8"))
    results[kind] = asdict(held_out.HeldOut(len(assessed), *counts))
    held_out.FILE.write_text(json.dumps(results, sort_keys=True) + "\n", encoding="utf-8")


@contextmanager
def scratch_dir() -> Iterator[Path]:
    """A data folder with no packs, imports, profiles or cached replies, on the usual indexes."""
    usual = Settings().data_dir
    open_library(usual)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "index").symlink_to(usual / "index")
        yield Path(folder)
