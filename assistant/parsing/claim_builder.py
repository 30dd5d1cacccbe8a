"""From one clause to its claims."""

from __future__ import annotations

from dataclasses import replace

from assistant.claims import Claim, Kind, PlaceName, TaxonName
from assistant.parsing.clauses import Clause
from assistant.parsing.context import NO_PLACE, NO_TAXON, Context
from assistant.parsing.english import GRAMMAR, WORDS
from assistant.parsing.intent import kind_of
from assistant.parsing.message import Slot
from assistant.parsing.qualifiers import doubted, living
from assistant.parsing.questions import about, question, readings
from assistant.planning import MOST_MEMBERS, is_listable
from assistant.wording import SAY, listing
from measures.open_qa.question import Question
from retrieval.documents.passages import subject_of
from retrieval.library import Library
from retrieval.resolution import Unresolved


def claims_in(clause: Clause, context: Context, lead_in: str, harm: bool, library: Library) -> list[Claim]:
    """`harm` says that the message asks whether something is dangerous."""
    claims = map(living, _claims(clause, context, lead_in, library))
    return [replace(c, question=replace(c.question, harm=True)) if harm and c.question else c for c in claims]


def _claims(clause: Clause, context: Context, lead_in: str, library: Library) -> list[Claim]:
    kind = kind_of(clause, context)
    if "it" in clause.words and len(context.taxa) > 1:  # Of several, "it" is the last.
        context = Context(
            tuple(c for c in context.claims if context.taxa[-1] in (c.taxon_name, c.loose_name))
        )
    if (earlier := context.open_claim) and earlier.question and clause.says("what_about"):
        asked = earlier.question
        return [_open(earlier.asked, n, None, about(asked, n, library), library) for n in clause.subjects()]
    if kind in (Kind.LIST, Kind.BRIEF):
        claims = _collections(kind, clause, context)
        return [doubted(claims[0], clause.qualifiers)] if clause.qualifiers else claims
    if kind is Kind.OCCURRENCE:
        return _occurrences(clause, context)
    if kind is Kind.OFF_TOPIC or clause.says("instruction"):
        return []

    taxa = clause.subjects() if kind is Kind.OPEN else clause.subjects() or clause.names(Slot.TAXON)[:1]
    borrows = not (clause.names(Slot.TAXON) or clause.riddle)
    if borrows and (clause.has("pronouns") or not clause.says("nature")):
        taxa = context.taxa or ([NO_TAXON] if clause.says("about_it") else [])
    place = next(iter(clause.names(Slot.PLACE)), None) if kind is not Kind.OPEN else None
    return [
        _open(kind, name, place, question(clause, name, lead_in * borrows, library), library)
        for name in taxa or [None]
    ]


def _open(
    kind: Kind, name: TaxonName | None, place: PlaceName | None, asked: Question, library: Library
) -> Claim:
    """An unknown or loose name is looked for in the pages. One with unrelated meanings is asked about."""
    claim = Claim(kind, name, place, question=asked)
    if not isinstance(name, Unresolved) or name == NO_TAXON:
        return claim
    unclear = name.ambiguous and not (kind is Kind.OPEN and readings(name, library))
    unclear |= kind is Kind.RANGE  # A map needs one taxon.
    return claim if unclear else replace(claim, taxon_name=None, loose_name=name)


def _collections(kind: Kind, clause: Clause, context: Context) -> list[Claim]:
    """Lists, or a brief. Several taxa make one brief, as a table of them would."""
    taxa, places = clause.names(Slot.TAXON), clause.names(Slot.PLACE)
    if not clause.entities or (not taxa and clause.has("pronouns")):
        taxa, places = context.taxa, places or (context.places if kind is Kind.LIST else [])
    if kind is Kind.BRIEF:
        rows = [Claim(Kind.OCCURRENCE, taxon, place) for taxon in taxa for place in places or [None]]
        if len(rows) < 2 or any(row.unresolved for row in rows):
            first = next(
                (row for row in rows if row.unresolved), rows[0] if rows else Claim(kind, None, places[0])
            )
            return [replace(first, asked=kind)]
        title = listing([subject_of(row.taxon) for row in rows if row.taxon], others="other species")
        return [Claim(kind, None, places[0] if len(places) == 1 else None, title=title, rows=tuple(rows))]
    return [
        _listable(Claim(kind, taxon, place, clause.says("native")))
        for taxon in taxa or [Unresolved("", SAY["lists"]["which"], tuple(SAY["lists"]["examples"]))]
        for place in places or context.places or [NO_PLACE]
    ]


def _listable(claim: Claim) -> Claim:
    if claim.taxon is None or is_listable(claim.taxon):
        return claim
    facts = {"group": claim.taxon.name, "count": claim.taxon.species, "limit": MOST_MEMBERS}
    return replace(claim, refusal=SAY["lists"]["too_large"].format(**facts))


def _occurrences(clause: Clause, context: Context) -> list[Claim]:
    taxa, places = clause.names(Slot.TAXON), clause.names(Slot.PLACE)
    if clause.says("guess"):  # "Could the bird that I saw in Ohio be a tanager?" asks only about tanagers.
        taxa = taxa[-1:]
    follows = not (taxa and places) and not clause.has("presence")
    native = clause.says("native") or (follows and any(claim.native_only for claim in context.claims))
    # "Are there trees in Iceland?" and "do lions live in forests?" are not about what went before.
    if (set(clause.words) & WORDS["ordinary"]) - GRAMMAR and not clause.says("refers_back"):
        context = Context()
    pairs = clause.pairs() or [
        (taxon, place)
        for taxon in taxa or context.taxa or [NO_TAXON]
        for place in places or context.places or [NO_PLACE]
    ]
    claims = [Claim(Kind.OCCURRENCE, taxon, place, native, clause.says("negated")) for taxon, place in pairs]
    if clause.beyond_presence or clause.says_more_than_presence():
        return [doubted(claim, clause.beyond_presence) for claim in claims]
    # After "are they deadly in Peru?", "what about Chile?" does not ask whether they live there.
    if follows and any(
        claim.doubt or (claim.kind is Kind.OPEN and claim.question and claim.question.places)
        for claim in context.claims
    ):
        return [doubted(claim, ()) for claim in claims]
    return claims
