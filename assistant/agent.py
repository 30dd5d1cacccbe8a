"""The agent: a fixed LangGraph graph from a message, or ready-made claims, to assessments."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langsmith import tracing_context

from assistant.assessment import Assessment
from assistant.claims import Claim
from assistant.gate import gate
from assistant.parsing.context import Context
from assistant.parsing.fallbacks import is_unread, restated, with_gbif_names
from assistant.parsing.fields import brief_claim, map_claim, settled
from assistant.parsing.parser import context_after, read
from assistant.pipelines.occurrence.evidence import EvidenceBatch
from assistant.pipelines.occurrence.pipeline import OccurrencePipeline
from assistant.planning import Planner
from assistant.settings import DEFAULT_MODEL, Settings
from assistant.verdict import Verdict
from retrieval.library import Library

if TYPE_CHECKING:
    from assistant.pipelines.open_qa.pipeline import OpenQAPipeline

STEPS = {
    "read": "Reading your question",
    "plan": "Planning",
    "gather": "Gathering evidence",
    "consult": "Asking the language model",
    "conclude": "Weighing the evidence",
}


class State(TypedDict, total=False):
    message: str
    context: Context
    explain: bool
    began: float
    """The services share one deadline, which runs from this."""
    claims: list[Claim]
    parts: dict[Claim, list[Claim]]
    """Every claim to assess, with those that it is made of."""
    dockets: list[EvidenceBatch]
    inquiries: list[Any]
    """Of `Inquiry`. LangGraph looks these types up, and that one is slow to import."""
    assessments: list[Assessment]


class Agent:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.occurrence = OccurrencePipeline(self.settings)
        self.sources, self.planner = self.occurrence.sources, Planner(self.occurrence)

        graph: Any = StateGraph(State)
        for step in (self._read, self._plan, self._gather, self._consult, self._conclude):
            graph.add_node(step.__name__.removeprefix("_"), step)
        graph.add_conditional_edges(START, lambda s: "plan" if "claims" in s else "read")
        graph.add_edge("read", "plan")
        graph.add_edge("plan", "gather")
        graph.add_conditional_edges("gather", lambda s: "consult" if self._needs_model(s) else "conclude")
        graph.add_edge("consult", "conclude")
        graph.add_edge("conclude", END)
        self._graph = graph.compile()

    @property
    def library(self) -> Library:
        """With the names of the imports as they are now."""
        self.sources.imports()
        return self.occurrence.library

    @cached_property
    def open_qa(self) -> OpenQAPipeline:
        from assistant.pipelines.open_qa.pipeline import (
            OpenQAPipeline,  # It imports torch, which --quick occurrence does without.
        )

        answerer = OpenQAPipeline(self.settings, self.sources, self.occurrence.language_model)
        if any((self.settings.data_dir / "profiles").glob("answers*")):
            from assistant.calibration.questions import renew

            renew(answerer)
        return answerer

    def ask(self, message: str, threshold: float | None = None, history: Sequence[str] = ()) -> list[Verdict]:
        """One verdict for each claim in the message."""
        assessments = self.finish(
            {"message": message, "context": context_after(history, self.library), "explain": True}
        )
        return [gate(assessment, self.settings.allowed(threshold)) for assessment in assessments]

    def map(self, species: str, within: str = "", by: str = "", threshold: float | None = None) -> Verdict:
        (assessment,) = self.assess([self.map_claim(species, within, by)])
        return gate(assessment, self.settings.allowed(threshold))

    def brief(self, topic: str | Path, within: str = "", threshold: float | None = None) -> Verdict:
        """`topic` is a request in words, or a table of species."""
        (assessment,) = self.assess([self.brief_claim(topic, within)])
        return gate(assessment, self.settings.allowed(threshold))

    def map_claim(self, species: str, within: str = "", by: str = "") -> Claim:
        return settled(*with_gbif_names([map_claim(species, within, by, self.library)], self.sources))

    def brief_claim(self, topic: str | Path, within: str = "") -> Claim:
        return settled(*with_gbif_names([brief_claim(topic, within, self.library)], self.sources))

    def assess(self, claims: Sequence[Claim]) -> list[Assessment]:
        """Many claims at once, without their reasons."""
        return self.finish({"claims": list(claims), "explain": False})

    def finish(self, state: State) -> list[Assessment]:
        *_, assessments = self.run(state)
        assert not isinstance(assessments, str)
        return assessments

    def run(self, state: State) -> Iterator[str | list[Assessment]]:
        """Yield each step as it begins, and last the assessments. Every interface comes here."""
        events = self._graph.stream(state, stream_mode=["tasks", "custom"])
        while True:
            with tracing_context(enabled=False):  # LANGSMITH_TRACING would otherwise upload each question.
                mode, event = next(events, (None, None))
            if event is None:
                return
            if mode == "custom":
                yield event
            elif "input" in event:
                yield STEPS[event["name"]]
            elif "assessments" in (event["result"] or {}):
                yield event["result"]["assessments"]

    def refine(self, whole: Assessment) -> Iterator[Assessment]:
        """The map again after each place that the language model has been asked about, likeliest first."""
        parts = list(whole.parts)
        order = sorted(
            range(len(parts)), key=lambda n: (parts[n].confidence or 0) * (-1 if parts[n].present else 1)
        )
        for row in (row for row in order if not parts[row].refined):
            claims = [parts[row].claim]
            dockets = [self.occurrence.consult(docket) for docket in self.occurrence.gather(claims)]
            parts[row] = replace(self.occurrence.conclude(claims, dockets, explain=False)[0], refined=True)
            yield replace(whole, parts=tuple(parts))

    def _read(self, state: State) -> State:
        message, context, settings = state["message"], state["context"], self.settings
        claims = read(message, context, self.library)
        if (
            is_unread(claims) and not settings.quick and settings.model != DEFAULT_MODEL
        ):  # That one is too small.
            model = self.occurrence.language_model()
            claims = restated(message, model, lambda text: read(text, context, self.library)) or claims
        return {"claims": claims}

    def _plan(self, state: State) -> State:
        parts: dict[Claim, list[Claim]] = {}
        began = time.monotonic()
        claims = with_gbif_names(state["claims"], self.sources, began)
        waiting = list(claims)
        for claim in waiting:
            if claim not in parts:
                parts[claim] = self.planner.parts(claim)
                waiting += parts[claim]
        return {"began": began, "claims": claims, "parts": parts}

    def _gather(self, state: State) -> State:
        claims = list(state["parts"])
        asked = [claim for claim in claims if claim.question and not (claim.unresolved or claim.refusal)]
        dockets, inquiries = self.occurrence.gather(claims, state["began"]), []
        if asked:
            findings = self.open_qa.look_around(asked)
            inquiries = [self.open_qa.retrieve(claim, findings) for claim in _counted(asked, "gather")]
        return {"dockets": dockets, "inquiries": inquiries}

    def _needs_model(self, state: State) -> bool:
        wanted = [
            *(not d.on_grid and self.occurrence.has_a_say(d) for d in state["dockets"]),
            *(i.wants_draft for i in state["inquiries"]),
        ]
        return not self.settings.quick and any(wanted)

    def _consult(self, state: State) -> State:
        return {
            "dockets": [d if d.on_grid else self.occurrence.consult(d) for d in state["dockets"]],
            "inquiries": [
                self.open_qa.consult(inquiry) for inquiry in _counted(state["inquiries"], "consult")
            ],
        }

    def _conclude(self, state: State) -> State:
        parts = state["parts"]
        assessed = dict(
            zip(parts, self.occurrence.conclude(list(parts), state["dockets"], state["explain"]), strict=True)
        )
        assessed |= {inquiry.claim: self.open_qa.conclude(inquiry) for inquiry in state["inquiries"]}

        def whole(claim: Claim) -> Assessment:
            if not parts[claim]:
                return assessed[claim]
            own = tuple(map(whole, parts[claim]))
            outages = [caution for part in own if not part.claim.question for caution in part.cautions]
            cautions = tuple(dict.fromkeys([*assessed[claim].cautions, *outages]))
            return replace(assessed[claim], parts=own, cautions=cautions)

        return {"assessments": list(map(whole, state["claims"]))}


def _counted(items: Sequence[Any], step: str) -> Iterator[Any]:
    """Report progress through a long step."""
    for number, item in enumerate(items, 1):
        if len(items) > 2:
            get_stream_writer()(f"{STEPS[step]}: {number} of {len(items)}")
        yield item
