"""The agent: a fixed LangGraph graph from a message, or ready-made claims, to assessments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langsmith import tracing_context

from assistant.assessment import Assessment
from assistant.assessor import Assessor, Docket
from assistant.claims import Claim
from assistant.gate import Verdict, gate
from assistant.reading.reader import Context, read
from assistant.settings import Settings

STEPS = {
    "read": "Reading your question",
    "gather": "Gathering range evidence",
    "consult": "Asking the language model",
    "conclude": "Weighing the evidence",
}


class State(TypedDict, total=False):
    message: str
    context: Context
    explain: bool
    claims: list[Claim]
    dockets: list[Docket]
    assessments: list[Assessment]


class Agent:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.assessor = assessor = Assessor(self.settings)
        self.library = assessor.library

        graph: Any = StateGraph(State)
        graph.add_node("read", lambda s: {"claims": read(s["message"], s["context"], self.library)})
        graph.add_node("gather", lambda s: {"dockets": assessor.gather(s["claims"])})
        graph.add_node(
            "consult", lambda s: {"dockets": [assessor.consult(docket) for docket in s["dockets"]]}
        )
        graph.add_node(
            "conclude", lambda s: {"assessments": assessor.conclude(s["claims"], s["dockets"], s["explain"])}
        )
        graph.add_conditional_edges(START, lambda s: "gather" if "claims" in s else "read")
        graph.add_edge("read", "gather")
        graph.add_conditional_edges(
            "gather", lambda s: "conclude" if self.settings.quick or not s["dockets"] else "consult"
        )
        graph.add_edge("consult", "conclude")
        graph.add_edge("conclude", END)
        self._graph = graph.compile()

    def ask(self, message: str, threshold: float | None = None) -> list[Verdict]:
        """One verdict for each claim in the message."""
        *_, assessments = self.run({"message": message, "context": Context(), "explain": True})
        assert not isinstance(assessments, str)
        return [gate(a, self.settings.threshold if threshold is None else threshold) for a in assessments]

    def assess(self, claims: Sequence[Claim]) -> list[Assessment]:
        """Many claims at once, without their reasons."""
        *_, assessments = self.run({"claims": list(claims), "explain": False})
        assert not isinstance(assessments, str)
        return assessments

    def run(self, state: State) -> Iterator[str | list[Assessment]]:
        """Yield the name of each step as it begins, and last the assessments. Every interface comes here."""
        events = self._graph.stream(state, stream_mode="tasks")
        while True:
            with tracing_context(enabled=False):  # LANGSMITH_TRACING would otherwise upload each question.
                event = next(events, None)
            if event is None:
                return
            if "input" in event:
                yield STEPS[event["name"]]
            elif "assessments" in (event["result"] or {}):
                yield event["result"]["assessments"]
