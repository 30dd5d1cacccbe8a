"""The disk cache of the web services' replies."""

import json
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

KEPT_SECONDS, MOST_KEPT = 14 * 24 * 3600, 20_000
SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS replies (request TEXT PRIMARY KEY, fetched REAL, body TEXT);
CREATE INDEX IF NOT EXISTS by_age ON replies (fetched);
"""


class ReplyCache:
    """JSON values by request. A damaged file is started again, and one that cannot be written is bypassed.

    requests-cache could reach pygbif's calls only by patching `requests` for the whole process.
    diskcache unpickles any row that is marked as a pickle, and waits up to a minute for a locked file.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path

    def get(self, request: str) -> tuple[float, Any] | None:
        """When the value was stored, and the value. None if there is no fresh one."""
        query = "SELECT fetched, body FROM replies WHERE request = ? AND fetched > ?"
        with suppress(ValueError):
            ((fetched, body),) = self._run((query, request, time.time() - KEPT_SECONDS))
            return fetched, json.loads(body)
        return None

    def put(self, request: str, value: object) -> None:
        self._run(
            ("REPLACE INTO replies VALUES (?, ?, ?)", request, time.time(), json.dumps(value)),
            ("DELETE FROM replies WHERE fetched < ?", time.time() - KEPT_SECONDS),
            ("DELETE FROM replies WHERE rowid <= last_insert_rowid() - ?", MOST_KEPT),
        )

    def _run(self, *statements: tuple[Any, ...]) -> list[Any]:
        if self.path:
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with closing(sqlite3.connect(self.path, timeout=1)) as database, database:
                    database.executescript(SCHEMA)
                    return [row for query, *values in statements for row in database.execute(query, values)]
            except sqlite3.OperationalError, OSError:
                pass
            except sqlite3.DatabaseError:
                with suppress(OSError):
                    self.path.unlink()
        return []
