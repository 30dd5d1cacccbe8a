"""What the page and the server say to each other.

The browser keeps what the visitor typed, and sends all of it each time. The server takes up any turn that it
does not know, and replies with the pieces of the page that look different now. So a new question, a reload, a
dropped connection and a restart all make the same request, which is safe to repeat. Answers are worked out
apart from any connection.
"""

from __future__ import annotations

import asyncio
import re
import threading
import time
import zlib
from collections import OrderedDict
from queue import SimpleQueue
from typing import Annotated, Any

from fastapi import APIRouter, Body, Path, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import AfterValidator, BaseModel, Field

from assistant.agent import Agent
from assistant.settings import Settings
from assistant.wording import SAY, as_asked
from ui.render import how_sure
from ui.web import auth, transcript
from ui.web.conversation import REMEMBERED_TURNS, RESTORING, WAITING, Conversation, Turn

REMEMBERED_VISITORS, REFINED_AT_ONCE = 500, 2
LONGEST_TYPED, LONGEST_FILE_NAME = 10_000, 255
LONGEST_WAIT, GLANCE = 20, 0.015
"""In seconds: how long a request waits for news, and how often it looks."""
ID = r"^[0-9a-f]{32}$"
PERCENT = re.compile(r"\s*(\d{0,3}[.,]\d+|\d{1,3})\s*(%?)\s*")
Text = Annotated[str, AfterValidator(lambda text: text.encode(errors="replace").decode())]


class Typed(BaseModel):
    id: str = Field(pattern=ID)
    message: Text
    table: bool = False
    answered: bool = False


class Page(BaseModel):
    """All that the browser knows."""

    turns: list[Typed] = Field([], max_length=2 * REMEMBERED_TURNS)
    cut: bool = False
    threshold: float | None = Field(None, ge=0, le=1, description="The last one that was applied.")
    typed: Text | None = Field(None, description="A new threshold, as the visitor or a link gave it.")
    shown: dict[str, int] = Field({}, description="The checksum of each piece of the page.")
    seen: int | None = Field(None, description="Wait until the conversation's version is no longer this.")
    refine: str = ""
    stop: bool = False


def read_threshold(typed: str | None, before: float | None, settings: Settings) -> tuple[float, str]:
    """The threshold to apply, and a remark if it is not the one typed. "90", "90%" and "0.9" agree."""
    before = settings.allowed(before)
    if typed is None:
        return before, ""
    match = PERCENT.fullmatch(typed)
    number = float(match[1].replace(",", ".")) if match else 101
    if not match or number > 100:
        return before, f"The threshold must be from 0 to 100%, so it stays at {as_asked(before)}."
    wanted = round(number if number <= 1 and not (match[2] or match[1].isdigit()) else number / 100, 6)
    if (allowed := settings.allowed(wanted)) > wanted:
        return allowed, f"This server does not go below {as_asked(allowed)}."
    return allowed, ""


