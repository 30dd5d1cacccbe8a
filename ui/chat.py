"""The Gradio page."""

from __future__ import annotations

import shutil
import socket
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr
from fastapi.middleware import Middleware
from fastapi.routing import Mount

from assistant.agent import Agent
from assistant.requests import LARGEST_TABLE, TABLE_SUFFIXES
from assistant.settings import Settings
from retrieval.errors import UnusableInputError
from ui import how_sure
from ui.api import build_api
from ui.conversation import WELCOME, Conversation
from ui.doors import ANSWERS_AT_ONCE, LONGEST_QUEUE, Login, check_access

STATIC = Path(__file__).with_name("static")
MASTHEAD = f"""<header class="masthead">{(STATIC / "finch.svg").read_text(encoding="utf-8")}
<div><h1>Surefinch</h1><p>The nature guide that knows when it doesn't know</p></div></header>"""
FONTS = ["system-ui", "-apple-system", "Segoe UI", "Roboto", "sans-serif"]
REFINED_AT_ONCE, REMEMBERED_VISITORS = 2, 500


def build_page(agent: Agent) -> gr.Blocks:
    settings = agent.settings

    def set_threshold(conversation: Conversation, percent: float | None) -> None:
        if percent is None:  # The number box is empty while it is being retyped.
            return
        try:
            conversation.threshold = settings.allowed(percent / 100)
        except UnusableInputError as error:
            raise gr.Error("The threshold must be from 0 to 100%.", print_exception=False) from error

    def regate(percent: float | None, conversation: Conversation) -> tuple[str, str]:
        set_threshold(conversation, percent)
        return conversation.render(), how_sure.view(conversation.threshold)

    def ask(
        message: str, percent: float | None, conversation: Conversation
    ) -> Iterator[tuple[str, Any, Any]]:
        set_threshold(conversation, percent)
        for step, page in enumerate(conversation.say(message or "", agent)):
            yield (page, gr.skip(), gr.skip()) if step else (page, "", gr.Tabs(selected="chat"))

    def choose(conversation: Conversation, event: gr.EventData) -> Iterator[str]:
        yield from conversation.say(str(event.message), agent)

    def refine(conversation: Conversation, event: gr.EventData) -> Iterator[str]:
        yield from conversation.refine(str(event.token), agent)

    def upload(file: str, conversation: Conversation) -> Iterator[str]:
        with tempfile.TemporaryDirectory() as folder:  # Gradio would serve it from its own to anyone.
            yield from conversation.upload(Path(shutil.move(file, folder)), agent)

    def arrive(conversation: Conversation, request: gr.Request) -> Iterator[tuple[Any, Any]]:
        """A shared link carries a question and a threshold."""
        query = dict(request.query_params)
        with suppress(KeyError, ValueError, UnusableInputError):
            conversation.threshold = settings.allowed(float(query["threshold"]) / 100)
            yield gr.skip(), round(conversation.threshold * 100)
        if query.get("q"):
            yield from ((page, gr.skip()) for page in conversation.say(query["q"], agent))
        else:
            yield gr.skip(), gr.skip()

    with gr.Blocks(
        title="Surefinch", analytics_enabled=False, fill_height=True, delete_cache=(600, 600)
    ) as page:
        conversation = gr.State(Conversation(settings.allowed(), can_refine=not settings.quick))
        gr.HTML(MASTHEAD, apply_default_css=False)
        details, script = (
            (STATIC / f"{name}.js").read_text(encoding="utf-8") for name in ("details", "conversation")
        )
        with gr.Tabs(elem_id="views") as views:
            with gr.Tab("Chat", id="chat"):
                log = gr.HTML(
                    WELCOME, elem_id="conversation", apply_default_css=False, js_on_load=details + script
                )
            with gr.Tab("How sure?", id="how-sure", render_children=True):
                picture = gr.HTML(
                    how_sure.view(settings.allowed()), apply_default_css=False, js_on_load=details
                )
        with gr.Column(elem_id="dock"):
            with gr.Row(elem_id="composer"):
                message = gr.Textbox(
                    label="Your question",
                    placeholder="Do red foxes live in Japan?",
                    container=False,
                    max_lines=1,
                    autofocus=True,
                    min_width=0,
                    elem_id="message",
                )
                send = gr.Button("Ask", scale=0, min_width=76, elem_id="ask")
                table = gr.UploadButton(
                    "Table…", file_types=list(TABLE_SUFFIXES), scale=0, min_width=76, elem_id="table"
                )
            slider = gr.Slider(
                min(round(settings.min_threshold * 100, 6), 99),
                100,
                round(settings.allowed() * 100, 6),
                step=1,
                label="How sure must it be? (%)",
                buttons=[],
                elem_id="threshold",
            )
        quietly: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "undocumented"}
        answering: dict[str, Any] = quietly | {
            "concurrency_id": "answers",
            "concurrency_limit": ANSWERS_AT_ONCE,
        }
        gr.on(
            [message.submit, send.click],
            ask,
            [message, slider, conversation],
            [log, message, views],
            **answering,
        )
        log.submit(choose, conversation, log, **answering)
        table.upload(upload, [table, conversation], log, **answering)
        page.load(arrive, conversation, [log, slider], **answering)
        log.apply(refine, conversation, log, concurrency_limit=REFINED_AT_ONCE, **quietly)
        log.stop(Conversation.stop, conversation, queue=False, **quietly)
        slider.change(
            regate, [slider, conversation], [log, picture], queue=False, trigger_mode="always_last", **quietly
        )
    return page.queue(api_open=False, max_size=LONGEST_QUEUE)


def serve(arguments: Namespace, settings: Settings) -> None:
    host, port, open_browser = arguments.host, arguments.port, not arguments.no_browser
    check_access(host, arguments.login, arguments.public)
    _check_address(host, port)
    agent = Agent(settings)
    if not settings.quick:
        agent.assessor.language_model()
    _ = agent.answerer  # Made before any visitor comes, so that all share one.
    page = build_page(agent)
    _, url, _ = page.launch(
        server_name=host,
        server_port=port,
        inbrowser=open_browser,
        share=False,
        quiet=True,
        prevent_thread_lock=True,
        theme=gr.themes.Base(primary_hue="emerald", neutral_hue="stone", font=FONTS, font_mono=["monospace"]),
        css_paths=STATIC / "chat.css",
        favicon_path=STATIC / "finch.svg",
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
        max_file_size=LARGEST_TABLE,
        app_kwargs={
            "routes": [Mount("/api", build_api(agent))],
            "middleware": [Middleware(Login, arguments.login)] if arguments.login else [],
        },
        state_session_capacity=REMEMBERED_VISITORS,
    )
    print(f"Surefinch is ready at {url} (Ctrl+C stops it).", file=sys.stderr, flush=True)
    with suppress(UnusableInputError):  # The first open question will then say what is wrong.
        agent.answerer.warm_up()
        print("Open questions are ready too.", file=sys.stderr, flush=True)
    page.block_thread()


def _check_address(host: str, port: int) -> None:
    """Fail now, and not after the models have loaded."""
    try:
        socket.create_server(
            (host.strip("[]"), port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ).close()
    except (OSError, OverflowError) as error:
        raise UnusableInputError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --port or --host."
        ) from error
