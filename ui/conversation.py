"""One visitor's conversation. It stays on the server, and only what passes the gate is rendered."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import urlencode

from assistant.agent import Agent, State
from assistant.assessment import Assessment
from assistant.claims import Kind
from assistant.gate import gate
from assistant.known_records import RECORDS, imported_records, read_records
from assistant.reading.context import Context
from assistant.reading.reader import LONGEST_MESSAGE, checked_message, read
from assistant.rows import record
from assistant.wording import SAY, percent
from retrieval.errors import UnusableInputError
from retrieval.tables.files import has_header
from ui import attachments, cards
from ui.exhibits import Exhibit, link, shelved
from ui.exports import maps
from ui.exports.pages import page
from ui.markup import text

REMEMBERED_TURNS, REMEMBERED_PARTS = 50, 15_000
REDRAW_SECONDS = 2
EXAMPLES = (
    "Do sugar maples grow in Vermont?",
    "Tell me about tardigrades",
    "What do aardvarks eat, and are there any in Peru?",
    "Where do lions live?",
    "Which owls live in Spain?",
    "Does Andrena govinda live in Iran?",
    "Write a brief on the snow leopard in Nepal",
)
WELCOME = f"""<section class="welcome">
<h2>Ask about the living world</h2>
<p>Ask where an animal, plant or fungus lives, or anything else about it. Surefinch weighs the evidence,
tells you how sure it is, and says so when it isn't sure enough. You choose how sure with the slider.</p>
<h3>Try asking</h3>{cards.buttons(EXAMPLES)}
<p class="credit">Text from Wikipedia (CC BY-SA). Names from NCBI Taxonomy.
Places from Natural Earth, GeoNames and the US Census Bureau.</p>
</section>"""


@dataclass
class Turn:
    number: int
    message: str
    shared_as: str = ""
    """What a link must ask to get the same answers."""
    step: str = ""
    """What is being done, until the answer is ready."""
    exhibits: list[Exhibit] = field(default_factory=list)
    refusal: str = ""


@dataclass
class Conversation:
    threshold: float
    can_refine: bool = False
    turns: deque[Turn] = field(default_factory=lambda: deque(maxlen=REMEMBERED_TURNS))
    context: Context = field(default_factory=Context)

    @cached_property
    def token(self) -> str:
        return shelved(self)

    def say(self, message: str, agent: Agent) -> Iterator[str]:
        """Add a turn, and yield the page after each step."""
        shown = message if len(message) <= LONGEST_MESSAGE else f"{message[:200]}…"
        before = self.turns[-1].shared_as if self.turns else ""
        turn, context = self._new_turn(shown.strip()), self.context
        with suppress(UnusableInputError):  # A follow-up's link needs what it follows.
            alone = read(message, Context(), agent.library) == read(message, context, agent.library)
            turn.shared_as = message if alone else checked_message(f"{before}\n{message}")
        yield from self._answer(
            turn, lambda: {"message": message, "context": context, "explain": True}, agent
        )

    def upload(self, path: Path, agent: Agent) -> Iterator[str]:
        """Records go on the latest map. Any other table is taken for a list of species to brief on."""
        turn = self._new_turn(f"Table: {path.name}")
        latest = next((e for e in reversed(self._exhibits()) if e.assessment.claim.kind is Kind.RANGE), None)
        if not (latest and (taxon := latest.assessment.claim.taxon) and has_header(path, RECORDS)):
            yield from self._answer(
                turn, lambda: {"claims": [agent.brief_claim(path)], "explain": False}, agent
            )
            return
        try:
            turn.exhibits = [Exhibit(latest.assessment, read_records(path, taxon, agent.library))]
        except UnusableInputError as error:
            turn.refusal = str(error)
        self._forget_old_parts()
        yield self.render()

    def refine(self, token: str, agent: Agent) -> Iterator[str]:
        """Ask the language model about each place of a map, until it is done or `stop` is called."""
        exhibit = next((e for e in self._exhibits() if e.token == token and not e.refining), None)
        if exhibit is None or not self.can_refine or exhibit.assessment.claim.kind is not Kind.RANGE:
            return
        exhibit.refining, drawn = True, time.monotonic()
        try:
            yield self.render()
            for refined in agent.refine(exhibit.assessment):
                exhibit.assessment = refined
                if not exhibit.refining:
                    break
                if time.monotonic() - drawn > REDRAW_SECONDS:
                    exhibit.edition, drawn = exhibit.edition + 1, time.monotonic()
                    yield self.render()
        finally:
            exhibit.edition, exhibit.refining = exhibit.edition + 1, False
        yield self.render()

    def stop(self) -> None:
        for exhibit in self._exhibits():
            exhibit.refining = False

    def _new_turn(self, message: str) -> Turn:
        self.stop()
        self.turns.append(turn := Turn(self.turns[-1].number + 1 if self.turns else 0, message))
        return turn

    def _answer(self, turn: Turn, request: Callable[[], State], agent: Agent) -> Iterator[str]:
        try:
            for progress in agent.run(request()):
                if isinstance(progress, str):
                    turn.step = progress
                    yield self.render()
                else:
                    turn.exhibits = [_exhibit(assessment, agent) for assessment in progress]
                    self.context = self.context.after([assessment.claim for assessment in progress])
        except UnusableInputError as error:
            turn.refusal = str(error)
        finally:
            turn.step = ""
        self._forget_old_parts()
        yield self.render()

    def _exhibits(self) -> list[Exhibit]:
        return [exhibit for turn in list(self.turns) for exhibit in turn.exhibits]

    def _forget_old_parts(self) -> None:
        """Maps and lists are large, so only the latest few are kept."""
        kept = 0
        for turn in reversed(list(self.turns)):
            for exhibit in turn.exhibits:
                if kept > REMEMBERED_PARTS and exhibit.assessment.parts:
                    exhibit.assessment = Assessment(
                        replace(exhibit.assessment.claim, refusal=SAY["refusals"]["forgotten"])
                    )
            kept += sum(_size(exhibit.assessment) for exhibit in turn.exhibits)

    def render(self) -> str:
        """The whole conversation at the current threshold. No model is called."""
        turns = list(self.turns)
        if not turns:
            return WELCOME
        log = "".join(self._turn(turn, turn is turns[-1]) for turn in turns)
        saved = {
            form.upper(): link(self.token, f"conversation.{form}", self.threshold)
            for form in ("html", "json")
        }
        return f'<div role="log">{log}</div>{attachments.downloads("Save this conversation", saved)}'

    def _turn(self, turn: Turn, latest: bool) -> str:
        if turn.step:
            reply = f'<p class="working" role="status">{turn.step}…</p>'
        elif turn.refusal:
            reply = cards.notice(turn.refusal)
        else:
            reply = "".join(self._card(exhibit, latest) for exhibit in turn.exhibits)
        asked = f'<p class="asked">{text(turn.message)}</p>' if turn.message else ""
        if turn.shared_as and turn.exhibits:
            query = urlencode({"q": turn.shared_as, "threshold": round(self.threshold * 100)})
            asked += (
                f'<p class="share"><a href="?{text(query)}" target="_blank">Link to this question</a></p>'
            )
        return f'<section class="turn" data-stage="{turn.number}-{bool(turn.step)}">{asked}{reply}</section>'

    def _card(self, exhibit: Exhibit, latest: bool) -> str:
        verdict = gate(exhibit.assessment, self.threshold)
        return cards.card(
            verdict,
            self.threshold,
            latest,
            attachments.live(verdict, exhibit, self.threshold, self.can_refine),
        )

    def export(self, form: str, threshold: float) -> str:
        turns = [(turn, [gate(e.assessment, threshold) for e in turn.exhibits]) for turn in list(self.turns)]
        if form == "json":
            return f"[{','.join(record({'message': turn.message}, verdicts) for turn, verdicts in turns)}]"
        body = "".join(
            f'<p class="asked">{text(turn.message)}</p>'
            + "".join(
                cards.card(
                    v,
                    threshold,
                    False,
                    maps.svg(v, threshold) if v.claim.kind is Kind.RANGE and v.cells else "",
                )
                for v in verdicts
            )
            for turn, verdicts in turns
        )
        heading = f"<h2>A conversation with Surefinch, at a threshold of {percent(threshold)}</h2>"
        return page(
            "Surefinch conversation",
            f'<div id="conversation" class="saved">{heading}{body}</div>',
            "chat.css",
        )


def _exhibit(assessment: Assessment, agent: Agent) -> Exhibit:
    mapped = assessment.claim.taxon if assessment.claim.kind is Kind.RANGE else None
    return Exhibit(assessment, imported_records(mapped, agent.sources))


def _size(assessment: Assessment) -> int:
    return 1 + sum(map(_size, assessment.parts))
