"""The full pipeline beside --quick on a sample of every benchmark: python -m benchmarks.full DATA"""

import random
import sys
from pathlib import Path

import numpy as np
from scipy.stats import sem
from sklearn.metrics import roc_auc_score

from assistant.agent import Agent
from assistant.batch.rows import claims_of
from assistant.claims import OccurrenceClaim
from assistant.pipelines.occurrence.evidence import EvidenceBatch
from assistant.pipelines.pipeline import Job
from assistant.settings import DEFAULT_MODEL, Settings
from benchmarks.labelled import benchmarks, pooled, score
from benchmarks.tables import AT_DEFAULT, promise, score_table
from measures.llm.reading import Query
from measures.llm.store import stored_readings

ROWS_EACH = 60
READINGS = Path(__file__).parents[1] / "readings" / "benchmarks.jsonl"


def main(data: Path) -> None:
    samples = {name: random.Random(0).sample(rows, ROWS_EACH) for name, rows in benchmarks(data).items()}
    quick, full = (Agent(Settings(threshold=0, quick=mode, offline=True)) for mode in (True, False))
    rows = [row for sample in samples.values() for row in sample]
    claims = [claims_of(row, full.library)[0] for row in rows]
    work = full.occurrence.gather([claim for claim in claims if isinstance(claim, OccurrenceClaim)], Job())
    (batch,) = (one for one in work if isinstance(one, EvidenceBatch))
    queries = list(map(Query.about, batch.taxa, batch.places, strict=True))
    readings = stored_readings(queries, DEFAULT_MODEL, READINGS, full.language_model)
    stored = dict(zip(queries, readings, strict=True))
    full.occurrence.take_readings.work = lambda asked: [stored[query] for query in asked]

    each = {
        label: [score(name, sample, agent) for name, sample in samples.items()]
        for label, agent in (("--quick", quick), ("Full", full))
    }
    report = score_table("Pipeline", "Rows", *AT_DEFAULT, "Accuracy", "Brier", "ECE")
    for label, scores in each.items():
        report(label, pooled(scores))
    before, after = map(pooled, each.values())
    brier = (after.confidence - after.right) ** 2 - (before.confidence - before.right) ** 2
    changes = {"Accuracy": after.right.astype(float) - before.right, "Brier score": brier[~np.isnan(brier)]}
    print()
    for name, change in changes.items():
        print(f"{name}, full less quick: {change.mean():+.4f} ± {1.96 * sem(change):.4f}")
    broken = [name for name, s in zip(samples, each["Full"], strict=True) if "broken" in promise(s)]
    print(f"Samples on which the full pipeline breaks the promise: {', '.join(broken) or 'none'}")
    label_of = {claim: row.given["present"] == "1" for claim, row in zip(claims, rows, strict=True)}
    alone = roc_auc_score(
        [label_of[claim] for claim in batch.claims], [np.mean(r.log_odds) for r in readings]
    )
    print(f"AUROC of the language model alone: {alone:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
