"""The agent: a fixed LangGraph graph from a message, or ready-made claims, to assessments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langsmith import tracing_context

from assistant.assessment import Assessment
from assistant.assessor import Assessor, Docket
from assistant.claims import Claim
from assistant.gate import Verdict, gate
from assistant.reading.reader import Context, read
from assistant.settings import Settings

if TYPE_CHECKING:
    from assistant.answerer import Answerer

STEPS = {
    "read": "Reading your question",
    "gather": "Gathering evidence",
    "consult": "Asking the language model",
    "conclude": "Weighing the evidence",
}


class State(TypedDict, total=False):
    message: str
    context: Context
    explain: bool
    claims: list[Claim]
    dockets: list[Docket]
    inquiries: list[Any]
    """Of `Inquiry`. LangGraph looks these types up, and that one is slow to import."""
    assessments: list[Assessment]


class Agent:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.assessor = Assessor(self.settings)
        self.library = self.assessor.library

        graph: Any = StateGraph(State)
        for step in (self._read, self._gather, self._consult, self._conclude):
            graph.add_node(step.__name__.removeprefix("_"), step)
        graph.add_conditional_edges(START, lambda s: "gather" if "claims" in s else "read")
        graph.add_edge("read", "gather")
        graph.add_conditional_edges("gather", lambda s: "consult" if self._needs_model(s) else "conclude")
        graph.add_edge("consult", "conclude")
        graph.add_edge("conclude", END)
        self._graph = graph.compile()

    @cached_property
    def answerer(self) -> Answerer:
        from assistant.answerer import Answerer  # It imports torch, which --quick occurrence does without.

        return Answerer(self.settings, self.library, self.assessor.language_model)

    def _read(self, state: State) -> State:
        return {"claims": read(state["message"], state["context"], self.library)}

    def _gather(self, state: State) -> State:
        claims = state["claims"]
        asks = any(claim.question for claim in claims)
        return {
            "dockets": self.assessor.gather(claims),
            "inquiries": self.answerer.retrieve(claims) if asks else [],
        }

    def _needs_model(self, state: State) -> bool:
        return not self.settings.quick and bool(state["dockets"] or any(i.found for i in state["inquiries"]))

    def _consult(self, state: State) -> State:
        return {
            "dockets": [self.assessor.consult(docket) for docket in state["dockets"]],
            "inquiries": [self.answerer.consult(inquiry) for inquiry in state["inquiries"]],
        }

    def _conclude(self, state: State) -> State:
        answered = {inquiry.claim: self.answerer.conclude(inquiry) for inquiry in state["inquiries"]}
        assessments = self.assessor.conclude(state["claims"], state["dockets"], state["explain"])
        return {"assessments": [answered.get(assessment.claim, assessment) for assessment in assessments]}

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
