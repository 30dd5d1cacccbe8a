"""Gating a map: each place by itself, at the finest level that has something to show."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.assessment import RangeMap
from assistant.gate.pairs import gate_pair
from assistant.gate.withholding import notes_of, with_checklists
from assistant.verdict import Cell, Outcome, Verdict
from retrieval.text import Text, first_few

MOST_DISPUTED = 5


def gate_map(whole: RangeMap, caption: Verdict) -> Verdict:
    """`caption` is the gated sentence above the map, whose outcome the whole verdict takes."""
    cells, why = _finest_known(whole, caption.threshold)
    notes = (*notes_of(whole), *([why] if why else []))
    if disputed := [Text("general.place", place=cell.claim.place) for cell in cells if cell.notes]:
        notes += (Text("maps.disputed", places=first_few(disputed, MOST_DISPUTED, "general.other_places")),)
    verdict = replace(caption, claim=whole.claim, notes=notes, cells=cells, map_note=why)
    verdict = with_checklists(verdict, cells)
    if verdict.outcome is Outcome.WITHHELD and cells:
        is_blank = all(cell.present is None for cell in cells)
        text = Text("answers.withheld" if is_blank else "answers.map_only")
        return replace(verdict, text=text, missing=(), choices=())
    return verdict


def _finest_known(whole: RangeMap, threshold: float) -> tuple[tuple[Cell, ...], Text | None]:
    """The cells to draw, and why if they are not the usual ones or show no presence.

    A coarser level takes over if it finds the taxon, or rules it out where the finer one says nothing.
    """
    cells = tuple(gate_pair(cell, threshold) for cell in whole.cells)
    answers = {cell.present for cell in cells}
    if True in answers or not cells:
        return cells, None
    unit = _unit(cells)
    if None not in answers:
        return cells, Text("maps.empty.ruled_out", unit=unit)
    for level in whole.coarser:
        wider = tuple(gate_pair(cell, threshold) for cell in level)
        found = {cell.present for cell in wider}
        if True in found or (False in found and answers == {None}):
            return wider, Text("maps.empty.coarser", unit=unit, wider=_unit(wider), threshold=threshold)
    return cells, Text("maps.empty.unsure", unit=unit, threshold=threshold)


def _unit(cells: Sequence[Cell]) -> Text:
    place = cells[0].claim.place
    assert place
    return Text(f"places.level.{place.level}")
