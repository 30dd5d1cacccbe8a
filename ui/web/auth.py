"""Who may use the server, and how many at once."""

from __future__ import annotations

import asyncio
import base64
import re
import secrets
from typing import Any

from starlette.responses import JSONResponse, PlainTextResponse

from assistant.settings import is_loopback
from retrieval.errors import UnusableInputError

LONGEST_QUEUE, ANSWERS_AT_ONCE = 100, 12
START_UP = "/gradio_api/startup-events"
"""Gradio calls this on itself as it starts. It does nothing after that."""


def check_access(host: str, login: str, public: bool) -> None:
    if login and not all(login.partition(":")[::2]):
        raise UnusableInputError("--login takes a name and a password, as USER:PASSWORD.")
    if not (is_loopback(host) or login or public):
        raise UnusableInputError(
            f"Others can reach {host}. Give --login USER:PASSWORD, or --public to let anyone in."
        )


class Login:
    """HTTP Basic, so that one password covers the page, the API and the files."""

    def __init__(self, app: Any, login: str) -> None:
        self.app, self._expected = app, b"Basic " + base64.b64encode(login.encode())

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "lifespan" and scope["path"] != START_UP:
            given = dict(scope["headers"]).get(b"authorization", b"")
            if not secrets.compare_digest(given, self._expected):
                challenge = {"WWW-Authenticate": 'Basic realm="Surefinch", charset="UTF-8"'}
                return await PlainTextResponse("Please log in.", 401, challenge)(scope, receive, send)
        return await self.app(scope, receive, send)


class Queue:
    """API requests wait here and not in threads, which the slider needs. A page has a queue of its own."""

    def __init__(self, app: Any) -> None:
        self.app, self._slots, self._inside = app, asyncio.Semaphore(ANSWERS_AT_ONCE), 0

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http" or re.search("/(?:files|chat)/", scope["path"]):
            return await self.app(scope, receive, send)
        if self._inside >= ANSWERS_AT_ONCE + LONGEST_QUEUE:
            busy = JSONResponse(
                {"detail": "Surefinch is busy. Try again shortly."}, 503, {"Retry-After": "10"}
            )
            return await busy(scope, receive, send)
        self._inside += 1
        try:
            async with self._slots:
                return await self.app(scope, receive, send)
        finally:
            self._inside -= 1
