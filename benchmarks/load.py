"""A class of thirty asking at once, and memory over 2,000 questions: python -m benchmarks.load DATA"""

import random
import secrets
import statistics
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import requests

from benchmarks.labelled import benchmarks
from benchmarks.open_questions import questions
from benchmarks.running import REGATE, Chat, chat, gigabytes, seconds
from benchmarks.tables import header, line

CLASS, QUESTIONS, OPEN_EVERY = 30, 2_000, 20


def lesson(label: str, server: Chat, messages: Sequence[str]) -> None:
    """Each pupil makes the requests that the page makes. One more moves the slider in a browser meanwhile."""

    def ask(message: str) -> None:
        own, news = secrets.token_hex(16), {"working": True, "version": None}
        while news["working"]:
            page = {"turns": [{"id": own, "message": message}], "seen": news["version"]}
            reply = requests.post(f"{server.address}/api/chat/{own}", json=page)
            news = reply.json()
        assert 'class="card' in reply.json()["pieces"][own][1] and "card declined" not in reply.text

    with ThreadPoolExecutor(CLASS) as threads:
        waits = [threads.submit(seconds, ask, message) for message in messages]
        regates: list[float] = []
        while not all(wait.done() for wait in waits):
            regates.append(server.page.evaluate(REGATE, 50 + (len(regates) + len(label)) % 50))
            server.page.wait_for_timeout(500)
    median, slow = np.percentile([wait.result() for wait in waits], [50, 95])
    line(label, f"{median:.1f} s", f"{slow:.1f} s", f"{statistics.median(regates):.0f} ms")


def main(data: Path) -> None:
    tables = benchmarks(data)
    rows = random.Random(4).sample(tables["familiar"] + tables["birds"] + tables["bees"], 3_000)
    pairs = ("Does {species} live in {place}?".format(**row.fields) for row in rows)
    opens = (item["question"] for item in questions(data) if item["topic"] == "general")
    header("Thirty at once", "Median wait", "95th percentile", "Slider meanwhile (median)")
    with chat() as server:
        server.say("Do lions live in Kenya?")
        lesson("The same occurrence question", server, [next(pairs)] * CLASS)
        lesson("The same open question", server, ["What do okapis eat?"] * CLASS)
        lesson("Different occurrence questions", server, [next(pairs) for _ in range(CLASS)])
    with chat("--quick") as server:
        sizes = []
        for number in range(1, QUESTIONS + 1):
            message = next(pairs if number % OPEN_EVERY else opens)
            requests.post(f"{server.address}/api/ask", json={"message": message}).raise_for_status()
            if number % (QUESTIONS // 4) == 0:
                sizes.append(f"{gigabytes(server.process):.2f}")
    print(f"\nMemory under --quick after each quarter of {QUESTIONS:,} questions: {', '.join(sizes)} GB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
