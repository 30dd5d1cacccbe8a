"""An installed pack, as a source of evidence and of names."""

import json
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from retrieval.errors import UnusableInputError
from retrieval.evidence import PRESENCES, ChecklistEntry, OccurrenceStatus, Origin, RangeDescription
from retrieval.library import Library
from retrieval.mention import Mention, Role
from retrieval.sources.packs.catalogue import PackEntry
from retrieval.sources.packs.matching import Matcher, NameKind, stem_of
from retrieval.sources.protocol import Method
from retrieval.sources.stored import AMONG, IS_PRESENT, Selection, StoredSource
from retrieval.storage import Index
from retrieval.taxa.spelling import name_key, name_words
from retrieval.taxa.taxonomy import UNLISTED, Taxon
from retrieval.text import Text

PRECEDENCE = {
    OccurrenceStatus(status): rank
    for rank, status in enumerate(("native", "present", "invasive", "introduced", "uncertain", "former"))
}
"""Where the parts of a place differ, the place has the earliest of their statuses."""
ROW = "SELECT id, stem, species, red_list, growth_form, map FROM taxa"
ROW_BY_NAME = f"{ROW} JOIN names ON id = taxon WHERE key = ? AND kind < {NameKind.COMMON} ORDER BY kind"
SPECIES = "SELECT position, is_listed, name, common_name FROM positions JOIN taxa ON id = taxon"


MOST_DESCRIBED = 500
"""The largest group, in species, whose members' ranges in prose are put together."""


class Row(NamedTuple):
    """What the pack's table of taxa has on one of them."""

    number: int
    stem: str
    """What `stem_of` makes of its name."""
    species: int | None
    """For a subspecies, the number of its species."""
    red_list: str
    growth_form: str
    map_file: str


def group_number(id: int) -> int:
    """The number under which a large group's listings are stored. It is below those of the pack's taxa."""
    return -1 - id


def is_zoological(entry: PackEntry, clades: Sequence[Taxon]) -> bool:
    """Whether a pack is a taxonomy of animals."""
    return entry.backbone and all(any(g.name == "Metazoa" for g in clade.ancestry()) for clade in clades)


def open_index(path: Path) -> Index:
    """Open a pack's index. One that is cut short or overwritten fails here, and is then built again."""
    index = Index(path)
    ((_,),) = index.rows("SELECT count(*) FROM about HAVING count(*) = 1")
    return index


