"""Citations for each kind of source, and the reason that records and checklists give."""

from collections.abc import Iterator, Mapping

from assistant.assessment import Citation, Reason
from measures.occurrence.record_features import PairEvidence, sentence_of
from measures.open_qa import safety
from retrieval.documents.passages import SNAPSHOT_DATE
from retrieval.evidence import Chunk, Origin
from retrieval.places.gazetteer import Place
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text, first_few

MOST_ENTRIES = 3


def wikipedia(page: Taxon, quote: str = "") -> Citation:
    """Cite a page of the offline snapshot. A sentence that calls something safe to eat is never quoted."""
    quote = quote if safety.may_be_said(quote) else ""
    return Citation("Wikipedia", page.page_url, quote, page.page, SNAPSHOT_DATE)


def ncbi(taxon: Taxon) -> Citation:
    return Citation("NCBI Taxonomy", taxon.listed.ncbi_url, title=taxon.listed.name, date=SNAPSHOT_DATE)


def of_origin(origin: Origin, title: Text | str, quote: Text | str = "") -> Citation:
    """Cite a source, with its edition if it is a pack."""
    edition = Text("packs.edition", title=origin.source, edition=origin.edition) if origin.edition else None
    return Citation(edition or origin.source, origin.url, quote, title, origin.date)


def of_chunk(chunk: Chunk, sentence: str = "") -> Citation:
    return of_origin(chunk.origin, chunk.title, sentence if safety.may_be_said(sentence) else "")


def of_pair(found: PairEvidence, place: Place) -> Iterator[Citation]:
    """Cite each source's count, checklist entries and first sentence on one pair."""
    for here, anywhere in found.counts.values():
        counted = Text("records.count", count=here.records, place=place, total=anywhere.records)
        if here.by_coordinates:
            counted = Text("records.by_coordinates", counted=counted)
        yield of_origin(here.origin, Text("records.title.records"), counted)
    for entries in filter(None, found.listings.values()):
        statuses = (Text(f"records.status.{entry.status}", place=entry.place) for entry in entries)
        listed = Text("records.listed", statuses=first_few(statuses, MOST_ENTRIES, "general.other_places"))
        yield of_origin(entries[0].origin, Text("records.title.checklist"), listed)
    for (chunk, mention), *_ in filter(None, found.mentions.values()):
        yield of_chunk(chunk, sentence_of(chunk, mention))


def reason(found: PairEvidence, place: Place, before: float, after: float) -> Reason:
    """Why the sources moved the log-odds of presence from `before` to `after`."""
    raised = abs(after) > abs(before) or (after > 0) != (before > 0)
    most = max((here.records for here, _ in found.counts.values()), default=None)
    listed = any(found.listings.values())
    if after > before:
        key = "records" if most else "checklist" if listed else "document"
    else:
        key = "disputed" if listed or most is None else "strays" if most else "gap"
    return Reason(Text(f"records.reasons.{key}", count=most or 0, place=place), bool(raised))


def outdated(found: PairEvidence, imports: Mapping[str, str]) -> tuple[Text, ...]:
    """A caution for each outdated import, given as key and name, that has something on the pair."""
    return tuple(
        Text("imports.outdated", name=name)
        for key, name in imports.items()
        if key in found.counts or found.listings.get(key)
    )
