"""The promise on each source when --quick is refitted without it, calibration included.

python -m benchmarks.leave_out DATA [SOURCE...]
"""

import sys
from functools import cache
from pathlib import Path

from assistant.agent import Agent
from assistant.settings import DEFAULT_THRESHOLD, Settings
from benchmarks.labelled import PRIORS, benchmarks, header, line, promise, score
from measures.training import range_model
from measures.training.evidence import fit_evidence, range_models
from measures.training.grids import fit_grids
from measures.training.refit import gather_examples
from retrieval.places.gazetteer import gazetteer

DRAWN_FROM = {"sugar-maple-map": "trees-counties", "world-maps": "familiar"}


def main(data: Path, sources: list[str]) -> None:
    range_model.EPOCHS //= 2  # There are up to 45 to train.
    agent, tables = Agent(Settings(threshold=0, quick=True, offline=True)), benchmarks(data)
    profiles, features = agent.occurrence.profiles, agent.occurrence.features
    examples = gather_examples(data, features)
    whole = cache(lambda: range_models(examples, gazetteer()))
    header("Left out", "Accuracy", "Answered at 0.8", "ECE", "Promise", "Tightest case")
    for source in sources or [name for name in tables if name not in DRAWN_FROM]:
        rest = examples.without(source)
        ranges = (
            whole() if len(rest.checklists) == len(examples.checklists) else range_models(rest, gazetteer())
        )
        profiles.evidence = fit_evidence(rest, ranges, features)
        if any(DRAWN_FROM[name] == source for name in PRIORS):
            profiles.grids, _ = fit_grids(rest, profiles.evidence, ranges, features)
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
