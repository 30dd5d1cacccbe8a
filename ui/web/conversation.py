"""One visitor's conversation on the server: its turns, their assessments, and the work still to do."""

from __future__ import annotations

import re
import tempfile
import threading
import time
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from assistant.agent import Agent, State
from assistant.assessment import Assessment
from assistant.claims import Claim, Kind
from assistant.map_records import holds_records_of, imported_records, read_records
from assistant.parsing.context import Context
from assistant.parsing.fields import LARGEST_UNPACKED
from assistant.parsing.parser import context_after, read
from assistant.wording import SAY
from retrieval.errors import UnusableInputError
from ui.web.downloads import Exhibit, shelved

REMEMBERED_TURNS, REMEMBERED_PARTS = 50, 15_000
REDRAW_SECONDS = 2
WAITING, RESTORING = "Waiting its turn", "Answering this again"


@dataclass
class Turn:
    id: str
    message: str
    """For a table, the name of its file."""
    is_table: bool = False
    content: bytes | None = None
    """Of a table, until it is read."""
    step: str = WAITING
    """What is being done, until the answer is ready."""
    exhibits: list[Exhibit] = field(default_factory=list)
    claims: list[Claim] | None = None
    shared_as: list[str] = field(default_factory=list)
    """What a link must ask, in order, to get the same answers."""
    can_repeat: bool = False
    """Asking again would show something that this turn does not."""

    def refuse(self, why: str) -> None:
        self.exhibits, self.step, self.content = (
            [Exhibit(Assessment(Claim(Kind.OFF_TOPIC, refusal=why)))],
            "",
            None,
        )


@contextmanager
def uploaded(name: str, content: bytes) -> Iterator[Path]:
    """The table as a file, which is gone once it has been read."""
    if re.search(r"[/\\\x00-\x1f]", name) or not name.strip(". "):
        raise UnusableInputError("Give the table's file name, without a folder.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(
            folder, re.sub(r'[<>:"|?*]', "_", name.encode(errors="replace")[-200:].decode(errors="ignore"))
        )
        path.write_bytes(content)
        yield path


