"""What each source says of one pair: its citation, its word, and what the answer rests on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from assistant.assessment import Basis, Citation, SourceWord
from assistant.pipelines import citations
from assistant.pipelines.occurrence.evidence import EvidenceBatch
from assistant.pipelines.occurrence.pages import MOST_AREAS, Pages, shortened
from measures.occurrence.listings import WHOLE, Completeness
from measures.occurrence.record_features import PairEvidence
from measures.occurrence.source_features import GONE, completeness_for
from measures.occurrence.strata import COUNTED, LOST, ON_CHECKLIST, Stratum
from retrieval.evidence import INTRODUCTIONS, PRESENCES, ChecklistEntry, OccurrenceStatus
from retrieval.mention import Role
from retrieval.places.gazetteer import Level, Place
from retrieval.ranges.grounding import LOST_CUE
from retrieval.sources import is_import
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text, first_few, joined

TELLING = (
    OccurrenceStatus.INVASIVE, OccurrenceStatus.NATIVE, OccurrenceStatus.INTRODUCED, OccurrenceStatus.PRESENT,
    OccurrenceStatus.FORMER, OccurrenceStatus.ABSENT, OccurrenceStatus.UNCERTAIN,
)  # fmt: skip
"""Where one checklist has several entries on a pair, the order in which they speak for it."""


@dataclass(frozen=True)
class Witnesses:
    """The sources' side of one row of a batch."""

    batch: EvidenceBatch
    row: int
    found: PairEvidence
    pages: Pages
    completeness: Completeness

    @property
    def taxon(self) -> Taxon:
        return self.batch.taxa[self.row]

    @property
    def place(self) -> Place:
        return self.batch.places[self.row]

    @property
    def stratum(self) -> str:
        return str(self.batch.evidence.strata[self.row])

    @cached_property
    def whole_ranges(self) -> dict[str, list[ChecklistEntry]]:
        """The taxon's entries on each checklist that gives whole ranges."""
        lists = self.batch.results.listings.get(self.taxon, {})
        return {
            key: some
            for key, some in lists.items()
            if some and completeness_for(self.taxon, key, self.batch.results, self.completeness) > WHOLE
        }

    def citations(self) -> Iterator[Citation]:
        yield from citations.of_pair(self.found, self.place)
        for key, entries in self.whole_ranges.items():
            if not self.found.listings.get(key):
                silent = self.batch.evidence.columns["listed.silence"][self.row] > 0
                said = Text("records.not_listed", place=self.place) if silent else self._listed_in(entries)
                yield citations.of_origin(entries[0].origin, Text("records.title.checklist"), said or "")
        if description := self.batch.results.descriptions.get(self.taxon):
            lines, on_grid = description.text.splitlines(), self.batch.on_grid
            nearest = () if on_grid else self.pages.overlapping(description.mentions, self.place)
            quote = "" if on_grid else shortened(lines[nearest[0].sentence] if nearest else "; ".join(lines))
            yield citations.of_origin(description.origin, Text("records.title.range"), quote)

    def basis(self) -> Basis:
        is_listed = any(self.found.listings.values()) or self.taxon in self.batch.results.red_list
        if self.stratum in ON_CHECKLIST or (self.stratum in LOST and is_listed):
            return Basis.CHECKLIST
        if self.stratum in COUNTED:
            return Basis.RECORDS
        if self.taxon in self.batch.results.descriptions:
            return Basis.CHECKLIST
        return (
            Basis.PASSAGE if self.stratum in (*LOST, Stratum.NAMED, Stratum.DOCUMENTED) else Basis.INFERENCE
        )

    def words(self) -> tuple[SourceWord, ...]:
        words = [
            word
            for key, entries in self.found.listings.items()
            for own in citations.by_origin(entries)
            for word in self._words(key, own)
        ]
        if self.stratum in LOST:
            words += self._lost()
        return tuple(sorted(words, key=lambda word: not word.is_own))

    def _words(self, key: str, entries: list[ChecklistEntry]) -> Iterator[SourceWord]:
        """One word for each status. That some member was introduced says nothing of a whole group."""
        exact = [entry for entry in entries if not entry.area and entry.status in TELLING]
        if not exact:
            return
        if not PRESENCES.isdisjoint(entry.status for entry in exact):  # Then it has died out in only a part.
            exact = [entry for entry in exact if entry.status is not OccurrenceStatus.FORMER]
        cited, said = citations.of_entries(entries), set()
        for entry in sorted(
            exact, key=lambda entry: (entry.place != self.place, TELLING.index(entry.status))
        ):
            status = (
                OccurrenceStatus.PRESENT
                if self.taxon.is_group and entry.status in PRESENCES
                else entry.status
            )
            if status not in said:
                said.add(status)
                yield SourceWord(status, entry.place, cited, is_import(key))

    def _lost(self) -> Iterator[SourceWord]:
        """A source's word that the taxon is extinct, or a text's that it has died out in the place."""
        category, origin = self.batch.results.red_list.get(self.taxon, ("", None))
        if origin and category in GONE:
            cited = citations.of_origin(
                origin, Text("records.title.red_list"), Text(f"records.gone.{category}")
            )
            yield SourceWord(OccurrenceStatus.FORMER, None, cited, survives_in_captivity=category == "EW")
        elif self.stratum == Stratum.EXTINCT:
            yield SourceWord(OccurrenceStatus.FORMER, None, self.pages.extinction(self.taxon))
        elif cited_page := self.pages.loss(self.taxon, self.place):
            yield SourceWord(OccurrenceStatus.FORMER, self.place, cited_page)
        elif description := self.batch.results.descriptions.get(self.taxon):
            for mention in self.pages.naming(description.mentions, self.place, Role.DOUBTFUL):
                if LOST_CUE.search(line := description.text.splitlines()[mention.sentence]):
                    cited = citations.of_origin(
                        description.origin, Text("records.title.range"), shortened(line)
                    )
                    yield SourceWord(OccurrenceStatus.FORMER, self.place, cited)
                    return

    def elsewhere(self) -> Text | None:
        """Where a checklist, or failing that the pages, put the taxon."""
        listed = (self._listed_in(entries, by_name=True) for entries in self.whole_ranges.values())
        return next(filter(None, listed), None) or self.pages.elsewhere(self.taxon)

    def _listed_in(self, entries: list[ChecklistEntry], by_name: bool = False) -> Text | None:
        """The countries on a checklist, the largest first."""

        def countries(introduced: bool) -> tuple[object, ...]:
            some = (
                e.place
                for e in entries
                if e.status in PRESENCES and (e.status in INTRODUCTIONS) == introduced
            )
            places = sorted({p.within(Level.COUNTRY) or p for p in some}, key=self.pages.size, reverse=True)
            return first_few(
                (Text("general.area", name=p.name) for p in places), MOST_AREAS, "general.other_places"
            )

        if not (natural := countries(False)):
            return None
        if not by_name:
            return Text("records.listed_for", areas=natural)
        introduced = countries(True)
        return joined(
            Text("occurrence.elsewhere.checklist", source=entries[0].origin.source, areas=natural),
            Text("occurrence.elsewhere.introduced", areas=introduced) if introduced else None,
        )
