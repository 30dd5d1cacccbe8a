"""Whether a larger language model adds to the evidence: python -m benchmarks.larger_model DATA

Each model gets the paper's first phrasing for pairs of the calibration species. Its log-odds join the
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
from sklearn.model_selection import GroupKFold, cross_val_predict

from assistant.pipelines.occurrence.pipeline import OccurrencePipeline
from assistant.settings import DEFAULT_MODEL, Settings
from benchmarks.labelled import header, line
from measures.llm.local import LocalModel
from measures.llm.reading import Query
from measures.training.pairs import read_pairs, sample_for_readings
from measures.training.refit import without_calibration_species

MODELS = (DEFAULT_MODEL, "HuggingFaceTB/SmolLM2-1.7B-Instruct")
QUOTAS = {"familiar": 150, "iucn-countries": 100, "plants-states": 50}


def main(data: Path) -> None:
    pipeline = OccurrencePipeline(Settings(quick=True, offline=True))
    pairs = sample_for_readings(read_pairs(data, pipeline.library), QUOTAS)
    taxa, places, present = [p.taxon for p in pairs], [p.place for p in pairs], [p.present for p in pairs]
    model = without_calibration_species(data, pipeline.profiles.evidence, pipeline.features)
    evidence = model.predict(taxa, places, pipeline.features).log_odds

    def losses(*columns: object) -> np.ndarray:
        chances = cross_val_predict(
            LogisticRegression(),
            np.array(columns).T,
            present,
            groups=[t.name for t in taxa],
            cv=GroupKFold(),
            method="predict_proba",
        )
        return (chances[:, 1] - present) ** 2

    print(f"{len(pairs)} pairs. The evidence alone has an AUROC of {roc_auc_score(present, evidence):.3f}.\n")
    header("Model", "AUROC alone", "Change in Brier score, with its 95% interval", "Seconds a prompt")
    for name in MODELS:
        local, start = LocalModel(name), time.perf_counter()
        with torch.inference_mode():
            prompts = (torch.tensor(local.phrasings(query)[:1]) for query in map(Query.about, taxa, places))
            said = [
                float(local.log_odds(local.model(prompt, logits_to_keep=1).logits[0])) for prompt in prompts
            ]
        change = losses(evidence, said) - losses(evidence)
        gain = f"{change.mean():+.4f} ± {1.96 * sem(change):.4f}"
        line(
            name,
            f"{roc_auc_score(present, said):.3f}",
            gain,
            f"{(time.perf_counter() - start) / len(pairs):.2f}",
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
