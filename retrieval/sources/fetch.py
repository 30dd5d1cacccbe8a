"""Many calls to the sources at once, within one deadline."""

import threading
import time
from collections.abc import Collection, Sequence
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

from retrieval.sources.http import UNREADABLE, Service, ServiceDownError
from retrieval.sources.protocol import FEW_TAXA, Method, Source
from retrieval.text import Text

FIRST_REPLY_SECONDS, QUESTION_SECONDS, SECONDS_PER_TAXON, SLOW_SECONDS = 1.5, 5.0, 1.0, 60
SLOW = Text("sources.cause.slow", count=1)


class SourceCall(NamedTuple):
    source: Source
    method: Method
    arguments: tuple[Any, ...]

    def run(self) -> Any:
        return getattr(self.source, self.method)(*self.arguments)


def fetch_all(
    calls: Sequence[SourceCall], services: Collection[Service], taxa: int, began: float | None
) -> tuple[list[tuple[SourceCall, Any]], dict[str, ServiceDownError]]:
    """Each call that ended in time with its result, and by key the error of each service that failed."""
    started, futures = time.monotonic(), dict[Future[Any], SourceCall]()
    for service in services:
        # After a failure the cache may still hold the rest of a question, but not the rest of a batch.
        futures |= _start([call for call in calls if call.source is service], service, taxa > FEW_TAXA)
    results = [(call, call.run()) for call in calls if call.source not in services]
    if wait(futures, started + FIRST_REPLY_SECONDS - time.monotonic()).not_done:
        started = max(started, *(service.loaded_at() for service in services))  # An import is no silence.
        wait(futures, started + FIRST_REPLY_SECONDS - time.monotonic())
    if connected := any(service.has_replied for service in services):
        seconds = QUESTION_SECONDS + SECONDS_PER_TAXON * (taxa - 1)
        wait(futures, (began or started) + seconds - time.monotonic())

    errors, late = dict[str, ServiceDownError](), set()
    for future, call in futures.items():
        if not future.done():
            future.cancel()
            late.add(call.source)
        elif future.cancelled():
            continue
        elif error := future.exception():  # Any other error is of a reply with the wrong things in it.
            unreadable = ServiceDownError(call.source.name, UNREADABLE)
            errors[call.source.key] = error if isinstance(error, ServiceDownError) else unreadable
        else:
            results.append((call, future.result()))
    for service in (service for service in services if service in late):
        errors[service.key] = service.mark_down(SLOW, SLOW_SECONDS) if connected else service.mark_down()
    return results, errors


def _start(calls: list[SourceCall], service: Service, fail_fast: bool) -> dict[Future[Any], SourceCall]:
    """Run calls in daemon threads. A `ThreadPoolExecutor` would hold up the exit for a hung service."""
    futures = {Future[Any](): call for call in calls}
    queue = iter(list(futures))

    def work() -> None:
        for future in filter(Future.set_running_or_notify_cancel, queue):
            try:
                future.set_result(futures[future].run())
            except Exception as error:
                future.set_exception(error)
                for other in futures if fail_fast else ():
                    other.cancel()

    for _ in range(min(len(calls), service.at_once)):
        threading.Thread(target=work, daemon=True).start()
    return futures
