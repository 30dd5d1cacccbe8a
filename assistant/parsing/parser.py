"""From a message, and what was said before it, to claims."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress

from assistant.claims import Claim, Refusal, SafetyReferral
from assistant.parsing import safety
from assistant.parsing.claim_builder import claims_in
from assistant.parsing.clauses import Clause, split_clauses
from assistant.parsing.context import Context
from assistant.parsing.message import Slot
from assistant.parsing.replies import settle
from measures.screening.screening import EMERGENCIES, FOR_EXPERTS, Concern, Screening, screen
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.text import Text

LONGEST_MESSAGE = 1000
MOST_CLAIMS, REMEMBERED_TURNS = 12, 20
SURELY_SPANISH = 0.9
"""The chance of Spanish above which a message is not parsed. A Latin name alone may seem Spanish."""
FULL_QUESTION = 5
"""A Spanish message of fewer words than this is taken to go on from the last turn."""
OFF_TOPIC, NOT_ENGLISH = Text("refusals.off_topic"), Text("refusals.language")


def checked_message(message: str) -> str:
    """The message in normal form. An empty or overlong one cannot be used."""
    if len(message) > LONGEST_MESSAGE:
        raise UnusableInputError(Text("refusals.long", count=len(message), limit=LONGEST_MESSAGE))
    message = unicodedata.normalize("NFC", message.encode(errors="replace").decode()).strip()
    if not message:
        raise UnusableInputError(Text("refusals.empty"))
    return message


def parse(message: str, context: Context, library: Library) -> list[Claim]:
    """At least one claim. Safety comes first, then a reply to a question back, and then new requests."""
    message = checked_message(message)
    screening = screen(message)
    concern, is_spanish = screening.concern, screening.spanish > SURELY_SPANISH
    if concern in EMERGENCIES or (concern in FOR_EXPERTS and is_spanish):
        return [safety.referral(concern, screening.language)]
    if concern not in FOR_EXPERTS and (settled := settle(message, context.claims, library)):
        return settled
    if is_spanish and context.concern and len(message.split()) < FULL_QUESTION:
        return [safety.referral(context.concern, "es")]
    if is_spanish:
        return [Refusal(why=NOT_ENGLISH)]

    clauses = split_clauses(message, screening.qualifiers, library)
    clauses = [clause for clause in clauses if clause.entities or not clause.says("instruction")]
    claims = _claims(clauses, screening, context, library)
    if concern in FOR_EXPERTS and not any(isinstance(claim, SafetyReferral) for claim in claims):
        return [safety.referral(concern, screening.language)]
    if len(claims) > MOST_CLAIMS:
        raise UnusableInputError(Text("refusals.many", count=len(claims), limit=MOST_CLAIMS))
    courtesies = (
        Text(f"courtesies.{key}") for key in ("greeting", "thanks") if any(c.says(key) for c in clauses)
    )
    return claims or [Refusal(why=next(courtesies, OFF_TOPIC))]


def context_after(history: Sequence[str], library: Library) -> Context:
    """The context that a user's earlier messages leave."""
    context = Context()
    for earlier in history[-REMEMBERED_TURNS:]:
        with suppress(UnusableInputError):
            context = context.after(parse(earlier, context, library))
    return context


def _claims(
    clauses: Sequence[Clause], screening: Screening, context: Context, library: Library
) -> list[Claim]:
    """The distinct claims of all clauses. Each clause is the context of the next."""
    claims: dict[Claim | Concern, Claim] = {}
    lead_in, concerns = "", safety.concerns(screening, clauses)
    for position, (clause, concern) in enumerate(zip(clauses, concerns, strict=True)):
        if not concern and _sets_the_scene(clause, clauses[position + 1 :]):
            taxon, place = next(iter(clause.subjects()), None), next(iter(clause.names(Slot.PLACE)), None)
            context = context.after([Claim(taxon, place)])
            lead_in = f"{clause.text}. " if taxon and not clause.says("instruction") else ""
            continue
        if concern := concern or safety.continued(clause, context):
            found = [safety.referral(concern, screening.language, clause.subjects() or context.taxa)]
        else:
            found = claims_in(clause, context, lead_in, screening.concern is Concern.HARM, library)
        for claim in found:
            claims.setdefault(concern or claim, claim)  # The same advice is given once.
        context, lead_in = context.after(found), ""
    return list(claims.values())


def _sets_the_scene(clause: Clause, later: Sequence[Clause]) -> bool:
    """Whether a clause asks nothing itself, as the first of "I live in Ohio. Are there bears?" does not."""
    if clause.says("question") or clause.to_confirm or clause.riddle:
        return False
    if not all(clause.names(slot) for slot in Slot) and any(other.entities for other in later):
        return not (clause.asked and clause.says("open"))
    following = next((other for other in later if other.is_question), None)
    return not clause.asked and following is not None and (following.says("open") or following.to_confirm)
