"""Trying each service, model and store, and saying what works."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from assistant.agent import Agent
from assistant.settings import Settings
from assistant.sources import open_sources
from assistant.wording import SAY
from measures.llm.reading import Query
from measures.screening.screening import screen
from retrieval.errors import UnusableInputError
from retrieval.resolution import Found
from retrieval.sources.http import ServiceDownError
from retrieval.sources.registry import SERVICES
from retrieval.sources.source import ITSELF, RecordSource


@dataclass(frozen=True)
class Check:
    name: str
    works: bool | None
    """None if it is switched off."""
    detail: str


def _tried(name: str, attempt: Callable[[], str]) -> Check:
    began = time.monotonic()
    try:
        return Check(name, True, f"{attempt()} ({time.monotonic() - began:.1f} s)")
    except (UnusableInputError, ServiceDownError, OSError) as error:
        return Check(name, False, str(error))


def checkup(settings: Settings) -> Iterator[Check]:
    """The services are really called: the cache, and its memory of outages, is passed by."""
    agents: list[Agent] = []

    def start() -> str:
        agents.append(Agent(settings))
        return f"{settings.data_dir}, with {shutil.disk_usage(settings.data_dir).free / 1e9:.0f} GB free"

    yield _tried("Indexes and profiles", start)
    for agent in agents:
        yield from _checks(agent)


def _checks(agent: Agent) -> Iterator[Check]:
    settings, library = agent.settings, agent.occurrence.library
    sources, found = open_sources(settings, cached=False), library.taxa.resolve("Acer saccharum")
    assert isinstance(found, Found)
    maple, vermont = found.value, library.gazetteer.by_code["US-VT"]

    def counted(source: RecordSource) -> str:
        if not (count := source.counts(maple, ITSELF, [vermont]).get(vermont)):
            raise UnusableInputError("It answers, but does not know the sugar maple or Vermont.")
        return f"{count.records:,} records of the sugar maple in Vermont"

    def article() -> str:
        if not (chunks := sources.wikipedia.article(maple)):
            raise UnusableInputError("It answers, but has no article on the sugar maple.")
        return f"{len(chunks)} passages on the sugar maple"

    def readers() -> str:
        screen("")
        agent.open_qa.warm_up()
        return "loaded"

    def model() -> str:
        reading = agent.occurrence.language_model().read(Query(maple.name, vermont.label))
        profiled = any(one.language_model for one in agent.occurrence.profiles.confidence)
        return f"{settings.model_id}; votes by {'sampling' if reading.sampled else 'log-probabilities'}; " + (
            "has a profile"
            if profiled
            else "no profile, so its votes do not count (see “surefinch calibrate”)"
        )

    def imports() -> str:
        outdated = [
            SAY["outside"]["outdated"].format(name=i.name) for i in sources.imports() if i.is_outdated
        ]
        return " ".join([f"{len(sources.imports())} in use.", *outdated]).removesuffix(".")

    yield _tried("Imports", imports)
    attempts = {"gbif": partial(counted, sources.gbif), "idigbio": partial(counted, sources.idigbio)}
    for key, (name, *_) in SERVICES.items():
        yield (
            _tried(name, attempts.get(key, article)) if key in sources.services else Check(name, None, "off")
        )
    yield _tried("Reading models", readers)
    yield Check("Language model", None, "off") if settings.quick else _tried("Language model", model)
