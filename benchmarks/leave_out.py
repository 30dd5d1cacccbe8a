"""The promise on each source when --quick is refitted without it, calibration included.

python -m benchmarks.leave_out DATA [SOURCE...]

Each source is scored with no packs, and with the installed ones that its labels did not come from.
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from benchmarks.checklists import agent_without, spoiled_by
from benchmarks.labelled import DRAWN_FROM, PRIORS, benchmarks, score
from benchmarks.tables import score_table
from measures.occurrence.networks import Networks
from measures.training import range_model
from measures.training.evidence import SPECIALIST, fit_evidence
from measures.training.examples import gather_examples
from measures.training.networks import fit_networks
from measures.training.pairs import CALIBRATION_FOLD, FOLDS, REGION_SOURCE
from retrieval.sources import PACKS


def main(data: Path, sources: list[str]) -> None:
    range_model.EPOCHS //= 2  # There are up to 45 to train.
    SPECIALIST.update(rounds=SPECIALIST["rounds"] // 3, eta=SPECIALIST["eta"] * 3)
    agent, tables = agent_without(), benchmarks(data)
    features, examples = agent.occurrence.features, gather_examples(data, agent.sources)

    @cache
    def whole() -> dict[int, Networks]:
        return fit_networks(examples, features, range(FOLDS))

    report = score_table("Left out", "Accuracy", "Answered at 0.8", "ECE")
    for source in sources or [name for name in tables if name not in DRAWN_FROM]:
        rest, networks = examples.without(source), whole()
        if rest.checklists != examples.checklists:  # The pairs for regions are made from the checklists.
            rest = rest.without(REGION_SOURCE)
            refitted = fit_networks(replace(rest, introductions=[]), features, range(FOLDS))
            networks = {fold: replace(own, spread=whole()[fold].spread) for fold, own in refitted.items()}
        model = fit_evidence(rest.with_networks(networks), networks[CALIBRATION_FOLD])
        for name in (name for name in tables if DRAWN_FROM.get(name, name) == source and name not in PRIORS):
            for label, off in (("no packs", (PACKS,)), ("packs", spoiled_by(name))):
                scorer = agent_without(*off)
                scorer.occurrence.profiles.evidence = model
                report(f"{name}, {label}", score(name, tables[name], scorer))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
