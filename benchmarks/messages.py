"""How chat messages are read and answered: python -m benchmarks.messages DATA [--misses]"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from assistant.agent import Agent
from assistant.batch.rows import answer_rows
from assistant.settings import Settings
from benchmarks.tables import header, line
from retrieval.ranges.notes import notes
from retrieval.tables.table import Row


def matches(expected: dict[str, Any], claim: dict[str, Any]) -> bool:
    if expected["kind"] != claim["kind"] or expected["kind"] in ("clarify", "off_topic"):
        return bool(expected["kind"] == claim["kind"])
    taxa = expected["taxon"] if isinstance(expected["taxon"], list) else [expected["taxon"]]
    native = expected.get("native_only", False) == claim["native_only"]
    return claim["taxon"] in taxa and claim["place"] == expected.get("place") and native


def main(data: Path, show_misses: bool) -> None:
    lines = (data / "messages" / "messages.jsonl").read_text("utf-8").splitlines()
    items = [item for item in map(json.loads, lines) if item["group"] != "spanish"]
    rows = [Row(item, {"question": item["message"], "history": item["history"]}) for item in items]
    read, counts = 0, {"with": Counter[str](), "without": Counter[str]()}
    for row, verdicts in answer_rows(rows, Agent(Settings(quick=True, offline=True))):
        expected, claims = row.given["expect"], [verdict.as_record() for verdict in verdicts]
        exact = len(expected) == len(claims) and all(map(matches, expected, claims, strict=True))
        read += exact
        if show_misses and not exact:
            parsed = [(c["kind"], c["taxon"], c["place_name"], c["choices"][:2]) for c in claims]
            print("misread:", row.given["message"], parsed)
        for wanted in (wanted for wanted in expected if "present" in wanted):
            claim = next((claim for claim in claims if matches(wanted, claim)), None)
            answer = claim["present"] if claim else None
            counts["with" if claim and claim["taxon"] in notes() else "without"].update(
                labelled=1, answered=answer is not None, right=answer == wanted["present"]
            )
            if show_misses and claim and claim["present"] != wanted["present"]:
                print(
                    claim["outcome"],
                    claim["taxon"],
                    claim["place_name"],
                    wanted["present"],
                    claim["confidence"],
                )
    print(f"Read exactly right: {read} of {len(items)} English messages ({read / len(items):.1%})")
    header("Labelled occurrence claims", "Claims", "Answered at 0.8", "Of those, right")
    rows_of = {f"Species {which} a range note": own for which, own in counts.items()}
    for label, n in {"All": counts["with"] + counts["without"], **rows_of}.items():
        answered = f"{n['answered']:d} ({n['answered'] / n['labelled']:.0%})"
        line(label, n["labelled"], answered, f"{n['right']:d} ({n['right'] / n['answered']:.1%})")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--misses" in sys.argv)
