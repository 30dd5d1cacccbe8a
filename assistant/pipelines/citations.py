"""What the services and the imports said of a pair: the sources to cite, and how they counted."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from assistant.assessment import Citation, Reason
from assistant.wording import SAY, listing, place_called
from measures.occurrence.record_features import PairEvidence, sentence_of
from measures.open_qa import safety
from retrieval.documents.document import Chunk
from retrieval.origin import Origin
from retrieval.places.gazetteer import Level, Place

OUTSIDE = SAY["outside"]


def source(origin: Origin, title: str, quote: str = "") -> Citation:
    return Citation(origin.source, origin.url, quote, title, origin.date)


def quoted(chunk: Chunk, sentence: str) -> Citation:
    return source(chunk.origin, chunk.title, sentence if safety.may_be_said(sentence) else "")


def _records(count: int) -> str:
    return f"{count:,} record{'s' * (count != 1)}"


def sources(pair_evidence: PairEvidence, place: Place) -> Iterator[Citation]:
    for key, (here, anywhere) in pair_evidence.counts.items():
        counted = OUTSIDE["count"].format(
            records=_records(here.records), place=place_called(place), total=f"{anywhere.records:,}"
        )
        by_shape = key == "gbif" and place.level is not Level.COUNTRY
        yield source(here.origin, "records", f"{counted} {OUTSIDE['by_shape'] * by_shape}".strip())
    for listings in filter(None, pair_evidence.listings.values()):
        said = listing([f"{item.status} in {place_called(item.place)}" for item in listings], most=3)
        yield source(listings[0].origin, "checklist", OUTSIDE["listed"].format(status=said))
    for (chunk, mention), *_ in filter(None, pair_evidence.mentions.values()):
        yield quoted(chunk, sentence_of(chunk, mention))


def reason(pair_evidence: PairEvidence, place: Place, before: float, after: float) -> Reason:
    """Why the log-odds moved."""
    raised = abs(after) > abs(before) or (after > 0) != (before > 0)
    most = max((here.records for here, _ in pair_evidence.counts.values()), default=None)
    listed = any(pair_evidence.listings.values())
    if after > before:
        key = "records" if most else "checklist" if listed else "document"
    else:
        key = "gap" if most == 0 and not listed else "strays" if most and not listed else "disputed"
    return Reason(OUTSIDE[key].format(records=_records(most or 0), place=place_called(place)), raised)


def outdated(pair_evidence: PairEvidence, imports: Mapping[str, str]) -> list[str]:
    """A sentence for each of these imports that knows the taxon."""
    return [
        OUTSIDE["outdated"].format(name=name)
        for key, name in imports.items()
        if key in pair_evidence.counts or pair_evidence.listings.get(key)
    ]


def outages(missing: Mapping[str, str]) -> tuple[str, ...]:
    """One sentence for each cause."""
    causes = {cause: [name for name in missing if missing[name] == cause] for cause in missing.values()}
    return tuple(
        OUTSIDE["missing"].format(
            services=listing(sorted(names)),
            them="them" if names[1:] else "it",
            cause=cause.replace("was ", "were ") if names[1:] else cause,
        )
        for cause, names in causes.items()
    )
