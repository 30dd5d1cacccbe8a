"""An import on disk. Its taxa and places are held by name, so that it outlasts any index."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retrieval.errors import UnusableInputError, refusing
from retrieval.evidence import (
    ALL_LIFE,
    ITSELF,
    ChecklistEntry,
    Chunk,
    Count,
    Counts,
    Origin,
    Records,
)
from retrieval.library import Library
from retrieval.normalization import any_of
from retrieval.places.gazetteer import Place, gazetteer
from retrieval.resolution import Found
from retrieval.sources.protocol import Method
from retrieval.sources.stored import AMONG, IS_PRESENT, Selection, StoredSource, insert, new_store
from retrieval.storage import Index, replacing
from retrieval.tables.dates import NO_DATE, iso
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

if TYPE_CHECKING:
    from retrieval.sources.imports.contents import Contents

FORMAT = 3
"""Format 2 lacks `latest`. Format 1 also lacks the last two columns of `about`, and was read differently."""
SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE about (name, date, summary, source, within);
CREATE TABLE taxa (id INTEGER PRIMARY KEY, lineage);
CREATE TABLE counts (taxon, place, records, latest, PRIMARY KEY (taxon, place)) WITHOUT ROWID;
CREATE TABLE points (taxon, longitude, latitude, PRIMARY KEY (taxon, longitude, latitude)) WITHOUT ROWID;
CREATE TABLE names (name, taxon, common, language);
CREATE TABLE chunks (text, title, taxon, opening, url);
CREATE INDEX by_subject ON chunks (taxon);
CREATE VIRTUAL TABLE words USING fts5(title, text, content=chunks, tokenize='porter unicode61');
"""
OF_TAXA = f"taxon {AMONG}"
TABLE_OF: dict[Method, str] = {"counts": "counts", "checklist": "listings", "documents": "chunks"}
MOST_POINTS, MOST_CHUNKS = 200_000, 200


