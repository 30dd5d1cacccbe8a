"""From a message, and what was said before it, to claims."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from contextlib import suppress

from assistant.claims import Claim, Kind
from assistant.reading.claiming import claims_in
from assistant.reading.clauses import Clause, read_clauses
from assistant.reading.context import Context
from assistant.reading.english import GRAMMAR, WORDS
from assistant.reading.message import Slot
from assistant.reading.replies import settle
from assistant.wording import SAY
from measures.answers import care
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.text import fold

LONGEST_MESSAGE = 1000
MOST_CLAIMS, REMEMBERED_TURNS = 12, 20


def checked_message(message: str) -> str:
    if len(message) > LONGEST_MESSAGE:
        raise UnusableInputError(SAY["refusals"]["long"].format(length=len(message), limit=LONGEST_MESSAGE))
    message = unicodedata.normalize("NFC", message.encode(errors="replace").decode()).strip()
    if not message:
        raise UnusableInputError(SAY["refusals"]["empty"])
    return message


def read(message: str, context: Context, library: Library) -> list[Claim]:
    """At least one claim. An empty or overlong message, or one that asks too much, is refused."""
    message = checked_message(message)
    if settled := settle(message, context.claims, library):
        return settled
    if _is_spanish(message):
        return [Claim(Kind.OFF_TOPIC, refusal=SAY["refusals"]["language"])]
    claims: list[Claim] = []
    clauses = [c for c in read_clauses(message, library) if c.spots or not c.says("instruction")]
    lead_in = ""
    for position, clause in enumerate(clauses):
        if _sets_the_scene(clause, clauses[position + 1 :]):
            taxon, place = next(iter(clause.subjects()), None), next(iter(clause.names(Slot.PLACE)), None)
            context = context.after([Claim(Kind.OCCURRENCE, taxon, place)])
            lead_in = f"{clause.text}. " if taxon and not clause.says("instruction") else ""
        else:
            found = claims_in(clause, context, lead_in, library)
            claims += found
            context, lead_in = context.after(found), ""
    claims = list(dict.fromkeys(claims))
    if len(claims) > MOST_CLAIMS:
        raise UnusableInputError(SAY["refusals"]["many"].format(count=len(claims), limit=MOST_CLAIMS))
    courtesy = next((key for key in ("greeting", "thanks") if any(c.says(key) for c in clauses)), "")
    return claims or [Claim(Kind.OFF_TOPIC, refusal=SAY["courtesies"].get(courtesy, ""))]


def context_after(history: Sequence[str], library: Library) -> Context:
    context = Context()
    for earlier in history[-REMEMBERED_TURNS:]:
        with suppress(UnusableInputError):
            context = context.after(read(earlier, context, library))
    return context


def _is_spanish(message: str) -> bool:
    words = fold(message).split()
    spanish, english = (sum(word in listed for word in words) for listed in (WORDS["spanish"], GRAMMAR))
    return "¿" in message or spanish > max(1, english)


def _sets_the_scene(clause: Clause, later: Sequence[Clause]) -> bool:
    """As in "I live in Ohio. Are there bears?", and in "The okapi lives in Congo. What does it eat?"."""
    if clause.says("question") or clause.to_confirm or clause.riddle or care.expert_needed(clause.text):
        return False
    if not all(clause.names(slot) for slot in Slot) and any(other.spots for other in later):
        return not (clause.asked and clause.says("open"))
    following = next((other for other in later if other.asked or other.says("question")), None)
    return not clause.asked and following is not None and (following.says("open") or following.to_confirm)
