"""From one clause to its claims."""

from dataclasses import replace

from assistant.claims import (
    BriefClaim,
    Claim,
    Clarification,
    Kind,
    ListClaim,
    MapClaim,
    OccurrenceClaim,
    OpenClaim,
    PlaceName,
    TaxonName,
    is_native_only,
    open_question,
)
from assistant.parsing.clauses import Clause
from assistant.parsing.context import NO_PLACE, NO_TAXON, Context
from assistant.parsing.english import GRAMMAR, WORDS
from assistant.parsing.intent import kind_of
from assistant.parsing.message import Slot
from assistant.parsing.questions import about, meanings, question
from assistant.parsing.vetting import doubted, vetted
from measures.open_qa.question import Question
from retrieval.documents.passages import subject_of
from retrieval.library import Library
from retrieval.resolution import Unresolved
from retrieval.text import Text, first_few

NO_GROUP = Unresolved("", Text("questions.group"), ("mammals", "birds", "amphibians"))
MOST_IN_TITLE = 10


def claims_in(clause: Clause, context: Context, lead_in: str, harm: bool, library: Library) -> list[Claim]:
    """The vetted claims of a clause.

    `lead_in` is a statement just before it, which a question may lean on. `harm` says that the message asks
    whether something is dangerous.
    """

    def asking(kind: Kind, name: TaxonName | None, place: PlaceName | None, asked: Question) -> Claim:
        asked = replace(asked, harm=asked.harm or harm)
        if kind is Kind.RANGE:
            return vetted(MapClaim(name, place, question=asked))
        return vetted(OpenClaim(name, question=asked, is_loose=_is_loose(name, library)))

    kind = kind_of(clause, context)
    if "it" in clause.words and len(context.taxa) > 1:  # Of several, "it" is the last.
        context = Context(tuple(claim for claim in context.claims if claim.taxon_name == context.taxa[-1]))
    earlier = open_question(context.claims[-1]) if context.claims else None
    if earlier and earlier.name and clause.says("what_about"):
        kind = context.claims[-1].request.kind
        return [asking(kind, name, None, about(earlier, name, library)) for name in clause.subjects()]
    if kind in (Kind.LIST, Kind.BRIEF):
        claims = _lists(clause, context) if kind is Kind.LIST else [_brief(clause, context)]
        return [doubted(claims[0], clause.qualifiers)] if clause.qualifiers else list(map(vetted, claims))
    if kind is Kind.OCCURRENCE:
        return _occurrences(clause, context)
    if kind is Kind.OFF_TOPIC or clause.says("instruction"):
        return []

    taxa = clause.subjects() if kind is Kind.OPEN else clause.subjects() or clause.names(Slot.TAXON)[:1]
    if clause.names(Slot.TAXON) or clause.riddle:
        lead_in = ""
    elif clause.has("pronouns") or not clause.says("nature"):
        taxa = context.taxa or ([NO_TAXON] if clause.says("about_it") else [])
    place = next(iter(clause.names(Slot.PLACE)), None)
    return [asking(kind, name, place, question(clause, name, lead_in, library)) for name in taxa or [None]]


def _is_loose(name: TaxonName | None, library: Library) -> bool:
    """Unknown names and those like "zebra" are searched for. One with unrelated meanings is asked about."""
    if not isinstance(name, Unresolved) or name == NO_TAXON:
        return False
    return not name.ambiguous or bool(meanings(name, library))


def _leans_on_context(clause: Clause) -> bool:
    return not clause.entities or (not clause.names(Slot.TAXON) and clause.has("pronouns"))


def _lists(clause: Clause, context: Context) -> list[Claim]:
    taxa = context.taxa if _leans_on_context(clause) else clause.names(Slot.TAXON)
    return [
        ListClaim(taxon, place, native_only=clause.says("native"))
        for taxon in taxa or [NO_GROUP]
        for place in clause.names(Slot.PLACE) or context.places or [NO_PLACE]
    ]


def _brief(clause: Clause, context: Context) -> BriefClaim:
    """Several taxa or places make one brief, as a table of them would."""
    taxa = context.taxa if _leans_on_context(clause) else clause.names(Slot.TAXON)
    places = clause.names(Slot.PLACE)
    rows = [Claim(taxon, place) for taxon in taxa for place in places or [None]] or [Claim(None, places[0])]
    first = next((row for row in rows if row.unresolved), rows[0])
    if len(rows) == 1 or first.unresolved:
        return BriefClaim(first.taxon_name, first.place_name)
    names = first_few(
        (subject_of(row.taxon) for row in rows if row.taxon), MOST_IN_TITLE, "general.other_species"
    )
    title = Text("briefs.title.several", names=names)
    return BriefClaim(None, places[0] if len(places) == 1 else None, title=title, rows=tuple(rows))


def _occurrences(clause: Clause, context: Context) -> list[Claim]:
    taxa, places = clause.names(Slot.TAXON), clause.names(Slot.PLACE)
    if clause.says("guess"):  # "Could the bird that I saw in Ohio be a tanager?" asks only about tanagers.
        taxa = taxa[-1:]
    follows = not (taxa and places) and not clause.has("presence")
    native = clause.says("native") or (follows and any(map(is_native_only, context.claims)))
    # "Are there trees in Iceland?" and "do lions live in forests?" are not about what went before.
    if (set(clause.words) & WORDS["ordinary"]) - GRAMMAR and not clause.says("refers_back"):
        context = Context()
    pairs = clause.pairs() or [
        (taxon, place)
        for taxon in taxa or context.taxa or [NO_TAXON]
        for place in places or context.places or [NO_PLACE]
    ]
    claims = [OccurrenceClaim(*pair, native_only=native, negated=clause.says("negated")) for pair in pairs]
    if clause.beyond_presence or clause.says_more_than_presence():
        return [doubted(claim, clause.beyond_presence) for claim in claims]
    # After "are they deadly in Peru?", "what about Chile?" does not ask whether they live there.
    if follows and any(map(_asks_more_of_a_place, context.claims)):
        return [doubted(claim, ()) for claim in claims]
    return list(map(vetted, claims))


def _asks_more_of_a_place(claim: Claim) -> bool:
    if isinstance(claim, Clarification):
        return claim.doubt is not None
    return isinstance(claim, OpenClaim) and bool(claim.question.places)
