"""Claims for the species of a place: lists and briefs, with their filters."""

from dataclasses import replace

from assistant.claims import BriefClaim, Claim, Filters, Kind, ListClaim, PlaceName, TaxonName
from assistant.parsing.clauses import Clause
from assistant.parsing.context import NO_PLACE, Context
from assistant.parsing.english import GRAMMAR, WORDS
from assistant.parsing.filters import MARK, combined, take_filters, unmarked
from assistant.parsing.groups import GROUP_WORDS, animals_in, groups_in
from assistant.parsing.intent import kind_of
from assistant.parsing.message import Slot
from assistant.parsing.vetting import doubted, vetted
from retrieval.documents.passages import subject_of
from retrieval.library import Library
from retrieval.normalization import fold
from retrieval.resolution import Found, Unresolved
from retrieval.text import Text, first_few

NO_GROUP = Unresolved("", Text("questions.group"), ("mammals", "birds", "amphibians"))
MOST_IN_TITLE = 10
NOUNS = GROUP_WORDS | WORDS["any_life"] | {"animals"}
LISTING = GRAMMAR | NOUNS | {"list", "name", "give", "listed", "considered"}
"""All that a request for a list may hold besides its names and filters."""


def selections_in(clause: Clause, context: Context, library: Library) -> list[Claim]:
    """The clause's vetted lists or briefs. There are none if it asks for something else."""
    filters, marked = take_filters(clause)
    plain = unmarked(marked)
    last = context.claims[-1].request if context.claims else None
    earlier = last if isinstance(last, ListClaim) else None
    goes_on = earlier is not None and _goes_on(plain, filters)
    kind = (
        Kind.LIST
        if goes_on or _asks_for_members(marked, plain, filters, context)
        else kind_of(plain, context)
    )
    if kind not in (Kind.LIST, Kind.BRIEF):
        return []

    taxa = plain.names(Slot.TAXON)
    if kind is Kind.LIST or plain.names(Slot.PLACE):
        taxa = groups_in(plain, library, to_list=True) or (animals_in(plain, library) if filters else [])
    if not taxa and (goes_on or not plain.entities or plain.has("pronouns")):
        taxa = context.taxa
    if earlier and goes_on:
        # "Which of these" narrows the last list. "What about endemic ones?" starts from the whole group.
        filters = filters if filters and plain.says("echo") else combined(earlier.filters, filters)
    places = plain.names(Slot.PLACE)
    left = tuple(said for said in plain.qualifiers if not set(fold(said).split()) <= NOUNS)
    claims: list[Claim]
    if kind is Kind.BRIEF:
        if filters and not (
            places and all(map(_may_be_group, taxa))
        ):  # There are no members to choose among.
            filters, left = Filters(), clause.qualifiers or _filter_words(clause, marked)
        claims = _briefs(taxa, places, filters)
    else:
        unnamed: list[TaxonName | None] = [None if replace(filters, native=False, not_in=()) else NO_GROUP]
        places = places or context.places or [NO_PLACE]
        claims = [ListClaim(taxon, place, filters=filters) for taxon in taxa or unnamed for place in places]
    return [doubted(claims[0], left)] if left else list(map(vetted, claims))


def _goes_on(plain: Clause, filters: Filters) -> bool:
    """Whether a clause after a list asks for another: "and in Peru?", "which of these are endemic?"."""
    is_one_change = len({entity.slot for entity in plain.entities}) == 1
    only_names = is_one_change and not (plain.has("presence") or plain.says("question") or plain.says("list"))
    narrows = filters and plain.has("pronouns") and not plain.entities and "it" not in plain.words
    if not all(map(_may_be_group, plain.names(Slot.TAXON))):
        return False
    return _is_bare(plain) and bool(plain.says("which_ones") or plain.says("echo") or only_names or narrows)


def _is_bare(plain: Clause) -> bool:
    return all(word in LISTING or word in Slot for word in plain.words)


def _may_be_group(name: TaxonName) -> bool:
    return not isinstance(name, Found) or name.value.is_group


def _filter_words(clause: Clause, marked: Clause) -> tuple[str, ...]:
    return (" ".join(word for word in clause.words if word not in marked.words and word not in Slot),)


def _asks_for_members(marked: Clause, plain: Clause, filters: Filters, context: Context) -> bool:
    """Whether a request that does not say "which" or "list" is for a list: "endangered frogs in Peru"."""
    taxa = plain.names(Slot.TAXON)
    if not (plain.names(Slot.PLACE) and _is_bare(plain) and all(map(_may_be_group, taxa))):
        return False
    if plain.says("range") or plain.says("habitat") or {"why", "when"} & set(plain.words):
        return False
    if not taxa and GROUP_WORDS & set(plain.words) and not (context.taxa and marked.says("said_of_a_taxon")):
        return not plain.says("negated")
    is_narrowed = MARK in marked.words and filters != Filters(native=True)
    picks = "how many" in " ".join(plain.words) or "which" in plain.words
    is_heading = bool(filters.not_in) and plain.words[0] == Slot.TAXON  # "Owls in Peru but not in Chile".
    fits = plain.says("members") and not marked.says("said_of_a_taxon")
    return is_heading or (is_narrowed and fits and (marked.says("attributive") or picks))


def _briefs(taxa: list[TaxonName], places: list[PlaceName], filters: Filters) -> list[Claim]:
    """Several taxa or places make one brief, as a table of them would, unless members are to be chosen."""
    subjects: list[TaxonName | None] = [*taxa] or [None]
    if filters:
        return [BriefClaim(taxon, place, filters=filters) for taxon in subjects for place in places]
    where: list[PlaceName | None] = [*places] or [None]
    rows = [Claim(taxon, place) for taxon in taxa for place in where] or [Claim(None, where[0])]
    first = next((row for row in rows if row.unresolved), rows[0])
    if len(rows) == 1 or first.unresolved:
        return [BriefClaim(first.taxon_name, first.place_name)]
    names = (n.written if n.is_informal else subject_of(n.value) for n in taxa if isinstance(n, Found))
    title = Text("briefs.title.several", names=first_few(names, MOST_IN_TITLE, "general.other_species"))
    return [BriefClaim(None, places[0] if len(places) == 1 else None, title=title, rows=tuple(rows))]
