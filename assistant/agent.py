"""The agent: one LangGraph graph, through which every interface gets its assessments.

                      ┌─ occurrence ─┐
    parse ─── plan ───┼── open_qa ───┼─── assemble
                      └── records ───┘

`parse` turns a message into claims. `plan` breaks maps, lists and briefs into single claims. Each pipeline
assesses the claims of its kind, and `assemble` puts the results together again. The gate comes afterwards.
"""

import operator
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langsmith import tracing_context

from assistant.assessment import Assessment, Prediction, RangeMap
from assistant.claims import (
    BriefClaim,
    Claim,
    MapClaim,
    OccurrenceClaim,
    OpenClaim,
    RecordsClaim,
    SightingsClaim,
)
from assistant.gate import gate
from assistant.parsing import fields
from assistant.parsing.context import Context
from assistant.parsing.fallbacks import is_unparsed, restated, with_looked_up_names
from assistant.parsing.parser import context_after, parse
from assistant.pipelines.occurrence.pipeline import OccurrencePipeline
from assistant.pipelines.occurrence.profiles import Profiles
from assistant.pipelines.pipeline import Job, LazyLanguageModel, assess_with
from assistant.pipelines.records.pipeline import RecordsPipeline
from assistant.planning.plan import Plan
from assistant.planning.planner import Planner
from assistant.settings import DEFAULT_MODEL, Settings
from assistant.sources import open_sources
from assistant.verdict import Verdict
from retrieval.library import Library
from retrieval.text import Text

if TYPE_CHECKING:
    from assistant.pipelines.open_qa.pipeline import OpenQAPipeline

PIPELINES: dict[str, tuple[type[Claim], ...]] = {
    "occurrence": (OccurrenceClaim,),
    "open_qa": (OpenClaim,),
    "records": (RecordsClaim, SightingsClaim),
}
"""Each pipeline's node, which is also its attribute of `Agent`, and the claims that it takes."""


class State(TypedDict, total=False):
    job: Job
    message: str
    context: Context
    claims: Sequence[Claim]
    plans: list[Plan]
    routed: dict[str, list[Claim]]
    """The single claims that the plans are made of, by pipeline."""
    assessed: Annotated[dict[Claim, Assessment], operator.or_]
    assessments: list[Assessment]


