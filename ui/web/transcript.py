"""A conversation as its page shows it and as its files save it, with only what passes the gate."""

from __future__ import annotations

from urllib.parse import urlencode

from assistant.batch.rows import record
from assistant.claims import Kind
from assistant.gate import gate
from assistant.parsing.parser import LONGEST_MESSAGE
from assistant.wording import as_asked
from ui.render import cards, maps
from ui.render.markup import text
from ui.render.pages import page
from ui.web import attachments
from ui.web.conversation import REMEMBERED_TURNS, Conversation, Turn
from ui.web.downloads import link

CUT = f'<p class="note">Only the latest {REMEMBERED_TURNS} questions are kept. Earlier ones are gone.</p>'


def _asked(turn: Turn) -> str:
    shown = turn.message if len(turn.message) <= LONGEST_MESSAGE else f"{turn.message[:200]}…"
    return f"Table: {shown}" if turn.is_table else shown.strip()


def _opening(turn: Turn) -> str:
    return f'<p class="asked">{text(_asked(turn))}</p>' if _asked(turn) else ""


def _working(turn: Turn) -> str:
    return f'<p class="working" role="status">{turn.step}…</p>'


def shown(turn: Turn, threshold: float, is_latest: bool, can_refine: bool) -> str:
    """One turn of the page. No model is called."""
    if turn.step:
        return _opening(turn) + _working(turn)
    parts = [_opening(turn)]
    if turn.shared_as:
        query = urlencode({"q": turn.shared_as, "threshold": as_asked(threshold)}, doseq=True).removesuffix(
            "%25"
        )
        query += "%25" * (0 < threshold < 0.01)  # Without its sign, "0.5" would be read as a half.
        parts.append(
            f'<p class="share"><a href="?{text(query)}" target="_blank">Link to this question</a></p>'
        )
    for exhibit in turn.exhibits:
        verdict = gate(exhibit.assessment, threshold)
        parts.append(cards.card(verdict, is_latest, attachments.live(verdict, exhibit, can_refine)))
    return "".join(parts) + cards.buttons([turn.message] * turn.can_repeat)


def footer(conversation: Conversation, threshold: float) -> str:
    files = {
        form.upper(): link(conversation.token, f"conversation.{form}", threshold) for form in ("html", "json")
    }
    anew = '<p class="choices"><button type="button" data-anew>Start a new conversation</button></p>'
    return attachments.downloads("Save this conversation", files) + anew if conversation.turns else ""


def saved(conversation: Conversation, form: str, threshold: float) -> str:
    """`form` is "html" or "json"."""
    turns = [(turn, [] if turn.step else turn.exhibits) for turn in list(conversation.turns)]
    if form == "json":
        records = (
            record({"message": _asked(turn)}, [gate(exhibit.assessment, threshold) for exhibit in exhibits])
            for turn, exhibits in turns
        )
        return f"[{','.join(records)}]"
    body = [
        f"<h2>A conversation with Surefinch, at a threshold of {as_asked(threshold)}</h2>",
        CUT * conversation.is_cut,
    ]
    for turn, exhibits in turns:
        body += [_opening(turn), _working(turn) * bool(turn.step)]
        for exhibit in exhibits:
            verdict = gate(exhibit.assessment, threshold)
            is_map = verdict.claim.kind is Kind.RANGE and verdict.cells
            body.append(cards.card(verdict, False, maps.svg(verdict, exhibit.records) if is_map else ""))
    return page(
        "Surefinch conversation", f'<div id="conversation" class="saved">{"".join(body)}</div>', "chat.css"
    )
