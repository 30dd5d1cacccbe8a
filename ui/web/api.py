"""The HTTP API, under /api beside the chat. Its schema is at /api/openapi.json."""

import json
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Annotated, Any, Literal

from fastapi import Body, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from assistant.agent import Agent
from assistant.batch.rows import answer_rows, record
from assistant.gate import gate
from assistant.map_records import imported_records
from assistant.parsing.fields import LARGEST_TABLE
from assistant.parsing.parser import LONGEST_MESSAGE, REMEMBERED_TURNS, checked_message
from assistant.verdict import Verdict
from retrieval.errors import UnusableInputError
from retrieval.evidence import Records
from retrieval.tables.table import json_row
from retrieval.text import Text
from ui.exports.files import export
from ui.render import maps
from ui.render.pages import page
from ui.web import sessions, transcript
from ui.web.auth import RequestQueue
from ui.web.conversation import Conversation, uploaded
from ui.web.downloads import BY_TOKEN, CardState

MOST_PAIRS, MOST_QUESTIONS = 2_000, 50
MEDIA_TYPES = {
    "png": "image/png",
    "svg": "image/svg+xml",
    "csv": "text/csv; charset=utf-8",
    "geojson": "application/geo+json",
    "html": "text/html; charset=utf-8",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "json": "application/json",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "Cache-Control": "private, no-cache",
    "Referrer-Policy": "no-referrer",
}
Threshold = Annotated[
    float | None, Query(ge=0, le=1, description="Raised to the server's minimum if below it.")
]
BriefFormat = Literal["json", "html", "docx", "csv"]


class AskRequest(BaseModel):
    message: str = Field(max_length=LONGEST_MESSAGE)
    history: list[str] = Field([], max_length=REMEMBERED_TURNS, description="Earlier messages, oldest first.")
    threshold: float | None = Field(None, ge=0, le=1)


class BatchRequest(BaseModel):
    rows: list[dict[str, Any]] = Field(
        max_length=MOST_PAIRS, description="As the lines of a JSON Lines batch."
    )
    threshold: float | None = Field(None, ge=0, le=1)


def _reply(content: str | bytes, form: str, threshold: float) -> Response:
    body = content if isinstance(content, bytes) else content.encode(errors="backslashreplace")
    headers = HEADERS | {"Surefinch-Threshold": str(threshold)}
    return Response(body, media_type=MEDIA_TYPES[form], headers=headers)


def _unusable(_request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, 422)


def _invalid(_request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own reply, without the input that it would echo, which may be NaN and so not JSON."""
    faults = [{key: fault[key] for key in ("type", "loc", "msg")} for fault in error.errors()]
    return Response(json.dumps({"detail": faults}), 422, media_type=MEDIA_TYPES["json"])


async def _limit_size(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    if (
        "transfer-encoding" in request.headers
        or int(request.headers.get("content-length", 0)) > LARGEST_TABLE
    ):
        return JSONResponse({"detail": str(Text("api.too_large", megabytes=LARGEST_TABLE // 10**6))}, 413)
    return await proceed(request)


def build_api(agent: Agent) -> FastAPI:
    settings = agent.settings
    # FastAPI's own documentation pages load scripts from another host.
    api = FastAPI(title="Surefinch", version=version("surefinch"), docs_url=None, redoc_url=None)
    api.add_middleware(RequestQueue)
    api.middleware("http")(_limit_size)
    api.exception_handler(UnusableInputError)(_unusable)
    api.exception_handler(RequestValidationError)(_invalid)
    api.include_router(sessions.routes(agent), include_in_schema=False)

    def as_file(verdict: Verdict, form: str, records: Records = maps.NO_RECORDS) -> Response:
        if form == "json":
            return _reply(json.dumps(verdict.as_record()), form, verdict.threshold)
        return _reply(export(verdict, form, settings, records=records), form, verdict.threshold)

    @api.post("/ask")
    def ask(request: AskRequest) -> Response:
        """One message, as `surefinch ask --json` answers it."""
        threshold = settings.allowed(request.threshold)
        verdicts = agent.ask(checked_message(request.message), threshold, request.history)
        return _reply(record({"message": request.message}, verdicts), "json", threshold)

    @api.post("/batch")
    def batch(request: BatchRequest) -> Response:
        """A list with one object for each row, as `surefinch batch` writes them."""
        rows = list(map(json_row, request.rows))
        if sum("question" in row.fields or not settings.quick for row in rows) > MOST_QUESTIONS:
            raise UnusableInputError(Text("api.too_many", count=MOST_QUESTIONS))
        threshold = settings.allowed(request.threshold)
        answers = (record(row.given, verdicts) for row, verdicts in answer_rows(rows, agent, threshold))
        return _reply(f"[{','.join(answers)}]", "json", threshold)

    @api.get("/map")
    def range_map(
        species: str,
        within: str = "",
        by: Literal["", "country", "state", "county"] = "",
        format: Literal["json", "png", "svg", "csv", "geojson", "html"] = "json",
        threshold: Threshold = None,
    ) -> Response:
        """A range map."""
        verdict = agent.map(species, within, by, threshold)
        return as_file(verdict, format, imported_records(verdict.claim.taxon, agent.sources))

    @api.get("/brief")
    def brief(
        topic: str, within: str = "", format: BriefFormat = "json", threshold: Threshold = None
    ) -> Response:
        """A brief on a species, a place, or a group in a place."""
        return as_file(agent.brief(topic, within, threshold), format)

    @api.post("/brief")
    def brief_on_table(
        table: Annotated[bytes, Body(media_type="application/octet-stream")],
        name: Annotated[str, Query(max_length=sessions.LONGEST_FILE_NAME)] = "species.csv",
        within: str = "",
        format: BriefFormat = "json",
        threshold: Threshold = None,
    ) -> Response:
        """A brief on the species table that is the request's body."""
        with uploaded(name, table) as path:
            return as_file(agent.brief(path, within, threshold), format)

    @api.get("/files/{token}/{name}.{form}", include_in_schema=False)
    def file(token: str, name: str, form: str, threshold: Threshold = None) -> Response:
        """What a visitor's page links to. Only that page knows the token, and the gate is applied here."""
        item, threshold = BY_TOKEN.get(token), settings.allowed(threshold)
        if isinstance(item, Conversation) and form in ("html", "json"):
            save = transcript.saved_html if form == "html" else transcript.saved_json
            return _reply(save(item, threshold), form, threshold)
        if not isinstance(item, CardState):
            raise HTTPException(404, str(Text("api.file_gone")))
        verdict = gate(item.assessment, threshold)
        if name == "bare" and maps.is_map(verdict):
            return _reply(maps.svg(verdict, item.records, framed=False), "svg", threshold)
        if name == "table" and maps.is_map(verdict):
            return _reply(page(maps.title(verdict), maps.table(verdict), "print.css"), "html", threshold)
        return as_file(verdict, form, item.records)

    return api