class Import(StoredSource):
    """One imported file. `holds` names the tables that have rows."""

    def __init__(self, path: Path, library: Library) -> None:
        self.path, self.id = path, path.stem
        try:
            super().__init__(f"import:{path.stem}", Index(path), library)
        except sqlite3.DatabaseError as error:
            raise self._damaged(str(error)) from error
        ((self.format,),) = self._rows("PRAGMA user_version") or [(0,)]
        if self.format > FORMAT:
            raise UnusableInputError(
                Text("sources.imports.too_new", path=path, format=self.format, newest=FORMAT, id=self.id)
            )
        if not (self.format and (about := self._rows("SELECT * FROM about"))):
            raise self._damaged(Text("sources.imports.empty"))
        self.name, self.date, self.summary = about[0][:3]
        self._source: str = about[0][3] if self.format > 1 else ""
        self._within: str | None = about[0][4] if self.format > 1 else None
        self.origin = Origin(self.name, "", self.date)
        tables = (*TABLE_OF.values(), "names")
        self.holds = {table for table in tables if self._rows(f"SELECT 1 FROM {table} LIMIT 1")}
        self.methods = {method for method, table in TABLE_OF.items() if table in self.holds}
        self._records_by_place = lru_cache(5_000)(self._count_records)

    def describe(self) -> Text:
        return Text("sources.imports.described", name=self.name, id=self.id)

    @property
    def is_outdated(self) -> bool:
        """Format 1 could store an absence or a doubtful name as a presence. Only its file can tell."""
        return self.format == 1 and self.holds != {"chunks"}

    def corrects(self, earlier: Import, source: Path) -> bool:
        """Whether this import, just read from `source`, is another edition of the earlier one's file.

        That file had the same name, and lay in the same folder or held mostly the same taxa and places.
        """
        same_scope = earlier.name == source.name and earlier._within in (None, self._within)
        if earlier.path == self.path or not same_scope:
            return False
        if earlier._source == str(source.resolve()):
            return True
        mine, theirs = self._subjects(), earlier._subjects()
        return 2 * len(mine & theirs) > min(len(mine), len(theirs))

    def _subjects(self) -> set[tuple[str, str]]:
        """The taxa in the import, each with its place if it has one."""
        pairs = self._rows("SELECT taxon, place FROM counts UNION SELECT taxon, place FROM listings")
        return {(self.lineages[n][-1], place) for n, place in pairs or [(n, "") for n in self.lineages]}

    @classmethod
    def write(cls, path: Path, contents: Contents, source: Path, summary: str, within: str) -> Import:
        """Store what was read from `source`, whole or not at all. `within` is the key of its place."""
        about = (source.name, date.today().isoformat(), summary, str(source.resolve()), within)
        tables: dict[str, list[Any]] = {
            "about": [[text.encode(errors="replace").decode() for text in about]],
            "taxa": [(number, _lineage(taxon)) for taxon, number in contents.taxa.items()],
            "counts": [(*key, n, contents.latest.get(key, NO_DATE)) for key, n in contents.counts.items()],
            "points": contents.points,
            "listings": sorted(contents.listings),
            "names": contents.names,
            "chunks": contents.chunks,
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        facts = {"name": source.name, "folder": path.parent}
        with (
            refusing("sources.imports.not_stored", sqlite3.OperationalError, **facts),
            replacing(path) as draft,
            new_store(draft, SCHEMA) as database,
        ):
            for table, rows in tables.items():
                insert(database, table, rows)
            database.execute("INSERT INTO words (words) VALUES ('rebuild')")
        return cls(path, contents.library)

    def _rows(self, query: str, *values: object) -> list[Any]:
        try:
            return self.database.rows(query, *values)
        except sqlite3.DatabaseError as error:
            raise self._damaged(str(error)) from error

    def _damaged(self, cause: str | Text) -> UnusableInputError:
        return UnusableInputError(Text("sources.imports.damaged", path=self.path, cause=cause, id=self.id))

    @cached_property
    def lineages(self) -> dict[int, list[str]]:
        """By taxon number: the names of the taxon's groups from the widest down, and last its own."""
        return {number: lineage.split("/") for number, lineage in self._rows("SELECT * FROM taxa")}

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        members: dict[str, list[int]] = {}
        for number, lineage in self.lineages.items():
            for name in set(lineage):
                members.setdefault(name, []).append(number)
        return members

    def _members(self, taxon: Taxon) -> list[int]:
        """The numbers of the imported taxa within this one. A genus of another phylum may share its name."""
        numbers, phylum = self._by_name.get(taxon.name, []), taxon.ranked.get("phylum")
        if phylum and taxon.is_group:
            return [n for n in numbers if phylum.name in self.lineages[n]]
        return numbers

    def _own(self, taxon: Taxon) -> list[int]:
        return [number for number in self._members(taxon) if self.lineages[number][-1] == taxon.name]

    def has(self, taxon: Taxon) -> bool:
        return bool(self._members(taxon))

    def _select(self, group: Taxon) -> Selection:
        return OF_TAXA, [json.dumps(self._members(group))]

    def _taxa(self, numbers: Iterable[int]) -> list[Taxon]:
        lineages = (self.lineages[number] for number in numbers)
        found = (self.library.taxa.known(name, tuple(groups[-1:])) for *groups, name in lineages)
        return [each.value for each in found if isinstance(each, Found)]

    def _count_records(self, taxon: Taxon | None) -> tuple[Counter[Place | None], dict[Place | None, int]]:
        """The number and the last day of a taxon's records, or with None of all records, by place."""
        totals, last_days = Counter[Place | None](), dict[Place | None, int]()
        if numbers := self._members(taxon) if taxon else list(self.lineages):
            latest = "max(latest)" if self.format > 2 else NO_DATE
            query = f"SELECT place, sum(records), {latest} FROM counts WHERE {OF_TAXA} GROUP BY place"
            for key, records, day in self._rows(query, json.dumps(numbers)):
                place = gazetteer().by_key.get(key)
                for outer in (None, *(place.ancestry() if place else ())):
                    totals[outer] += records
                    last_days[outer] = max(day, last_days.get(outer, NO_DATE))
        return totals, last_days

    def counts(self, taxon: Taxon, rank: str, places: Sequence[Place | None]) -> Counts:
        if rank not in (ITSELF, ALL_LIFE, *taxon.ranked):
            return {}
        totals, last_days = self._records_by_place(taxon if rank == ITSELF else taxon.ranked.get(rank))
        if not totals and rank == ITSELF:  # The file may hold the taxon under a name that was not linked.
            return {}
        return {p: Count(totals[p], self.origin, last_seen=iso(last_days.get(p, NO_DATE))) for p in places}

    def records(self, taxon: Taxon) -> Records:
        query = f"SELECT DISTINCT longitude, latitude FROM points WHERE {OF_TAXA} LIMIT {MOST_POINTS}"
        members = json.dumps(self._members(taxon))
        points = self._rows(query, members)
        keys = [] if points else self._rows(f"SELECT place FROM counts WHERE {OF_TAXA}", members)
        places = {gazetteer().by_key[key].index for (key,) in keys if key in gazetteer().by_key}
        return Records(tuple(points), tuple(places))

    def checklist(self, taxon: Taxon) -> list[ChecklistEntry]:
        """A group is present wherever a member is, but is not absent where one is."""
        if not (members := self._members(taxon)):
            return []
        condition = f"{OF_TAXA} AND ({OF_TAXA} OR {IS_PRESENT})"
        return self._listed(condition, json.dumps(members), json.dumps(self._own(taxon)))

    def listed_in(self, group: Taxon, place: Place) -> list[Taxon]:
        """As for any checklist, and also the taxa that have records there."""
        keys = self._keys_in(place, (key for (key,) in self._rows("SELECT DISTINCT place FROM counts")))
        query = f"SELECT DISTINCT taxon FROM counts WHERE {OF_TAXA} AND +place {AMONG}"
        recorded = self._taxa(
            number for (number,) in self._rows(query, json.dumps(self._members(group)), keys)
        )
        return list(dict.fromkeys([*super().listed_in(group, place), *recorded]))

    def names(self) -> list[tuple[str, list[str], bool, str]]:
        """Each name with its taxon's lineage, whether it is a common name, and its language."""
        rows = self._rows("SELECT * FROM names")
        return [(name, self.lineages[number], common, language) for name, number, common, language in rows]

    def documents(self, taxon: Taxon) -> list[Chunk]:
        own = self._own(taxon)
        condition = f"WHERE {OF_TAXA} ORDER BY rowid LIMIT {MOST_CHUNKS}"
        return self._chunks(condition, json.dumps(own)) if own else []

    def search(self, phrases: Sequence[str], most: int) -> list[Chunk]:
        """The chunks that best match any of the phrases, whatever taxon they are about."""
        best = f"SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank LIMIT {most}"
        return self._chunks(f"WHERE rowid IN ({best})", any_of(phrases)) if phrases else []

    def _chunks(self, condition: str, *values: object) -> list[Chunk]:
        return [
            Chunk(
                text, title, Origin(self.name, url, self.date), self.lineages.get(n, [""])[-1], bool(opening)
            )
            for text, title, n, opening, url in self._rows(f"SELECT * FROM chunks {condition}", *values)
        ]


def _lineage(taxon: Taxon) -> str:
    return "/".join(group.name.replace("/", " ") for group in reversed(list(taxon.ancestry())))
