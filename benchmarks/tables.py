"""Printing results as the Markdown tables of docs/results.md."""

from collections.abc import Callable

import numpy as np

from assistant.settings import DEFAULT_THRESHOLD
from measures.metrics import OpenScores, Precision, Scores

FIGURES: dict[str, Callable[[Scores], str]] = {
    "Rows": lambda scores: f"{len(scores.present):,}",
    "“Yes” right": lambda scores: _right_at_default(scores.side(True)),
    "“No” right": lambda scores: _right_at_default(scores.side(False)),
    "Accuracy": lambda scores: f"{scores.accuracy:.3f}",
    "Answered at 95% precision": lambda scores: f"{scores.answered_at(0.95):.0%}",
    "Answered at 0.8": lambda scores: f"{scores.answered(DEFAULT_THRESHOLD):.0%}",
    "Brier": lambda scores: f"{scores.brier:.4f}",
    "ECE": lambda scores: f"{scores.calibration_error:.3f}",
}
AT_DEFAULT = ("Answered at 0.8", "“Yes” right", "“No” right")


def _right_at_default(scores: OpenScores) -> str:
    right = scores.right[scores.confidence >= DEFAULT_THRESHOLD]
    return f"{right.mean():.0%} of {len(right):,}" if len(right) else "none given"


def header(*columns: str) -> None:
    line(*columns)
    line(*["---"] * len(columns))


def line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def promise(scores: Scores | OpenScores) -> str:
    """Two cells: whether the promise is kept, and the answer and threshold that come closest to failing."""

    def z_score(p: Precision) -> float:
        return float((p.right - p.threshold * p.count) / np.sqrt(p.threshold * (1 - p.threshold) * p.count))

    if not (precisions := scores.precisions()):
        return "kept | nothing answered"
    worst = min(precisions, key=z_score)
    kept = "kept" if all(precision.kept for precision in precisions) else "**broken**"
    return f"{kept} | {worst.answer} at {worst.threshold}: {worst.right / worst.count:.3f} of {worst.count:,}"


def score_table(title: str, *figures: str) -> Callable[[str, Scores], None]:
    """Print the header for these `FIGURES` and the promise. The function that is returned prints a row."""
    header(title, *figures, "Promise", "Tightest case")
    return lambda label, scores: line(label, *(FIGURES[name](scores) for name in figures), promise(scores))
