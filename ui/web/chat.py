"""The chat: its Gradio page, and the server that runs it."""

import json
import socket
import sys
from argparse import Namespace
from contextlib import suppress
from typing import Any

import gradio as gr
from fastapi.middleware import Middleware
from fastapi.routing import Mount

from assistant.agent import Agent
from assistant.parsing.fields import LARGEST_TABLE
from assistant.settings import Settings
from measures.screening.screening import screen
from retrieval.errors import UnusableInputError
from retrieval.tables.files import SUFFIXES
from retrieval.text import Text
from ui.render import how_sure
from ui.render.pages import STATIC, static
from ui.render.templates import render
from ui.web.api import build_api
from ui.web.auth import BasicAuth, check_access
from ui.web.sessions import LONGEST_TYPED

FONTS = ["system-ui", "-apple-system", "Segoe UI", "Roboto", "sans-serif"]
TEMPLATE_CHARACTERS = {ord(character): f"&#{ord(character)};" for character in "{}$`\\@"}
"""Gradio treats a component's HTML as a template, so its delimiters are escaped."""


def _html(markup: str, **options: Any) -> gr.HTML:
    return gr.HTML(str(markup).translate(TEMPLATE_CHARACTERS), apply_default_css=False, **options)


def _script() -> str:
    """conversation.js, after the constants that it takes from the server."""
    messages = {
        "disconnected": str(Text("page.script.disconnected")),
        "tooLarge": str(Text("page.script.too_large", name="{name}", megabytes=LARGEST_TABLE // 10**6)),
        "notSent": str(Text("page.script.not_sent", name="{name}")),
    }
    constants = f"const MESSAGES = {json.dumps(messages)}, LARGEST_TABLE = {LARGEST_TABLE};\n"
    return constants + static("conversation.js")


def build_page(settings: Settings) -> gr.Blocks:
    """Lay the page out. Gradio's events end with their connection, so conversation.js wires the controls."""
    floor = settings.min_threshold
    slider = Text("page.controls.slider_with_floor" if floor else "page.controls.slider", floor=floor)
    with gr.Blocks(title="Surefinch", analytics_enabled=False, fill_height=True) as page:
        _html(render("masthead.html", logo=static("finch.svg")))
        with gr.Tabs(elem_id="views"):
            with gr.Tab(str(Text("page.controls.chat"))):
                _html(
                    render("conversation.html", suffixes=SUFFIXES),
                    elem_id="conversation",
                    js_on_load=_script(),
                )
            with gr.Tab(str(Text("page.controls.how_sure")), render_children=True):
                _html(f'<div data-piece="how-sure">{how_sure.view(settings.allowed())}</div>')
        with gr.Column(elem_id="dock"):
            with gr.Row(elem_id="composer"):
                gr.Textbox(
                    label=str(Text("page.controls.question")),
                    placeholder=str(Text("page.controls.placeholder")),
                    container=False,
                    max_lines=1,
                    max_length=LONGEST_TYPED,
                    autofocus=True,
                    interactive=True,
                    min_width=0,
                    elem_id="message",
                )
                gr.Button(str(Text("page.controls.ask")), scale=0, min_width=76, elem_id="ask")
                gr.Button(str(Text("page.controls.table")), scale=0, min_width=76, elem_id="table")
            gr.Slider(
                minimum=min(round(floor * 100, 6), 99),
                maximum=100,
                value=round(settings.allowed() * 100, 6),
                step=1,
                label=str(slider),
                buttons=[],
                interactive=True,
                elem_id="threshold",
            )
            _html('<p id="remark" aria-live="polite"></p>')
    return page


def serve(arguments: Namespace, settings: Settings) -> None:
    """Load the models, and serve the page and the API until Ctrl+C."""
    host, port = arguments.host, arguments.port
    check_access(host, arguments.login, arguments.public)
    _check_address(host, port)
    agent = Agent(settings)
    if not settings.quick:
        agent.language_model()
    _ = agent.open_qa  # Made before any visitor comes, so that all share one.
    screen("")  # Loads the safety model, which every message needs.
    page = build_page(settings)
    _, url, _ = page.launch(
        server_name=host,
        server_port=port,
        inbrowser=not arguments.no_browser,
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
        max_file_size=1,  # Tables come through the API, so Gradio is to keep no upload.
        app_kwargs={
            "routes": [Mount("/api", build_api(agent))],
            "middleware": [Middleware(BasicAuth, arguments.login)] if arguments.login else [],
        },
    )
    print(Text("terminal.server.ready", url=url), file=sys.stderr, flush=True)
    with suppress(UnusableInputError):  # The first open question will then say what is wrong.
        agent.sources.warm_up()
        agent.open_qa.warm_up()
        print(Text("terminal.server.warm"), file=sys.stderr, flush=True)
    page.block_thread()


def _check_address(host: str, port: int) -> None:
    """Fail at once if the port is taken, and not after the models have loaded."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host.strip("[]"), port), family=family).close()
    except (OSError, OverflowError) as error:
        refusal = Text("terminal.errors.cannot_listen", host=host, port=port, cause=str(error))
        raise UnusableInputError(refusal) from error
