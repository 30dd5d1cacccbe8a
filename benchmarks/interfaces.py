"""Speed and memory as users meet them (Linux, with Chromium): python -m benchmarks.interfaces DATA"""

import csv
import random
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from assistant.tables import Row
from benchmarks.labelled import PRIORS, benchmarks, header, line
from benchmarks.open_questions import questions

SUREFINCH = [sys.executable, "-m", "ui"]
QUESTIONS = 25
REGATE = """async (percent) => {
    const slider = document.querySelector("#threshold input[type=range]"), start = performance.now();
    slider.value = percent;
    slider.dispatchEvent(new Event("input", {bubbles: true}));
    while (!document.querySelector(".confidence").textContent.includes(`asked for ${percent}%`))
        await new Promise((resume) => setTimeout(resume, 1));
    return performance.now() - start;
}"""


def timed(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([*SUREFINCH, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def batch_seconds(rows: list[Row], *options: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "pairs.csv")
        with source.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [("species", "place"), *((r.fields["species"], r.fields["place"]) for r in rows)]
            )
        return timed("batch", source, "--out", Path(folder, "out.jsonl"), "--offline", *options)


def chat(asked: dict[str, list[str]]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    start = time.perf_counter()
    server = subprocess.Popen(
        [*SUREFINCH, "--offline", "--no-browser", "--port", str(port)], stderr=subprocess.PIPE, text=True
    )
    try:
        assert any("is ready" in message for message in server.stderr or ())
        line("Chat up, with the language model loaded", f"{time.perf_counter() - start:.1f} s")
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            assert any("Open questions are ready" in message for message in server.stderr or ())
            line("Chat ready for open questions", f"{time.perf_counter() - start:.1f} s")
            page.goto(f"http://127.0.0.1:{port}")
            for label, messages in asked.items():
                waits = []
                for message in messages:
                    turn = page.locator(".turn").count() + 1
                    page.get_by_label("Your question").fill(message)
                    start = time.perf_counter()
                    page.keyboard.press("Enter")
                    page.wait_for_function(
                        f"document.querySelector('.turn:nth-child({turn}) .card')", timeout=90_000
                    )
                    waits.append(time.perf_counter() - start)
                line(
                    f"{label} in the browser, every measure (median and slowest of {len(waits)})",
                    f"{statistics.median(waits):.2f} s, {max(waits):.2f} s",
                )
            regates = []
            for percent in range(50, 100, 2):
                page.wait_for_timeout(200)
                regates.append(page.evaluate(REGATE, percent))
            line(
                f"Slider moved to page redrawn, {turn} turns (median)",
                f"{statistics.median(regates):.0f} ms",
            )
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]
        line("Peak memory of the chat", f"{int(peak) / 1e6:.1f} GB")
    finally:
        server.terminate()


def main(data: Path) -> None:
    tables = benchmarks(data)
    mixed = [row for name, rows in tables.items() if name not in PRIORS for row in rows]
    random.Random(2).shuffle(mixed)
    header("What", "Time")
    line("`--help`", f"{timed('--help'):.2f} s")
    for kind, message in (("occurrence", "Do lions live in Kenya?"), ("open", "What do lions eat?")):
        for options in (["--quick"], []):
            line(
                f"`{' '.join(['ask', *options])}` from a cold process, {kind}",
                f"{timed('ask', message, '--offline', *options):.1f} s",
            )
    started = min(batch_seconds(mixed[:1], "--quick") for _ in range(2))
    for label, rows in (
        ("shuffled pairs", mixed[:2000]),
        ("shuffled pairs", mixed),
        ("pairs of world maps", tables["world-maps"]),
    ):
        line(
            f"`batch --quick`, {len(rows):,} {label}, once started",
            f"{len(rows) / (batch_seconds(rows, '--quick') - started):,.0f} pairs/s",
        )
    pairs = ["Does {species} live in {place}?".format(**row.fields) for row in mixed[-QUESTIONS:]]
    # Most of these reach the language model, whereas many a table question is withheld at once.
    general = [item["question"] for item in questions(data) if item["topic"] == "general"]
    chat({"Occurrence": pairs, "Open question": general[-QUESTIONS:]})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
