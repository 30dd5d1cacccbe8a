"""Citations for each kind of source."""

from collections.abc import Iterator, Mapping, Sequence

from assistant.assessment import Citation
from measures.occurrence.record_features import PairEvidence, sentence_of
from measures.open_qa import safety
from retrieval.documents.passages import SNAPSHOT_DATE
from retrieval.evidence import ChecklistEntry, Chunk, Origin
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


def by_origin(entries: Sequence[ChecklistEntry]) -> list[list[ChecklistEntry]]:
    """A source's entries, split by the checklist that each came from. GBIF serves many."""
    lists: dict[Origin, list[ChecklistEntry]] = {}
    for entry in entries:
        lists.setdefault(entry.origin, []).append(entry)
    return list(lists.values())


def of_entries(entries: Sequence[ChecklistEntry]) -> Citation:
    """Cite one checklist's entries on a pair, those for the widest places first."""
    in_order = sorted(entries, key=lambda entry: len(list(entry.place.ancestry())))
    places = (
        Text("general.area", name=e.area) if e.area else Text("records.place", place=e.place)
        for e in in_order
    )
    statuses = (
        Text(f"records.status.{e.status}", place=place) for e, place in zip(in_order, places, strict=True)
    )
    listed = Text("records.listed", statuses=first_few(statuses, MOST_ENTRIES, "general.other_places"))
    return of_origin(entries[0].origin, Text("records.title.checklist"), listed)


def of_pair(found: PairEvidence, place: Place) -> Iterator[Citation]:
    """Cite each source's count, checklist entries and first sentence on one pair."""
    for here, anywhere in found.counts.values():
        counted = Text("records.count", count=here.records, place=place, total=anywhere.records)
        if here.by_coordinates:
            counted = Text("records.by_coordinates", counted=counted)
        yield of_origin(here.origin, Text("records.title.records"), counted)
    for entries in found.listings.values():
        yield from map(of_entries, by_origin(entries))
    for (chunk, mention), *_ in filter(None, found.mentions.values()):
        yield of_chunk(chunk, sentence_of(chunk, mention))


def outdated(found: PairEvidence, imports: Mapping[str, str]) -> tuple[Text, ...]:
    """A caution for each outdated import, given as key and name, that has something on the pair."""
    return tuple(
        Text("imports.outdated", name=name)
        for key, name in imports.items()
        if key in found.counts or found.listings.get(key)
    )
