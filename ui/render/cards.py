"""Verdicts as HTML."""

from __future__ import annotations

from collections.abc import Sequence

from assistant.assessment import Statement
from assistant.claims import Kind
from assistant.verdict import Outcome, Verdict
from assistant.wording import as_asked, likelihood, percent, read_as
from measures.screening.screening import EMERGENCIES
from ui.render.brief_outline import compose
from ui.render.evidence import evidence
from ui.render.markup import cited, link_to, paragraphs, section, text

WHOLES = {Kind.LIST: "List", Kind.BRIEF: "Brief"}
LISTED_AT_ONCE = 15
LABELS = {Outcome.WITHHELD: "Not sure", Outcome.CLARIFY: "One question", Outcome.DECLINED: "Can't answer"}


def card(verdict: Verdict, open_to_reply: bool, attachment: str = "") -> str:
    """Choices that answer a question back can be picked only while it is the latest turn."""
    tone, label = verdict.outcome.value, LABELS.get(verdict.outcome, "")
    if verdict.outcome is Outcome.ANSWERED and verdict.present is None:
        label = WHOLES.get(verdict.claim.kind, "Answer")
    elif verdict.outcome is Outcome.ANSWERED:
        tone = "yes" if verdict.present else "no"
        plain = ("Native", "Not native") if verdict.claim.native_only else ("Present", "Absent")
        label = plain[not verdict.present] if verdict.claim.negated else tone.title()
    elif verdict.cells:
        tone, label = Outcome.ANSWERED.value, "Map"
    elif verdict.claim.concern in EMERGENCIES:
        tone, label = "declined urgent", "Get help · Pida ayuda"
    elif verdict.claim.kind is Kind.OFF_TOPIC:
        label = "Surefinch"
    reasons = [
        f'<li class="{"raised" if r.raised else "lowered"}">{text(r.text)}</li>' for r in verdict.reasons
    ]
    parts = [
        f'<header><span class="verdict">{label}</span>{_read_as(verdict)}</header>',
        f'<p class="answer">{_with_italics(verdict.message, verdict)}</p>',
        paragraphs("elsewhere", [verdict.elsewhere]),
        paragraphs("note", verdict.notes),
        _confidence(verdict),
        _members(verdict) or section("Also", "statements", list(map(_statement, verdict.statements))),
        _key_findings(verdict),
        attachment,
        section(
            'Why<small aria-hidden="true">▲ raised the confidence &nbsp;▼ lowered it</small>',
            "points",
            reasons,
        ),
        paragraphs("note", [verdict.remark]),
        section("What is missing", "points", [f"<li>{text(item)}</li>" for item in verdict.missing]),
        evidence(verdict.detail),
        buttons(verdict.choices, open_to_reply or verdict.outcome is not Outcome.CLARIFY),
        section("Sources", "sources", [cited(source) for source in verdict.sources]),
    ]
    return f'<article class="card {tone}">{"".join(parts)}</article>'


def buttons(messages: Sequence[str], enabled: bool = True) -> str:
    state = "" if enabled else " disabled"
    items = [
        f'<button type="button" data-say="{text(said)}"{state}>{text(said)}</button>' for said in messages
    ]
    return f'<div class="choices">{"".join(items)}</div>' if items else ""


def _read_as(verdict: Verdict) -> str:
    taxon, place = verdict.claim.taxon, verdict.claim.place
    names = [
        *([_with_italics(taxon.name, verdict)] if taxon else []),
        *([text(place.label)] if place else []),
        *([f"<q>{text(read_as(verdict.claim))}</q>"] if verdict.claim.question else []),
    ]
    return f'<span class="read-as">{" · ".join(names)}</span>'


def _with_italics(sentence: str, verdict: Verdict) -> str:
    """Genera and species are set in italics, and higher groups are not."""
    taxon = verdict.claim.taxon
    if taxon is None or (taxon.is_group and "genus" not in taxon.ranked):
        return text(sentence)
    return f"<i>{text(taxon.name)}</i>".join(map(text, sentence.split(taxon.name, 1)))


def _confidence(verdict: Verdict) -> str:
    if verdict.confidence is None or (verdict.cells and verdict.outcome is Outcome.WITHHELD):
        return ""
    number, limit = percent(verdict.confidence), as_asked(verdict.threshold)
    answered = verdict.outcome is Outcome.ANSWERED
    words = f"{likelihood(verdict.confidence)} to be right · {number}" if answered else f"Only {number} sure"
    if verdict.claim.kind in WHOLES:
        words = f"About {number} of these should be right"
    if verdict.quoted:
        words = f"{'Supported' if answered else 'Not clearly supported'} by the source · {number}"
    summary = f"<strong>{words}</strong><span>You asked for {limit}</span>"
    meter = f'<span style="width:{number}"></span><i style="left:{limit}"></i>'
    return (
        f'<div class="confidence"><p>{summary}</p><div class="meter" aria-hidden="true">{meter}</div></div>'
    )


def _statement(statement: Statement) -> str:
    links = " ".join(link_to(source, source.name) for source in statement.sources)
    figure = f"{percent(statement.confidence)} supported by the source"
    return f"<li>{text(statement.text)} <small>{figure} · {links}</small></li>"


def _members(verdict: Verdict) -> str:
    items = [
        f"<li>{link_to(cell.sources[0], taxon.common_name or taxon.name)} "
        f"{f'<i>{text(taxon.name)}</i>' * bool(taxon.common_name)}<b>{percent(cell.confidence or 0)}</b></li>"
        for cell in (verdict.cells if verdict.claim.kind is Kind.LIST else ())
        if (taxon := cell.claim.taxon)
    ]
    first, rest = (
        f'<ul class="members">{"".join(some)}</ul>'
        for some in (items[:LISTED_AT_ONCE], items[LISTED_AT_ONCE:])
    )
    more = len(items) - LISTED_AT_ONCE
    return first * bool(items) + f"<details><summary>{more} more</summary>{rest}</details>" * (more > 0)


def _key_findings(verdict: Verdict) -> str:
    if not verdict.findings:
        return ""
    brief = compose(verdict, {})
    found = [
        f"<li>{text(f.text)} <small>{f.words} · {percent(f.confidence)}</small></li>"
        for f in brief.key_findings
    ]
    unused = [f"<li>{text(row)}</li>" for row in brief.unused]
    return (
        section("Key findings", "statements", found)
        + paragraphs("note", [brief.reliability])
        + section("Rows that could not be used", "points", unused)
    )
