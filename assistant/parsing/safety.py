"""Messages that get advice in place of an answer: emergencies, and questions for an expert on the spot."""

from collections.abc import Sequence

from assistant.claims import Claim, SafetyReferral, TaxonName
from assistant.parsing.clauses import Clause
from assistant.parsing.context import Context
from assistant.parsing.message import Slot
from measures.screening.screening import EMERGENCIES, FOR_EXPERTS, Concern, Screening, screen
from retrieval.resolution import Found


def referral(concern: Concern, language: str, names: Sequence[TaxonName] = ()) -> Claim:
    """Advice on a concern. If one of `names` is a known taxon, its card links to that page."""
    known = next((name for name in names if isinstance(name, Found)), None)
    return SafetyReferral(known, concern=concern, language=language)


def concerns(whole: Screening, clauses: Sequence[Clause]) -> list[Concern | None]:
    """What each clause needs an expert for. If only the message as a whole shows it, all of them do."""
    needed = whole.concern if whole.concern in FOR_EXPERTS else None
    if len(clauses) < 2:
        return [needed] * len(clauses)
    own = [screen(clause.text).concern if needed or clause.is_question else None for clause in clauses]
    found = [concern if concern in FOR_EXPERTS else None for concern in own]
    return found if any(found) else [needed] * len(clauses)


def continued(clause: Clause, context: Context) -> Concern | None:
    """The concern of the last turn, if this clause only asks the same again: "what about death caps?"."""
    concern = context.concern
    if concern is None or any(
        map(clause.says, ("thanks", "greeting", "brief", "list", "range", "elsewhere"))
    ):
        return None
    if clause.says("echo"):
        return concern
    stands_alone = clause.says("question") or (clause.names(Slot.TAXON) and clause.names(Slot.PLACE))
    # After an emergency, "is that bad?" is about the emergency.
    return concern if not stands_alone or (concern in EMERGENCIES and not clause.entities) else None