class Visits:
    """The latest visitors' conversations, and the threads that answer them."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._conversations: OrderedDict[str, Conversation] = OrderedDict()
        self._queue, self._queued = SimpleQueue[Conversation](), set[Conversation]()
        self._lock, self._refiners = threading.Lock(), threading.Semaphore(REFINED_AT_ONCE)
        for _ in range(auth.ANSWERS_AT_ONCE):
            threading.Thread(target=self._work, daemon=True).start()

    def conversation(self, visitor: str, keep: bool = True) -> Conversation:
        """Without `keep`, a visitor who has asked nothing takes nobody's place."""
        with self._lock:
            if not (keep or visitor in self._conversations):
                return Conversation(self.agent)
            found = self._conversations.pop(visitor, None) or Conversation(self.agent)
            self._conversations[visitor] = found
            if len(self._conversations) > REMEMBERED_VISITORS:
                self._conversations.popitem(last=False)[1].stop()
            return found

    def forget(self, visitor: str) -> None:
        with self._lock:
            if found := self._conversations.pop(visitor, None):
                found.stop()
                found.turns.clear()

    def add(self, conversation: Conversation, turns: list[Turn]) -> None:
        with self._lock:
            is_full = len(self._queued - {conversation}) >= auth.ANSWERS_AT_ONCE + auth.LONGEST_QUEUE
            for turn in turns:
                if is_full and turn.step == WAITING:
                    turn.refuse(SAY["refusals"]["busy"])
                    turn.can_repeat = not turn.is_table
                conversation.add(turn)
            if conversation.waiting and conversation not in self._queued:
                self._queued.add(conversation)
                self._queue.put(conversation)

    def _work(self) -> None:
        """One turn at a time, so that a visitor with many waiting holds nobody else up."""
        while True:
            conversation = self._queue.get()
            if turn := conversation.waiting:
                conversation.answer(turn)
            with self._lock:
                self._queued.discard(conversation)
            self.add(conversation, [])
            del conversation, turn

    def refine(self, conversation: Conversation, token: str) -> None:
        def work() -> None:
            with self._refiners:
                if exhibit:
                    conversation.refine(exhibit)

        if exhibit := conversation.refinable(token):
            threading.Thread(target=work, daemon=True).start()


def routes(agent: Agent) -> APIRouter:
    router, visits, settings = APIRouter(prefix="/chat"), Visits(agent), agent.settings

    def changes(conversation: Conversation, page: Page) -> dict[str, Any]:
        threshold, remark = read_threshold(page.typed, page.threshold, settings)
        version, working, turns = conversation.version, conversation.is_working, list(conversation.turns)
        listed = [
            {"id": t.id, "message": t.message, "table": t.is_table, "answered": not t.step} for t in turns
        ]
        pieces = {
            turn.id: transcript.shown(turn, threshold, turn is turns[-1], not settings.quick)
            for turn in turns
        }
        pieces |= {
            "cut": transcript.CUT * conversation.is_cut,
            "footer": transcript.footer(conversation, threshold),
            "how-sure": how_sure.view(threshold),
        }
        sums = {name: zlib.crc32(html.encode()) for name, html in pieces.items()}
        return {
            "turns": listed,
            "pieces": {
                name: [sums[name], html]
                for name, html in pieces.items()
                if page.shown.get(name) != sums[name]
            },
            "cut": conversation.is_cut,
            "threshold": threshold,
            "remark": remark,
            "version": version,
            "working": working,
        }

    @router.post("/{visitor}")
    async def catch_up(visitor: Annotated[str, Path(pattern=ID)], page: Page) -> dict[str, Any]:
        conversation = visits.conversation(visitor, keep=bool(page.turns))
        conversation.is_cut |= page.cut
        turns = [
            Turn(t.id, t.message[:LONGEST_TYPED], t.table, step=RESTORING if t.answered else WAITING)
            for t in page.turns
        ]
        visits.add(conversation, turns)
        if page.stop:
            conversation.stop()
        visits.refine(conversation, page.refine)
        deadline = time.monotonic() + LONGEST_WAIT
        while page.seen == conversation.version and conversation.is_working and time.monotonic() < deadline:
            await asyncio.sleep(GLANCE)
        return await run_in_threadpool(changes, conversation, page)

    @router.post("/{visitor}/table", status_code=204)
    def take_table(
        visitor: Annotated[str, Path(pattern=ID)],
        turn: Annotated[str, Query(pattern=ID)],
        name: Annotated[str, Query(max_length=LONGEST_FILE_NAME)],
        content: Annotated[bytes, Body(media_type="application/octet-stream")] = b"",
    ) -> None:
        visits.add(visits.conversation(visitor), [Turn(turn, name, is_table=True, content=content)])

    @router.delete("/{visitor}", status_code=204)
    def start_anew(visitor: Annotated[str, Path(pattern=ID)]) -> None:
        visits.forget(visitor)

    return router
