"""The Gradio page."""

from __future__ import annotations

import socket
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import gradio as gr
from fastapi.middleware import Middleware
from fastapi.routing import Mount

from assistant.agent import Agent
from assistant.settings import Settings
from assistant.wording import as_asked
from measures.screening.screening import screen
from retrieval.errors import UnusableInputError
from retrieval.tables.files import SUFFIXES
from ui.render import cards, how_sure
from ui.web.api import build_api
from ui.web.auth import Login, check_access
from ui.web.sessions import LONGEST_TYPED

STATIC = Path(__file__).parents[1] / "static"
MASTHEAD = f"""<header class="masthead">{(STATIC / "finch.svg").read_text(encoding="utf-8")}
<div><h1>Surefinch</h1><p>The nature guide that knows when it doesn't know</p></div></header>"""
FONTS = ["system-ui", "-apple-system", "Segoe UI", "Roboto", "sans-serif"]
EXAMPLES = (
    "Do sugar maples grow in Vermont?",
    "Tell me about tardigrades",
    "What do aardvarks eat, and are there any in Peru?",
    "Where do lions live?",
    "Which owls live in Spain?",
    "Does Andrena govinda live in Iran?",
    "Write a brief on the snow leopard in Nepal",
)
CONVERSATION = f"""<section class="welcome" hidden>
<h2>Ask about the living world</h2>
<p>Ask where an animal, plant or fungus lives, or anything else about it. Surefinch weighs the evidence,
tells you how sure it is, and says so when it isn't sure enough. You choose how sure with the slider.</p>
<h3>Try asking</h3>{cards.buttons(EXAMPLES)}
<p class="credit">Text from Wikipedia (CC BY-SA). Names from NCBI Taxonomy.
Places from Natural Earth, GeoNames and the US Census Bureau.</p>
</section>
<div data-piece="cut"></div><div role="log"></div><div data-piece="footer"></div>
<input type="file" accept="{",".join(SUFFIXES)}" hidden>"""


def build_page(settings: Settings) -> gr.Blocks:
    """Gradio's own events end with their connection, so the controls are wired in conversation.js."""
    floor = f", at least {as_asked(settings.min_threshold)} here" if settings.min_threshold else ""
    with gr.Blocks(title="Surefinch", analytics_enabled=False, fill_height=True) as page:
        gr.HTML(MASTHEAD, apply_default_css=False)
        with gr.Tabs(elem_id="views"):
            with gr.Tab("Chat"):
                script = (STATIC / "conversation.js").read_text(encoding="utf-8")
                gr.HTML(CONVERSATION, elem_id="conversation", apply_default_css=False, js_on_load=script)
            with gr.Tab("How sure?", render_children=True):
                picture = how_sure.view(settings.allowed())
                gr.HTML(f'<div data-piece="how-sure">{picture}</div>', apply_default_css=False)
        with gr.Column(elem_id="dock"):
            with gr.Row(elem_id="composer"):
                gr.Textbox(
                    label="Your question",
                    placeholder="Do red foxes live in Japan?",
                    container=False,
                    max_lines=1,
                    max_length=LONGEST_TYPED,
                    autofocus=True,
                    interactive=True,
                    min_width=0,
                    elem_id="message",
                )
                gr.Button("Ask", scale=0, min_width=76, elem_id="ask")
                gr.Button("Table…", scale=0, min_width=76, elem_id="table")
            gr.Slider(
                min(round(settings.min_threshold * 100, 6), 99),
                100,
                round(settings.allowed() * 100, 6),
                step=1,
                label=f"How sure must it be? (%{floor})",
                buttons=[],
                interactive=True,
                elem_id="threshold",
            )
            gr.HTML('<p id="remark" aria-live="polite"></p>', apply_default_css=False)
    return page


def serve(arguments: Namespace, settings: Settings) -> None:
    host, port, open_browser = arguments.host, arguments.port, not arguments.no_browser
    check_access(host, arguments.login, arguments.public)
    _check_address(host, port)
    agent = Agent(settings)
    if not settings.quick:
        agent.occurrence.language_model()
    _ = agent.open_qa  # Made before any visitor comes, so that all share one.
    screen("")  # No message can be read without its model.
    page = build_page(settings)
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
        max_file_size=1,  # Tables come through the API, so Gradio is to keep no upload.
        app_kwargs={
            "routes": [Mount("/api", build_api(agent))],
            "middleware": [Middleware(Login, arguments.login)] if arguments.login else [],
        },
    )
    print(f"Surefinch is ready at {url} (Ctrl+C stops it).", file=sys.stderr, flush=True)
    with suppress(UnusableInputError):  # The first open question will then say what is wrong.
        agent.open_qa.warm_up()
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
