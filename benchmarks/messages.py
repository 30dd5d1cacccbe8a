"""How chat messages are read and answered: python -m benchmarks.messages DATA [--misses]"""

import json
import sys
from pathlib import Path
from typing import Any

from assistant.agent import Agent
from assistant.rows import answer_rows
from assistant.settings import Settings
from retrieval.tables.table import Row


def matches(expected: dict[str, Any], claim: dict[str, Any]) -> bool:
    if expected["kind"] != claim["kind"] or expected["kind"] in ("clarify", "off_topic"):
        return bool(expected["kind"] == claim["kind"])
    taxa = expected["taxon"] if isinstance(expected["taxon"], list) else [expected["taxon"]]
    native = expected.get("native_only", False) == claim["native_only"]
    return claim["taxon"] in taxa and claim["place"] == expected.get("place") and native


def main(data: Path, show_misses: bool) -> None:
    items = [
        json.loads(line) for line in (data / "messages" / "messages.jsonl").read_text("utf-8").splitlines()
    ]
    items = [item for item in items if item["group"] != "spanish"]
    rows = [Row(item, {"question": item["message"], "history": item["history"]}) for item in items]
    read = labelled = answered = right = 0
    for row, verdicts in answer_rows(rows, Agent(Settings(quick=True, offline=True))):
        expected, claims = row.given["expect"], [verdict.as_record() for verdict in verdicts]
        exact = len(expected) == len(claims) and all(map(matches, expected, claims))
        read += exact
        if show_misses and not exact:
            print(
                "misread:",
                row.given["message"],
                [(c["kind"], c["taxon"], c["place_name"], c["choices"][:2]) for c in claims],
            )
        for wanted in (wanted for wanted in expected if "present" in wanted):
            claim = next((claim for claim in claims if matches(wanted, claim)), None)
            labelled += 1
            answered += bool(claim and claim["present"] is not None)
            right += bool(claim and claim["present"] == wanted["present"])
            if show_misses and claim and claim["present"] != wanted["present"]:
                print(
                    claim["outcome"],
                    claim["taxon"],
                    claim["place_name"],
                    wanted["present"],
                    claim["confidence"],
                )
    print(f"Read exactly right: {read} of {len(items)} English messages ({read / len(items):.1%})")
    print(f"Answered at 0.8: {answered} of {labelled} labelled occurrence claims ({answered / labelled:.1%})")
    print(f"Right: {right} of those ({right / answered:.1%})")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--misses" in sys.argv)
