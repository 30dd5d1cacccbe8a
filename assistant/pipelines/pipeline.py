"""What every pipeline does: gather evidence, consult the language model, and conclude."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from assistant.assessment import Assessment
from assistant.claims import Claim
from assistant.settings import Settings
from measures.llm.models import LanguageModel, load_model
from retrieval.text import Text

NOTICEABLE = 0.15
"""The smallest change of log-odds that is worth a reason."""
MOST_REASONS = 5


@dataclass(frozen=True)
class Job:
    """How one run of the agent's graph is to treat its claims."""

    explain: bool = False
    """Give reasons for occurrence claims. They cost more than the prediction does."""
    refine: bool = False
    """Consult the language model even on the cells of a map, which takes seconds for each."""
    on_progress: Callable[[Text], None] = lambda _: None
    began: float | None = None
    """The `time.monotonic` from which the services' one deadline runs."""
    has_brief: bool = False
    """The claims include a brief's, which may be too many to put to the services."""

    def counted[Item](self, step: str, items: Sequence[Item]) -> Iterator[Item]:
        """Yield the items of a long step, and report how far it has come."""
        for number, item in enumerate(items, 1):
            if len(items) > 2:
                self.on_progress(Text("progress.counted", step=Text(step), number=number, total=len(items)))
            yield item


class Pipeline[ClaimType: Claim, Work](Protocol):
    """Assesses one kind of claim. `Work` holds one or more claims with what is known of them so far."""

    def gather(self, claims: Sequence[ClaimType], job: Job) -> list[Work]:
        """Collect the evidence that needs no language model."""

    def needs_model(self, work: Work, job: Job) -> bool:
        """Whether the language model has anything to add."""

    def consult(self, work: Work) -> Work:
        """Add the language model's word. If its server is down, note that and go on without."""

    def conclude(self, work: Work, job: Job) -> Sequence[Assessment]:
        """Score the evidence, and give an assessment for each claim in the work."""


def assess_with[ClaimType: Claim, Work](
    pipeline: Pipeline[ClaimType, Work], claims: Sequence[ClaimType], job: Job
) -> dict[Claim, Assessment]:
    """Take claims through a pipeline's steps."""
    job.on_progress(Text("progress.gather"))
    gathered = pipeline.gather(claims, job)
    if waiting := [n for n, work in enumerate(gathered) if pipeline.needs_model(work, job)]:
        job.on_progress(Text("progress.consult"))
        for n in job.counted("progress.consult", waiting):
            gathered[n] = pipeline.consult(gathered[n])
    job.on_progress(Text("progress.conclude"))
    return {assessment.claim: assessment for work in gathered for assessment in pipeline.conclude(work, job)}


def strongest(influences: Mapping[str, float]) -> list[str]:
    """The names of the influences that are worth a reason, the largest first."""
    noticeable = (name for name, influence in influences.items() if abs(influence) >= NOTICEABLE)
    return sorted(noticeable, key=lambda name: -abs(influences[name]))


class LazyLanguageModel:
    """Call it to get the language model that the pipelines share. The first call loads it."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._model: LanguageModel | None = None

    def __call__(self) -> LanguageModel:
        with self._lock:
            if self._model is None:
                self._model = load_model(self._settings.model, self._settings.base_url)
            return self._model
