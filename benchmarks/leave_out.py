"""The promise on each source when --quick is refitted without it, calibration included.

python -m benchmarks.leave_out DATA [SOURCE...]
"""

import sys
from pathlib import Path

from assistant.agent import Agent
from assistant.settings import DEFAULT_THRESHOLD, Settings
from benchmarks.labelled import benchmarks, header, line, promise, score
from measures.fitting.evidence import fit_evidence
from measures.fitting.refit import gather_examples

DRAWN_FROM = {"sugar-maple-map": "trees-counties", "world-maps": "familiar"}


def main(data: Path, sources: list[str]) -> None:
    agent, tables = Agent(Settings(threshold=0, quick=True)), benchmarks(data)
    examples = gather_examples(data, agent.assessor.features)
    header("Left out", "Accuracy", "Answered at 0.8", "ECE", "Promise", "Tightest case")
    for source in sources or [name for name in tables if name not in DRAWN_FROM]:
        agent.assessor.evidence_model = fit_evidence(examples.without(source), agent.assessor.features)
        for name in (name for name in tables if DRAWN_FROM.get(name, name) == source):
            s = score(name, tables[name], agent)
            label = name if name == source else f"{source}, scored on {name}"
            line(
                label,
                f"{s.accuracy:.3f}",
                f"{s.answered(DEFAULT_THRESHOLD):.0%}",
                f"{s.calibration_error:.3f}",
                promise(s),
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
