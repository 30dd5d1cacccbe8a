"""Asking every source that is switched on, and collecting what they say."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Self

from retrieval.evidence import (
    ALL_LIFE,
    ITSELF,
    ChecklistEntry,
    Chunk,
    Counts,
    Origin,
    RangeDescription,
    Sightings,
)
from retrieval.places.gazetteer import COUNTED_LEVELS, Place
from retrieval.sources import IMPORTS, PACKS, SOURCES
from retrieval.sources.fetch import SourceCall, fetch_all
from retrieval.sources.http import Service, ServiceDownError
from retrieval.sources.imports.store import open_imports
from retrieval.sources.imports.stored import Import
from retrieval.sources.packs.on_demand import MapFetcher
from retrieval.sources.packs.pack import Pack
from retrieval.sources.packs.store import open_packs
from retrieval.sources.protocol import FEW_TAXA, Method, NameMatch, Source, SourceContext
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

EFFORT = "class"
"""The records of a taxon's whole class measure the recording effort in a place."""
WIDER_RANKS = ("genus", "family", "phylum", ALL_LIFE)
OF_A_TAXON: tuple[Method, ...] = ("checklist", "range_description", "documents")
Asked = tuple[Method, tuple[Any, ...]]
"""A method of `Source`, with its arguments."""


@dataclass
class SourceResults:
    """What the sources said about one question. Sources are identified by their keys."""

    counts: dict[str, dict[tuple[Taxon, str], Counts]] = field(default_factory=dict)
    """By source, and then by taxon and rank."""
    listings: dict[Taxon, dict[str, list[ChecklistEntry]]] = field(default_factory=lambda: defaultdict(dict))
    chunks: dict[Taxon, dict[str, list[Chunk]]] = field(default_factory=lambda: defaultdict(dict))
    coverage: dict[tuple[Taxon, str], float] = field(default_factory=dict)
    """By group and source."""
    descriptions: dict[Taxon, RangeDescription] = field(default_factory=dict)
    sightings: list[Sightings] = field(default_factory=list)
    red_list: dict[Taxon, tuple[str, Origin]] = field(default_factory=dict)
    names: dict[str, NameMatch] = field(default_factory=dict)
    consulted: set[str] = field(default_factory=set)
    """The sources that answered everything that they were asked."""
    trusted_checklists: set[str] = field(default_factory=set)
    outdated: dict[str, str] = field(default_factory=dict)
    """The file name of each import that should be made again."""
    errors: tuple[ServiceDownError, ...] = ()

    @cached_property
    def contributors(self) -> set[str]:
        """The sources that had something to say of a taxon or its relatives."""
        by_source: list[dict[str, Any]] = [*self.listings.values(), *self.chunks.values()]
        counted = {key for key, counts in self.counts.items() if any(counts.values())}
        return counted | {key for found in by_source for key in found if found[key]}

    @property
    def outages(self) -> tuple[Text, ...]:
        """One sentence for each cause of failure, naming the services that the answer went without."""
        sentences = []
        for cause, error in {error.cause: error for error in self.errors}.items():
            names = tuple(sorted({other.service for other in self.errors if other.cause == cause}, key=str))
            agreeing = error.cause_for(len(names))
            sentences.append(Text("sources.outage", services=names, count=len(names), cause=agreeing))
        return tuple(sentences)

    def without(self, error: ServiceDownError) -> Self:
        """These results, with one more service that failed."""
        return replace(self, errors=(*self.errors, error))


