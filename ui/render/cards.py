"""A verdict as a card of the chat. Its markup is in ui/templates/card.html."""

from collections.abc import Iterator

from markupsafe import Markup, escape

from assistant.assessment import Basis
from assistant.claims import Aspect, Kind, OccurrenceClaim, RecordsClaim, SafetyReferral, open_question
from assistant.verdict import Outcome, Verdict, is_put_plainly, question_of
from measures.llm.reading import VOTES
from measures.screening.screening import EMERGENCIES
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text
from ui.render.brief_outline import outline
from ui.render.confidence import further_heading, how_sure
from ui.render.lists import is_by_word, named_as_withheld, page_of
from ui.render.templates import render

LISTED_AT_ONCE = 15
BADGES = {
    "wild": ("absent", "present"),
    "native": ("not_native", "native"),
    "introduced": ("not_introduced", "introduced"),
}
"""For each question of presence that was not put plainly, the badges of "no" and of "yes"."""


def card(verdict: Verdict, is_latest: bool, attachment: Markup | str = "") -> Markup:
    """`attachment` is a map or a brief's files. A question back can be answered only in the latest turn."""
    style, badge = _style_and_badge(verdict)
    members = verdict.cells if verdict.kind is Kind.LIST else ()
    is_uncaptioned_map = verdict.cells and verdict.outcome is Outcome.WITHHELD
    return render(
        "card.html",
        verdict=verdict,
        style=style,
        badge=Text(f"cards.badge.{badge}"),
        read_as=list(_read_as(verdict)),
        answer=_with_italics(verdict.message, verdict.claim.taxon),
        confidence=None if is_uncaptioned_map else how_sure(verdict),
        members=members[:LISTED_AT_ONCE],
        more_members=members[LISTED_AT_ONCE:],
        page_of=page_of,
        is_by_word=is_by_word,
        further=further_heading(verdict),
        unsure=named_as_withheld(verdict),
        brief=outline(verdict) if verdict.findings else None,
        attachment=attachment,
        votes_each=VOTES,
        can_choose=is_latest or verdict.outcome is not Outcome.CLARIFY,
    )


def _style_and_badge(verdict: Verdict) -> tuple[str, str]:
    """The card's CSS classes, and the entry of cards.badge that heads it."""
    claim, outcome = verdict.claim, verdict.outcome
    if verdict.basis is Basis.RECORDS and verdict.present is None and not verdict.cells:
        return outcome, "records"
    if isinstance(claim, OccurrenceClaim) and outcome is Outcome.ANSWERED:
        side = "yes" if verdict.present else "no"
        if claim.aspect in (Aspect.INVASIVE, Aspect.FORMER):
            return outcome, claim.aspect
        if claim.aspect is Aspect.ORIGIN and verdict.origin:
            return side, verdict.origin
        return side, side if is_put_plainly(claim) else BADGES[question_of(claim)][bool(verdict.present)]
    if isinstance(claim, SafetyReferral) and claim.concern in EMERGENCIES:
        return "declined urgent", "urgent"
    if outcome is Outcome.ANSWERED and verdict.kind in (Kind.LIST, Kind.BRIEF):
        return outcome, verdict.kind
    if outcome is Outcome.WITHHELD and any(cell.present is not None for cell in verdict.cells):
        return Outcome.ANSWERED, Kind.RANGE
    if verdict.quoted:
        return outcome, "quotation"
    return outcome, Kind.OFF_TOPIC if verdict.kind is Kind.OFF_TOPIC else outcome


def _read_as(verdict: Verdict) -> Iterator[str]:
    """The taxon, the place and the question, as they were understood."""
    claim = verdict.claim
    if isinstance(claim.taxon_name, Found) and claim.taxon_name.is_informal:
        yield claim.taxon_name.written
    elif claim.taxon:
        yield _with_italics(claim.taxon.name, claim.taxon)
    if claim.place:
        yield claim.place.label
    if open_question(claim) or (isinstance(claim, RecordsClaim) and verdict.outcome is Outcome.WITHHELD):
        yield Markup("<q>{}</q>").format(str(verdict.read_as))


def _with_italics(sentence: str, taxon: Taxon | None) -> Markup:
    """Genera and species are set in italics, and higher groups are not."""
    if taxon is None or (taxon.is_group and "genus" not in taxon.ranked):
        return escape(sentence)
    return Markup("<i>{}</i>").format(taxon.name).join(sentence.split(taxon.name, 1))
