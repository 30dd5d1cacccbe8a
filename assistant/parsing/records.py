"""Questions that records answer: how many there are, and when the latest was made."""

from assistant.claims import Claim, RecordsClaim
from assistant.parsing.clauses import Clause
from assistant.parsing.context import NO_TAXON, Context
from assistant.parsing.english import GRAMMAR, WORDS
from assistant.parsing.message import Slot
from assistant.parsing.questions import question
from assistant.parsing.vetting import vetted
from retrieval.library import Library
from retrieval.resolution import Found

UNCOUNTED = {"native", "natives", "indigenous", "not", "no", "before", "after", "extinct", "absent"}
"""Plain words that would narrow a count in a way that no source does."""


def records_in(clause: Clause, context: Context, library: Library) -> list[Claim]:
    """The clause's vetted claims about records. There are none if it asks more, as with "in 1990"."""
    last = context.claims[-1].request if context.claims else None
    earlier = last if isinstance(last, RecordsClaim) and clause.says("echo") and clause.entities else None
    latest = clause.says("last_record") or bool(
        earlier and earlier.latest and not clause.says("record_count")
    )
    words = set(clause.words) - set(Slot)
    if (
        not (latest or earlier or clause.says("record_count"))
        or words - GRAMMAR - WORDS["holding"]
        or words & UNCOUNTED
    ):
        return []
    taxa, places = clause.names(Slot.TAXON), clause.names(Slot.PLACE)
    if not places and "anywhere" not in words and (not taxa or earlier or clause.says("refers_back")):
        places = context.places
    claims: list[Claim] = []
    for name in taxa or context.taxa or [NO_TAXON]:
        for place in places or [None]:
            is_for_page = (
                clause.says("last_record")
                and isinstance(name, Found)
                and (place is None or clause.names(Slot.PLACE))
            )
            asked = question(clause, name, "", library) if is_for_page else None
            claims.append(vetted(RecordsClaim(name, place, latest=latest, question=asked)))
    return claims
