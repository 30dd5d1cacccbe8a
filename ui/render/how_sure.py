"""The "How sure?" view: what the threshold does to questions whose answers are known."""

from __future__ import annotations

from assistant.wording import percent

from measures.held_out import HeldOut, held_out

KINDS = {"occurrence": "“Does it live there?”", "open": "Other questions about living things"}
MARKS = {"right": "✓", "wrong": "✕", "unsure": ""}
SIZE, PAD = 220, 34


def view(threshold: float) -> str:
    panels = "".join(_panel(title, held_out(kind), threshold) for kind, title in KINDS.items())
    return (
        '<section class="how-sure"><h2>How sure is sure enough?</h2>'
        "<p>Surefinch was tested on questions that it had never seen, and whose answers are known. "
        "Each square is one question in a hundred. Move the slider: the surer it must be, "
        "the fewer mistakes it makes, and the more often it says “I'm not sure”.</p>"
        f'<div class="panels">{panels}</div></section>'
    )


def _panel(title: str, results: HeldOut, threshold: float) -> str:
    answered, right = results.at(threshold)
    shown = round(100 * answered / results.total)
    good = round(shown * right / answered) if answered else 0
    counts = {"right": good, "wrong": shown - good, "unsure": 100 - shown}
    squares = "".join(f'<i class="{kind}">{MARKS[kind]}</i>' * count for kind, count in counts.items())

    def few(rounded: int, exact: int) -> str:
        return "fewer than 1" if exact and not rounded else str(rounded)

    wrong = answered - right
    story = f"Out of 100, it answers <b>{few(shown, answered)}</b>"
    if shown:
        story += f": <b>{few(good, right)}</b> right and <b>{few(shown - good, wrong)}</b> wrong"
    story += f". It is not sure of <b>{few(100 - shown, results.total - answered)}</b>."
    exact = f"Of all {results.total:,} questions it answered "
    exact += f"{answered:,}: {right:,} right and {wrong:,} wrong." if answered else "none."
    return (
        f'<article><h3>{title}</h3><div class="hundred" aria-hidden="true">{squares}</div>'
        f'<p class="story">{story}</p>'
        f'<p class="note">{exact}</p>'
        f"<details><summary>Does “80% sure” mean 80% right?</summary>{_reliability(results, threshold)}"
        '<p class="note">Each dot is a group of answers given with about the same confidence. '
        "On the dashed line, they were right just as often as Surefinch said.</p></details></article>"
    )


def _reliability(results: HeldOut, threshold: float) -> str:
    def x(share: float) -> float:
        return round(PAD + share * SIZE, 1)

    def y(share: float) -> float:
        return round(8 + (1 - share) * SIZE, 1)

    bins = results.reliability()
    dots = "".join(
        f'<circle cx="{x(said)}" cy="{y(was)}" r="4" class="{"right" if said >= threshold else "unsure"}"/>'
        for said, was in bins
    )
    ticks = "".join(
        f'<text x="{x(t)}" y="{y(0) + 13}" text-anchor="middle">{percent(t)}</text>'
        f'<text x="{PAD - 4}" y="{y(t) + 3}" text-anchor="end">{percent(t)}</text>'
        for t in (0, 0.5, 1)
    )
    described = "; ".join(f"said {percent(said)}, right {percent(was)}" for said, was in bins)
    return (
        f'<svg viewBox="0 0 {SIZE + PAD + 16} {SIZE + 40}" role="img" '
        f'aria-label="Reliability diagram: {described}">'
        f'<path d="M{x(0)} {y(1)}V{y(0)}H{x(1)}M{x(threshold)} {y(0)}V{y(1)}"/>'
        f'<path d="M{x(0)} {y(0)}L{x(1)} {y(1)}" stroke-dasharray="4 4"/>{dots}{ticks}'
        f'<text x="{x(0.5)}" y="{y(0) + 27}" text-anchor="middle">How sure it said it was</text>'
        f'<text x="{x(0) + 6}" y="{y(1) + 8}">How often it was right</text></svg>'
    )
