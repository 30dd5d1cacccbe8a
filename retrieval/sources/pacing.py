"""How often a service may be asked, and how long a caller will wait for its turn."""

import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

MINUTE, DAY = 60, 24 * 3600
LONGEST_WAIT, LONGEST_PATIENT_WAIT = 3.0, 120.0
PATIENT = ContextVar("patient", default=False)


@contextmanager
def patiently() -> Iterator[None]:
    """Within this block the services have no deadline, so answers do not depend on how fast they are."""
    token = PATIENT.set(True)
    try:
        yield
    finally:
        PATIENT.reset(token)


def longest_wait() -> float:
    """The most seconds that a request may be held back, by a `RateLimit` or at the service's own wish."""
    return LONGEST_PATIENT_WAIT if PATIENT.get() else LONGEST_WAIT


class RateLimit:
    """Sliding windows over the times of requests. `limits` gives the most requests by period, in seconds."""

    def __init__(self, limits: Mapping[float, int]) -> None:
        self._limits, self._lock = limits, threading.Lock()
        self._times: deque[float] = deque(maxlen=max(limits.values(), default=0))

    def reserve(self, now: float, longest: float) -> float | None:
        """Book the next turn and return the seconds until it, or None if that is more than `longest`."""
        with self._lock:
            times, limits = self._times, self._limits.items()
            turn = max([now, *(times[-most] + period for period, most in limits if len(times) >= most)])
            if turn - now > longest:
                return None
            times.append(turn)
            return turn - now
