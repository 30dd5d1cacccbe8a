"""Each feature through each interface: python -m benchmarks.interfaces DATA [FEATURE...]"""

import random
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import requests

from assistant.agent import Agent
from assistant.settings import Settings
from benchmarks.labelled import benchmarks
from benchmarks.open_questions import questions
from benchmarks.running import REGATE, chat, gigabytes, seconds, timed, write
from benchmarks.tables import header, line

REPEATS = {"Occurrence": 9, "Open question": 9, "List": 3, "World map": 3, "County map": 2, "Brief": 2}


def messages(data: Path) -> dict[str, Iterator[str]]:
    """Messages for each feature. None is asked twice, so no answer comes from a cache."""
    tables, chance = benchmarks(data), random.Random(3)
    pairs, groups, trees = (
        chance.sample([row.fields for row in tables[name]], 200)
        for name in ("familiar", "groups", "trees-counties")
    )
    species = (pair["species"] for pair in pairs[100:])
    return {
        "Occurrence": ("Does {species} live in {place}?".format(**pair) for pair in pairs),
        # Most of these reach the language model, whereas many a table question is withheld at once.
        "Open question": (item["question"] for item in questions(data)[::-1] if item["topic"] == "general"),
        "List": ("List the {species} of {place}".format(**pair) for pair in groups),
        "World map": (f"Where does {name} live?" for name in species),
        "County map": (f"Map {pair['species']} in the United States" for pair in trees),
        "Brief": (f"Write a brief on {name}" for name in species),
    }


def main(data: Path, features: list[str]) -> None:
    asked, cells = messages(data), {feature: list[str]() for feature in features}

    def column(answer: Callable[[str], object]) -> None:
        for feature in features:
            waits = [seconds(answer, message) for message in islice(asked[feature], REPEATS[feature])]
            cells[feature].append(f"{statistics.median(waits):.2f}")

    with chat() as server:
        column(server.say)
        column(lambda message: requests.post(f"{server.address}/api/ask", json={"message": message}).json())
        server.say(next(asked["Occurrence"]))  # The slider is timed on a confidence card.
        regates = [server.page.evaluate(REGATE, percent) for percent in range(50, 100, 2)]
        peak = gigabytes(server.process, "VmHWM")
    agent = Agent(Settings(offline=True))
    agent.open_qa.warm_up()
    agent.occurrence.language_model()
    column(agent.ask)
    for feature in features:
        cells[feature] += [
            f"{timed('ask', next(asked[feature]), *options):.1f}" for options in ([], ["--quick"])
        ]
    header("Seconds", "Chat", "HTTP API", "Python", "`ask`, cold", "`ask --quick`, cold")
    for feature, row in cells.items():
        line(feature, *row)
    print()
    header("What", "Measured")
    line("`--help`", f"{timed('--help'):.2f} s")
    line("Chat up, and with every model loaded", f"{server.up:.1f} s, {server.warm:.1f} s")
    line("Slider moved to page redrawn (median)", f"{statistics.median(regates):.0f} ms")
    line("Peak memory of the chat", f"{peak:.1f} GB")
    with tempfile.TemporaryDirectory() as folder:
        table = write(Path(folder, "in.csv"), [["question"], *([m] for m in islice(asked["Occurrence"], 40))])
        line("`batch`, 40 pairs, cold", f"{timed('batch', table, '--out', Path(folder, 'out.csv')):.1f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(REPEATS))
