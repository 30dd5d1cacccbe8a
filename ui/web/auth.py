"""Who may use the server, and how many at once."""

import asyncio
import base64
import re
import secrets

from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from assistant.settings import is_loopback
from retrieval.errors import UnusableInputError
from retrieval.text import Text

LONGEST_QUEUE, ANSWERS_AT_ONCE = 100, 12
START_UP = "/gradio_api/startup-events"
"""Gradio calls this path on itself as it starts, with no login. Later calls do nothing."""


def check_access(host: str, login: str, public: bool) -> None:
    """Refuse to listen beyond this machine unless the operator has said who may come in."""
    if login and not all(login.partition(":")[::2]):
        raise UnusableInputError(Text("terminal.errors.login"))
    if not (is_loopback(host) or login or public):
        raise UnusableInputError(Text("terminal.errors.exposed", host=host))


class BasicAuth:
    """Middleware for HTTP Basic, so that one password covers the page, the API and the files."""

    def __init__(self, app: ASGIApp, login: str) -> None:
        self.app, self._expected = app, b"Basic " + base64.b64encode(login.encode())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and scope["path"] != START_UP:
            given = dict(scope["headers"]).get(b"authorization", b"")
            if not secrets.compare_digest(given, self._expected):
                challenge = {"WWW-Authenticate": 'Basic realm="Surefinch", charset="UTF-8"'}
                return await PlainTextResponse(str(Text("api.login")), 401, challenge)(scope, receive, send)
        return await self.app(scope, receive, send)


class RequestQueue:
    """Middleware in which API requests wait, so that they take no threads from the page's own requests."""

    def __init__(self, app: ASGIApp) -> None:
        self.app, self._slots, self._admitted = app, asyncio.Semaphore(ANSWERS_AT_ONCE), 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or re.search("/(?:files|chat)/", scope["path"]):
            return await self.app(scope, receive, send)
        if self._admitted >= ANSWERS_AT_ONCE + LONGEST_QUEUE:
            busy = JSONResponse({"detail": str(Text("api.busy"))}, 503, {"Retry-After": "10"})
            return await busy(scope, receive, send)
        self._admitted += 1
        try:
            async with self._slots:
                return await self.app(scope, receive, send)
        finally:
            self._admitted -= 1