class Pack(StoredSource):
    """Answers from a pack's index. `date` is when the pack was fetched."""

    def __init__(self, entry: PackEntry, index: Index, date: str, library: Library) -> None:
        super().__init__(f"pack:{entry.name}", index, library)
        self._is_damaged = False
        ((edition, self.species_count, methods),) = index.rows("SELECT * FROM about")
        self.entry, self.name, self.methods = entry, entry.title, set(json.loads(methods))
        self.origin = Origin(entry.title, entry.url, date, edition or entry.edition or date)
        self.clades = list(map(library.taxonomy.largest, entry.clades))
        self._matcher = Matcher(self._rows, is_zoological(entry, self.clades))
        self._described = lru_cache(256)(self._group_description)
        self._row, self._of_group = lru_cache(4096)(self._find), lru_cache(256)(self._group_checklist)

    def _rows(self, query: str, *values: object) -> list[Any]:
        """A damaged index is built again. If even that fails, the pack has nothing more to say."""
        try:
            return [] if self._is_damaged else self.database.rows(query, *values)
        except (UnusableInputError, sqlite3.DatabaseError, OSError) as error:
            self._is_damaged = True
            print(Text("packs.damaged", name=self.entry.name, cause=str(error)), file=sys.stderr)
            return []

    def describe(self) -> Text:
        return Text("packs.described", title=self.name, edition=self.origin.edition, name=self.entry.name)

    def covers(self, taxon: Taxon) -> bool:
        """Whether the taxon is in one of the pack's clades, or holds one."""
        listed = taxon.listed if taxon.id == UNLISTED else taxon
        return any(clade.id <= listed.last and listed.id <= clade.last for clade in self.clades)

    def row(self, taxon: Taxon) -> Row | None:
        """The pack's row for a species or a subspecies. A subspecies never gets that of its species."""
        if not self.covers(taxon) or taxon.is_group:
            return None
        row = self._row(taxon.name, taxon.id == UNLISTED)
        is_wider = row and taxon.rank != "species" and row.species is None and row.stem != stem_of(taxon.name)
        return None if is_wider else row

    def _find(self, name: str, is_unlisted: bool) -> Row | None:
        """The taxonomy's own names were all matched when the pack was indexed, so need only one query."""
        rows = self._rows(ROW_BY_NAME, name_key(name))
        if not rows and is_unlisted and (number := self._matcher.match(name)) is not None:
            rows = self._rows(f"{ROW} WHERE id = ?", number)
        return Row(*rows[0]) if rows else None

    def has(self, taxon: Taxon) -> bool:
        return self.row(taxon) is not None

    def checklist(self, taxon: Taxon) -> list[ChecklistEntry]:
        """A species has one entry for each place. A group has one for each place and kind of presence."""
        if taxon.is_group:
            return list(self._of_group(taxon)) if self.covers(taxon) else []
        if (row := self.row(taxon)) is None:
            return []
        best: dict[int, ChecklistEntry] = {}
        for entry in self._listed("taxon = ?", row.number):
            other = best.setdefault(entry.place.index, entry)
            if other is not entry and _order(entry) < _order(other):
                best[entry.place.index] = entry
        return list(best.values())

    def _group_checklist(self, group: Taxon) -> list[ChecklistEntry]:
        entries = self._listed("taxon = ?", group_number(group.id)) if group.id != UNLISTED else []
        if not entries:
            condition, values = self._select(group)
            entries = self._listed(f"{condition} AND {IS_PRESENT}", *values)
        return list({(e.place, e.status): e for e in sorted(entries, key=lambda e: not e.area)}.values())

    def offers(self, method: Method) -> bool:
        return super().offers("checklist" if method == "coverage" else method)

    def coverage(self, group: Taxon) -> float:
        """A pack that has its whole clade has the group too, whatever fossils the taxonomy adds."""
        if not any(clade.holds(group.listed) for clade in self.clades):
            return 0
        of_clades = self.species_count / sum(clade.species for clade in self.clades)
        return min(max(of_clades, self._count(group) / (group.species or 1)), 1)

    def _count(self, group: Taxon) -> int:
        condition, values = self._select(group)
        return sum(
            count for (count,) in self._rows(f"SELECT count(*) FROM positions WHERE {condition}", *values)
        )

    def _group_description(self, group: Taxon) -> RangeDescription | None:
        """A line for each member, and each area once."""
        if self._count(group) > MOST_DESCRIBED:
            return None
        condition, values = self._select(group)
        query = (
            f"SELECT name, text, mentions FROM ranges JOIN taxa ON id = taxon WHERE {condition} ORDER BY id"
        )
        lines, mentions = list[str](), dict[tuple[int, int, bool], Mention]()
        for name, text, stored in self._rows(query, *values):
            for area, role, exclusive, span, container, _ in json.loads(stored):
                if (area, role, container) not in mentions:
                    mentions[area, role, container] = Mention(
                        area, Role(role), exclusive, span, container, len(lines)
                    )
            lines.append(f"{name}: {'; '.join(text.splitlines())}")
        return RangeDescription("\n".join(lines), tuple(mentions.values()), self.origin) if lines else None

    def range_description(self, taxon: Taxon) -> RangeDescription | None:
        if taxon.is_group:
            return self._described(taxon) if self.covers(taxon) else None
        row = self.row(taxon)
        rows = self._rows("SELECT text, mentions FROM ranges WHERE taxon = ?", row.number) if row else []
        for text, mentions in rows:
            return RangeDescription(
                text, tuple(_mention(*each) for each in json.loads(mentions)), self.origin
            )
        return None

    def red_list(self, taxon: Taxon) -> tuple[str, Origin] | None:
        """A genus of one species has that species' category, as its common name often means the genus."""
        if taxon.rank == "genus" and taxon.species == 1 and self.covers(taxon):
            condition, values = self._select(taxon)
            members = self._rows(f"{SPECIES} WHERE {condition} LIMIT 2", *values)
            return self.red_list(self._taxon(*members[0])) if len(members) == 1 else None
        row = self.row(taxon)
        is_own = row is not None and row.stem == stem_of(taxon.name)  # Otherwise it is of a wider species.
        return (row.red_list, self.origin) if row and row.red_list and is_own else None

    def species(self) -> Iterator[Taxon]:
        """Each accepted species, in the publisher's order."""
        return (self._taxon(*row) for row in self._rows(SPECIES))

    def unlisted_members(self, group: Taxon) -> list[Taxon]:
        """The pack's species in a group that the taxonomy lacks."""
        condition, values = self._select(group)
        return [
            self._taxon(*row) for row in self._rows(f"{SPECIES} WHERE {condition} AND NOT is_listed", *values)
        ]

    def called(self, keys: Sequence[str]) -> list[Taxon]:
        """The species that have a common name with one of these `name_key`s."""
        query = (
            f"SELECT taxon FROM names WHERE key IN ({','.join('?' * len(keys))}) AND kind = {NameKind.COMMON}"
        )
        return self._taxa(number for (number,) in rows) if (rows := self._rows(query, *keys)) else []

    def named(self, name: str, exactly: bool) -> Taxon | None:
        """The species with this scientific name. Unless `exactly`, it may have changed gender or genus.

        A binomial that the pack ranks as a subspecies keeps its name, so as to keep its own narrower range.
        """
        number = (
            self._matcher.exact(name) if exactly or not self.entry.backbone else self._matcher.match(name)
        )
        if number is None:
            return None
        ((species,),) = self._rows("SELECT species FROM taxa WHERE id = ?", number) or [(None,)]
        for whole in self._taxa([number if species is None else species]):
            if species is None:
                return whole
            if len(name_words(name)) == 2:
                return Taxon.unlisted(name.capitalize(), whole.parent or whole)
        return None

    def identify(self, name: str) -> tuple[Taxon, list[str]] | None:
        """The species that another pack's name stands for, with its names here and in the taxonomy."""
        number = self._matcher.exact(name)
        number = self._matcher.in_genus(name) if number is None else number
        for taxon in self._taxa([] if number is None else [number]):
            query = "SELECT name FROM taxa WHERE id = ?1 UNION ALL SELECT name FROM links WHERE taxon = ?1"
            accepted, *linked = (each for (each,) in self._rows(query, number))
            # The names with other epithets are of species that the pack has sunk in this one.
            return taxon, [accepted, taxon.name, *(n for n in linked if stem_of(n) == stem_of(accepted))]
        return None

    def _taxon(self, position: int, is_listed: bool, name: str, common_name: str) -> Taxon:
        taxon = self.library.taxonomy.get(position)
        return taxon if is_listed else replace(Taxon.unlisted(name, taxon), common_name=common_name)

    def _taxa(self, numbers: Iterable[int]) -> list[Taxon]:
        return [
            self._taxon(*row)
            for row in self._rows(f"{SPECIES} WHERE taxon {AMONG}", json.dumps(list(numbers)))
        ]

    def _select(self, group: Taxon) -> Selection:
        if not group.is_group:
            row = self.row(group)
            return "taxon = ?", [row.number if row else None]
        if group.id == UNLISTED:  # A genus that the taxonomy lacks.
            members = "SELECT taxon FROM positions JOIN taxa ON id = taxon WHERE position BETWEEN ? AND ?"
            return f"taxon IN ({members} AND name GLOB ?)", [
                group.listed.id,
                group.listed.last,
                f"{group.name} *",
            ]
        return "taxon IN (SELECT taxon FROM positions WHERE position BETWEEN ? AND ?)", [group.id, group.last]

    @cached_property
    def _areas(self) -> dict[str, str]:
        return dict(self._rows("SELECT key, parts FROM areas"))

    def _parts(self, key: str) -> Sequence[tuple[str, str]]:
        return json.loads(self._areas.get(key, "[]"))

    def _place_keys(self) -> Iterable[str]:
        return self._areas


def _order(entry: ChecklistEntry) -> tuple[bool, bool, int]:
    """Any presence outranks any doubt, and a word on the place itself outranks one on a wider area."""
    return entry.status not in PRESENCES, bool(entry.area), PRECEDENCE.get(entry.status, len(PRECEDENCE))


@lru_cache(100_000)
def _mention(area: int, role: int, *rest: Any) -> Mention:
    return Mention(area, Role(role), *rest)
