"""`Service`, a source on the web: timeouts, retries, a cache of replies and a memory of outages."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from operator import attrgetter
from typing import Any
from urllib.parse import urlencode
from weakref import WeakValueDictionary

from tenacity import retry, retry_if_exception, stop_after_attempt

from retrieval.errors import UnusableInputError
from retrieval.evidence import ITSELF, Origin
from retrieval.resolution import Found
from retrieval.sources.cache import ReplyCache
from retrieval.sources.protocol import FEW_TAXA, Source, SourceContext
from retrieval.text import Text

CONNECT_SECONDS, READ_SECONDS, DOWN_SECONDS = 1.5, 10, 300
ATTEMPTS, LONGEST_WAIT, BACKOFF = 3, 3.0, 0.25
RETRIED = (429, 500, 502, 503, 504)
UNREACHABLE, UNREADABLE = Text("sources.cause.unreachable"), Text("sources.cause.unreadable")
NO_OUTAGE: Sequence[Any] = (0.0, "", {})
"""An outage is the time when it ends, and the key and the facts of its cause."""
Parameters = Mapping[str, Any]


class ServiceDownError(Exception):
    """A service gave no usable reply, which says nothing of what the reply would have been."""

    def __init__(self, service: str | Text, cause: Text) -> None:
        super().__init__(service, cause)
        self.service, self.cause = service, cause
        self.text = Text("sources.down", service=service, cause=self.cause_for(1))

    def __str__(self) -> str:
        return str(self.text)

    def cause_for(self, services: int) -> Text:
        """The cause, with its verb agreeing with that many services."""
        return Text(self.cause.key, **self.cause.facts | {"count": services})


def _status(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _retry_after(error: Any, default: float) -> float:
    """The seconds that the reply's Retry-After header asks for. A date counts as a long wait."""
    header = error.response.headers.get("Retry-After", "").strip()
    return float(header) if header.isdigit() else DOWN_SECONDS if header else default


def _seconds_to_wait(state: Any) -> float:
    return _retry_after(state.outcome.exception(), BACKOFF * state.attempt_number)


def _is_worth_retrying(error: BaseException) -> bool:
    return _status(error) in RETRIED and _retry_after(error, 0) <= LONGEST_WAIT


