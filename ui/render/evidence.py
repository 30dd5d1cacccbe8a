"""The evidence itself, folded away under an answer."""

from __future__ import annotations

from assistant.wording import percent

from assistant.assessment import EvidenceDetail
from measures.llm.reading import VOTES
from ui.render.markup import cited, section, text


def evidence(detail: EvidenceDetail | None) -> str:
    if detail is None:
        return ""
    votes = [
        f'<li>{text(asked)}<span class="votes" role="img" aria-label="yes {percent(yes)}, no {percent(no)}">'
        f'<i style="width:{percent(yes)}"></i><i style="width:{percent(no)}"></i></span>'
        f"<small>{VOTES * yes:.0f} yes, {VOTES * no:.0f} no</small></li>"
        for asked, yes, no in detail.votes
    ]
    spread = []
    if chances := detail.dropout:
        dots = "".join(f'<i style="left:{chance:.1%}"></i>' for chance in chances)
        ends = f"from {percent(min(chances))} to {percent(max(chances))}"
        told = f"With parts of it switched off {len(chances)} ways, its chance of yes ran {ends}."
        spread = [f'<li><span class="spread" aria-hidden="true">{dots}</span><small>{told}</small></li>']
    tries = ["".join("✓ " if agrees else "✕ " for agrees in detail.agreeing)] if detail.agreeing else []
    inside = (
        section(f"The language model's votes, out of {VOTES}", "workings", votes)
        + section("Its dropout spread", "workings", spread)
        + section("Which of its tries gave this answer", "workings", [f"<li>{marks}</li>" for marks in tries])
        + section("The passages that were read", "sources", list(map(cited, detail.passages)))
    )
    return f"<details><summary>See the evidence</summary>{inside}</details>" if inside else ""
