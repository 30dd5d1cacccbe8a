"""Writing files so that an interruption leaves either the old one or the new one."""

import glob
import secrets
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from retrieval.errors import UnusableInputError

ABANDONED_SECONDS = 600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` if the block finishes."""
    for left in path.parent.glob(f"{glob.escape(path.stem)}.draft*{path.suffix}"):
        with suppress(OSError):  # A killed run leaves its draft behind.
            if left.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                left.unlink()
    draft = path.with_name(f"{path.stem}.draft{secrets.token_hex(4)}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_only(path: Path) -> sqlite3.Connection:
    """For a database that is only ever replaced whole."""
    database = sqlite3.connect(
        f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False
    )
    database.execute("PRAGMA cache_size = -64000")
    return database


def check_output(out: Path, suffixes: Sequence[str], source: Path | None = None) -> None:
    """Refuse a file that could not or should not be written, before any work is done."""
    if out.suffix.lower() not in suffixes:
        endings = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise UnusableInputError(f"The output file must end in {endings}, and {out.name} does not.")
    if not out.parent.is_dir():
        raise UnusableInputError(f"There is no folder {out.parent} to write {out.name} in.")
    if source and out.exists() and source.exists() and out.samefile(source):
        raise UnusableInputError(f"The output would overwrite the input, {source}. Choose another name.")
