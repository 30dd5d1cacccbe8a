"""One visitor's conversation. It stays on the server, and only what passes the gate is rendered."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from assistant.agent import Agent
from assistant.assessment import Assessment
from assistant.gate import gate
from assistant.reading.reader import LONGEST_MESSAGE, Context
from retrieval.errors import UnusableInputError
from ui import cards

REMEMBERED_TURNS = 50
EXAMPLES = (
    "Do sugar maples grow in Vermont?",
    "Are there tigers in Kenya?",
    "Tell me about tardigrades",
    "What do aardvarks eat, and are there any in Peru?",
    "Does the saguaro grow in Sonora and in Ohio?",
    "Does Andrena govinda live in Iran?",
    "Are there bobcats in Georgia?",
)
WELCOME = f"""<section class="welcome">
<h2>Ask about the living world</h2>
<p>Ask where an animal, plant or fungus lives, or anything else about it. Surefinch weighs the evidence,
tells you how sure it is, and says so when it isn't sure enough. You choose how sure that is with the slider.</p>
<h3>Try asking</h3>{cards.buttons(EXAMPLES)}
<p class="credit">Text from Wikipedia (CC BY-SA). Names from NCBI Taxonomy.
Places from Natural Earth, GeoNames and the US Census Bureau.</p>
</section>"""


@dataclass
class Turn:
    number: int
    message: str
    step: str = ""
    """What is being done, until the answer is ready."""
    assessments: list[Assessment] = field(default_factory=list)
    refusal: str = ""


@dataclass
class Conversation:
    threshold: float
    turns: deque[Turn] = field(default_factory=lambda: deque(maxlen=REMEMBERED_TURNS))
    context: Context = field(default_factory=Context)

    def say(self, message: str, agent: Agent) -> Iterator[str]:
        """Add a turn, and yield the page after each step."""
        shown = message if len(message) <= LONGEST_MESSAGE else f"{message[:200]}…"
        turn = Turn(self.turns[-1].number + 1 if self.turns else 0, shown.strip())
        self.turns.append(turn)
        try:
            for progress in agent.run({"message": message, "context": self.context, "explain": True}):
                if isinstance(progress, str):
                    turn.step = progress
                    yield self.render()
                else:
                    turn.assessments = progress
                    self.context = self.context.after([assessment.claim for assessment in progress])
        except UnusableInputError as error:
            turn.refusal = str(error)
        finally:
            turn.step = ""
        yield self.render()

    def render(self) -> str:
        """The whole conversation at the current threshold. No model is called."""
        turns = list(self.turns)
        if not turns:
            return WELCOME
        return f'<div role="log">{"".join(self._turn(turn, turn is turns[-1]) for turn in turns)}</div>'

    def _turn(self, turn: Turn, latest: bool) -> str:
        if turn.step:
            reply = f'<p class="working" role="status">{turn.step}…</p>'
        elif turn.refusal:
            reply = cards.notice(turn.refusal)
        else:
            reply = "".join(
                cards.card(gate(a, self.threshold), self.threshold, latest) for a in turn.assessments
            )
        asked = f'<p class="asked">{cards.text(turn.message)}</p>' if turn.message else ""
        return f'<section class="turn" data-stage="{turn.number}-{bool(turn.step)}">{asked}{reply}</section>'
