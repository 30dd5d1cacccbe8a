"""The agent: a fixed LangGraph graph from a message, or ready-made claims, to assessments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langsmith import tracing_context

from assistant.assessment import Assessment
from assistant.assessor import Assessor, Docket
from assistant.claims import Claim
from assistant.gate import gate
from assistant.planning import Planner
from assistant.reading.context import Context
from assistant.reading.reader import context_after, read
from assistant.requests import brief_claim, map_claim
from assistant.settings import Settings
from assistant.verdict import Verdict

if TYPE_CHECKING:
    from assistant.answerer import Answerer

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
    claims: list[Claim]
    parts: dict[Claim, list[Claim]]
    """Every claim to assess, with those that it is made of."""
    dockets: list[Docket]
    inquiries: list[Any]
    """Of `Inquiry`. LangGraph looks these types up, and that one is slow to import."""
    assessments: list[Assessment]


class Agent:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.assessor = Assessor(self.settings)
        self.library, self.planner = self.assessor.library, Planner(self.assessor)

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

    @cached_property
    def answerer(self) -> Answerer:
        from assistant.answerer import Answerer  # It imports torch, which --quick occurrence does without.

        return Answerer(self.settings, self.library, self.assessor.language_model)

    def ask(self, message: str, threshold: float | None = None, history: Sequence[str] = ()) -> list[Verdict]:
        """One verdict for each claim in the message."""
        assessments = self.finish(
            {"message": message, "context": context_after(history, self.library), "explain": True}
        )
        return [gate(assessment, self.settings.allowed(threshold)) for assessment in assessments]

    def map(self, species: str, within: str = "", by: str = "", threshold: float | None = None) -> Verdict:
        (assessment,) = self.assess([map_claim(species, within, by, self.library)])
        return gate(assessment, self.settings.allowed(threshold))

    def brief(self, topic: str | Path, within: str = "", threshold: float | None = None) -> Verdict:
        """`topic` is a request in words, or a table of species."""
        (assessment,) = self.assess([brief_claim(topic, within, self.library)])
        return gate(assessment, self.settings.allowed(threshold))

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
            dockets = [self.assessor.consult(docket) for docket in self.assessor.gather(claims)]
            parts[row] = replace(self.assessor.conclude(claims, dockets, explain=False)[0], refined=True)
            yield replace(whole, parts=tuple(parts))

    def _read(self, state: State) -> State:
        return {"claims": read(state["message"], state["context"], self.library)}

    def _plan(self, state: State) -> State:
        parts: dict[Claim, list[Claim]] = {}
        waiting = list(state["claims"])
        for claim in waiting:
            if claim not in parts:
                parts[claim] = self.planner.parts(claim)
                waiting += parts[claim]
        return {"parts": parts}

    def _gather(self, state: State) -> State:
        claims = list(state["parts"])
        asked = [claim for claim in claims if claim.question and not claim.unresolved]
        inquiries = [self.answerer.retrieve(claim) for claim in _counted(asked, "gather")]
        return {"dockets": self.assessor.gather(claims), "inquiries": inquiries}

    def _needs_model(self, state: State) -> bool:
        wanted = [*(not d.on_grid for d in state["dockets"]), *(i.found for i in state["inquiries"])]
        return not self.settings.quick and any(wanted)

    def _consult(self, state: State) -> State:
        return {
            "dockets": [d if d.on_grid else self.assessor.consult(d) for d in state["dockets"]],
            "inquiries": [
                self.answerer.consult(inquiry) for inquiry in _counted(state["inquiries"], "consult")
            ],
        }

    def _conclude(self, state: State) -> State:
        parts = state["parts"]
        assessed = dict(
            zip(parts, self.assessor.conclude(list(parts), state["dockets"], state["explain"]), strict=True)
        )
        assessed |= {inquiry.claim: self.answerer.conclude(inquiry) for inquiry in state["inquiries"]}

        def whole(claim: Claim) -> Assessment:
            return (
                replace(assessed[claim], parts=tuple(whole(part) for part in parts[claim]))
                if parts[claim]
                else assessed[claim]
            )

        return {"assessments": list(map(whole, state["claims"]))}


def _counted(items: Sequence[Any], step: str) -> Iterator[Any]:
    """Report progress through a long step."""
    for number, item in enumerate(items, 1):
        if len(items) > 2:
            get_stream_writer()(f"{STEPS[step]}: {number} of {len(items)}")
        yield item
