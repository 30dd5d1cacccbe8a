"""Batch on Ray Data: each worker holds one agent, and answers whole chunks."""

import logging
import os
import pickle
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

from assistant.agent import Agent
from assistant.batch.rows import AnsweredChunk, answer_chunk
from assistant.settings import SERVICES, Settings
from retrieval.errors import UnusableInputError
from retrieval.tables.table import Row
from retrieval.text import Text


class Worker:
    def __init__(self, settings: Settings, columns: Sequence[str] | None) -> None:
        self.agent, self.columns = Agent(settings), columns

    def __call__(self, item: dict[str, bytes]) -> dict[str, bytes]:
        chunk = pickle.loads(zlib.decompress(item["chunk"]))
        return {"done": pickle.dumps(answer_chunk(chunk, self.agent, self.columns))}


def without_public_services(settings: Settings) -> Settings:
    """GBIF asks for no parallel calls from several computers, and each worker would keep its own limits.

    A service that was given a mirror stays on, since the mirror is the user's own.
    """
    public = [] if settings.offline else [key for key in SERVICES if not getattr(settings, f"{key}_url")]
    return replace(settings, without=tuple(dict.fromkeys([*settings.without, *public])))


def on_ray(
    work: Iterable[list[Row]], settings: Settings, columns: Sequence[str] | None, address: str
) -> Iterator[AnsweredChunk]:
    """The chunks come back in order. Ray starts a worker again if it dies, and gives it the same chunk."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        raise UnusableInputError(Text("batch.no_ray")) from error
    Agent(settings)  # A missing profile is reported here, and not by every worker.
    items = [{"chunk": zlib.compress(pickle.dumps(chunk), 1)} for chunk in work]
    if not items:
        return
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise UnusableInputError(Text("batch.no_cluster", address=address, cause=str(error))) from error
    try:
        with redirect_stdout(sys.stderr):
            context: Any = ray.data.DataContext.get_current()
            context.execution_options.preserve_order, context.enable_progress_bars = True, False
            logging.getLogger("ray.data").setLevel(logging.ERROR)
            workers = min(int(ray.cluster_resources()["CPU"]), len(items))
            answered = ray.data.from_items(items, override_num_blocks=len(items)).map(
                Worker,
                fn_constructor_args=(settings, columns),
                compute=ray.data.ActorPoolStrategy(size=workers),
                num_cpus=1,
            )
            for item in answered.iter_rows():
                yield pickle.loads(item["done"])
    finally:
        ray.shutdown()
