"""From a message, and what was said before it, to claims."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from contextlib import suppress

from assistant.claims import Claim, Kind
from assistant.parsing import safety
from assistant.parsing.claim_builder import claims_in
from assistant.parsing.clauses import Clause, read_clauses
from assistant.parsing.context import Context
from assistant.parsing.message import Slot
from assistant.parsing.replies import settle
from assistant.wording import SAY
from measures.screening.screening import EMERGENCIES, FOR_EXPERTS, Concern, screen
from retrieval.errors import UnusableInputError
from retrieval.library import Library

LONGEST_MESSAGE = 1000
MOST_CLAIMS, REMEMBERED_TURNS = 12, 20
SURELY_SPANISH, FULL_QUESTION = 0.9, 5
"""A Latin name alone may seem Spanish. A Spanish message of fewer words than this leans on the last turn."""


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
    screening = screen(message)
    concern, language = screening.concern, screening.language
    if concern in EMERGENCIES or (concern in FOR_EXPERTS and screening.spanish > SURELY_SPANISH):
        return [safety.advice(concern, language)]
    if concern not in FOR_EXPERTS and (settled := settle(message, context.claims, library)):
        return settled
    if screening.spanish > SURELY_SPANISH:
        earlier = (
            context.claims[-1].concern if context.claims and len(message.split()) < FULL_QUESTION else None
        )
        return [
            safety.advice(earlier, "es")
            if earlier
            else Claim(Kind.OFF_TOPIC, refusal=SAY["refusals"]["language"])
        ]
    claims: list[Claim] = []
    every = read_clauses(message, screening.qualifiers, library)
    clauses = [clause for clause in every if clause.entities or not clause.says("instruction")]
    lead_in = ""
    for position, (clause, needed) in enumerate(
        zip(clauses, safety.concerns(screening, clauses), strict=True)
    ):
        if not needed and _sets_the_scene(clause, clauses[position + 1 :]):
            taxon, place = next(iter(clause.subjects()), None), next(iter(clause.names(Slot.PLACE)), None)
            context = context.after([Claim(Kind.OCCURRENCE, taxon, place)])
            lead_in = f"{clause.text}. " if taxon and not clause.says("instruction") else ""
            continue
        if needed := needed or safety.continued(clause, context):
            found = [safety.advice(needed, language, clause.subjects() or context.taxa)]
        else:
            found = claims_in(clause, context, lead_in, concern is Concern.HARM, library)
        claims += [
            claim for claim in found if not (claim.concern and claim.concern in (c.concern for c in claims))
        ]
        context, lead_in = context.after(found), ""
    if concern in FOR_EXPERTS and not any(claim.concern for claim in claims):
        claims = [safety.advice(concern, language)]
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


def _sets_the_scene(clause: Clause, later: Sequence[Clause]) -> bool:
    """As in "I live in Ohio. Are there bears?", and in "The okapi lives in Congo. What does it eat?"."""
    if clause.says("question") or clause.to_confirm or clause.riddle:
        return False
    if not all(clause.names(slot) for slot in Slot) and any(other.entities for other in later):
        return not (clause.asked and clause.says("open"))
    following = next((other for other in later if other.is_question), None)
    return not clause.asked and following is not None and (following.says("open") or following.to_confirm)
