"""From one clause to its claims."""

from dataclasses import replace

from assistant.claims import (
    Claim,
    Kind,
    MapClaim,
    OpenClaim,
    PlaceName,
    TaxonName,
    open_question,
)
from assistant.parsing.clauses import Clause
from assistant.parsing.context import NO_TAXON, Context
from assistant.parsing.intent import kind_of
from assistant.parsing.message import Slot
from assistant.parsing.occurrences import occurrences_in, origins_in
from assistant.parsing.questions import about, meanings, question
from assistant.parsing.records import records_in
from assistant.parsing.selections import selections_in
from assistant.parsing.vetting import vetted
from measures.open_qa.question import Question
from retrieval.library import Library
from retrieval.resolution import Found, Unresolved
from retrieval.text import Text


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
    for reader in (records_in, selections_in, origins_in):
        if claims := reader(clause, context, library):
            return claims
    if kind is Kind.OCCURRENCE:
        return occurrences_in(clause, context, library)
    if kind is Kind.OFF_TOPIC or clause.says("instruction"):
        return []

    taxa = clause.subjects() if kind is Kind.OPEN else clause.subjects() or clause.names(Slot.TAXON)[:1]
    if clause.names(Slot.TAXON) or clause.riddle:
        lead_in = ""
    elif clause.has("pronouns") or not clause.says("nature"):
        # An everyday group has no page of its own, so it is searched for by the user's word.
        taxa = list(map(_as_searched, context.taxa)) or ([NO_TAXON] if clause.says("about_it") else [])
    place = next(iter(clause.names(Slot.PLACE)), None)
    return [asking(kind, name, place, question(clause, name, lead_in, library)) for name in taxa or [None]]


def _as_searched(name: TaxonName) -> TaxonName:
    if isinstance(name, Found) and name.is_informal:
        return Unresolved(name.written, Text("names.which", name=name.written))
    return name


def _is_loose(name: TaxonName | None, library: Library) -> bool:
    """Unknown names and those like "zebra" are searched for. One with unrelated meanings is asked about."""
    if not isinstance(name, Unresolved) or name == NO_TAXON:
        return False
    return not name.ambiguous or bool(meanings(name, library))
