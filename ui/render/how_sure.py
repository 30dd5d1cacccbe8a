"""The "How sure?" tab: what the threshold does to questions whose answers are known."""

from functools import lru_cache
from typing import Any

from markupsafe import Markup

from measures.held_out import held_out
from retrieval.text import Text
from ui.render.templates import render


@lru_cache(128)  # Every reply to a page includes it.
def view(threshold: float) -> Markup:
    panels = [_panel(kind, threshold) for kind in ("occurrence", "open")]
    return render("how_sure.html", panels=panels, threshold=threshold)


def _split(total: int, answered: int, right: int) -> dict[str, int]:
    return {"answered": answered, "right": right, "wrong": answered - right, "unsure": total - answered}


def _panel(kind: str, threshold: float) -> dict[str, Any]:
    """One kind of question's results: as a hundred squares, in words, and as a reliability diagram."""
    results = held_out(kind)
    answered, right = results.at(threshold)
    in_100 = round(100 * answered / results.total)
    right_in_100 = round(in_100 * right / answered) if answered else 0
    exact, squares = _split(results.total, answered, right), _split(100, in_100, right_in_100)
    # A few mistakes are never rounded away to "0 wrong".
    counts = {
        name: Text(f"how_sure.{'under_one' if exact[name] and not count else 'count'}.{name}", count=count)
        for name, count in squares.items()
    }
    dots = results.reliability()
    described = tuple(Text("how_sure.diagram.dot", stated=stated, right=share) for stated, share in dots)
    totals = "how_sure.exact.some" if answered else "how_sure.exact.none"
    return {
        "title": Text(f"how_sure.kinds.{kind}"),
        "squares": squares,
        "story": Text("how_sure.story.some" if in_100 else "how_sure.story.none", **counts),
        "exact": Text(totals, total=results.total, count=answered, **exact),
        "dots": dots,
        "description": Text("how_sure.diagram.described", dots=described),
    }
