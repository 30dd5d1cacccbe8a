"""A conversation as its page shows it and as its files save it, with only what passes the gate."""

from collections.abc import Iterator
from urllib.parse import urlencode

from markupsafe import Markup

from assistant.batch.rows import record
from assistant.gate import gate
from assistant.parsing.parser import LONGEST_MESSAGE
from assistant.verdict import Verdict
from retrieval.text import Text
from ui.render import maps
from ui.render.cards import card
from ui.render.pages import page
from ui.render.templates import render
from ui.web.attachments import attachment
from ui.web.conversation import REMEMBERED_TURNS, Conversation, Turn
from ui.web.downloads import CardState, links


def live_turn(turn: Turn, threshold: float, is_latest: bool, can_refine: bool) -> Markup:
    """One turn of the page. No model is called."""
    step = turn.step
    cards = [card(v, is_latest, attachment(v, state, can_refine)) for state, v in _gated(turn, threshold)]
    query, repeat = _query(turn, threshold), turn.message if turn.can_repeat else ""
    return render("turn.html", asked=_asked(turn), step=step, cards=cards, query=query, repeat=repeat)


def cut_notice(conversation: Conversation) -> Markup:
    notice = Text("page.conversation.cut", count=REMEMBERED_TURNS)
    return Markup('<p class="note">{}</p>').format(str(notice)) if conversation.is_cut else Markup()


def footer(conversation: Conversation, threshold: float) -> Markup:
    files = links(conversation.token, "conversation", ("html", "json"), threshold)
    return render("footer.html", files=files) if conversation.turns else Markup()


def saved_json(conversation: Conversation, threshold: float) -> str:
    records = (
        record({"message": _asked(turn)}, [verdict for _, verdict in _gated(turn, threshold)])
        for turn in list(conversation.turns)
    )
    return f"[{','.join(records)}]"


def saved_html(conversation: Conversation, threshold: float) -> str:
    """The conversation as one page, with its maps drawn in and no links to this server."""
    turns = []
    for turn in list(conversation.turns):
        step = turn.step
        cards = [
            card(verdict, False, Markup(maps.svg(verdict, state.records)) if maps.is_map(verdict) else "")
            for state, verdict in _gated(turn, threshold)
        ]
        turns.append(render("turn.html", asked=_asked(turn), step=step, cards=cards, query="", repeat=""))
    body = render("saved.html", threshold=threshold, cut=cut_notice(conversation), turns=turns)
    return page(Text("page.conversation.title"), body, "chat.css")


def _gated(turn: Turn, threshold: float) -> Iterator[tuple[CardState, Verdict]]:
    for state in [] if turn.step else turn.cards:
        yield state, gate(state.assessment, threshold)


def _asked(turn: Turn) -> str:
    message = turn.message if len(turn.message) <= LONGEST_MESSAGE else f"{turn.message[:200]}…"
    return str(Text("page.turn.table", name=message)) if turn.is_table else message.strip()


def _query(turn: Turn, threshold: float) -> str:
    """The query string of a link that asks the turn again, if one can."""
    sign = "%" if 0 < threshold < 0.01 else ""  # Without it, "0.5" would be taken for a half.
    query = {"q": turn.link_messages, "threshold": f"{threshold * 100:g}{sign}"}
    return urlencode(query, doseq=True) if turn.link_messages else ""
