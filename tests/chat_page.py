"""A real chat server, and asking on its page."""

import os
import socket
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect

expect.set_options(timeout=120_000)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, *options):
    options = ["--offline", "--no-browser", "--port", str(port), *options]
    environment = {name: value for name, value in os.environ.items() if name != "GRADIO_ANALYTICS_ENABLED"}
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert any(f"ready at http://127.0.0.1:{port}" in line for line in server.stderr)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


def ask(page, message):
    turns = page.locator(".turn").count()
    page.get_by_label("Your question").fill(message)
    page.keyboard.press("Enter")
    card = page.locator(".turn").nth(turns).locator(".card")
    expect(card.first).to_be_visible()
    return card
