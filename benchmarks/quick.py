"""Accuracy, calibration and the promise under --quick, with no packs: python -m benchmarks.quick DATA"""

import sys
from pathlib import Path

from assistant.agent import Agent
from assistant.settings import Settings
from benchmarks.labelled import PRIORS, benchmarks, pooled, save_held_out, score
from benchmarks.tables import AT_DEFAULT, score_table
from measures.metrics import OpenScores
from retrieval.sources import PACKS


def main(data: Path) -> None:
    agent = Agent(Settings(threshold=0, quick=True, offline=True, without=(PACKS,)))
    results = {name: score(name, rows, agent) for name, rows in benchmarks(data).items()}
    pairs = pooled([scores for name, scores in results.items() if name not in PRIORS])
    save_held_out("occurrence", OpenScores(pairs.confidence, pairs.right))
    report = score_table("Benchmark", "Rows", *AT_DEFAULT, "Accuracy", "Answered at 95% precision", "ECE")
    for name, scores in (results | {"all but world-maps": pairs, "all": pooled([*results.values()])}).items():
        report(name, scores)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
