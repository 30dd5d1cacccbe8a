"""The real command and the real server, for timing (Linux, with Chromium)."""

import csv
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

SUREFINCH = [sys.executable, "-m", "ui"]
REGATE = """async (percent) => {
    const slider = document.querySelector("#threshold input[type=range]"), start = performance.now();
    slider.value = percent;
    slider.dispatchEvent(new Event("input", {bubbles: true}));
    while (!document.querySelector(".confidence").textContent.includes(`asked for ${percent}%`))
        await new Promise((resume) => setTimeout(resume, 1));
    return performance.now() - start;
}"""


def seconds(work: Callable[..., object], *arguments: Any, **named: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **named)
    return time.perf_counter() - start


def timed(*arguments: object) -> float:
    """The seconds that one offline command takes, from a cold process."""
    return seconds(
        subprocess.run, [*SUREFINCH, *map(str, arguments), "--offline"], check=True, capture_output=True
    )


def gigabytes(process: subprocess.Popen[Any], field: str = "VmRSS") -> float:
    found = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[0]) / 1e6 if found else 0


def watched(*arguments: object) -> tuple[float, list[float]]:
    """An offline command's seconds, and its memory five times a second."""
    start, sizes = time.perf_counter(), []
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*SUREFINCH, *map(str, arguments), "--offline"], **quiet) as process:
        while process.poll() is None:
            sizes.append(gigabytes(process))
            time.sleep(0.2)
    assert process.returncode == 0
    return time.perf_counter() - start, sizes


def write(path: Path, rows: Iterable[Iterable[object]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@dataclass(frozen=True)
class Chat:
    address: str
    process: subprocess.Popen[str]
    page: Any
    up: float
    warm: float
    """Seconds until the server answered (`up`), and until it had loaded everything."""

    def say(self, message: str) -> None:
        last = self.page.evaluate("document.querySelector('.turn:last-child')?.dataset.stage ?? ''")
        self.page.get_by_label("Your question").fill(message)
        self.page.keyboard.press("Enter")
        done = f".turn:last-child:not([data-stage='{last}']) .card"
        self.page.wait_for_function("(card) => document.querySelector(card)", arg=done, timeout=200_000)


@contextmanager
def chat(*options: str) -> Iterator[Chat]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*SUREFINCH, "--offline", "--no-browser", "--port", str(port), *options]
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            marks = []
            for awaited in ("is ready", "Open questions are ready"):
                assert any(awaited in message for message in server.stderr or ())
                marks.append(time.perf_counter() - start)
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.goto(address := f"http://127.0.0.1:{port}")
                yield Chat(address, server, page, *marks)
        finally:
            server.terminate()
