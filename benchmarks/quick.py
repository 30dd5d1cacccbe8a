"""Accuracy, calibration and the promise under --quick: python -m benchmarks.quick DATA"""

import sys
from pathlib import Path

from assistant.agent import Agent
from assistant.settings import DEFAULT_THRESHOLD, Settings
from benchmarks.labelled import PRIORS, benchmarks, header, line, pooled, promise, score
from measures import held_out
from measures.metrics import OpenScores


def main(data: Path) -> None:
    agent = Agent(Settings(threshold=0, quick=True, offline=True))
    results = {name: score(name, rows, agent) for name, rows in benchmarks(data).items()}
    results["all but world-maps"] = pooled([s for name, s in results.items() if name not in PRIORS])
    results["all"] = pooled(list(results.values())[:-1])
    pairs = results["all but world-maps"]
    held_out.save("occurrence", OpenScores(pairs.confidence, pairs.right))
    header(
        "Benchmark",
        "Rows",
        "Assessed",
        "Accuracy",
        "Answered at 95% precision",
        "Answered at 0.8",
        "ECE",
        "Promise",
        "Tightest case",
    )
    for name, s in results.items():
        shares = (s.answered_at(0.95), s.answered(DEFAULT_THRESHOLD))
        line(
            name,
            f"{len(s.present):,}",
            f"{s.assessed.mean():.0%}",
            f"{s.accuracy:.3f}",
            *(f"{x:.0%}" for x in shares),
            f"{s.calibration_error:.3f}",
            promise(s),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