class Sources:
    """The sources in `SOURCES`, less those in `without` and, if `offline`, the remote ones."""

    def __init__(self, context: SourceContext, without: Collection[str], offline: bool) -> None:
        self.library, self._imports = context.library, open_imports(context.data_dir)
        self._packs, self._without = open_packs(context.data_dir), frozenset(without)
        self._maps = None if context.pack_mirror is None else MapFetcher(self._packs, context.pack_mirror)
        stores: dict[str, Source] = {IMPORTS: self._imports, PACKS: self._packs}
        self.classes: dict[str, type[Source]] = {key: resolve_name(path) for key, path in SOURCES.items()}
        self.enabled = {
            key: stores.get(key) or cls(key, context)
            for key, cls in self.classes.items()
            if key not in without and not (offline and cls.remote)
        }
        self.services = {key: source for key, source in self.enabled.items() if isinstance(source, Service)}

    def packs(self) -> list[Pack]:
        """The packs in use. The library's names are brought into line with them."""
        return self._packs.current(self._without)

    def imports(self) -> list[Import]:
        """The imports in use. The library's names are brought into line with them, and with the packs."""
        self.packs()
        return self._imports.current(IMPORTS in self.enabled)

    def stored(self) -> list[Pack | Import]:
        return [*self.packs(), *self._imports.current(IMPORTS in self.enabled)]

    def current(self) -> list[Source]:
        """Every source to ask, with each pack and each import as one."""
        return [*(s for s in self.enabled.values() if s.key not in (PACKS, IMPORTS)), *self.stored()]

    def members(self, group: Taxon) -> list[Taxon]:
        """The species of a group that a pack gives a range for, and that the taxonomy lacks."""
        packs = [
            p for p in self.packs() if p.covers(group) and p.methods & {"checklist", "range_description"}
        ]
        return _distinct(taxon for pack in packs for taxon in pack.unlisted_members(group))

    def listed_in(self, group: Taxon, place: Place) -> list[Taxon]:
        """The taxa of a group that a pack or an import has as present in the place, or somewhere inside it.

        They include those of a botanical area that reaches into the place. Ranges in prose do not count.
        """
        return _distinct(taxon for source in self.stored() for taxon in source.listed_in(group, place))

    def is_known(self, taxon: Taxon) -> bool:
        """Whether any pack or import has the species."""
        return any(source.has(taxon) for source in self.stored())

    def growth_forms(self, taxa: Iterable[Taxon]) -> list[str]:
        """Each plant's form in the packs' words, such as "tree" or "shrub or tree". Empty if unknown."""
        packs = self.packs()[::-1]  # An atlas of trees has the last word.
        rows = ((pack.row(taxon) for pack in packs) for taxon in taxa)
        return [next((row.growth_form for row in found if row and row.growth_form), "") for found in rows]

    def growth_form(self, taxon: Taxon) -> str:
        return self.growth_forms([taxon])[0]

    def warm_up(self) -> None:
        """Import the services' slow client libraries, so that a server's first question need not."""
        for service in self.services.values():
            service.import_client()

    def names(self, texts: Iterable[str], began: float | None = None) -> dict[str, NameMatch]:
        """What the sources make of names that the taxonomy lacks. The first to know a name decides."""
        sources = [source for source in self.enabled.values() if source.offers("look_up")]
        asked: list[Asked] = [("look_up", (text,)) for text in dict.fromkeys(texts if sources else ())]
        return self._ask(sources, asked, len(asked), began).names if asked else {}

    def about_pairs(
        self,
        taxa: Sequence[Taxon],
        places: Sequence[Place],
        many: bool,
        wide: bool,
        began: float | None = None,
    ) -> SourceResults:
        """Counts, checklists and documents. `wide` adds the counts of relatives and of surrounding places.

        `many` marks a map, a list or a brief. The deadline runs from `began`, a `time.monotonic()`.
        """
        if self._maps and len(distinct := list(dict.fromkeys(taxa))) <= FEW_TAXA:
            self._maps.fetch(self.packs(), distinct)
        if not (sources := self.current()):
            return SourceResults()
        counted: dict[Taxon, dict[Place | None, None]] = defaultdict(lambda: {None: None})
        for taxon, place in zip(taxa, places, strict=True):
            around = place.ancestry() if wide else [place]
            counted[taxon] |= dict.fromkeys(outer for outer in around if outer.level in COUNTED_LEVELS)
        if many:
            sources = [s for s in sources if len(counted) <= s.most_taxa and len(taxa) <= s.most_pairs]
        ranks, asked = (ITSELF, EFFORT, *(WIDER_RANKS if wide else ())), list[Asked]()
        for taxon, where in counted.items():
            asked += [("counts", (taxon, rank, list(where))) for rank in ranks]
            asked += [(method, (taxon,)) for method in OF_A_TAXON]
            asked.append(("coverage" if taxon.is_group else "red_list", (taxon,)))
        return self._ask(sources, asked, len(counted), began, local=["red_list"])

    def about_subjects(self, taxa: Sequence[Taxon], rated: Sequence[Taxon], live: bool) -> SourceResults:
        """The documents on `taxa` and the Red List categories of `rated`. Remote sources need `live`."""
        asked: list[Asked] = [("documents", (taxon,)) for taxon in dict.fromkeys(taxa)]
        asked += [("red_list", (taxon,)) for taxon in rated]
        return self._ask([s for s in self.current() if live or not s.remote], asked, len(set(taxa)), None)

    def sightings(
        self, taxon: Taxon | None, place: str, within: Place | None, began: float | None = None
    ) -> SourceResults:
        """What has been observed in a place, which is looked up by name as the gazetteer may lack it."""
        return self._ask(self.current(), [("sightings", (taxon, place, within))], 1, began)

    def _ask(
        self,
        sources: list[Source],
        asked: list[Asked],
        taxa: int,
        began: float | None,
        local: Collection[Method] = (),
    ) -> SourceResults:
        """The methods in `local` are not worth a call to a service."""
        offering = {
            method: [s for s in sources if s.offers(method) and not (s.remote and method in local)]
            for method in {method for method, _ in asked}
        }
        calls = [SourceCall(source, *each) for each in asked for source in offering[each[0]]]
        replies, errors = fetch_all(calls, self.services.values(), taxa, began)
        results = SourceResults(
            counts={source.key: {} for source in sources if source.offers("counts")},
            consulted={source.key for source in sources} - set(errors),
            trusted_checklists={source.key for source in sources if source.trusted_checklists},
            outdated={s.key: s.name for s in sources if isinstance(s, Import) and s.is_outdated},
            errors=tuple(errors.values()),
        )
        for (source, method, (subject, *rest)), reply in replies:
            match method:
                case "counts":
                    results.counts[source.key][subject, rest[0]] = reply
                case "checklist":
                    results.listings[subject][source.key] = reply
                case "documents":
                    results.chunks[subject][source.key] = reply
                case "coverage":
                    results.coverage[subject, source.key] = reply
                case "range_description" if reply:
                    results.descriptions.setdefault(subject, reply)
                case "sightings" if reply:
                    results.sightings.append(reply)
                case "red_list" if reply:
                    results.red_list.setdefault(subject, reply)
                case "look_up" if reply:
                    results.names.setdefault(subject, reply)
        return results


def _distinct(taxa: Iterable[Taxon]) -> list[Taxon]:
    """One taxon for each name, as two sources may place a species that the taxonomy lacks differently."""
    first: dict[str, Taxon] = {}
    for taxon in taxa:
        first.setdefault(taxon.name, taxon)
    return list(first.values())
