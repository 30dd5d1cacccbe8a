"""The protocol that local and hosted language models share, and loading either by name."""

from collections.abc import Callable, Sequence
from typing import Protocol

from measures.llm.reading import Generation, Query, Reading, TaxonomyProbe

HOSTED = "openai:"
"""The prefix of a model behind an OpenAI-compatible server."""


class LanguageModel(Protocol):
    def read(self, query: Query) -> Reading: ...

    def read_all(self, queries: Sequence[Query]) -> list[Reading]: ...

    def probe_accuracies(self, probes: Sequence[TaxonomyProbe]) -> list[float]:
        """The probability of the known answer to each probe."""

    def write(
        self, question: str, samples: int, dropouts: int, rate: float, max_tokens: int
    ) -> list[Generation]:
        """The greedy reply, `samples` sampled ones and, if possible, `dropouts` with dropout at `rate`."""


Loader = Callable[[], LanguageModel]


def load_model(name: str, base_url: str = "") -> LanguageModel:
    if name.startswith(HOSTED):
        from measures.llm.hosted import HostedModel

        return HostedModel(name.removeprefix(HOSTED), base_url)
    from measures.llm.local import LocalModel

    return LocalModel(name)
