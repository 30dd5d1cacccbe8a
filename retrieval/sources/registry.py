"""Everything beyond the snapshot, asked at once and within one deadline: the services and the imports."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from retrieval.documents.document import Chunk
from retrieval.origin import Origin
from retrieval.places.gazetteer import COUNTED_LEVELS, Place
from retrieval.resolution import Found, Unresolved
from retrieval.sources import gbif_client, idigbio, wikipedia
from retrieval.sources.fetch import FEW_TAXA, Fetch, fetch_all
from retrieval.sources.gbif import Gbif
from retrieval.sources.gbif_names import GbifNames
from retrieval.sources.http import ReplyCache, Service, ServiceDownError
from retrieval.sources.imports.store import Imports
from retrieval.sources.imports.stored import Import
from retrieval.sources.source import ALL_LIFE, ITSELF, ChecklistEntry, Count, RecordSource
from retrieval.taxa.taxonomy import Taxon

SERVICES = {
    "gbif": ("GBIF", gbif_client.HOME, 4),
    "idigbio": ("iDigBio", idigbio.HOME, 6),
    "wikipedia": ("Wikipedia", wikipedia.HOME, 3),
}
"""The name, the address, and how many calls may be open at once."""
IMPORTS = "imports"
EFFORT = "class"
WIDER_RANKS = ("genus", "family", "phylum", ALL_LIFE)
Counts = dict[Place | None, Count]


@dataclass
class SourceResults:
    counts: dict[str, dict[tuple[Taxon, str], Counts]] = field(default_factory=lambda: defaultdict(dict))
    """By the source's key, and then by taxon and rank."""
    listings: dict[Taxon, dict[str, list[ChecklistEntry]]] = field(default_factory=lambda: defaultdict(dict))
    chunks: dict[Taxon, dict[str, list[Chunk]]] = field(default_factory=lambda: defaultdict(dict))
    """Both by taxon, and then by the source's key."""
    red_list: dict[Taxon, tuple[str, Origin] | None] = field(default_factory=dict)
    consulted: set[str] = field(default_factory=set)
    """The keys of the sources that answered everything."""
    missing: dict[str, str] = field(default_factory=dict)
    """What went wrong, by the name of each service that did not."""
    outdated: dict[str, str] = field(default_factory=dict)
    """The name of each import that should be made again, by its key."""

    @cached_property
    def speakers(self) -> set[str]:
        """The keys of the sources that had something to say of a pair's taxon or its relatives."""
        said = (by_source.items() for found in (self.listings, self.chunks) for by_source in found.values())
        counted = {key for key, tallies in self.counts.items() if any(tallies.values())}
        return counted | {key for items in said for key, some in items if some}

    @property
    def outages(self) -> tuple[Any, ...]:
        return tuple(f"{name} {cause} just now, so I went without it." for name, cause in self.missing.items())

    def without(self, error: ServiceDownError) -> SourceResults:
        return replace(self, missing=self.missing | {error.service: error.cause})