class Service(Source):
    """A source with a JSON API. A subclass sets `name`, `home` and `at_once`, and asks through `get`."""

    name: str
    home: str
    """The public address, which is cited even when requests go to a mirror."""
    at_once = 1
    """How many requests may be open at a time."""
    remote, most_taxa = True, FEW_TAXA

    def __init__(self, key: str, context: SourceContext) -> None:
        super().__init__(key, context)
        self.address = (context.mirrors.get(key) or self.home).rstrip("/")
        self.has_replied = False
        self._cache = ReplyCache(context.data_dir / "cache" / "replies-1.sqlite" if context.cached else None)
        self._user_agent = f"Surefinch/{version('surefinch')} ({context.contact or 'biodiversity assistant'})"
        self._slots, self._lock = threading.Semaphore(self.at_once), threading.Lock()
        self._request_locks: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._loading, self._loaded_at = threading.Lock(), 0.0
        self._client: object = None
        self._outage = NO_OUTAGE

    def check(self) -> Text:
        """Ask for the sugar maple's counts or article. A service that has neither overrides this."""
        library = self.context.library
        maple, vermont = library.taxa.resolve("Acer saccharum"), library.gazetteer.by_code["US-VT"]
        assert isinstance(maple, Found)
        if count := self.counts(maple.value, ITSELF, [vermont]).get(vermont):
            return Text("sources.check.records", count=count.records)
        if chunks := self.documents(maple.value):
            return Text("sources.check.passages", count=len(chunks))
        key = "sources.check.no_records" if self.offers("counts") else "sources.check.no_article"
        raise UnusableInputError(Text(key))

    def link(self, path: str, parameters: Parameters) -> str:
        return f"{self.home}{path}?{urlencode(parameters, doseq=True)}".rstrip("?")

    def get(
        self, path: str, parameters: Parameters, read: Callable[[Any], Any], through: str = "", **in_path: Any
    ) -> tuple[Any, Origin]:
        """What `read` takes from the reply's JSON, and where it came from. Raises `ServiceDownError`.

        Only what `read` returns is cached, so it should fail on a reply of the wrong shape.
        `through` names the client library's function for this request, which takes `in_path` as well.
        """
        url = self.link(path, parameters)
        request = self.address + url.removeprefix(self.home)
        with self._lock:
            request_lock = self._request_locks.setdefault(request, threading.Lock())
        with request_lock:  # Threads that want the same thing share one request.
            if not (reply := self._cache.get(request)):
                send = partial(self._send, path, through, **in_path, **parameters)
                reply = time.time(), self._download(send, read)
                self._cache.put(request, reply[1])
        return reply[1], Origin(self.name, url, datetime.fromtimestamp(reply[0], UTC).date().isoformat())

    def import_client(self) -> object:
        """Import and return a slow client library. Called on the first request that misses the cache."""
        return None

    def loaded_at(self) -> float:
        """When `import_client` finished, or 0 if it has not begun. Blocks while it is running."""
        with self._loading:
            return self._loaded_at

    def mark_down(self, cause: Text = UNREACHABLE, seconds: float = DOWN_SECONDS) -> ServiceDownError:
        """Leave the service alone for a while, in this process and in any that shares its cache."""
        self._remember((time.time() + seconds, cause.key, cause.facts))
        return ServiceDownError(self.name, cause)

    def _remember(self, outage: Sequence[Any]) -> None:
        self._outage = outage
        self._cache.put(f"outage {self.address}", outage)

    def _download(self, send: Callable[..., Any], read: Callable[[Any], Any]) -> Any:
        import requests

        try:
            return read(self._attempt(send))
        except requests.HTTPError as error:
            if (status := _status(error)) not in RETRIED:
                raise ServiceDownError(self.name, Text("sources.cause.refused", status=status)) from error
            key = "sources.cause.busy" if status == 429 else "sources.cause.failing"
            raise self.mark_down(
                Text(key, status=status, count=1), _retry_after(error, DOWN_SECONDS)
            ) from error
        except (requests.ConnectionError, requests.Timeout) as error:
            raise self.mark_down() from error
        except ServiceDownError:
            raise
        except Exception as error:  # Cut off, not JSON, or not the JSON that was promised.
            raise ServiceDownError(self.name, UNREADABLE) from error

    @retry(
        retry=retry_if_exception(_is_worth_retrying),
        wait=_seconds_to_wait,
        stop=stop_after_attempt(ATTEMPTS),
        reraise=True,
    )
    def _attempt(self, send: Callable[..., Any]) -> Any:
        with self._slots:
            _, shared = self._cache.get(f"outage {self.address}") or (0, NO_OUTAGE)
            until, key, facts = max(self._outage, shared, key=lambda outage: outage[0])
            if until > time.time():
                raise ServiceDownError(self.name, Text(key, **facts))
            with self._loading:
                if not self._loaded_at:
                    self._client = self.import_client()
                    self._loaded_at = time.monotonic()
            try:
                body = send()
            except OSError as error:
                self.has_replied |= _status(error) is not None
                raise
        if not self.has_replied:  # Even a reply that missed its deadline shows that the service is there.
            self.has_replied = True
            self._remember(NO_OUTAGE)
        return body

    def _send(self, path: str, through: str, /, **parameters: Any) -> Any:
        import requests

        options: dict[str, Any] = {"timeout": (CONNECT_SECONDS, READ_SECONDS), "auth": self._readdress}
        if through:
            return attrgetter(through)(self._client)(**parameters, **options)
        response = requests.get(self.home + path, parameters, **options)
        response.raise_for_status()
        return response.json() if response.content else None

    def _readdress(self, request: Any) -> Any:
        """pygbif fixes its host and its User-Agent, but passes on requests' `auth` hook, which sets both."""
        request.url = self.address + request.url.removeprefix(self.home)
        request.headers["User-Agent"] = self._user_agent
        return request
