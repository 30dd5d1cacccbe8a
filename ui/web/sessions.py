"""The requests that the page makes of the server. ui/static/conversation.js is the other end.

The browser keeps what the visitor typed, and sends all of it each time. The server takes up any turn that it
does not know, and replies with the pieces of the page that have changed. So a new question, a reload, a
dropped connection and a restart all make the same request, which is safe to repeat.
"""

import asyncio
import re
import time
import zlib
from typing import Annotated, Any

from fastapi import APIRouter, Body, Path, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import AfterValidator, BaseModel, Field

from assistant.agent import Agent
from assistant.settings import Settings
from retrieval.text import Text
from ui.render import how_sure
from ui.web import transcript
from ui.web.conversation import REMEMBERED_TURNS, RESTORING, WAITING, Conversation, Turn
from ui.web.conversation_store import ConversationStore

LONGEST_TYPED, LONGEST_FILE_NAME = 10_000, 255
LONGEST_WAIT, POLL_INTERVAL = 20, 0.015
"""In seconds: how long a request waits for a change, and how often it looks for one."""
ID = r"^[0-9a-f]{32}$"
PERCENT = re.compile(r"\s*(?P<number>\d{0,3}[.,]\d+|\d{1,3})\s*(?P<sign>%?)\s*")
EncodableStr = Annotated[str, AfterValidator(lambda text: text.encode(errors="replace").decode())]
"""A string without the lone surrogates that JSON can carry and UTF-8 cannot."""
VisitorId = Annotated[str, Path(pattern=ID)]


class BrowserTurn(BaseModel):
    """A turn as the browser stores it, without its answer."""

    id: str = Field(pattern=ID)
    message: EncodableStr
    table: bool = False
    answered: bool = False


class BrowserState(BaseModel):
    """All that the browser knows, and what it wants done."""

    turns: list[BrowserTurn] = Field([], max_length=2 * REMEMBERED_TURNS)
    cut: bool = False
    threshold: float | None = Field(None, ge=0, le=1, description="The last one that was applied.")
    typed: EncodableStr | None = Field(None, description="A new threshold, as the visitor or a link gave it.")
    shown: dict[str, int] = Field({}, description="The checksum of each piece of the page.")
    seen: int | None = Field(None, description="Wait until the conversation's version differs from this.")
    refine: str = Field("", description="The token of a map to refine.")
    stop: bool = False


def parse_threshold(typed: str | None, before: float | None, settings: Settings) -> tuple[float, Text | None]:
    """The threshold to apply, and a remark if it is not the one typed. "90", "90%" and "0.9" agree."""
    before = settings.allowed(before)
    if typed is None:
        return before, None
    match = PERCENT.fullmatch(typed)
    if not match or (number := float(match["number"].replace(",", "."))) > 100:
        return before, Text("page.threshold.unusable", threshold=before)
    is_share = number <= 1 and not (match["sign"] or match["number"].isdigit())
    wanted = round(number if is_share else number / 100, 6)
    allowed = settings.allowed(wanted)
    return allowed, Text("page.threshold.raised", threshold=allowed) if allowed > wanted else None


def _changes(conversation: Conversation, browser: BrowserState, settings: Settings) -> dict[str, Any]:
    """The conversation's state, with each piece of HTML that differs from the one that the browser shows."""
    threshold, remark = parse_threshold(browser.typed, browser.threshold, settings)
    # These are taken first, so that a change during rendering is fetched by the next request.
    version, working, turns = conversation.version, conversation.is_working, list(conversation.turns)
    listed = [{"id": t.id, "message": t.message, "table": t.is_table, "answered": not t.step} for t in turns]
    pieces = {t.id: transcript.live_turn(t, threshold, t is turns[-1], not settings.quick) for t in turns}
    pieces["cut"] = transcript.cut_notice(conversation)
    pieces["footer"] = transcript.footer(conversation, threshold)
    pieces["how-sure"] = how_sure.view(threshold)
    checked = {name: (zlib.crc32(html.encode()), str(html)) for name, html in pieces.items()}
    return {
        "turns": listed,
        "pieces": {name: piece for name, piece in checked.items() if browser.shown.get(name) != piece[0]},
        "cut": conversation.is_cut,
        "threshold": threshold,
        "remark": str(remark or ""),
        "version": version,
        "working": working,
    }


def routes(agent: Agent) -> APIRouter:
    router, store = APIRouter(prefix="/chat"), ConversationStore(agent)

    @router.post("/{visitor}")
    async def catch_up(visitor: VisitorId, browser: BrowserState) -> dict[str, Any]:
        conversation = store.get(visitor, keep=bool(browser.turns))
        conversation.is_cut |= browser.cut
        turns = [
            Turn(t.id, t.message[:LONGEST_TYPED], t.table, step=RESTORING if t.answered else WAITING)
            for t in browser.turns
        ]
        store.submit(conversation, turns)
        if browser.stop:
            conversation.stop_refining()
        store.refine(conversation, browser.refine)
        until = time.monotonic() + LONGEST_WAIT
        while browser.seen == conversation.version and conversation.is_working and time.monotonic() < until:
            await asyncio.sleep(POLL_INTERVAL)
        return await run_in_threadpool(_changes, conversation, browser, agent.settings)

    @router.post("/{visitor}/table", status_code=204)
    def take_table(
        visitor: VisitorId,
        turn: Annotated[str, Query(pattern=ID)],
        name: Annotated[str, Query(max_length=LONGEST_FILE_NAME)],
        content: Annotated[bytes, Body(media_type="application/octet-stream")] = b"",
    ) -> None:
        store.submit(store.get(visitor), [Turn(turn, name, is_table=True, content=content)])

    @router.delete("/{visitor}", status_code=204)
    def start_anew(visitor: VisitorId) -> None:
        store.forget(visitor)

    return router