class Sources:
    def __init__(
        self,
        imports: Imports,
        off: Iterable[str] = (),
        addresses: Mapping[str, str] | None = None,
        cache: Path | None = None,
        contact: str = "",
    ) -> None:
        library = self.library = imports.library
        self._imports, self._off = imports, set(off)
        replies = ReplyCache(cache) if cache else None
        every = {
            key: Service(*about, (addresses or {}).get(key, ""), replies, contact)
            for key, about in SERVICES.items()
        }
        self.services = {key: service for key, service in every.items() if key not in self._off}
        self.gbif = Gbif(every["gbif"], GbifNames(every["gbif"], library.taxa), library.places)
        self.idigbio = idigbio.IDigBio(every["idigbio"], library.places)
        self.wikipedia = wikipedia.Wikipedia(every["wikipedia"])

    def imports(self) -> list[Import]:
        """Looking also brings their names up to date."""
        if IMPORTS in self._off:
            self._imports.set_aside()
            return []
        return self._imports.current()

    def names(
        self, texts: Iterable[str], began: float | None = None
    ) -> dict[str, Found[Taxon] | Unresolved | None]:
        """What GBIF makes of names that the taxonomy lacks."""
        found: dict[str, Found[Taxon] | Unresolved | None] = {}
        errands = [Fetch("gbif", partial(self.gbif.names.resolve, t), found, t) for t in dict.fromkeys(texts)]
        self._run(errands if "gbif" in self.services else [], SourceResults(), len(errands), began)
        return found

    def about_pairs(
        self,
        taxa: Sequence[Taxon],
        places: Sequence[Place],
        many: bool,
        wide: bool,
        began: float | None = None,
    ) -> SourceResults:
        """Counts, checklists and documents. With `wide`, also the counts of relatives and of all life.

        `many` marks a map, a list or a brief, and `began` is when the question did.
        """
        asked: dict[Taxon, dict[Place | None, None]] = defaultdict(lambda: {None: None})
        imports, findings, errands = self.imports(), SourceResults(), []
        if not (imports or self.services):
            return findings
        for taxon, place in zip(taxa, places, strict=True):
            around = place.ancestry() if wide else [place]
            asked[taxon] |= dict.fromkeys(outer for outer in around if outer.level in COUNTED_LEVELS)
        live = set() if many and len(asked) > FEW_TAXA else set(self.services)
        # iDigBio takes a call for each state, which is too many for a map.
        counters: list[RecordSource] = [self.gbif] if "gbif" in live else []
        counters += [self.idigbio] if "idigbio" in live and not (many and len(taxa) > FEW_TAXA) else []
        counters += [known for known in imports if "counts" in known.holds]
        for taxon, some in asked.items():
            for source in counters:
                for rank in (ITSELF, EFFORT, *(WIDER_RANKS if wide else ())):
                    fetch = partial(source.counts, taxon, rank, list(some))
                    errands.append(Fetch(source.key, fetch, findings.counts[source.key], (taxon, rank)))
            listers: list[Any] = [known for known in imports if "listings" in known.holds]
            for source in listers + [self.gbif] * ("gbif" in live):
                errands.append(
                    Fetch(source.key, partial(source.listings, taxon), findings.listings[taxon], source.key)
                )
            errands += self._reading(taxon, imports, "wikipedia" in live, findings)
        findings.consulted = {known.key for known in imports}
        findings.outdated = {known.key: known.name for known in imports if known.is_outdated}
        return self._run(errands, findings, len(asked), began)

    def about_subjects(self, taxa: Sequence[Taxon], rated: Sequence[Taxon], live: bool) -> SourceResults:
        """The documents on some taxa, and the Red List categories of others."""
        imports, findings = self.imports(), SourceResults()
        articles = live and "wikipedia" in self.services
        errands = [
            e for taxon in dict.fromkeys(taxa) for e in self._reading(taxon, imports, articles, findings)
        ]
        if live and "gbif" in self.services:
            errands += [Fetch("gbif", partial(self.gbif.red_list, t), findings.red_list, t) for t in rated]
        return self._run(errands, findings, len(set(taxa)), None)

    def _reading(
        self, taxon: Taxon, imports: Sequence[Import], article: bool, findings: SourceResults
    ) -> list[Fetch]:
        readers = {known.key: known.about for known in imports if "chunks" in known.holds}
        readers |= {"wikipedia": self.wikipedia.article} if article else {}
        return [
            Fetch(key, partial(read, taxon), findings.chunks[taxon], key) for key, read in readers.items()
        ]

    def _run(
        self, errands: Sequence[Fetch], findings: SourceResults, taxa: int, began: float | None
    ) -> SourceResults:
        called = {errand.source for errand in errands} & set(self.services)
        if "gbif" in called and not self.services["gbif"].outage():
            gbif_client.pygbif()  # Before the clock starts, so that it is not taken for a silent network.
        faults = fetch_all(errands, self.services, taxa, began)
        findings.missing |= {self.services[key].name: cause for key, cause in faults.items()}
        findings.consulted |= called - set(faults)
        return findings
