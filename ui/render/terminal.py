"""A verdict as plain text."""

from assistant.wording import as_asked, dated, likelihood, percent, read_as

from assistant.assessment import Citation
from assistant.claims import Kind
from assistant.verdict import Outcome, Verdict
from retrieval.documents.passages import SNAPSHOT_DATE
from ui.render.brief_outline import compose


def describe(verdict: Verdict) -> str:
    lines = [verdict.message]
    if verdict.outcome is Outcome.WITHHELD or (
        verdict.outcome is Outcome.ANSWERED and verdict.claim.question
    ):
        lines = [f"{read_as(verdict.claim)} {verdict.message}".strip()]
    if verdict.confidence is not None and verdict.outcome is Outcome.ANSWERED:
        words = (
            "supported by the source"
            if verdict.quoted
            else f"{likelihood(verdict.confidence).lower()} to be right"
        )
        lines.append(f"Confidence: {percent(verdict.confidence)} ({words})")
    elif verdict.confidence is not None:
        lines.append(
            f"Confidence: {percent(verdict.confidence)}, below the threshold of {as_asked(verdict.threshold)}"
        )
    lines += filter(None, [*verdict.notes, verdict.elsewhere])
    listed = verdict.claim.kind is Kind.LIST
    findings = compose(verdict, {}).key_findings if verdict.findings else []
    sections = {
        "Species" if listed else "Also": [
            f"{s.text} ({percent(s.confidence)}{'' if listed else ' supported by the source'})"
            for s in verdict.statements
        ],
        "Present in": []
        if listed
        else [
            f"{c.claim.place.label} ({percent(c.confidence or 0)})"
            for c in verdict.cells
            if c.present and c.claim.place
        ],
        "Key findings": [f"{f.text} ({f.words.lower()}, {percent(f.confidence)})" for f in findings],
        "Why": [f"{'+' if reason.raised else '-'} {reason.text}" for reason in verdict.reasons]
        + [verdict.remark],
        "What is missing": verdict.missing,
        "Choices" if verdict.outcome is Outcome.CLARIFY else "Try": verdict.choices,
        "Sources": list(map(_cited, verdict.sources)),
    }
    for title, items in sections.items():
        if any(items):
            lines += [f"{title}:", *(f"  {item}" for item in items if item)]
    return "\n".join(map(printable, lines))


def printable(line: str) -> str:
    """No text of a user's or a page's can steer the terminal."""
    return "".join(filter(str.isprintable, line))


def _cited(source: Citation) -> str:
    """A count is given with its date, as it will have changed by the time the link is followed."""
    fetched = len(source.date) > len(SNAPSHOT_DATE)
    facts = f"{source.quote} ({dated(source.date)})" if fetched else "" if source.url else source.quote
    return " ".join(f"{source.name}: {facts} {source.url}".split())
