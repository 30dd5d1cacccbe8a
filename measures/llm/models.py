"""Any language model: one that runs here, or one behind a server."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from measures.llm.reading import Query, Reading, Reply, TaxonomyProbe

HOSTED = "openai:"


class LanguageModel(Protocol):
    def read(self, query: Query) -> Reading: ...

    def read_all(self, queries: Sequence[Query]) -> list[Reading]: ...

    def quiz(self, quizzes: Sequence[TaxonomyProbe]) -> list[float]:
        """The chance of the known answer to each taxonomy question."""

    def write(self, question: str, samples: int, dropped: int, rate: float, longest: int) -> list[Reply]:
        """The greedy reply, the samples, and if it can, the greedy replies under dropout."""


def load_model(name: str, base_url: str = "") -> LanguageModel:
    if name.startswith(HOSTED):
        from measures.llm.hosted import HostedModel

        return HostedModel(name.removeprefix(HOSTED), base_url)
    from measures.llm.local import LocalModel

    return LocalModel(name)
