"""What each family of evidence adds: python -m benchmarks.families DATA

The specialist's trees are fitted without each in turn, and scored on the calibration species. Every source
counts the same. The range model reads the pages and the relatives too, so hides some of their worth.
"""

import sys
from pathlib import Path

import numpy as np

from assistant.agent import Agent
from assistant.settings import Settings
from benchmarks.tables import header, line
from measures.metrics import Scores
from measures.training.evidence import fit_specialist
from measures.training.examples import gather_examples
from measures.training.networks import fit_networks
from measures.training.pairs import CALIBRATION_FOLD, FOLDS

FAMILIES = {
    "nothing": (),
    "the places on its page": ("named", "distance", "range"),
    "seasonal, introduced, lost and passing mentions": ("seasonal", "introduced", "doubtful", "aside"),
    "its relatives' pages": ("kin", "family"),
    "its traits and fame": ("taxon",),
    "the place's size and position": ("place", "position"),
    "the range model": ("learned",),
    "the range model's view of a group's members": ("learned.members",),
    "the page and the range model": ("named", "distance", "range", "learned"),
}


def main(data: Path) -> None:
    pipeline = Agent(Settings(quick=True, offline=True)).occurrence
    examples = gather_examples(data, pipeline.sources)
    examples = examples.with_networks(fit_networks(examples, pipeline.features, range(FOLDS)))
    every, fitting = examples.columns, examples.pages_only & (examples.fold != CALIBRATION_FOLD)
    unseen = examples.pages_only & ~fitting
    present, source = examples.present[unseen], examples.source[unseen]
    header("Without", "Accuracy", "Answered at 95% precision")
    for label, prefixes in FAMILIES.items():
        columns = {name: values for name, values in every.items() if not name.startswith(prefixes)}
        margins = fit_specialist(examples, columns, fitting).margin(every, unseen)
        each = [Scores.of(margins[source == name], present[source == name]) for name in np.unique(source)]
        accuracy, answered = np.mean([(scores.accuracy, scores.answered_at(0.95)) for scores in each], axis=0)
        line(label, f"{accuracy:.3f}", f"{answered:.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