class Agent:
    """Answers questions about living things, or says that it is not sure. Threads may share one."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        profiles = Profiles(self.settings, self._refit)  # A damaged one is named before any index is built.
        self.sources = open_sources(self.settings)
        self.language_model = LazyLanguageModel(self.settings)
        self.occurrence = OccurrencePipeline(self.settings, self.sources, self.language_model, profiles)
        self.records = RecordsPipeline(self.sources)
        self._planner = Planner(self.occurrence.pages, self.sources, self.assess)

        graph: Any = StateGraph(State)
        graph.add_node("parse", self._parse).add_node("plan", self._plan).add_node("assemble", self._assemble)
        graph.add_conditional_edges(START, lambda state: "parse" if "message" in state else "plan")
        graph.add_edge("parse", "plan")
        graph.add_conditional_edges("plan", lambda state: list(state["routed"]) or "assemble")
        for name in PIPELINES:
            graph.add_node(name, partial(self._assess, name)).add_edge(name, "assemble")
        self._graph = graph.compile()

    @property
    def library(self) -> Library:
        """The offline indexes, with the names of the imports as they are now."""
        self.sources.imports()
        return self.sources.library

    @cached_property
    def open_qa(self) -> OpenQAPipeline:
        """Made on first use, as it imports torch, which occurrence under --quick does without."""
        from assistant.pipelines.open_qa.pipeline import OpenQAPipeline

        pipeline = OpenQAPipeline(self.settings, self.sources, self.language_model)
        if any((self.settings.data_dir / "profiles").glob("answers*")):
            from assistant.calibration.questions import renew

            renew(pipeline)
        return pipeline

    def ask(self, message: str, threshold: float | None = None, history: Sequence[str] = ()) -> list[Verdict]:
        """One verdict for each claim in the message. `history` has the user's earlier messages."""
        assessments = self.assess_message(message, context_after(history, self.library))
        return [gate(assessment, self.settings.allowed(threshold)) for assessment in assessments]

    def map(self, species: str, within: str = "", by: str = "", threshold: float | None = None) -> Verdict:
        """A range map of the world or of the place `within`, `by` "country", "state" or "county"."""
        (assessment,) = self.assess([self.map_claim(species, within, by)])
        return gate(assessment, self.settings.allowed(threshold))

    def brief(self, topic: str | Path, within: str = "", threshold: float | None = None) -> Verdict:
        """A brief on a `topic`, which is a request in words or the path of a table of species."""
        (assessment,) = self.assess([self.brief_claim(topic, within)])
        return gate(assessment, self.settings.allowed(threshold))

    def map_claim(self, species: str, within: str = "", by: str = "") -> MapClaim:
        claim = fields.map_claim(species, within, by, self.library)
        return fields.settled(with_looked_up_names([claim], self.sources)[0], MapClaim)

    def brief_claim(self, topic: str | Path, within: str = "") -> BriefClaim:
        claim = fields.brief_claim(topic, within, self.library)
        return fields.settled(with_looked_up_names([claim], self.sources)[0], BriefClaim)

    def assess_message(
        self, message: str, context: Context, on_progress: Callable[[Text], None] = Job.on_progress
    ) -> list[Assessment]:
        """An assessment, with its reasons, for each claim in the message. None is gated yet."""
        job = Job(explain=True, on_progress=on_progress)
        return self._run({"job": job, "message": message, "context": context})

    def assess(self, claims: Sequence[Claim], job: Job | None = None) -> list[Assessment]:
        """An assessment for each claim, by default without reasons. None is gated yet."""
        return self._run({"job": job or Job(), "claims": claims})

    def refine(self, whole: RangeMap) -> Iterator[RangeMap]:
        """Ask the language model about each place of a map, likeliest first, and yield the map after each."""
        cells = list(whole.cells)
        for position in sorted(set(range(len(cells))) - whole.refined, key=lambda n: _absence(cells[n])):
            (cells[position],) = self.assess([cells[position].claim], Job(refine=True))
            whole = replace(whole, cells=tuple(cells), refined=whole.refined | {position})
            yield whole

    def _run(self, state: State) -> list[Assessment]:
        with tracing_context(enabled=False):  # LANGSMITH_TRACING would otherwise upload each question.
            return self._graph.invoke(state)["assessments"]

    def _parse(self, state: State) -> State:
        state["job"].on_progress(Text("progress.parse"))
        parse_in_context = partial(parse, context=state["context"], library=self.library)
        claims = parse_in_context(state["message"])
        can_restate = not self.settings.quick and self.settings.model != DEFAULT_MODEL  # That is too small.
        if can_restate and is_unparsed(claims):
            claims = restated(state["message"], self.language_model(), parse_in_context) or claims
        return {"claims": claims}

    def _plan(self, state: State) -> State:
        has_brief = any(isinstance(claim, BriefClaim) for claim in state["claims"])
        job = replace(state["job"], began=time.monotonic(), has_brief=has_brief)
        job.on_progress(Text("progress.plan"))
        claims = with_looked_up_names(state["claims"], self.sources, job.began)
        plans = list(map(self._planner.plan, claims))
        single = dict.fromkeys(claim for plan in plans for claim in plan.single_claims())
        routed = {name: [c for c in single if isinstance(c, kind)] for name, kind in PIPELINES.items()}
        return {"job": job, "plans": plans, "routed": {name: own for name, own in routed.items() if own}}

    def _assess(self, name: str, state: State) -> State:
        return {"assessed": assess_with(getattr(self, name), state["routed"][name], state["job"])}

    def _assemble(self, state: State) -> State:
        return {"assessments": [plan.assemble(state["assessed"]) for plan in state["plans"]]}

    def _refit(self, path: Path, profiles: Profiles) -> None:
        from assistant.calibration.occurrence import renew  # It imports scikit-learn.
        from measures.occurrence.features import Features

        local = open_sources(replace(self.settings, offline=True))
        renew(path, profiles, Features(local.library), local)


def _absence(cell: Assessment) -> float:
    """A key that sorts cells from the surest presence to the surest absence."""
    if not isinstance(cell, Prediction):
        return 0
    return -cell.confidence if cell.present else cell.confidence
