"""One visitor's conversation on the server: its turns, their assessments, and the work still to do."""

import re
import tempfile
import threading
import time
import traceback
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

from assistant.agent import Agent
from assistant.assessment import Assessment, RangeMap
from assistant.claims import Claim, Refusal
from assistant.map_records import holds_records_of, imported_records, read_records
from assistant.parsing.context import Context
from assistant.parsing.fields import LARGEST_UNPACKED
from assistant.parsing.parser import context_after, parse
from assistant.pipelines.pipeline import Job
from retrieval.errors import UnusableInputError
from retrieval.sources.fetch import late_calls
from retrieval.text import Text
from ui.web.downloads import CardState, register

REMEMBERED_TURNS, REMEMBERED_ASSESSMENTS = 50, 15_000
REDRAW_SECONDS = 2
MOST_REVISIONS = 3
"""A late name can lead to a late count, so a turn may be assessed again more than once."""
WAITING, RESTORING = Text("page.turn.waiting"), Text("page.turn.restoring")
"""The first step of a new turn, and of one whose answer the server has lost."""


@dataclass
class Turn:
    """One message or uploaded table, and the cards that answer it."""

    id: str
    message: str
    """For a table, the name of its file."""
    is_table: bool = False
    content: bytes | None = None
    """A table's bytes, until they are read."""
    step: Text | None = WAITING
    """What is being done, until the answer is ready."""
    cards: list[CardState] = field(default_factory=list)
    claims: list[Claim] | None = None
    link_messages: list[str] = field(default_factory=list)
    """What a link must ask, in order, to get the same answers."""
    can_repeat: bool = False
    """Asking again would show something that this turn does not."""
    late: list[Future[Any]] = field(default_factory=list)
    """The calls to services that the cards went without, and that may yet be answered."""
    is_stale: bool = False
    """Late replies are now in the cache, so the turn is to be assessed again."""
    revisions: int = 0

    def refuse(self, why: Text) -> None:
        self.cards = [CardState(Assessment(claim=Refusal(why=why)))]
        self.step = self.content = None


@contextmanager
def uploaded(name: str, content: bytes) -> Iterator[Path]:
    """A table as a temporary file. Its name is kept, as that tells its format and titles its brief."""
    if re.search(r"[/\\\x00-\x1f]", name) or not name.strip(". "):
        raise UnusableInputError(Text("api.file_name"))
    shortened = name.encode(errors="replace")[-200:].decode(errors="ignore")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, re.sub(r'[<>:"|?*]', "_", shortened))
        path.write_bytes(content)
        yield path


