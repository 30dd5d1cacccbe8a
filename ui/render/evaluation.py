"""An evaluation as a table, and as a report with the curves of Elliott and Fortes, Fig. 2 and 3."""

import io
from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np

from assistant.calibration.evaluation import EVERYTHING, Evaluation
from measures.metrics import OpenScores, Scores
from retrieval.text import Text
from ui.render.maps import colour
from ui.render.pages import page

SIDES = {"presence": True, "absence": False}
RECALLS = np.linspace(0.05, 1, 20)
TOP, BINS, FEWEST_IN_BIN = 0.3, np.linspace(0.5, 1, 6), 5
COLUMNS = ("profile", "accuracy", "answered", "top_present", "top_absent", "brier", "ece", "promise")


def _worded(key: str, **facts: object) -> str:
    return str(Text(f"evaluation.{key}", **facts))


def headings() -> list[str]:
    return [_worded(f"columns.{column}") for column in COLUMNS]


def row(name: Text | str, scores: Scores) -> list[str]:
    tops = (scores.side(present).right_in_top(TOP) for present in SIDES.values())
    return [
        str(name),
        f"{scores.accuracy:.3f}",
        f"{scores.answered_at(0.95):.0%}",
        *(_worded("none") if np.isnan(top) else f"{top:.0%}" for top in tops),
        f"{scores.brier:.4f}",
        f"{scores.calibration_error:.3f}",
        _worded("kept" if all(precision.kept for precision in scores.precisions()) else "broken"),
    ]


def table(evaluation: Evaluation) -> str:
    rows = [headings(), ["---"] * len(COLUMNS), *(row(*item) for item in evaluation.scores.items())]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def report(evaluation: Evaluation, name: str, provenance: Mapping[str, str]) -> str:
    scores = evaluation.scores[EVERYTHING]
    rows = "".join(
        f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row(*item))}</tr>"
        for item in evaluation.scores.items()
    )
    facts = "".join(f"<li>{key}: {escape(value)}</li>" for key, value in provenance.items())
    title, head = _worded("title", name=name), "".join(f"<th>{heading}</th>" for heading in headings())
    method = _worded(
        "method", pairs=len(scores.present), species=evaluation.species, present=scores.present.mean()
    )
    body = f"""<h1>{escape(title)}</h1><p>{method}</p>
<table class="scores"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>
<h2>{_worded("curves")}</h2>{_curves(evaluation)}<p>{_worded("key")}</p>
<h2>{_worded("scored")}</h2><ul>{facts}</ul>"""
    return page(title, body, "print.css")


def _curves(evaluation: Evaluation) -> str:
    from matplotlib.figure import Figure

    scores, figure = evaluation.scores[EVERYTHING], Figure((8.5, 3.6), layout="constrained")
    precision, reliability = figure.subplots(1, 2)
    for label, present in SIDES.items():
        side, fold = scores.side(present), evaluation.fold[scores.predicted == present]
        if len(fold):
            style: dict[str, Any] = {"color": colour(present, 0.99), "label": _worded(f"chart.{label}")}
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
    reliability.plot([0.5, 1], [0.5, 1], ":", color="grey")
    for chart, axes in (("precision", precision), ("calibration", reliability)):
        labels = {part: _worded(f"chart.{chart}.{part}") for part in ("title", "xlabel", "ylabel")}
        axes.set(**labels, ylim=(0.4, 1.01))
    precision.legend(frameon=False)
    figure.savefig(svg := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    drawing = svg.getvalue()
    return f'<figure class="curves">{drawing[drawing.index("<svg") :]}</figure>'
