"""What kind of thing a clause asks."""

from assistant.claims import Kind
from assistant.parsing.clauses import Clause
from assistant.parsing.context import Context
from assistant.parsing.english import PATTERNS
from assistant.parsing.message import Slot


def kind_of(clause: Clause, context: Context) -> Kind:
    """The kind of request. A qualifier, as in "where do they breed?", makes a question of range open."""
    kind = _unqualified(clause, context)
    if kind is Kind.OCCURRENCE and (PATTERNS["inverted"].match(clause.text) or clause.to_confirm):
        return Kind.OPEN if clause.beyond_presence else kind
    return Kind.OPEN if clause.qualifiers and kind is Kind.RANGE else kind


def _unqualified(clause: Clause, context: Context) -> Kind:
    taxa, places, refers = clause.names(Slot.TAXON), clause.names(Slot.PLACE), clause.has("pronouns")
    if clause.says("elsewhere") and not (places and taxa and clause.has("presence")):
        return Kind.OFF_TOPIC
    if clause.riddle:
        return Kind.OPEN if taxa or clause.says("nature") else Kind.OFF_TOPIC
    if clause.says("brief") and (clause.entities or (context.taxa and refers)):
        return Kind.BRIEF
    if (clause.says("list") and (places or clause.says("to_list"))) or (
        clause.says("which_ones") and context.places
    ):
        return Kind.LIST
    about_life = taxa or clause.says("nature") or (context.taxa and (refers or clause.has("ordinary")))
    if clause.says("range") or (clause.says("range_alone") and not places):
        if taxa or (context.taxa and not clause.says("nature")) or clause.says("about_it"):
            return Kind.RANGE
        return Kind.OPEN if about_life else Kind.OFF_TOPIC
    if not clause.says("open") or clause.says("native_or_not"):
        if places:
            asked = taxa or context.taxa or refers or clause.has("presence")
            return Kind.OCCURRENCE if asked else Kind.OFF_TOPIC
        only_names = not clause.has("presence") and bool(context.places)
        if (
            (taxa or refers)
            and clause.is_plain
            and not (clause.says("habitat") or clause.says("membership"))
            and (clause.has("living") or clause.has("here") or (taxa and only_names))
        ):
            return Kind.OCCURRENCE
    asks = clause.is_question or clause.says("nature")
    return Kind.OPEN if (about_life and (taxa or asks)) or clause.says("about_it") else Kind.OFF_TOPIC
