"""An evaluation as a table, and as a report with the curves of Elliott and Fortes, Fig. 2 and 3."""

from __future__ import annotations

import io
from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np

from assistant.calibration.evaluation import EVERYTHING, Evaluation
from measures.metrics import OpenScores, Scores
from ui.render.maps import colour
from ui.render.pages import page

SIDES = {"Presence": True, "Absence": False}
RECALLS = np.linspace(0.05, 1, 20)
TOP, BINS, FEWEST_IN_BIN = 0.3, np.linspace(0.5, 1, 6), 5
HEADINGS = (
    "Profile", "Accuracy", "Answered at 95% precision", "Top 30% right: presence", "Top 30% right: absence",
    "Brier score", "ECE", "Promise",
)  # fmt: skip


def row(name: str, scores: Scores) -> list[str]:
    tops = (scores.side(present).right_in_top(TOP) for present in SIDES.values())
    return [
        name,
        f"{scores.accuracy:.3f}",
        f"{scores.answered_at(0.95):.0%}",
        *("none" if np.isnan(top) else f"{top:.0%}" for top in tops),
        f"{scores.brier:.4f}",
        f"{scores.calibration_error:.3f}",
        "kept" if all(precision.kept for precision in scores.precisions()) else "broken",
    ]


def table(evaluation: Evaluation) -> str:
    rows = [HEADINGS, ["---"] * len(HEADINGS), *(row(*item) for item in evaluation.scores.items())]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def report(evaluation: Evaluation, name: str, provenance: Mapping[str, str]) -> str:
    scores = evaluation.scores[EVERYTHING]
    rows = "".join(
        f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row(*item))}</tr>"
        for item in evaluation.scores.items()
    )
    facts = "".join(f"<li>{key}: {escape(value)}</li>" for key, value in provenance.items())
    body = f"""<h1>Evaluation on {escape(name)}</h1>
<p>{len(scores.present):,} pairs of {evaluation.species:,} species, {scores.present.mean():.0%} present.
A refitted row is five-fold by species: each pair is judged by a profile that was fitted and calibrated
without its species. What a family of measures adds is the gap between its “without” row and the row with
every measure.</p>
<table class="scores"><thead><tr>{"".join(f"<th>{heading}</th>" for heading in HEADINGS)}</tr></thead>
<tbody>{rows}</tbody></table>
<h2>With every measure</h2>{_curves(evaluation)}
<p>Precision is the share right among the surest predictions of each kind, as the mean and standard deviation
of the folds. A well-calibrated confidence lies on the dotted line.</p>
<h2>What was scored</h2><ul>{facts}</ul>"""
    return page(f"Evaluation on {name}", body, "print.css")


def _curves(evaluation: Evaluation) -> str:
    from matplotlib.figure import Figure

    scores, figure = evaluation.scores[EVERYTHING], Figure((8.5, 3.6), layout="constrained")
    precision, reliability = figure.subplots(1, 2)
    for label, present in SIDES.items():
        side, fold = scores.side(present), evaluation.fold[scores.predicted == present]
        if len(fold):
            style: dict[str, Any] = {"color": colour(present, 0.99), "label": label}
            folds = [OpenScores(side.confidence[fold == n], side.right[fold == n]) for n in np.unique(fold)]
            shares = np.array([[one.right_in_top(recall) for recall in RECALLS] for one in folds])
            mean, spread = shares.mean(axis=0), shares.std(axis=0)
            precision.plot(RECALLS, mean, **style)
            precision.fill_between(
                RECALLS, mean - spread, mean + spread, color=style["color"], alpha=0.15, lw=0
            )
            bins = np.digitize(side.confidence, BINS[1:-1])
            full = [bins == n for n in np.unique(bins) if np.sum(bins == n) >= FEWEST_IN_BIN]
            reliability.plot(
                *([values[n].mean() for n in full] for values in (side.confidence, side.right)), "o-", **style
            )
    precision.set(
        xlabel="Recall: the share answered",
        ylabel="Precision",
        title="Precision and recall",
        ylim=(0.4, 1.01),
    )
    reliability.plot([0.5, 1], [0.5, 1], ":", color="grey")
    reliability.set(xlabel="Stated confidence", ylabel="Share right", title="Calibration", ylim=(0.4, 1.01))
    precision.legend(frameon=False)
    figure.savefig(svg := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    drawing = svg.getvalue()
    return f'<figure class="curves">{drawing[drawing.index("<svg") :]}</figure>'
