"""A list of species as CSV, and what its card shows of each member and of those that were withheld."""

from assistant.assessment import Citation
from assistant.batch.spreadsheet import csv_text
from assistant.claims import Kind
from assistant.verdict import Cell, Verdict
from retrieval.text import Text

MOST_NAMED = 12
FIELDS = (
    "taxon", "common_name", "place", "place_name", "outcome", "present", "answer", "confidence", "origin",
    "basis", "facts", "notes", "sources", "threshold",
)  # fmt: skip


def is_list(verdict: Verdict) -> bool:
    return verdict.kind is Kind.LIST and bool(verdict.cells or verdict.unsure)


def page_of(member: Cell) -> Citation:
    """Where to read about a member: its Wikipedia page, or else the last source, which is NCBI."""
    return next((source for source in member.sources if source.name == "Wikipedia"), member.sources[-1])


def is_by_word(member: Cell) -> bool:
    """Whether a member is listed on a source's word, such as that of an import, which has no address."""
    return member.confidence is None or (member.text is not None and not member.sources[0].url)


def named_as_withheld(verdict: Verdict) -> Text | None:
    """The best known of a list's withheld species, and how many more there are."""
    names = tuple(taxon.common_name or taxon.name for cell in verdict.unsure if (taxon := cell.claim.taxon))
    if len(names) > MOST_NAMED + 1:
        return Text("lists.withheld.some", names=names[:MOST_NAMED], count=len(names) - MOST_NAMED)
    return Text("lists.withheld.all", names=names) if names else None


def csv(verdict: Verdict) -> str:
    """One row for each member, and then for each withheld species that may be named."""
    return csv_text([FIELDS, *(_row(cell, verdict.threshold) for cell in (*verdict.cells, *verdict.unsure))])


def _row(cell: Cell, threshold: float) -> list[object]:
    cited = (*cell.sources, *(source for fact in cell.facts for source in fact.sources))
    record = cell.as_record() | {
        "common_name": cell.claim.taxon.common_name if cell.claim.taxon else "",
        "facts": [str(fact.text) for fact in cell.facts],
        "sources": list(dict.fromkeys(source.url or str(source.name) for source in cited)),
        "threshold": threshold,
    }
    return list(map(record.get, FIELDS))
