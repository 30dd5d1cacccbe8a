"""The promise on each source when --quick is refitted without it, calibration included.

python -m benchmarks.leave_out DATA [SOURCE...]
"""

import sys
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np

from assistant.agent import Agent
from assistant.settings import Settings
from benchmarks.labelled import PRIORS, benchmarks, score
from benchmarks.tables import score_table
from measures.training import range_model
from measures.training.evidence import Examples, fit_evidence, range_models
from measures.training.grids import fit_grids
from measures.training.pairs import REGION_SOURCE
from measures.training.refit import gather_examples
from retrieval.places.gazetteer import gazetteer

DRAWN_FROM = {"sugar-maple-map": "trees-counties", "world-maps": "familiar"}


def without(examples: Examples, source: str) -> Examples:
    """The examples without a source's pairs, its checklists, and the pairs for regions made from those."""
    dropped = {checklist.taxon for checklist in examples.checklists if checklist.source == source}
    derived = np.array([pair.source == REGION_SOURCE and pair.taxon in dropped for pair in examples.pairs])
    keep = (examples.source != source) & ~derived
    checklists = [checklist for checklist in examples.checklists if checklist.source != source]
    columns = {name: values[keep] for name, values in examples.columns.items()}
    return replace(
        examples, pairs=list(compress(examples.pairs, keep)), checklists=checklists, columns=columns
    )


def main(data: Path, sources: list[str]) -> None:
    range_model.EPOCHS //= 2  # There are up to 45 to train.
    agent, tables = Agent(Settings(threshold=0, quick=True, offline=True)), benchmarks(data)
    profiles, features = agent.occurrence.profiles, agent.occurrence.features
    examples = gather_examples(data, features)
    whole = cache(lambda: range_models(examples, gazetteer()))
    report = score_table("Left out", "Accuracy", "Answered at 0.8", "ECE")
    for source in sources or [name for name in tables if name not in DRAWN_FROM]:
        rest = without(examples, source)
        ranges = whole() if rest.checklists == examples.checklists else range_models(rest, gazetteer())
        profiles.evidence = fit_evidence(rest, ranges, features)
        if any(DRAWN_FROM[name] == source for name in PRIORS):
            profiles.grids, _ = fit_grids(rest, profiles.evidence, ranges, features)
        for name in (name for name in tables if DRAWN_FROM.get(name, name) == source):
            report(
                name if name == source else f"{source}, scored on {name}", score(name, tables[name], agent)
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
