"""A verdict as plain text."""

from collections.abc import Iterator, Sequence

from assistant.assessment import Citation, Statement
from assistant.claims import Kind, open_question
from assistant.verdict import Cell, Outcome, Verdict
from retrieval.documents.passages import SNAPSHOT_DATE
from retrieval.text import Text
from ui.render.brief_outline import outline
from ui.render.confidence import according_to, further_heading, how_sure, likelihood, quoted_from
from ui.render.lists import named_as_withheld


def describe(verdict: Verdict) -> str:
    is_open_answer = verdict.outcome is Outcome.ANSWERED and open_question(verdict.claim)
    question = verdict.read_as if is_open_answer or verdict.outcome is Outcome.WITHHELD else None
    opening = f"{question} {verdict.text}" if question else verdict.text
    lines = [opening, _confidence(verdict), *verdict.notes, verdict.elsewhere]
    for title, items in _sections(verdict):
        if any(items):
            lines += [Text("terminal.heading", title=title), *(f"  {item}" for item in items if item)]
    return "\n".join(printable(str(line)) for line in lines if line)


def printable(line: str) -> str:
    """The line without control characters, so that no text of a user's or a page's can steer the terminal."""
    return "".join(filter(str.isprintable, line))


def _confidence(verdict: Verdict) -> Text | None:
    confidence = verdict.confidence
    if verdict.quoted:
        return quoted_from(verdict.sources)
    if confidence is None or verdict.kind in (Kind.LIST, Kind.BRIEF):
        return how_sure(verdict)
    if verdict.outcome is Outcome.ANSWERED:
        return Text("terminal.confidence.answered", confidence=confidence, likelihood=likelihood(confidence))
    return Text("terminal.confidence.withheld", confidence=confidence, threshold=verdict.threshold)


def _sections(verdict: Verdict) -> Iterator[tuple[Text, Sequence[Text | str | None]]]:
    """Each heading with its lines, which may be none."""
    if verdict.kind is Kind.LIST:
        yield (
            Text("terminal.headings.species"),
            [*map(_statement, verdict.statements), named_as_withheld(verdict)],
        )
    else:
        yield further_heading(verdict), list(map(_statement, verdict.statements))
        yield Text("terminal.headings.present_in"), [_place(cell) for cell in verdict.cells if cell.present]
    if verdict.findings:
        brief = outline(verdict)
        labelled = [Text("terminal.labelled", item=s.text, label=s.label) for s in brief.key_findings]
        yield Text("briefs.headings.key_findings"), labelled
        yield Text("briefs.headings.reliability"), [brief.reliability]
    reasons = [f"{'+' if reason.raised else '-'} {reason.text}" for reason in verdict.explanation.reasons]
    yield Text("cards.why"), [*reasons, verdict.explanation.remark]
    yield Text("cards.missing"), verdict.missing
    is_question = verdict.outcome is Outcome.CLARIFY
    yield Text("terminal.headings.choices" if is_question else "terminal.headings.try"), verdict.choices
    yield Text("cards.sources"), list(map(_citation, verdict.sources))


def _place(cell: Cell) -> Text:
    place = Text("terminal.place", place=cell.claim.place)
    if cell.confidence is None:
        return Text("terminal.labelled", item=place, label=according_to(cell.sources[:1]))
    return Text("terminal.scored", item=place, confidence=cell.confidence)


def _statement(statement: Statement) -> Text | str:
    if statement.is_attributed:
        return statement.text
    if statement.confidence is None:
        return Text("terminal.labelled", item=statement.text, label=quoted_from(statement.sources))
    return Text("terminal.scored", item=statement.text, confidence=statement.confidence)


def _citation(source: Citation) -> str:
    """A count is given with its date, as it will have changed by the time the link is followed."""
    is_dated = len(source.date) > len(SNAPSHOT_DATE)  # A day and not a month, so it was fetched or imported.
    facts = vars(source) | {"quote": source.quote if is_dated or not source.url else ""}
    line = Text("terminal.source.dated" if is_dated else "terminal.source.plain", **facts)
    return " ".join(str(line).split())
