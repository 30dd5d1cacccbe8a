"""A confidence in words, and what a quotation has in its place."""

from collections.abc import Iterable, Iterator

from assistant.assessment import Citation, Statement
from assistant.claims import Kind
from assistant.verdict import Outcome, Verdict
from retrieval.text import Text

SCALE = {
    0.95: Text("confidence.scale.extremely_likely"),
    0.9: Text("confidence.scale.very_likely"),
    0.66: Text("confidence.scale.likely"),
    0.55: Text("confidence.scale.more_likely"),
    0: Text("confidence.scale.even"),
}
"""The phrases of the IPCC's likelihood scale, by the lowest confidence that earns each."""


def likelihood(confidence: float) -> Text:
    return next(phrase for lowest, phrase in SCALE.items() if confidence >= lowest)


def percent(share: float) -> Text:
    return Text("confidence.percent", share=share)


def quoted_from(sources: Iterable[Citation]) -> Text:
    return Text("confidence.quoted", sources=tuple(source.name for source in sources))


def according_to(sources: Iterable[Citation]) -> Text:
    return Text("confidence.attributed", sources=tuple(source.name for source in sources))


def label(statement: Statement) -> Text:
    """A statement's confidence in words and as a figure, or else whose word it is."""
    if (confidence := statement.confidence) is not None:
        return Text("confidence.statement", likelihood=likelihood(confidence), confidence=confidence)
    return according_to(statement.sources[:1]) if statement.is_attributed else quoted_from(statement.sources)


def how_sure(verdict: Verdict) -> Text | None:
    """A verdict's confidence as a phrase, if it has one. That of a list or a brief is a mean."""
    confidence = verdict.confidence
    if confidence is None:
        return None
    if verdict.outcome is not Outcome.ANSWERED:
        return Text("confidence.withheld", confidence=confidence)
    if verdict.kind is Kind.LIST:
        return Text(
            "confidence.list",
            confidence=confidence,
            count=sum(c.confidence is not None for c in verdict.cells),
        )
    if verdict.kind is Kind.BRIEF:
        return Text("confidence.brief", confidence=confidence)
    return Text("confidence.answered", confidence=confidence, likelihood=likelihood(confidence))


def legend() -> Iterator[tuple[Text, Text]]:
    """Each phrase of the scale, with the chances that it stands for."""
    for lowest, phrase in SCALE.items():
        chances = Text("confidence.legend.at_least" if lowest else "confidence.legend.below", lowest=lowest)
        yield Text("confidence.legend.phrase", likelihood=phrase), chances


def further_heading(verdict: Verdict) -> Text:
    """The heading over a verdict's further statements, of which a withheld one has only what is sure."""
    if verdict.outcome is not Outcome.ANSWERED:
        return Text("cards.sure")
    return Text("cards.also" if all(s.confidence is None for s in verdict.statements) else "cards.besides")
