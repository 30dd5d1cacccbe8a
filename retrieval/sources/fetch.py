"""Many calls to the sources at once, within one deadline."""

import threading
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from math import inf
from typing import Any, NamedTuple

from retrieval.evidence import ITSELF
from retrieval.sources.http import UNREADABLE, Service, ServiceDownError
from retrieval.sources.pacing import PATIENT, patiently
from retrieval.sources.protocol import FEW_TAXA, Method, Source
from retrieval.text import Text

FIRST_REPLY_SECONDS, QUESTION_SECONDS, SECONDS_PER_TAXON = 1.5, 5.0, 1.0
LATE_SECONDS = 60
"""For how long a question's calls may still be begun, after it has been answered without them."""
SLOW, PARTLY_SLOW = Text("sources.cause.slow", count=1), Text("sources.cause.partly_slow", count=1)
_LATE: ContextVar[list[Future[Any]] | None] = ContextVar("late", default=None)


class SourceCall(NamedTuple):
    source: Source
    method: Method
    arguments: tuple[Any, ...]

    def run(self) -> Any:
        return getattr(self.source, self.method)(*self.arguments)

    @property
    def is_own_count(self) -> bool:
        """The taxon's own count is the one that an answer cites, and the others only put it in scale."""
        return self.method == "counts" and self.arguments[1] == ITSELF


@contextmanager
def late_calls() -> Iterator[list[Future[Any]]]:
    """Collect the calls that miss their deadline within this block. They go on, and fill the cache."""
    token = _LATE.set(late := list[Future[Any]]())
    try:
        yield late
    finally:
        _LATE.reset(token)


def any_arrives(late: Collection[Future[Any]]) -> bool:
    """Wait for late calls, and say whether any of them brought something."""
    done = wait(late, 2 * LATE_SECONDS).done
    return any(not future.cancelled() and not future.exception() and future.result() for future in done)


def fetch_all(
    calls: Sequence[SourceCall], services: Collection[Service], taxa: int, began: float | None
) -> tuple[list[tuple[SourceCall, Any]], dict[str, ServiceDownError]]:
    """Each call that ended in time with its result, and by key the error of each service that failed.

    There is no deadline within `patiently`, or for more taxa than a question has, unless a chat is waiting.
    """
    started, futures, late = time.monotonic(), dict[Future[Any], SourceCall](), _LATE.get()
    is_patient = PATIENT.get() or (taxa > FEW_TAXA and late is None)
    deadline = inf if is_patient else (began or started) + QUESTION_SECONDS + SECONDS_PER_TAXON * (taxa - 1)
    with patiently() if is_patient else nullcontext():
        for service in services:
            own = [call for call in calls if call.source is service]
            futures |= _start(own, service, deadline + LATE_SECONDS, taxa > FEW_TAXA)
    results = [(call, call.run()) for call in calls if call.source not in services]
    if connected := is_patient or _has_network(futures, services, started):
        wait(futures, None if is_patient else deadline - time.monotonic())

    errors, slow = dict[str, ServiceDownError](), set()
    for future, call in futures.items():
        if not future.done():
            slow.add(call.source)
            if late is not None:
                late.append(future)
        elif future.cancelled():
            continue
        elif error := future.exception():  # Any other error is of a reply with the wrong things in it.
            unreadable = ServiceDownError(call.source.name, UNREADABLE)
            errors.setdefault(call.source.key, error if isinstance(error, ServiceDownError) else unreadable)
        else:
            results.append((call, future.result()))
    for service in (service for service in services if service in slow):
        cause = PARTLY_SLOW if any(call.source is service and reply for call, reply in results) else SLOW
        errors[service.key] = ServiceDownError(service.name, cause) if connected else service.mark_down()
    return results, errors


def _has_network(futures: Collection[Future[Any]], services: Collection[Service], started: float) -> bool:
    """Wait a little for a sign of any service. With none, waiting out the deadline would be in vain."""
    if wait(futures, started + FIRST_REPLY_SECONDS - time.monotonic()).not_done:
        started = max(started, *(service.loaded_at() for service in services))  # An import is no silence.
        wait(futures, started + FIRST_REPLY_SECONDS - time.monotonic())
    return any(service.has_replied for service in services)


def _start(
    calls: list[SourceCall], service: Service, until: float, fail_fast: bool
) -> dict[Future[Any], SourceCall]:
    """Run calls in daemon threads. A `ThreadPoolExecutor` would hold up the exit for a hung service.

    None is begun after the time `until`. In an outage the cache may still hold the rest of a question, but
    hardly the rest of a batch, which `fail_fast` gives up.
    """
    futures = {Future[Any](): call for call in sorted(calls, key=lambda call: not call.is_own_count)}
    queue = iter(list(futures))

    def work() -> None:
        for future in filter(Future.set_running_or_notify_cancel, queue):
            try:
                future.set_result(futures[future].run())
            except Exception as error:
                future.set_exception(error)
            if time.monotonic() > until or (fail_fast and future.exception() and service.is_down):
                for other in futures:
                    other.cancel()

    for _ in range(min(len(calls), service.at_once)):
        threading.Thread(target=copy_context().run, args=(work,), daemon=True).start()
    return futures
