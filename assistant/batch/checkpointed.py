"""Answering a whole table into a file, so that a run that is killed goes on where it stopped."""

import hashlib
import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout
from tqdm import tqdm

from assistant.agent import Agent
from assistant.batch.cluster import on_ray, without_public_services
from assistant.batch.processes import on_this_machine
from assistant.batch.rows import AnsweredChunk, chunks, csv_header
from assistant.provenance import provenance
from assistant.settings import Settings
from retrieval.errors import UnusableInputError
from retrieval.storage import check_output, replacing, writing
from retrieval.tables.files import open_table
from retrieval.text import Text


@dataclass
class Progress:
    """The checkpoint: how many rows, and how many bytes of output, are safely on disk."""

    job: str
    """Identifies the input and everything that decides its answers."""
    rows: int = 0
    size: int = 0
    outcomes: dict[str, int] = field(default_factory=dict)


def run_batch(
    source: Path, out: Path, settings: Settings, ray: str = "", ray_services: bool = False
) -> tuple[Counter[str], list[Text]]:
    """Write `out` whole or not at all. Return the count of each outcome, and notes on what was left out."""
    check_output(out, (".csv", ".jsonl"), source)
    notes = []
    if ray and not ray_services and (fewer := without_public_services(settings)) != settings:
        settings, notes = fewer, [Text("sources.batch.no_services")]
    partial, checkpoint = (out.with_name(f"{out.name}.{end}") for end in ("partial", "progress"))
    with open_table(source) as table, _locked(out):
        columns = table.columns if out.suffix.lower() == ".csv" else None
        progress = _resumed(_fingerprint(source, settings), checkpoint, partial)
        work = chunks(islice(table.rows, progress.rows, None), settings.quick)
        if ray:
            done = on_ray(work, settings, columns, ray)
        else:
            agent = Agent(settings)
            for advice in filter(None, (service.advice() for service in agent.sources.services.values())):
                print(advice, file=sys.stderr)  # Each says how the run could go faster.
            done = on_this_machine(work, agent, columns)
        try:
            _write(done, csv_header(columns) if columns is not None else "", progress, partial, checkpoint)
        except UnusableInputError:
            if not progress.rows:
                partial.unlink(missing_ok=True)
                checkpoint.unlink(missing_ok=True)
            raise
        with writing(out):
            partial.replace(out)
        checkpoint.unlink()
    return Counter(progress.outcomes), [*table.skipped, *notes]


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    lock = FileLock(out.with_name(f".surefinch-lock-{out.name}"))
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise UnusableInputError(Text("batch.busy", path=out)) from error
    try:
        yield
    finally:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)


def _fingerprint(source: Path, settings: Settings) -> str:
    with source.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    return json.dumps([content, settings.allowed(), settings.prior, provenance(settings)])


def _resumed(job: str, checkpoint: Path, partial: Path) -> Progress:
    """Where to go on from. A checkpoint is written first, so files without one are the user's own."""
    try:
        progress = Progress(**json.loads(checkpoint.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError) as error:
        for path in filter(Path.exists, (checkpoint, partial)):
            raise UnusableInputError(Text("batch.in_the_way", path=path)) from error
        return Progress(job)
    whole = progress.job == job and partial.exists() and progress.size <= partial.stat().st_size
    return progress if whole else Progress(job)


def _save(progress: Progress, checkpoint: Path) -> None:
    with replacing(checkpoint) as draft:
        draft.write_text(json.dumps(asdict(progress)), encoding="utf-8")


def _write(
    done: Iterable[AnsweredChunk], header: str, progress: Progress, partial: Path, checkpoint: Path
) -> None:
    """Append each chunk, and only then count it in the checkpoint. Anything past that is first cut off."""
    label, unit = Text("batch.resuming" if progress.rows else "batch.answering"), Text("batch.rows")
    _save(progress, checkpoint)
    with (
        writing(partial),
        partial.open("ab") as file,
        tqdm(desc=str(label), unit=f" {unit}", initial=progress.rows, delay=1) as bar,
    ):
        file.truncate(progress.size)
        if not progress.size:
            progress.size = file.write(header.encode(errors="backslashreplace"))
        for rows, output, outcomes in done:
            progress.size += file.write(output)
            file.flush()
            os.fsync(file.fileno())
            progress.rows += rows
            progress.outcomes = dict(outcomes + Counter(progress.outcomes))
            _save(progress, checkpoint)
            bar.update(rows)