class Conversation:
    """Worker threads change it while requests look at it, so `turns` is copied before it is looped over."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self.token = agent, register(self)
        self.turns: deque[Turn] = deque(maxlen=REMEMBERED_TURNS)
        self.is_cut = False
        """Earlier turns have made way for these."""
        self.version = 0
        """Rises whenever the page would change."""
        self._known_ids: deque[str] = deque(maxlen=4 * REMEMBERED_TURNS)
        self._lock = threading.Lock()

    def add(self, turn: Turn) -> None:
        """Add a turn unless it is known. A page sends all of its turns each time, so that none is lost."""
        with self._lock:
            if turn.id in self._known_ids:
                return
            self.is_cut |= len(self.turns) == REMEMBERED_TURNS
            self._known_ids.append(turn.id)
            self.turns.append(turn)
        self.stop_refining()
        self.version += 1

    @property
    def cards(self) -> list[CardState]:
        return [card for turn in list(self.turns) for card in turn.cards]

    @property
    def waiting(self) -> Turn | None:
        """The turn to answer next: new ones in order, then lost and then stale ones, the latest first."""
        turns = list(self.turns)
        new = (turn for turn in turns if turn.step is WAITING)
        lost = (turn for turn in turns[::-1] if turn.step is RESTORING)
        return next(chain(new, lost, (turn for turn in turns[::-1] if turn.is_stale)), None)

    @property
    def is_working(self) -> bool:
        is_open = any(turn.step or turn.late for turn in list(self.turns))
        return is_open or any(card.refining for card in self.cards)

    def answer(self, turn: Turn) -> None:
        """Give a turn its cards or, if it is stale, better ones. Calls that were late are left on it."""
        with late_calls() as late:
            if turn.is_stale:
                self._revise(turn)
            else:
                self._answer_anew(turn)
        turn.late = late if turn.revisions < MOST_REVISIONS else []
        self._forget_old_grids()
        turn.content = None
        self._set_step(turn, None)

    def end_wait(self, turn: Turn, arrived: bool) -> None:
        """The turn's late calls have ended. It stays open until it is revised, if any reply `arrived`."""
        if arrived:
            turn.is_stale = True
        else:
            turn.late = []
            self.version += 1

    def _revise(self, turn: Turn) -> None:
        """Assess a turn again while its cards stay up. A map that the visitor has refined is left alone."""
        turn.is_stale, turn.revisions = False, turn.revisions + 1
        try:
            if turn.is_table:
                assessments = self.agent.assess(turn.claims or [])
            else:
                assessments = self.agent.assess_message(turn.message, self._context_of(turn)[0])
            if not (turn.can_repeat or any(card.refining or card.revision for card in turn.cards)):
                shown, note = [card.assessment for card in turn.cards], Text("sources.late")
                noted = [a if a in shown else replace(a, cautions=(*a.cautions, note)) for a in assessments]
                self._keep(turn, noted)
        except Exception:  # The first answer still stands.
            traceback.print_exc()

    def _answer_anew(self, turn: Turn) -> None:
        try:
            if turn.is_table:
                self._answer_table(turn)
            else:
                self._answer_message(turn)
        except UnusableInputError as error:
            turn.refuse(error.text)
        except Exception:  # Nobody may be left waiting for an answer that will not come.
            traceback.print_exc()
            turn.refuse(Text("refusals.failed"))

    def _answer_message(self, turn: Turn) -> None:
        context, earlier = self._context_of(turn)
        self._keep(turn, self.agent.assess_message(turn.message, context, self._reporter(turn)))
        turn.link_messages = self._shortest_link(turn.message, context, earlier)

    def _answer_table(self, turn: Turn) -> None:
        """Records of the latest map's taxon go on that map. Any other table is species to brief on."""
        if turn.content is None:
            raise UnusableInputError(Text("refusals.table_gone"))
        earlier = (card.assessment for before in self._before(turn)[::-1] for card in before.cards)
        latest = next((one for one in earlier if isinstance(one, RangeMap) and one.cells), None)
        library, taxon = self.agent.library, latest.claim.taxon if latest else None
        with uploaded(turn.message, turn.content) as path:
            if latest and taxon and holds_records_of(path, taxon, library, LARGEST_UNPACKED):
                records, report = read_records(path, taxon, library)
                turn.cards = [CardState(replace(latest, cautions=(*latest.cautions, report)), records)]
            else:
                job = Job(on_progress=self._reporter(turn))
                self._keep(turn, self.agent.assess([self.agent.brief_claim(path)], job))

    def _reporter(self, turn: Turn) -> Callable[[Text], None]:
        """A progress callback. Its references are weak, as the graph keeps it until garbage is collected."""
        conversation, reported = weakref.proxy(self), weakref.proxy(turn)
        return lambda step: conversation._set_step(reported, step)

    def _set_step(self, turn: Turn, step: Text | None) -> None:
        turn.step = step
        self.version += 1

    def _keep(self, turn: Turn, assessments: Sequence[Assessment]) -> None:
        turn.claims = [assessment.claim for assessment in assessments]
        cards = []
        for assessment in assessments:
            mapped = assessment.claim.taxon if isinstance(assessment, RangeMap) else None
            cards.append(CardState(assessment, imported_records(mapped, self.agent.sources)))
        turn.cards = cards

    def _before(self, turn: Turn) -> list[Turn]:
        return list(takewhile(lambda other: other is not turn, list(self.turns)))

    def _context_of(self, turn: Turn) -> tuple[Context, list[str]]:
        """What the turn may lean on, and the messages that led to that."""
        context, messages = Context(), list[str]()
        for earlier in self._before(turn):
            if earlier.claims is None and not earlier.is_table:  # It has not been restored yet.
                with suppress(UnusableInputError):
                    earlier.claims = parse(earlier.message, context, self.agent.library)
            if (after := context.after(earlier.claims or ())) is not context:
                context, messages = after, earlier.link_messages or [*messages, earlier.message]
        return context, messages

    def _shortest_link(self, message: str, context: Context, earlier: list[str]) -> list[str]:
        """The message after only the `earlier` ones that it needs. Nothing, if it leans on a table."""
        library = self.agent.library
        wanted = parse(message, context, library)

        def suffices(messages: list[str]) -> bool:
            with suppress(UnusableInputError):
                return parse(message, context_after(messages, library), library) == wanted
            return False

        if suffices([]):
            return [message]
        for at in reversed(range(len(earlier))):
            if suffices(fewer := earlier[:at] + earlier[at + 1 :]):
                earlier = fewer
        return [*earlier, message] if suffices(earlier) else []

    def _forget_old_grids(self) -> None:
        """Maps, lists and briefs are large, so only the latest few are kept. The others say so."""
        kept = 0
        for turn in reversed(list(self.turns)):
            for card in turn.cards:
                if kept > REMEMBERED_ASSESSMENTS and card.assessment.size > 1:
                    refusal = Refusal.of(card.assessment.claim, Text("refusals.forgotten"))
                    card.assessment, turn.can_repeat = Assessment(claim=refusal), not turn.is_table
            kept += sum(card.assessment.size for card in turn.cards)

    def start_refining(self, token: str) -> CardState | None:
        """Mark the map with this token as being refined, and return it, unless it cannot be or already is."""
        card = next((card for card in self.cards if card.token == token), None)
        if card is None or card.refining or self.agent.settings.quick:
            return None
        card.refining = isinstance(card.assessment, RangeMap)
        return card if card.refining else None

    def refine(self, card: CardState) -> None:
        """Ask the language model about each place of a map, until it is done or `stop_refining` is called."""
        drawn, whole = time.monotonic(), card.assessment
        try:
            for refined in self.agent.refine(whole) if card.refining and isinstance(whole, RangeMap) else ():
                card.assessment = refined
                if not card.refining:
                    break
                if time.monotonic() - drawn > REDRAW_SECONDS:
                    drawn = time.monotonic()
                    card.revision += 1
                    self.version += 1
        finally:
            card.revision += 1
            card.refining = False
            self.version += 1

    def stop_refining(self) -> None:
        for card in self.cards:
            card.refining = False
