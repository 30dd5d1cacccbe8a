"""Many calls to the services at once, within one deadline."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from retrieval.sources.http import UNREADABLE, Service, ServiceDownError

FIRST_REPLY_SECONDS, QUESTION_SECONDS, SECONDS_PER_TAXON = 1.5, 5.0, 1.0
SLOW_SECONDS = 60
FEW_TAXA = 12
"""A question has no more than this. A list or a brief with more would flood the services."""


@dataclass(frozen=True)
class Fetch:
    source: str
    fetch: Callable[[], Any]
    into: dict[Any, Any]
    under: Any
    """Where its result goes, if that comes in time."""


def fetch_all(
    errands: Sequence[Fetch], services: Mapping[str, Service], taxa: int, began: float | None
) -> dict[str, str]:
    """What went wrong, by service. Imports are read here, and services in threads that exit abandons."""
    queues = {key: deque(errand for errand in errands if errand.source == key) for key in services}
    pending = {key: len(queue) for key, queue in queues.items()}
    results: list[tuple[Fetch, Any]] = []
    changed, faults = threading.Condition(), {}

    def work(key: str) -> None:
        while True:
            with changed:
                if not queues[key]:
                    return
                errand = queues[key].popleft()
            try:
                # Its cache may still hold the rest of a question, but will not hold a whole batch.
                if key not in faults or taxa <= FEW_TAXA:
                    results.append((errand, errand.fetch()))
            except ServiceDownError as error:
                faults[key] = error.cause
            except (TypeError, ValueError, AttributeError):  # The right shape, with the wrong things in it.
                faults[key] = UNREADABLE
            with changed:
                pending[key] -= 1
                changed.notify()

    for key, waiting in dict(pending).items():
        for _ in range(min(waiting, services[key].at_once)):
            threading.Thread(target=work, args=(key,), daemon=True).start()
    started = time.monotonic()
    for errand in (errand for errand in errands if errand.source not in services):
        errand.into[errand.under] = errand.fetch()
    with changed:
        changed.wait_for(lambda: not any(pending.values()), started + FIRST_REPLY_SECONDS - time.monotonic())
        if connected := any(service.answered for service in services.values()):
            deadline = (began or started) + QUESTION_SECONDS + SECONDS_PER_TAXON * (taxa - 1)
            changed.wait_for(lambda: not any(pending.values()), deadline - time.monotonic())
        for key in (key for key, waiting in pending.items() if waiting):
            queues[key].clear()
            late = ("was too slow", SLOW_SECONDS) if connected else ()
            faults[key] = services[key].mark_down(*late).cause
    for errand, result in list(results):
        errand.into[errand.under] = result
    return dict(faults)
