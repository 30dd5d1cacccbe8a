"""Trying each source, model and store, and saying what works."""

import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from assistant.agent import Agent
from assistant.settings import Settings
from assistant.sources import open_sources
from measures.llm.reading import Query
from measures.screening.screening import screen
from retrieval.errors import UnusableInputError
from retrieval.sources.http import ServiceDownError
from retrieval.text import Text


@dataclass(frozen=True)
class Check:
    name: Text
    works: bool | None
    """None for something that is switched off."""
    detail: Text


def checkup(settings: Settings) -> Iterator[Check]:
    """Try everything in turn. The services are really called: their cache and past outages are bypassed."""
    agent = cache(partial(Agent, settings))
    yield (start := _check(Text("doctor.indexes"), lambda: _free_space(agent())))
    if not start.works:
        return
    sources = open_sources(settings, cached=False)
    for key, cls in sorted(sources.classes.items(), key=lambda item: item[1].remote):
        source = sources.enabled.get(key)
        yield _check(Text("sources.name", name=cls.name), source.check if source else None)
    yield _check(Text("doctor.readers"), lambda: _load_readers(agent()))
    yield _check(Text("doctor.language_model"), None if settings.quick else lambda: _ask_model(agent()))


def _check(name: Text, attempt: Callable[[], Text] | None) -> Check:
    if attempt is None:
        return Check(name, None, Text("doctor.off"))
    began = time.monotonic()
    try:
        return Check(name, True, Text("doctor.timed", detail=attempt(), seconds=time.monotonic() - began))
    except (UnusableInputError, ServiceDownError) as error:
        return Check(name, False, error.text)
    except OSError as error:
        return Check(name, False, Text("doctor.system_error", error=str(error)))


def _free_space(agent: Agent) -> Text:
    folder = agent.settings.data_dir
    return Text("doctor.free_space", folder=folder, gigabytes=shutil.disk_usage(folder).free / 1e9)


def _load_readers(agent: Agent) -> Text:
    screen("")
    agent.open_qa.warm_up()
    return Text("doctor.loaded")


def _ask_model(agent: Agent) -> Text:
    query = Query("Acer saccharum", agent.library.gazetteer.by_code["US-VT"].label)
    sampled = agent.occurrence.language_model().read(query).sampled
    votes = Text("doctor.sampling" if sampled else "doctor.log_probabilities")
    profiled = any(model.language_model for model in agent.occurrence.profiles.confidence)
    key = "doctor.has_profile" if profiled else "doctor.no_profile"
    return Text(key, model=agent.settings.model_id, votes=votes)
