"""The HTTP layer that every data service shares: timeouts, retries, a disk cache and a memory of outages."""

from __future__ import annotations

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode
from weakref import WeakValueDictionary

from retrieval.origin import Origin

T = TypeVar("T")
CONNECT_SECONDS, READ_SECONDS = 1.5, 10
KEPT_SECONDS, MOST_KEPT = 14 * 24 * 3600, 20_000
DOWN_SECONDS = 300
ATTEMPTS, LONGEST_WAIT, BACKOFF = 3, 3.0, 0.25
UNREADABLE = "sent a reply that I could not read"
RETRIED = (429, 500, 502, 503, 504)
SCHEMA = """
CREATE TABLE IF NOT EXISTS replies (request TEXT PRIMARY KEY, fetched REAL, body TEXT);
CREATE INDEX IF NOT EXISTS by_age ON replies (fetched);
CREATE TABLE IF NOT EXISTS outages (address TEXT PRIMARY KEY, until REAL, cause TEXT);
"""


class ServiceDownError(Exception):
    """No usable reply. It says nothing of what the reply would have been."""

    def __init__(self, service: str, cause: str) -> None:
        super().__init__(f"{service} {cause}")
        self.service, self.cause = service, cause


class ReplyCache:
    """It is only a cache, so one that is damaged starts again and one that cannot be written is passed by."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def run(self, *statements: tuple[Any, ...]) -> list[Any]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=1)) as database, database:
                database.executescript(f"PRAGMA synchronous = OFF; {SCHEMA}")
                return [row for query, *values in statements for row in database.execute(query, values)]
        except (sqlite3.OperationalError, OSError):
            return []
        except sqlite3.DatabaseError:
            self.path.unlink(missing_ok=True)
            return []


@dataclass(frozen=True)
class Reply:
    body: Any
    origin: Origin


class Service:
    """`home` is its public address, which is cited. Requests go to `address`, which may be a mirror."""

    def __init__(
        self, name: str, home: str, at_once: int, address: str, cache: ReplyCache | None, contact: str = ""
    ) -> None:
        self.name, self.home, self.address = name, home, (address or home).rstrip("/")
        self.answered = False
        """Whether it has sent any reply to this process."""
        self.at_once, self._cache, self._slots = at_once, cache, threading.Semaphore(at_once)
        self._turns: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._lock = threading.Lock()
        self._outage = (0.0, "")
        self._user_agent = f"Surefinch/{version('surefinch')} ({contact or 'biodiversity assistant'})"

    def link(self, path: str, parameters: Mapping[str, Any]) -> str:
        return f"{self.home}{path}?{urlencode(parameters, doseq=True)}".rstrip("?")

    def get(
        self,
        path: str,
        parameters: Mapping[str, Any],
        read: Callable[[Any], Any],
        through: Callable[..., Any] | None = None,
    ) -> Reply:
        """`read` takes what is wanted from the JSON, and fails on a reply of the wrong shape.

        `through` is a client library's function for this request, which takes the same parameters.
        """
        url = self.link(path, parameters)
        request = self.address + url.removeprefix(self.home)
        with self._turn(request):  # Those who ask the same thing at once share one call.
            fresh = time.time() - KEPT_SECONDS
            kept = self._stored(
                ("SELECT fetched, body FROM replies WHERE request = ? AND fetched > ?", request, fresh)
            )
            try:
                ((fetched, text),) = kept
                body = json.loads(text)
            except ValueError:
                fetched, body = (
                    time.time(),
                    self._fetch(through or _plain(self.home + path), parameters, read),
                )
                self._stored(
                    ("REPLACE INTO replies VALUES (?, ?, ?)", request, fetched, json.dumps(body)),
                    ("DELETE FROM replies WHERE fetched < ?", fresh),
                    ("DELETE FROM replies WHERE rowid <= last_insert_rowid() - ?", MOST_KEPT),
                )
        return Reply(body, Origin(self.name, url, datetime.fromtimestamp(fetched, UTC).date().isoformat()))

    def outage(self) -> str:
        """Why it is being left alone, if it is."""
        stored = self._stored(("SELECT until, cause FROM outages WHERE address = ?", self.address))
        until, cause = max([self._outage, *stored])
        return cause if until > time.time() else ""

    def mark_down(
        self, cause: str = "could not be reached", seconds: float = DOWN_SECONDS
    ) -> ServiceDownError:
        self._outage = (time.time() + seconds, cause)
        self._stored(("REPLACE INTO outages VALUES (?, ?, ?)", self.address, *self._outage))
        return ServiceDownError(self.name, cause)

    def _stored(self, *statements: tuple[Any, ...]) -> list[Any]:
        return self._cache.run(*statements) if self._cache else []

    @contextmanager
    def _turn(self, request: str) -> Iterator[None]:
        with self._lock:
            turn = self._turns.setdefault(request, threading.Lock())
        with turn:
            yield

    def _fetch(self, call: Callable[..., Any], parameters: Mapping[str, Any], read: Callable[[Any], T]) -> T:
        import requests

        for attempt in range(1, ATTEMPTS + 1):
            try:
                with self._slots:
                    if cause := self.outage():
                        raise ServiceDownError(self.name, cause)
                    body = call(**parameters, timeout=(CONNECT_SECONDS, READ_SECONDS), auth=self._addressed)
                self._heard()
                return read(body)
            except requests.HTTPError as error:
                assert error.response is not None
                self.answered, status = True, error.response.status_code
                asked = error.response.headers.get("Retry-After", "").strip()
                wait = float(asked) if asked.isdigit() else DOWN_SECONDS if asked else BACKOFF * attempt
                if status not in RETRIED:
                    raise ServiceDownError(self.name, f"refused the request ({status})") from error
                if wait > LONGEST_WAIT or attempt == ATTEMPTS:
                    cause = "asked me to wait" if status == 429 else f"is failing ({status})"
                    raise self.mark_down(cause, wait if asked else DOWN_SECONDS) from error
                time.sleep(wait)
            except (requests.ConnectionError, requests.Timeout) as error:
                raise self.mark_down() from error
            except ServiceDownError:
                raise
            except Exception as error:  # Cut off, not JSON, or not the JSON that was promised.
                raise ServiceDownError(self.name, UNREADABLE) from error
        raise AssertionError("The last attempt returns or raises.")

    def _heard(self) -> None:
        """A reply that comes after its question gave up still shows that the service is there."""
        if not self.answered:
            self.answered, self._outage = True, (0.0, "")
            self._stored(("DELETE FROM outages WHERE address = ?", self.address))

    def _addressed(self, request: Any) -> Any:
        """pygbif fixes its host and its User-Agent, but passes on requests' hook for signing a request."""
        request.url = self.address + request.url.removeprefix(self.home)
        request.headers["User-Agent"] = self._user_agent
        return request


def _plain(url: str) -> Callable[..., Any]:
    def call(timeout: Any, auth: Any, **parameters: Any) -> Any:
        import requests

        response = requests.get(url, parameters, timeout=timeout, auth=auth)
        response.raise_for_status()
        return response.json() if response.content else None

    return call
