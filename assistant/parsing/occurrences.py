"""Claims about a taxon in a place: whether it is there, how it came there, and whether it once was."""

from dataclasses import replace

from assistant.claims import Aspect, Claim, Clarification, OccurrenceClaim, OpenClaim, is_native_only
from assistant.parsing.clauses import Clause
from assistant.parsing.context import NO_PLACE, NO_TAXON, Context
from assistant.parsing.english import ASPECTS, GRAMMAR, WORDS
from assistant.parsing.groups import groups_in
from assistant.parsing.message import Slot
from assistant.parsing.vetting import doubted, vetted
from retrieval.library import Library
from retrieval.normalization import fold

PAST = {"did", "was", "were", "has", "have", "been", "be", "ever"}
"""Words that only carry the tense of "was it introduced?" and "did it use to live there?"."""
QUESTION_WORDS = {
    "how",
    "what",
    "whats",
    "when",
    "where",
    "which",
    "who",
    "why",
    "will",
    "would",
    "could",
    "might",
}


def origins_in(clause: Clause, context: Context, library: Library) -> list[Claim]:
    """The vetted claims of a clause that asks only of a pair's origin or history, or else none."""
    asks = next((name for name, pattern in ASPECTS.items() if pattern.search(" ".join(clause.words))), None)
    if asks is None:
        return []
    rest = clause.without(ASPECTS[asks])
    words, taxa, places = set(rest.words) - set(Slot), rest.names(Slot.TAXON), rest.names(Slot.PLACE)
    left = [said for said in rest.beyond_presence if not set(fold(said).split()) <= PAST]
    # "Is it extinct?" is about the whole world, whatever place was named before.
    leans = rest.has("here") or (not taxa and asks in ("origin", "invasive", "introduced"))
    is_of_a_pair = (taxa or (context.taxa and rest.has("pronouns"))) and (
        places or (context.places and leans)
    )
    if not is_of_a_pair or left or words - GRAMMAR or words & QUESTION_WORDS or rest.says("native"):
        return []
    if asks == "former" and rest.says("negated"):
        return []
    aspect = Aspect.PRESENCE if asks == "introduced" else Aspect(asks)
    asked = OccurrenceClaim(introduced_only=asks == "introduced", aspect=aspect, negated=rest.says("negated"))
    return list(map(vetted, _of_each_pair(asked, rest, context, library)))


def occurrences_in(clause: Clause, context: Context, library: Library) -> list[Claim]:
    """The vetted claims of a clause about presence. "What about Peru?" asks whatever was asked before."""
    follows = not (clause.names(Slot.TAXON) and clause.names(Slot.PLACE)) and not clause.has("presence")
    native = clause.says("native") or (follows and any(map(is_native_only, context.claims)))
    asked = OccurrenceClaim(native_only=native, negated=clause.says("negated"))
    last = context.claims[-1].request if context.claims else None
    if follows and isinstance(last, OccurrenceClaim) and not clause.says("question_of_presence"):
        asked = replace(asked, introduced_only=last.introduced_only, aspect=last.aspect)
    # "Are there trees in Iceland?" and "do lions live in forests?" are not about what went before.
    if (set(clause.words) & WORDS["ordinary"]) - GRAMMAR and not clause.says("refers_back"):
        context = Context()
    claims = _of_each_pair(asked, clause, context, library)
    if clause.beyond_presence or clause.says_more_than_presence():
        return [doubted(claim, clause.beyond_presence) for claim in claims]
    # After "are they deadly in Peru?", "what about Chile?" does not ask whether they live there.
    if follows and any(map(_asks_more_of_a_place, context.claims)):
        return [doubted(claim, ()) for claim in claims]
    return list(map(vetted, claims))


def _of_each_pair(asked: OccurrenceClaim, clause: Clause, context: Context, library: Library) -> list[Claim]:
    groups = iter(groups_in(clause, library))
    entities = [replace(e, name=next(groups)) if e.slot is Slot.TAXON else e for e in clause.entities]
    clause = replace(clause, entities=entities)
    taxa = clause.names(Slot.TAXON)
    if clause.says("guess"):  # "Could the bird that I saw in Ohio be a tanager?" asks only about tanagers.
        taxa = taxa[-1:]
    pairs = clause.pairs() or [
        (taxon, place)
        for taxon in taxa or context.taxa or [NO_TAXON]
        for place in clause.names(Slot.PLACE) or context.places or [NO_PLACE]
    ]
    return [replace(asked, taxon_name=taxon, place_name=place) for taxon, place in pairs]


def _asks_more_of_a_place(claim: Claim) -> bool:
    if isinstance(claim, Clarification):
        return claim.doubt is not None
    return isinstance(claim, OpenClaim) and bool(claim.question.places)