class Conversation:
    def __init__(self, agent: Agent) -> None:
        self.agent, self.token = agent, shelved(self)
        self.turns: deque[Turn] = deque(maxlen=REMEMBERED_TURNS)
        self.is_cut = False
        """Earlier turns have made way for these."""
        self.version = 0
        """It rises whenever the page would change."""
        self._known: deque[str] = deque(maxlen=4 * REMEMBERED_TURNS)
        self._lock = threading.Lock()

    def add(self, turn: Turn) -> bool:
        """Whether the turn is new. A page sends all of its turns each time, so that none can be lost."""
        with self._lock:
            if turn.id in self._known:
                return False
            self.is_cut |= len(self.turns) == REMEMBERED_TURNS
            self._known.append(turn.id)
            self.turns.append(turn)
        self.stop()
        self.version += 1
        return True

    @property
    def waiting(self) -> Turn | None:
        """New questions come in order. Then come those that a restart lost, the latest first."""
        turns = list(self.turns)
        new = (turn for turn in turns if turn.step == WAITING)
        return next(new, None) or next((turn for turn in turns[::-1] if turn.step == RESTORING), None)

    @property
    def is_working(self) -> bool:
        return any(turn.step for turn in list(self.turns)) or any(e.refining for e in self.exhibits())

    def answer(self, turn: Turn) -> None:
        try:
            if turn.is_table:
                self._take_table(turn)
            else:
                context, earlier = self._before(turn)
                self._run(turn, {"message": turn.message, "context": context, "explain": True})
                turn.shared_as = self._shortest_link(turn.message, context, earlier)
        except UnusableInputError as error:
            turn.refuse(str(error))
        except Exception:  # Nobody may be left waiting for an answer that will not come.
            traceback.print_exc()
            turn.refuse(SAY["refusals"]["failed"])
        self._forget_old_parts()
        turn.step, turn.content = "", None
        self.version += 1

    def _run(self, turn: Turn, request: State) -> None:
        for progress in self.agent.run(request):
            if isinstance(progress, str):
                turn.step = progress
                self.version += 1
            else:
                turn.exhibits = [_exhibit(assessment, self.agent) for assessment in progress]
                turn.claims = [assessment.claim for assessment in progress]

    def _before(self, turn: Turn) -> tuple[Context, list[str]]:
        """What the turn may lean on, and the messages that led to that."""
        context, messages = Context(), list[str]()
        for earlier in self._earlier(turn):
            if earlier.claims is None and not earlier.is_table:
                with suppress(UnusableInputError):
                    earlier.claims = read(earlier.message, context, self.agent.library)
            if (after := context.after(earlier.claims or ())) is not context:
                context, messages = after, earlier.shared_as or [*messages, earlier.message]
        return context, messages

    def _earlier(self, turn: Turn) -> list[Turn]:
        return list(takewhile(lambda other: other is not turn, list(self.turns)))

    def _shortest_link(self, message: str, context: Context, earlier: list[str]) -> list[str]:
        """With only the earlier messages that it needs. Nothing, if it leans on a table."""
        library = self.agent.library
        wanted = read(message, context, library)

        def suffices(messages: list[str]) -> bool:
            with suppress(UnusableInputError):
                return read(message, context_after(messages, library), library) == wanted
            return False

        if suffices([]):
            return [message]
        for at in reversed(range(len(earlier))):
            if suffices(fewer := earlier[:at] + earlier[at + 1 :]):
                earlier = fewer
        return [*earlier, message] if suffices(earlier) else []

    def _take_table(self, turn: Turn) -> None:
        """Records of the latest map's taxon go on that map. Any other table is species to brief on."""
        if turn.content is None:
            raise UnusableInputError(SAY["refusals"]["table_gone"])
        shown = (exhibit.assessment for earlier in self._earlier(turn)[::-1] for exhibit in earlier.exhibits)
        latest = next((one for one in shown if one.claim.kind is Kind.RANGE and one.parts), None)
        library, taxon = self.agent.library, latest and latest.claim.taxon
        with uploaded(turn.message, turn.content) as path:
            if latest and taxon and holds_records_of(path, taxon, library, LARGEST_UNPACKED):
                records, report = read_records(path, taxon, library)
                turn.exhibits = [Exhibit(replace(latest, cautions=(*latest.cautions, report)), records)]
            else:
                self._run(turn, {"claims": [self.agent.brief_claim(path)], "explain": False})

    def refinable(self, token: str) -> Exhibit | None:
        """The map with this token, marked as being refined."""
        for exhibit in self.exhibits():
            if (
                exhibit.token == token
                and exhibit.assessment.claim.kind is Kind.RANGE
                and not exhibit.refining
            ):
                exhibit.refining = not self.agent.settings.quick
                return exhibit if exhibit.refining else None
        return None

    def refine(self, exhibit: Exhibit) -> None:
        """Ask the language model about each place of a map, until it is done or `stop` is called."""
        drawn = time.monotonic()
        try:
            for refined in self.agent.refine(exhibit.assessment) if exhibit.refining else ():
                exhibit.assessment = refined
                if not exhibit.refining:
                    break
                if time.monotonic() - drawn > REDRAW_SECONDS:
                    exhibit.edition, drawn = exhibit.edition + 1, time.monotonic()
                    self.version += 1
        finally:
            exhibit.edition, exhibit.refining = exhibit.edition + 1, False
            self.version += 1

    def stop(self) -> None:
        for exhibit in self.exhibits():
            exhibit.refining = False

    def exhibits(self) -> list[Exhibit]:
        return [exhibit for turn in list(self.turns) for exhibit in turn.exhibits]

    def _forget_old_parts(self) -> None:
        """Maps and lists are large, so only the latest few are kept. The others say so."""
        kept = 0
        for turn in reversed(list(self.turns)):
            for exhibit in turn.exhibits:
                if kept > REMEMBERED_PARTS and exhibit.assessment.parts:
                    claim = replace(exhibit.assessment.claim, refusal=SAY["refusals"]["forgotten"])
                    exhibit.assessment, turn.can_repeat = Assessment(claim), not turn.is_table
            kept += sum(_size(exhibit.assessment) for exhibit in turn.exhibits)


def _exhibit(assessment: Assessment, agent: Agent) -> Exhibit:
    mapped = assessment.claim.taxon if assessment.claim.kind is Kind.RANGE else None
    return Exhibit(assessment, imported_records(mapped, agent.sources))


def _size(assessment: Assessment) -> int:
    return 1 + sum(map(_size, assessment.parts))
