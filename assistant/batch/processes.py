"""Sharing a long batch between the cores of one machine. Threads would not, as most of it is Python."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache
from itertools import chain, islice

from threadpoolctl import threadpool_limits

from assistant.agent import Agent
from assistant.batch.rows import QUICK_PAIRS, AnsweredChunk, answer_chunk
from assistant.settings import Settings
from retrieval.tables.table import Row

MOST_PROCESSES = 4
"""Each holds about half a gigabyte."""
FEWEST_CHUNKS = 6
"""Fewer would be answered before another process had started."""


def on_this_machine(
    work: Iterator[list[Row]], agent: Agent, columns: Sequence[str] | None
) -> Iterator[AnsweredChunk]:
    """The chunks in order. Other processes join in once they are ready, if no model or service is in use."""
    first, others = list(islice(work, FEWEST_CHUNKS)), min(os.process_cpu_count() or 1, MOST_PROCESSES) - 1
    work, is_long = chain(first, work), sum(map(len, first)) == FEWEST_CHUNKS * QUICK_PAIRS
    if not (is_long and others) or agent.sources.services:
        yield from (answer_chunk(chunk, agent, columns) for chunk in work)
        return
    pool = ProcessPoolExecutor(others, multiprocessing.get_context("spawn"), _start)
    try:
        started = [pool.submit(_answer, [], agent.settings, columns) for _ in range(others)]
        for own in work:
            ready = sum(future.done() and not future.exception() for future in started)
            shared = [(chunk, _submit(pool, chunk, agent, columns)) for chunk in islice(work, ready)]
            with threadpool_limits(1):
                answered = answer_chunk(own, agent, columns)
            yield answered
            for chunk, future in shared:  # Any failure is met again here, where it can be reported.
                yield answer_chunk(chunk, agent, columns) if future.exception() else future.result()
    finally:
        pool.kill_workers()


def _submit(
    pool: ProcessPoolExecutor, chunk: list[Row], agent: Agent, columns: Sequence[str] | None
) -> Future[AnsweredChunk]:
    try:
        return pool.submit(_answer, chunk, agent.settings, columns)
    except BrokenExecutor as error:
        failed = Future[AnsweredChunk]()
        failed.set_exception(error)
        return failed


def _start() -> None:
    """A worker leaves Ctrl+C to the main process, and ends with it even if that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(200_000)

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


_agent = cache(Agent)


def _answer(chunk: list[Row], settings: Settings, columns: Sequence[str] | None) -> AnsweredChunk:
    agent = _agent(settings)
    with threadpool_limits(1):
        return answer_chunk(chunk, agent, columns)
