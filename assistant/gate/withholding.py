"""What may be shown at any threshold, which is all that a withheld verdict has."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from statistics import fmean
from typing import Any

from assistant.assessment import Assessment, Citation
from assistant.verdict import Cell, Outcome, Verdict
from retrieval.text import Text

NOT_SURE = Text("answers.withheld")
TELLING = (Text("records.title.checklist"), Text("records.title.red_list"))
CHECKLISTS = (Text("records.title.checklist"), Text("records.title.range"))


def notes_of(assessment: Assessment) -> tuple[Text, ...]:
    return (*assessment.claim.notes, *assessment.cautions)


@lru_cache(1_000)  # The thousands of places on a map share their sources.
def links(sources: tuple[Citation, ...]) -> tuple[Citation, ...]:
    """Where to read on, without the quotations and counts that would give a withheld answer away.

    So would a checklist that is cited only if it lists the taxon, or a source that leads only if it decides.
    """
    by_address: dict[str, Citation] = {}
    for source in sorted((s for s in sources if s.title not in TELLING), key=lambda s: s.name != "Wikipedia"):
        by_address.setdefault(source.url, replace(source, quote=""))
    return tuple(link for link in by_address.values() if link.url)


def with_checklists(verdict: Verdict, cells: Iterable[Cell]) -> Verdict:
    """Lead a map's or a list's sources with the checklists that its presences rest on."""
    cited = {
        source for cell in cells if cell.present for source in cell.sources if source.title in CHECKLISTS
    }
    named = sorted({replace(source, quote="") for source in cited}, key=lambda source: str(source.name))
    known = {source.name for source in named}
    return replace(verdict, sources=(*named, *(s for s in verdict.sources if s.name not in known)))


def verdict_on(of: Assessment, threshold: float, outcome: Outcome, text: Text | str, **shown: Any) -> Verdict:
    """A verdict with the notes and links that are safe at any threshold, and the fields in `shown`."""
    safe: dict[str, Any] = {"sources": links(of.sources), "notes": notes_of(of)}
    return Verdict(of.claim, outcome, text, threshold, **safe | shown)


def withheld(of: Assessment, threshold: float, text: Text = NOT_SURE, **shown: Any) -> Verdict:
    help_on_offer: dict[str, Any] = {"missing": of.missing, "choices": of.instead}
    return verdict_on(of, threshold, Outcome.WITHHELD, text, **help_on_offer | shown)


def mean_confidence(stated: Iterable[Cell | Verdict]) -> float | None:
    """The share of some statements that is expected to be right. A source's word has no part in it."""
    given = [one.confidence for one in stated if one.confidence is not None]
    return round(fmean(given), 4) if given else None
