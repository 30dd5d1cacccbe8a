"""`Service`, a source on the web: connections, retries, a cache of replies and a memory of outages."""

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

from tenacity import Retrying, retry_if_exception, stop_after_attempt

from retrieval.errors import UnusableInputError
from retrieval.evidence import ITSELF, Origin
from retrieval.places.gazetteer import Place
from retrieval.resolution import Found
from retrieval.sources.cache import ReplyCache
from retrieval.sources.pacing import PATIENT, RateLimit, longest_wait
from retrieval.sources.protocol import FEW_TAXA, Source, SourceContext
from retrieval.text import Text

CONNECT_SECONDS, READ_SECONDS, DOWN_SECONDS = 1.5, 30, 60
ATTEMPTS, BACKOFF = 3, 0.25
RETRIED = (429, 500, 502, 503, 504)
UNREACHABLE, UNREADABLE = Text("sources.cause.unreachable"), Text("sources.cause.unreadable")
BUSY = Text("sources.cause.busy")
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


class _Intercepted(Exception):
    """Carries a request out of the client library that built it, before the library can send it."""


def _intercept(request: object) -> None:
    raise _Intercepted(request)


def _status(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _retry_after(error: Any, default: float) -> float:
    """The seconds that the reply's Retry-After header asks for. A date counts as a long wait."""
    header = error.response.headers.get("Retry-After", "").strip() if _status(error) else ""
    return float(header) if header.isdigit() else DOWN_SECONDS if header else default


def _seconds_to_wait(state: Any) -> float:
    """Limits are set by the minute, so a batch that is told to slow down, but not how much, waits one."""
    error = state.outcome.exception()
    is_limited = PATIENT.get() and _status(error) == 429
    return _retry_after(error, DOWN_SECONDS if is_limited else BACKOFF * state.attempt_number)


class Service(Source):
    """A source with a JSON API. A subclass sets `name`, `home` and `at_once`, and asks through `get`."""

    name: str
    home: str
    """The public address, which is cited even when requests go to a mirror."""
    at_once = 1
    """How many requests may be open at a time."""
    limits: Mapping[float, int] = {}
    """The most requests that the service allows, by the length of the period in seconds."""
    at_limit = Text("sources.cause.at_limit")
    """The cause that an answer gives when it goes without the service, so as to keep within `limits`."""
    remote, most_taxa = True, FEW_TAXA

    def __init__(self, key: str, context: SourceContext) -> None:
        super().__init__(key, context)
        self.address = (context.mirrors.get(key) or self.home).rstrip("/")
        self.has_replied = False
        """The service has been heard from, now or in a reply that is still cached."""
        self._cache = ReplyCache(context.data_dir / "cache" / "replies-2.sqlite" if context.cached else None)
        self._user_agent = f"Surefinch/{version('surefinch')} ({context.contact or 'biodiversity assistant'})"
        self._slots, self._lock = threading.Semaphore(self.at_once), threading.Lock()
        self._request_locks: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._loading, self._loaded_at = threading.Lock(), 0.0
        self._client: object = None
        self._session: Any = None
        self._outage, self._rate = NO_OUTAGE, RateLimit(self.limits)

    def check(self) -> Text:
        """Ask for the sugar maple's counts or article. A service that has neither overrides this."""
        library = self.context.library
        maple, vermont = library.taxa.resolve("Acer saccharum"), library.gazetteer.by_code["US-VT"]
        assert isinstance(maple, Found)
        if (count := self.counts(maple.value, ITSELF, [vermont]).get(vermont)) and count.records:
            return Text("sources.check.records", count=count.records)
        if chunks := self.documents(maple.value):
            return Text("sources.check.passages", count=len(chunks))
        key = "sources.check.no_records" if self.offers("counts") else "sources.check.no_article"
        raise UnusableInputError(Text(key))

    def advice(self) -> Text | None:
        """What the operator should change to be served better. No request is made."""
        return None

    def caveat(self, place: Place) -> Text | None:
        """Why `counts` left this place out, if it has been asked and the reason is worth telling."""
        return None

    def link(self, path: str, parameters: Parameters) -> str:
        return f"{self.home}{path}?{urlencode(parameters, doseq=True)}".rstrip("?")

    def get(
        self,
        path: str,
        parameters: Parameters,
        read: Callable[[Any], Any],
        through: str = "",
        is_whole: Callable[[Any], bool] = lambda _: True,
        **in_path: Any,
    ) -> tuple[Any, Origin]:
        """What `read` takes from the reply's JSON, and where it came from. Raises `ServiceDownError`.

        Only what `read` returns is cached, so it should fail on a reply of the wrong shape.
        A value that is not `is_whole` is returned, but is asked for again the next time.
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
                if is_whole(reply[1]):
                    self._cache.put(request, reply[1])
        self.has_replied = True
        return reply[1], Origin(self.name, url, datetime.fromtimestamp(reply[0], UTC).date().isoformat())

    def import_client(self) -> object:
        """Import and return a slow client library. Called on the first request that misses the cache."""
        return None

    def loaded_at(self) -> float:
        """When `import_client` finished, or 0 if it has not begun. Blocks while it is running."""
        with self._loading:
            return self._loaded_at

    @property
    def is_down(self) -> bool:
        """Whether the service was being left alone when it was last asked."""
        return bool(self._outage[0] > time.time())

    def mark_down(self, cause: Text = UNREACHABLE, seconds: float = DOWN_SECONDS) -> ServiceDownError:
        """Leave the service alone for a while, in this process and in any that shares its cache."""
        self._remember((time.time() + seconds, cause.key, cause.facts))
        return ServiceDownError(self.name, cause)

    def _remember(self, outage: Sequence[Any]) -> None:
        self._outage = outage
        self._cache.put(f"outage {self.address}", outage)

    def _download(self, send: Callable[..., Any], read: Callable[[Any], Any]) -> Any:
        import requests

        retrying = Retrying(
            retry=retry_if_exception(self._is_worth_retrying),
            wait=_seconds_to_wait,
            stop=stop_after_attempt(ATTEMPTS),
            reraise=True,
        )
        try:
            return read(retrying(self._attempt, send))
        except requests.HTTPError as error:
            if (status := _status(error)) not in RETRIED:
                raise ServiceDownError(self.name, Text("sources.cause.refused", status=status)) from error
            cause = BUSY if status == 429 else Text("sources.cause.failing", status=status, count=1)
            raise self.mark_down(cause, _retry_after(error, DOWN_SECONDS)) from error
        except (requests.ConnectionError, requests.Timeout) as error:
            raise self.mark_down() from error
        except ServiceDownError:
            raise
        except Exception as error:  # Cut off, not JSON, or not the JSON that was promised.
            raise ServiceDownError(self.name, UNREADABLE) from error

    def _is_worth_retrying(self, error: BaseException) -> bool:
        """A dropped connection is tried again, and so is a status that may pass, unless the wait is long.

        A connection that times out before the service was ever heard from most likely means no network.
        """
        import requests

        if isinstance(error, requests.ConnectTimeout):
            return self.has_replied or PATIENT.get()
        if isinstance(error, requests.ConnectionError):
            return True
        return _status(error) in RETRIED and _retry_after(error, 0) <= longest_wait()

    def _attempt(self, send: Callable[..., Any]) -> Any:
        with self._slots:
            self._wait_for_turn()
            with self._loading:
                if not self._loaded_at:
                    self._client, self._session = self.import_client(), self._open_session()
                    self._loaded_at = time.monotonic()
            response = send()
            self.has_replied = True
            if self._outage[1] == UNREACHABLE.key:  # A reply that missed its deadline shows otherwise.
                self._remember(NO_OUTAGE)
        response.raise_for_status()
        return response.json() if response.content else None

    def _wait_for_turn(self) -> None:
        """Keep to the service's limits and to any outage. Raises `ServiceDownError` if that takes long."""
        _, shared = self._cache.get(f"outage {self.address}") or (0, NO_OUTAGE)
        until, key, facts = self._outage = max(self._outage, shared, key=lambda outage: outage[0])
        if (left := until - time.time()) > 0:
            if key != BUSY.key or left > longest_wait():
                raise ServiceDownError(self.name, Text(key, **facts))
            time.sleep(left)
        if (seconds := self._rate.reserve(time.monotonic(), longest_wait())) is None:
            raise ServiceDownError(self.name, self.at_limit)
        if seconds:
            time.sleep(seconds)

    def _open_session(self) -> Any:
        """One session keeps its connections open, which saves a TLS handshake on each request."""
        import requests

        session = requests.Session()
        session.headers["User-Agent"] = self._user_agent
        return session

    def _send(self, path: str, through: str, /, **parameters: Any) -> Any:
        url = self._built_by_client(through, parameters) if through else self.link(path, parameters)
        address = self.address + url.removeprefix(self.home)
        return self._session.get(address, timeout=(CONNECT_SECONDS, READ_SECONDS))

    def _built_by_client(self, function: str, parameters: Parameters) -> str:
        """The address that the client library would fetch.

        pygbif fixes its host and its User-Agent, and opens a connection for each request. It does pass on
        requests' `auth` hook, which sees the request before it is sent, and so can take it over.
        """
        try:
            attrgetter(function)(self._client)(**parameters, auth=_intercept)
        except _Intercepted as intercepted:
            return str(intercepted.args[0].url)
        raise NotImplementedError(function)
