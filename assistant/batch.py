"""Answering a whole table into a file, so that a run that is killed goes on where it stopped."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout
from tqdm import tqdm

from assistant.agent import Agent
from assistant.provenance import provenance
from assistant.rows import chunks, csv_header, written
from assistant.settings import Settings
from retrieval.errors import UnusableInputError
from retrieval.storage import check_output, replacing
from retrieval.tables.files import open_table
from retrieval.tables.table import Row

Done = tuple[int, bytes, Counter[str]]
"""A chunk's number of rows, its output and its outcomes."""


@dataclass
class Progress:
    job: str
    """Identifies the input and everything that decides its answers."""
    rows: int = 0
    size: int = 0
    outcomes: dict[str, int] = field(default_factory=dict)


def run_batch(source: Path, out: Path, settings: Settings, ray: str = "") -> Counter[str]:
    """Write `out` whole or not at all, and return how many claims had each outcome."""
    check_output(out, (".csv", ".jsonl"), source)
    partial, checkpoint, lock = (
        out.with_name(f"{out.name}.{end}") for end in ("partial", "progress", "lock")
    )
    try:
        with open_table(source) as table, FileLock(lock, blocking=False):
            columns = table.columns if out.suffix.lower() == ".csv" else None
            progress = _resumed(_job(source, settings), checkpoint, partial)
            work = chunks(islice(table.rows, progress.rows, None), settings.quick)
            if ray:
                from assistant.cluster import on_ray

                done = on_ray(work, settings, columns, ray)
            else:
                done = _here(work, settings, columns)
            _write(done, csv_header(columns) if columns is not None else "", progress, partial, checkpoint)
            partial.replace(out)
            checkpoint.unlink(missing_ok=True)
    except Timeout as error:
        raise UnusableInputError(f"Another Surefinch is writing {out}.") from error
    except UnusableInputError:
        if not checkpoint.exists():
            partial.unlink(missing_ok=True)
        lock.unlink(missing_ok=True)
        raise
    lock.unlink(missing_ok=True)
    return Counter(progress.outcomes)


def _job(source: Path, settings: Settings) -> str:
    with source.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    return json.dumps([content, settings.allowed(), settings.prior, provenance(settings)])


def _resumed(job: str, checkpoint: Path, partial: Path) -> Progress:
    try:
        progress = Progress(**json.loads(checkpoint.read_text(encoding="utf-8")))
        if progress.job == job and progress.size <= partial.stat().st_size:
            return progress
    except (OSError, ValueError, TypeError):
        pass
    checkpoint.unlink(missing_ok=True)
    return Progress(job)


def _here(work: Iterable[list[Row]], settings: Settings, columns: Sequence[str] | None) -> Iterator[Done]:
    agent = Agent(settings)
    for chunk in work:
        yield len(chunk), *written(chunk, agent, columns)


def _write(done: Iterable[Done], header: str, progress: Progress, partial: Path, checkpoint: Path) -> None:
    """A chunk is on disk before the checkpoint counts it. Whatever lies past the checkpoint is cut off."""
    label = "Resuming" if progress.rows else "Answering"
    with partial.open("ab") as file, tqdm(desc=label, unit=" rows", initial=progress.rows, delay=1) as bar:
        file.truncate(progress.size)
        if not progress.size:
            progress.size = file.write(header.encode(errors="backslashreplace"))
        for rows, output, outcomes in done:
            progress.size += file.write(output)
            progress.rows += rows
            progress.outcomes = dict(outcomes + Counter(progress.outcomes))
            file.flush()
            os.fsync(file.fileno())
            with replacing(checkpoint) as draft:
                draft.write_text(json.dumps(asdict(progress)), encoding="utf-8")
            bar.update(rows)
