"""Files that survive failure: writes replace a file whole, and a damaged index is built again."""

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
from typing import Any

from filelock import FileLock, Timeout

from retrieval.errors import UnusableInputError, refusing
from retrieval.text import Text

INDEX_VERSION = 3
"""Raise this when the code that builds an index changes what it writes."""
DAMAGE = (OSError, ValueError, KeyError, EOFError, sqlite3.DatabaseError, zipfile.BadZipFile)
ABANDONED_SECONDS = 600
CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
DISK_FULL = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into an error for the user, which names the file and the cause."""
    try:
        yield
    except OSError as error:
        if error.filename and Path(error.filename).parent != path.parent:
            raise
        key = "storage.disk_full" if error.errno in DISK_FULL else "storage.not_written"
        raise UnusableInputError(Text(key, path=path, cause=error.strerror or str(error))) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` if the block finishes.

    A killed run leaves its draft behind, so old drafts are removed. No user's file has such a name.
    """
    prefix = f".surefinch-draft-{zlib.crc32(os.fsencode(path.name)):08x}"
    for old in path.parent.glob(f"{prefix}-{'[0-9a-f]' * 8}.*"):
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                old.unlink()
    draft = path.with_name(f"{prefix}-{secrets.token_hex(4)}{path.suffix or '.tmp'}")
    try:
        with writing(path):
            yield draft
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def modified(path: Path) -> int | None:
    """When a file was written, which tells it from an earlier one of its name. None if it is not there."""
    with suppress(FileNotFoundError):
        return path.stat().st_mtime_ns
    return None


def read_only(path: Path) -> sqlite3.Connection:
    """Open a database without locking, which is safe only if the file is never changed in place."""
    uri = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
    database = sqlite3.connect(uri, uri=True, check_same_thread=False)
    database.execute("PRAGMA cache_size = -64000")
    return database


class Index:
    """A SQLite index that threads share. Damage may show in any query, which then calls `rebuild`."""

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
            print(Text("storage.index_damaged", path=self._path), file=sys.stderr)
            self.rebuild()
            self._database = read_only(self._path)
            return self._database.execute(query, values).fetchall()


def open_or_build[T](path: Path, read: Callable[[Path], T], build: Callable[..., None], *inputs: object) -> T:
    """Read an index. If it is missing or damaged, `build(draft, *inputs)` writes it first."""
    try:
        opened = read(path)
    except DAMAGE:
        _build(path, build, *inputs)
        opened = read(path)
    if isinstance(opened, Index):
        opened.rebuild = partial(_build, path, build, *inputs)
    return opened


def _build(path: Path, build: Callable[..., None], *inputs: object) -> None:
    """Each index has a lock of its own, as building one may show that another needs building."""
    before = modified(path)
    lock = FileLock(path.with_name(f"building-{path.stem}.lock"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print(Text("storage.waiting"), file=sys.stderr)
        held = lock.acquire()
    with held, refusing("storage.disk_full", sqlite3.OperationalError, path=path):
        if modified(path) == before:  # Otherwise another process has just built it.
            with replacing(path) as draft:
                build(draft, *inputs)


def check_output(out: Path, suffixes: Sequence[str], source: Path | None = None) -> None:
    """Refuse a file that could not or should not be written, before any work is done."""
    if out.suffix.lower() not in suffixes:
        raise UnusableInputError(Text("storage.wrong_ending", endings=tuple(suffixes), name=out.name))
    if not out.parent.is_dir():
        raise UnusableInputError(Text("storage.no_folder", folder=out.parent, name=out.name))
    if source and out.exists() and source.exists() and out.samefile(source):
        raise UnusableInputError(Text("storage.overwrites_input", path=source))
