"""Choose the Monte Carlo dropout rate on fitting pairs: python -m benchmarks.dropout_rate DATA"""

import random
import sys
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from tqdm import tqdm

from assistant.settings import DEFAULT_MODEL
from benchmarks.tables import header, line
from measures.llm.local import LocalModel
from measures.llm.reading import Query
from measures.training.pairs import read_table

RATES = (0.01, 0.02, 0.05, 0.1, 0.2)
SOURCES = ("familiar", "groups", "iucn-countries", "plants-states")
PAIRS_EACH = 100


def main(data: Path) -> None:
    rows = []
    for source in SOURCES:
        rows += random.Random(0).sample(list(read_table(data / "fit" / f"{source}.csv.gz")), PAIRS_EACH)
    model = LocalModel(DEFAULT_MODEL)
    model.masks = torch.cat([model.dropout_masks(rate) for rate in RATES], dim=1)
    readings = [model.read(Query(row["species"], row["place"])) for row in tqdm(rows)]
    present = np.array([row["present"] == "1" for row in rows])
    plain = np.array([reading.log_odds[0] for reading in readings])
    bias = np.quantile(plain, 1 - present.mean())
    wrong = (plain > bias) != present
    dropped = np.array([reading.dropout_log_odds for reading in readings]).reshape(len(rows), len(RATES), -1)
    print(f"{len(rows)} pairs; the model alone has AUROC {roc_auc_score(present, plain):.3f}\n")
    header("Rate", "Variance finds errors (AUROC)", "Disagreement finds errors", "Correlation with undropped")
    for rate, samples in zip(RATES, dropped.transpose(1, 0, 2), strict=True):
        variance = expit(samples - bias).var(axis=1)
        disagreement = ((samples > bias) != (plain > bias)[:, None]).mean(axis=1)
        kept = np.corrcoef(samples.mean(axis=1), plain)[0, 1]
        scores = [roc_auc_score(wrong, variance), roc_auc_score(wrong, disagreement), kept]
        line(rate, *(f"{score:.3f}" for score in scores))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
