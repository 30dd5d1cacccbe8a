"""What the services add to a question, against a loopback stand-in: python -m benchmarks.waiting DATA"""

import random
import socket
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

from assistant.agent import Agent
from assistant.batch.rows import claims_of
from assistant.settings import Settings
from benchmarks.labelled import benchmarks, scratch_dir
from benchmarks.running import seconds
from benchmarks.standins import Services
from benchmarks.tables import header, line

DELAY, EACH = 0.2, 8
SECTIONS = 60
BENCHMARK_OF = {"a country": "familiar", "a state": "plants-states", "a county": "trees-counties"}


def main(data: Path) -> None:
    offline, tables = Agent(Settings(quick=True, offline=True)), benchmarks(data)
    services, asked = Services(delay=DELAY), dict[str, list[str]]()
    for level, name in BENCHMARK_OF.items():
        claims = (claims_of(row, offline.library)[0] for row in random.Random(5).sample(tables[name], 50))
        pairs = [(c.taxon, c.place) for c in claims if c.taxon and c.taxon.lead and c.place][:EACH]
        for taxon, place in pairs:
            services.add(taxon, place, 40)
            section = "\n== Part {} ==\n" + f"{taxon.lead} It feeds by day."[-550:]
            services.articles[taxon.page] = "".join(map(section.format, range(SECTIONS)))
        asked[f"Occurrence in {level}"] = [f"Does {t.name} live in {p.label}?" for t, p in pairs]
        if level == "a country":
            asked["Open question, with a 30 kB article"] = [f"What does {t.name} eat?" for t, _ in pairs]
    offline.open_qa.warm_up()

    def extra(agent: Agent, messages: Sequence[str]) -> list[float]:
        return [seconds(agent.ask, message) - seconds(offline.ask, message) for message in messages]

    header("Question", "Seconds more than offline: median", "Most", "Calls when repeated")
    for label, messages in asked.items():
        with scratch_dir() as folder:
            online = Agent(
                Settings(quick=True, data_dir=folder, contact="a@example.org", **services.addresses)
            )
            if label.startswith("Open"):
                online.open_qa.warm_up()
            waits = extra(online, messages)
            services.calls.clear()
            extra(online, messages)
            line(label, f"{statistics.median(waits):.2f}", f"{max(waits):.2f}", len(services.calls))
    with socket.create_server(("127.0.0.1", 0)) as silent, scratch_dir() as folder:
        services.url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        first, *later = extra(Agent(Settings(quick=True, data_dir=folder, **services.addresses)), messages)
        print(
            f"\nWith no reply ever, the first loses {first:.2f} s, and the rest at most {max(later):.2f} s."
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
