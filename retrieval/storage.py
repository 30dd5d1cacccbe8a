"""Writing files so that an interruption leaves either the old one or the new one."""

import errno
import os
import secrets
import sqlite3
import sys
import threading
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from retrieval.errors import UnusableInputError

T = TypeVar("T")
INDEX_VERSION = 3
"""Raise it when the code that builds an index changes what it writes."""
DAMAGE = (OSError, ValueError, KeyError, EOFError, sqlite3.DatabaseError, zipfile.BadZipFile)
ABANDONED_SECONDS = 600
CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
DISK_FULL = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the file and the cause if it cannot be written."""
    try:
        yield
    except OSError as error:
        if error.filename and Path(error.filename).parent != path.parent:
            raise
        advice = " See if the disk is full." if error.errno in DISK_FULL else ""
        raise UnusableInputError(
            f"{path} could not be written ({error.strerror or error}).{advice}"
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` if the block finishes.

    A killed run leaves its draft behind, so old ones are removed. Their names are such as no user would give.
    """
    mark = f".surefinch-draft-{zlib.crc32(os.fsencode(path.name)):08x}"
    for left in path.parent.glob(f"{mark}-{'[0-9a-f]' * 8}.*"):
        with suppress(OSError):
            if left.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                left.unlink()
    draft = path.with_name(f"{mark}-{secrets.token_hex(4)}{path.suffix or '.tmp'}")
    try:
        with writing(path):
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


class Index:
    """A SQLite index that threads share. Any page may be damaged, so any query may `rebuild` it."""

    def __init__(self, path: Path) -> None:
        self.rebuild: Callable[[], None] | None = None
        self._path, self._database, self._lock = path, read_only(path), threading.Lock()

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self._database.execute(query, values).fetchall()
            except sqlite3.DatabaseError as error:
                if self.rebuild is None or getattr(error, "sqlite_errorcode", 0) & 0xFF not in CORRUPT:
                    raise
            print(f"The index {self._path} is damaged, so I am building it again.", file=sys.stderr)
            self.rebuild()
            self._database = read_only(self._path)
            return self._database.execute(query, values).fetchall()


def open_or_build(path: Path, read: Callable[[Path], T], build: Callable[[Path], None]) -> T:
    """An index that is missing or damaged is built again. A finished one survives an interruption."""
    try:
        opened = read(path)
    except DAMAGE:
        _build(path, build)
        opened = read(path)
    if isinstance(index := getattr(opened, "index", None), Index):
        index.rebuild = partial(_build, path, build)
    return opened


def _build(path: Path, build: Callable[[Path], None]) -> None:
    """Under a lock of its own, as building one index may show that another is damaged."""

    def written() -> int:
        return path.stat().st_mtime_ns if path.exists() else 0

    before, lock = written(), FileLock(path.with_name(f"building-{path.stem}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for another Surefinch to finish its index…", file=sys.stderr)
        lock.acquire()
    try:
        if written() == before:
            with replacing(path) as draft:
                build(draft)
    except sqlite3.OperationalError as error:
        raise UnusableInputError(
            f"{path} could not be written ({error}). See if the disk is full."
        ) from error
    finally:
        lock.release()


def check_output(out: Path, suffixes: Sequence[str], source: Path | None = None) -> None:
    """Refuse a file that could not or should not be written, before any work is done."""
    if out.suffix.lower() not in suffixes:
        endings = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise UnusableInputError(f"The output file must end in {endings}, and {out.name} does not.")
    if not out.parent.is_dir():
        raise UnusableInputError(f"There is no folder {out.parent} to write {out.name} in.")
    if source and out.exists() and source.exists() and out.samefile(source):
        raise UnusableInputError(f"The output would overwrite the input, {source}. Choose another name.")
