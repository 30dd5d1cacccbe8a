"""Scoring the product on the labelled benchmarks, through the same path as `surefinch batch`."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from assistant.agent import Agent
from assistant.batch.rows import answer_rows
from assistant.settings import EVEN, Settings
from measures.metrics import OpenScores, Scores
from retrieval.library import open_library
from retrieval.tables.files import open_table
from retrieval.tables.table import Row

PRIORS = {"world-maps": 0.07}


def benchmarks(data: Path) -> dict[str, list[Row]]:
    """Without their place codes, which a user's table would not have."""
    tables = {}
    for path in sorted((data / "benchmarks").glob("*.csv")):
        with open_table(path) as table:
            tables[path.stem] = [replace(row, fields=row.fields | {"code": ""}) for row in table.rows]
    return tables


def score(name: str, rows: Sequence[Row], agent: Agent) -> Scores:
    """The agent's threshold must be 0, so that every prediction shows."""
    agent.occurrence.prior = PRIORS.get(name, EVEN)
    verdicts = [verdict for _, (verdict,) in answer_rows(rows, agent)]
    return Scores(
        np.array([bool(verdict.present) for verdict in verdicts]),
        np.array([verdict.confidence or np.nan for verdict in verdicts]),
        np.array([row.given["present"] == "1" for row in rows]),
    )


def pooled(scores: Sequence[Scores]) -> Scores:
    return Scores(
        *(np.concatenate([getattr(s, key) for s in scores]) for key in ("predicted", "confidence", "present"))
    )


def promise(scores: Scores | OpenScores) -> str:
    """Whether it is kept, and the answer and threshold at which precision comes closest to failing it."""
    precisions = scores.precisions()
    if not precisions:
        return "kept | nothing answered"
    worst = min(
        precisions, key=lambda p: (p.share - p.threshold) / np.sqrt(p.threshold * (1 - p.threshold) / p.count)
    )
    kept = "kept" if all(precision.kept for precision in precisions) else "**broken**"
    return f"{kept} | {worst.answer} at {worst.threshold}: {worst.share:.3f} of {worst.count:,}"


def header(*columns: str) -> None:
    line(*columns)
    line(*["---"] * len(columns))


def line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


@contextmanager
def scratch_dir() -> Iterator[Path]:
    """A data folder with no imports, profiles or cached replies, on the usual indexes."""
    usual = Settings().data_dir
    open_library(usual)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "index").symlink_to(usual / "index")
        yield Path(folder)
