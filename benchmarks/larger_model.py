"""Whether a larger language model adds to the evidence: python -m benchmarks.larger_model DATA

Each model gets the paper's first phrasing for pairs of the calibration species. The model's log-odds join the
evidence model's in a logistic regression, five-fold by species.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from scipy.stats import sem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

from assistant.settings import DEFAULT_MODEL
from benchmarks.tables import header, line
from benchmarks.unseen import agent_without_calibration_species
from measures.llm.local import LocalModel
from measures.llm.reading import Query
from measures.training.pairs import labels, read_pairs, sample_for_readings, species_folds, taxa_and_places

MODELS = (DEFAULT_MODEL, "HuggingFaceTB/SmolLM2-1.7B-Instruct")
QUOTAS = {"familiar": 150, "iucn-countries": 100, "plants-states": 50}


def main(data: Path) -> None:
    pipeline = agent_without_calibration_species(data).occurrence
    pairs = sample_for_readings(read_pairs(data, pipeline.library), QUOTAS)
    (taxa, places), present = taxa_and_places(pairs), labels(pairs)
    evidence = pipeline.profiles.evidence.predict(taxa, places, pipeline.features).log_odds

    def losses(*columns: object) -> np.ndarray:
        values, folds = np.array(columns).T, species_folds(pairs)
        chances = cross_val_predict(LogisticRegression(), values, present, cv=folds, method="predict_proba")
        return (chances[:, 1] - present) ** 2

    print(f"{len(pairs)} pairs. The evidence alone has an AUROC of {roc_auc_score(present, evidence):.3f}.\n")
    header("Model", "AUROC alone", "Change in Brier score, with its 95% interval", "Seconds a prompt")
    for name in MODELS:
        local, start = LocalModel(name), time.perf_counter()
        with torch.inference_mode():
            prompts = (torch.tensor(local.phrasings(query)[:1]) for query in map(Query.about, taxa, places))
            logits = (local.model(prompt, logits_to_keep=1).logits[0] for prompt in prompts)
            log_odds = [float(local.log_odds(row)) for row in logits]
        seconds = (time.perf_counter() - start) / len(pairs)
        change = losses(evidence, log_odds) - losses(evidence)
        gain = f"{change.mean():+.4f} ± {1.96 * sem(change):.4f}"
        line(name, f"{roc_auc_score(present, log_odds):.3f}", gain, f"{seconds:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
