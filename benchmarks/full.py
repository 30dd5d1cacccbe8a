"""The full pipeline beside --quick on a sample of every benchmark: python -m benchmarks.full DATA"""

import random
import sys
from pathlib import Path

import numpy as np
from scipy.stats import sem
from sklearn.metrics import roc_auc_score

from assistant.agent import Agent
from assistant.batch.rows import claims_of
from assistant.settings import DEFAULT_MODEL, DEFAULT_THRESHOLD, Settings
from benchmarks.labelled import benchmarks, header, line, pooled, promise, score
from measures.llm.reading import Query
from measures.llm.store import stored_readings
from measures.metrics import Scores

ROWS_EACH = 60
READINGS = Path(__file__).parents[1] / "readings" / "benchmarks.jsonl"


def losses(scores: Scores) -> np.ndarray:
    """The Brier score of each assessed row."""
    return ((scores.confidence - scores.right) ** 2)[scores.assessed]


def main(data: Path) -> None:
    samples = {name: random.Random(0).sample(rows, ROWS_EACH) for name, rows in benchmarks(data).items()}
    quick, full = (Agent(Settings(threshold=0, quick=mode, offline=True)) for mode in (True, False))
    rows = [row for sample in samples.values() for row in sample]
    claims = [claims_of(row, full.library)[0] for row in rows]
    (docket,) = full.occurrence.gather(claims)
    queries = list(map(Query.about, docket.taxa, docket.places))
    readings = stored_readings(queries, DEFAULT_MODEL, READINGS)
    stored = dict(zip(queries, readings, strict=True))
    full.occurrence.read = lambda asked: [stored[query] for query in asked]

    each = {
        label: [score(name, sample, agent) for name, sample in samples.items()]
        for label, agent in (("--quick", quick), ("Full", full))
    }
    header(
        "Pipeline",
        "Rows",
        "Accuracy",
        "Answered at 95% precision",
        "Answered at 0.8",
        "Brier",
        "ECE",
        "Promise",
        "Tightest case",
    )
    for label, scores in each.items():
        s = pooled(scores)
        shares = (f"{x:.1%}" for x in (s.answered_at(0.95), s.answered(DEFAULT_THRESHOLD)))
        line(
            label,
            len(s.present),
            f"{s.accuracy:.3f}",
            *shares,
            f"{losses(s).mean():.4f}",
            f"{s.calibration_error:.3f}",
            promise(s),
        )
    before, after = map(pooled, each.values())
    both = before.assessed & after.assessed
    for name, change in (
        ("Accuracy", after.right.astype(float) - before.right),
        ("Brier score", losses(after)[both[after.assessed]] - losses(before)[both[before.assessed]]),
    ):
        print(
            f"\n{name}, full less quick: {change.mean():+.4f} ± {1.96 * sem(change):.4f}",
            end="",
        )
    broken = [name for name, s in zip(samples, each["Full"], strict=True) if "broken" in promise(s)]
    print(f"\nSamples on which the full pipeline breaks the promise: {', '.join(broken) or 'none'}")
    label_of = {claim: row.given["present"] == "1" for claim, row in zip(claims, rows, strict=True)}
    alone = roc_auc_score(
        [label_of[claim] for claim in docket.claims], [np.mean(r.log_odds) for r in readings]
    )
    print(f"AUROC of the language model alone: {alone:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
