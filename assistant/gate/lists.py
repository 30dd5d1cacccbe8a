"""Gating a list: each member by itself, on all that the list claims of it."""

from dataclasses import replace

from assistant.assessment import Assessment, Member, Prediction, SpeciesList, Statement
from assistant.claims import Aspect, ListClaim, OccurrenceClaim, is_introduced_only
from assistant.gate.descriptions import but_not_in, filter_words
from assistant.gate.occurrence import gate_occurrence, invasion
from assistant.gate.pairs import gate_pair
from assistant.gate.source_words import as_statement, having
from assistant.gate.withholding import links, mean_confidence, notes_of, verdict_on, with_checklists, withheld
from assistant.verdict import Cell, Outcome, Verdict
from retrieval.evidence import OccurrenceStatus
from retrieval.text import Text, first_few

MOST_DISPUTED = 5


def gate_list(whole: SpeciesList, threshold: float) -> Verdict:
    """The members that are answered as present are listed, the surest first. The withheld are only named."""
    claim, cells = whole.claim, [_member(cell, threshold) for cell in whole.cells]
    assert isinstance(claim, ListClaim)
    listed = sorted((cell for cell in cells if cell.present), key=lambda cell: -(cell.confidence or 0))
    unsure = [cell for cell in cells if cell.present is None]
    if listed:
        text = _heading(claim, len(listed))
        verdict = verdict_on(whole, threshold, Outcome.ANSWERED, text, confidence=mean_confidence(listed))
        verdict = with_checklists(verdict, listed)
    else:
        # If no member could be assessed at all, as in a sea, the first one says why.
        first = whole.cells[0].here if whole.cells and isinstance(whole.cells[0], Member) else None
        missing = first.missing if first and not isinstance(first, Prediction) else whole.missing
        verdict = withheld(whole, threshold, _why_none(cells), missing=missing)
    notes = list(notes_of(whole))
    if disputed := [Text("briefs.unknown.name", taxon=cell.claim.taxon) for cell in cells if cell.notes]:
        notes.append(
            Text("lists.disputed", names=first_few(disputed, MOST_DISPUTED, "general.other_species"))
        )
    if cells:
        key = (
            "lists.shortlist"
            if whole.is_shortlist
            else "lists.filtered"
            if claim.filters.categories
            else "lists.incomplete"
        )
        absent = len(cells) - len(listed) - len(unsure)
        notes.append(Text(key, withheld=len(unsure), absent=absent, count=len(cells)))
    bases = [cell.basis for cell in listed]
    return replace(
        verdict,
        basis=max(dict.fromkeys(bases), key=bases.count, default=None),
        cells=tuple(listed),
        statements=tuple(map(_statement, listed)),
        withheld=len(unsure),
        unsure=() if whole.is_shortlist else tuple(sorted(unsure, key=_obscurity)),
        notes=tuple(notes),
    )


def gate_member(member: Member, threshold: float) -> Verdict:
    """A species of a brief, which says more of each than a list does."""
    cell = _member(member, threshold)
    if cell.answer is None:
        return withheld(member, threshold)
    further: tuple[Statement, ...] = ()
    if isinstance(member.here, Prediction) and not is_introduced_only(member.claim):
        further = gate_occurrence(member.here, threshold).statements
    shown = {field: getattr(cell, field) for field in ("present", "confidence", "origin", "basis", "sources")}
    notes = (*notes_of(member), *cell.notes)
    return verdict_on(
        member,
        threshold,
        Outcome.ANSWERED,
        cell.answer,
        statements=(*cell.facts, *further),
        notes=notes,
        **shown,
    )


def _member(member: Assessment, threshold: float) -> Cell:
    """A member that meets every filter is present, and one that surely fails any is absent.

    The chance that several answers all hold is at least 1 less the sum of their doubts (Boole's inequality).
    """
    assert isinstance(member, Member) and isinstance(member.claim, OccurrenceClaim)
    here = gate_pair(member.here, threshold)
    if member.claim.aspect is Aspect.INVASIVE and isinstance(member.here, Prediction):
        here = _invader(member.here, here, threshold)
    facts = (*here.facts, *member.facts)
    others = [gate_pair(other, threshold) for other in member.elsewhere]
    notes = tuple(note for cell in (here, *others) for note in cell.notes)
    if here.present is False or any(other.present for other in others):
        return Cell(member.claim, False, None, (), notes=notes)
    figures = [cell.confidence for cell in (here, *others) if cell.confidence is not None]
    bound = round(1 - sum(1 - figure for figure in figures), 4)
    if any(cell.present is None for cell in (here, *others)) or max(bound, 0) < threshold:
        return Cell(member.claim, None, None, links(member.here.sources), notes=notes)
    if not others:
        return here._replace(facts=facts)
    return here._replace(
        # Where a part is only a source's word, no figure holds for the whole.
        confidence=max(bound, 0) if len(figures) == 1 + len(others) else None,
        text=Text("general.sentences", sentences=tuple(cell.answer for cell in (here, *others))),
        sources=tuple(dict.fromkeys(source for cell in (here, *others) for source in cell.sources)),
        facts=facts,
        notes=notes,
    )


def _invader(prediction: Prediction, introduced: Cell, threshold: float) -> Cell:
    """A source's word makes a member invasive. Any confidence is that it lives there as an introduction."""
    if not (words := having(prediction, [OccurrenceStatus.INVASIVE])):
        return introduced._replace(present=None) if introduced.present else introduced
    if introduced.present and not words[0].is_own:
        return introduced._replace(facts=(as_statement(words[0], prediction.claim),))
    return invasion(prediction, threshold) or introduced


def _statement(cell: Cell) -> Statement:
    """A member's sentence, followed by what its sources say besides."""
    text = Text("general.sentences", sentences=(cell.answer, *(fact.text for fact in cell.facts)))
    sources = dict.fromkeys((*cell.sources, *(source for fact in cell.facts for source in fact.sources)))
    return Statement(text, tuple(sources), cell.confidence, is_attributed=cell.confidence is None)


def _why_none(cells: list[Cell]) -> Text:
    return Text(
        "lists.all_ruled_out" if cells and all(cell.present is False for cell in cells) else "lists.none"
    )


def _heading(claim: ListClaim, count: int) -> Text:
    """Such as "At least 3 endemic species of owls live wild in Peru"."""
    kinds, group = filter_words(replace(claim.filters, native=False)), claim.taxon_name
    subject = Text("lists.species.filtered", kinds=kinds) if kinds else Text("lists.species.all")
    subject = Text("lists.species.of", species=subject, group=group) if group else subject
    key = "lists.native" if claim.filters.native else "lists.wild"
    return Text(key, count=count, subject=subject, group=group, place=but_not_in(claim))


def _obscurity(cell: Cell) -> tuple[int, str]:
    """A sort key that owes nothing to the prediction: the species with the longest pages come first."""
    taxon = cell.claim.taxon
    return (-len(taxon.lead), taxon.name) if taxon else (0, "")
