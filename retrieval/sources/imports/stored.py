"""An import on disk: one SQLite file that never changes, so that readers need no locks."""

from __future__ import annotations

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from datetime import date
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from retrieval.documents.document import Chunk
from retrieval.errors import UnusableInputError
from retrieval.normalization import any_of
from retrieval.origin import Origin
from retrieval.places.gazetteer import Place, gazetteer
from retrieval.sources.source import ALL_LIFE, ITSELF, ChecklistEntry, Count, OccurrenceStatus, Records
from retrieval.storage import read_only, replacing
from retrieval.taxa.taxonomy import Taxon

if TYPE_CHECKING:
    from retrieval.sources.imports.contents import Contents

FORMAT = 2
"""Format 1 differs in lacking the last two columns of `about`, and in how its file was read."""
SCHEMA = f"""
PRAGMA journal_mode = OFF;
PRAGMA user_version = {FORMAT};
CREATE TABLE about (name, date, summary, source, within);
CREATE TABLE taxa (id INTEGER PRIMARY KEY, lineage);
CREATE TABLE counts (taxon, place, records, PRIMARY KEY (taxon, place)) WITHOUT ROWID;
CREATE TABLE points (taxon, longitude, latitude, PRIMARY KEY (taxon, longitude, latitude)) WITHOUT ROWID;
CREATE TABLE listings (taxon, place, standing, PRIMARY KEY (taxon, place, standing)) WITHOUT ROWID;
CREATE TABLE names (name, taxon, common, language);
CREATE TABLE chunks (text, title, taxon, opening, url);
CREATE INDEX by_subject ON chunks (taxon);
CREATE VIRTUAL TABLE words USING fts5(title, text, content=chunks, tokenize='porter unicode61');
"""
OF_TAXA = "taxon IN (SELECT value FROM json_each(?))"
MOST_POINTS, MOST_CHUNKS = 200_000, 200


class About(NamedTuple):
    name: str
    summary: str
    source: str
    """The whole path of the file that was read."""
    within: str


class Import:
    def __init__(self, path: Path) -> None:
        self.path, self.id = path, path.stem
        self.key = f"import:{self.id}"
        ((self.format,),) = self._rows("PRAGMA user_version") or [(0,)]
        if self.format > FORMAT:
            raise UnusableInputError(
                f"The import {path} has format {self.format}, and this release reads up to format {FORMAT}. "
                f"Upgrade Surefinch, or run “surefinch import --remove {self.id}”."
            )
        if not (self.format and (about := self._rows("SELECT * FROM about"))):
            raise self._damaged("it is empty")
        row = about[0]
        self.name, self.date, self.summary = row[:3]
        self._source: str = row[3] if self.format > 1 else ""
        self._within: str | None = row[4] if self.format > 1 else None
        self.origin = Origin(self.name, "", self.date)
        self.holds = {
            table
            for table in ("counts", "listings", "chunks", "names")
            if self._rows(f"SELECT 1 FROM {table} LIMIT 1")
        }
        self._tally = lru_cache(5_000)(self._tally_of)

    @property
    def is_outdated(self) -> bool:
        """Format 1 could store an absence or a doubtful name as a presence. Only its file can tell."""
        return self.format < FORMAT and self.holds != {"chunks"}

    def corrects(self, earlier: Import, source: Path) -> bool:
        """Whether this import, just read from `source`, is another edition of the earlier one's file.

        That file had the same name, and lay in the same folder or held mostly the same taxa and places.
        """
        if (
            earlier.path == self.path
            or earlier.name != source.name
            or earlier._within not in (None, self._within)
        ):
            return False
        if earlier._source == str(source.resolve()):
            return True
        mine, theirs = self._subjects(), earlier._subjects()
        return 2 * len(mine & theirs) > min(len(mine), len(theirs))

    def _subjects(self) -> set[tuple[str, str]]:
        """The taxa that it speaks of, each with its place if it has one."""
        pairs = self._rows("SELECT taxon, place FROM counts UNION SELECT taxon, place FROM listings")
        return {(self.lineages[n][-1], place) for n, place in pairs or [(n, "") for n in self.lineages]}

    @classmethod
    def write(cls, path: Path, about: About, contents: Contents) -> Import:
        name, *rest = (text.encode(errors="replace").decode() for text in about)
        tables: dict[str, list[Any]] = {
            "about": [(name, date.today().isoformat(), *rest)],
            "taxa": [(number, _lineage(taxon)) for taxon, number in contents.taxa.items()],
            "counts": [(*key, records) for key, records in contents.counts.items()],
            "points": contents.points,
            "listings": sorted(contents.listings),
            "names": contents.names,
            "chunks": contents.chunks,
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with replacing(path) as draft:
                with closing(sqlite3.connect(draft)) as database, database:
                    database.executescript(SCHEMA)
                    for table, rows in tables.items():
                        if rows:
                            marks = ",".join("?" * len(rows[0]))
                            database.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", rows)
                    database.execute("INSERT INTO words (words) VALUES ('rebuild')")
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
        except sqlite3.OperationalError as error:
            raise UnusableInputError(
                f"{name} could not be stored in {path.parent} ({error}). See if the disk is full."
            ) from error
        return cls(path)

    def _rows(self, query: str, *values: object) -> list[Any]:
        try:
            with closing(read_only(self.path)) as file:
                return file.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            if not self.path.exists():  # It was removed while a question was being answered.
                return []
            raise self._damaged(str(error)) from error

    def _damaged(self, cause: str) -> UnusableInputError:
        return UnusableInputError(
            f"The import {self.path} is damaged ({cause}). Remove it with "
            f"“surefinch import --remove {self.id}”, and import its file again."
        )

    @cached_property
    def lineages(self) -> dict[int, list[str]]:
        """For each of its taxa, the names of its groups from the widest, and last its own."""
        return {number: lineage.split("/") for number, lineage in self._rows("SELECT * FROM taxa")}

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        members: dict[str, list[int]] = {}
        for number, lineage in self.lineages.items():
            for name in set(lineage):
                members.setdefault(name, []).append(number)
        return members

    def members(self, taxon: Taxon) -> list[int]:
        """Its taxa that lie within this one. A genus of another phylum may bear the same name."""
        numbers, phylum = self._by_name.get(taxon.name, []), taxon.ranked.get("phylum")
        return (
            [n for n in numbers if phylum.name in self.lineages[n]] if phylum and taxon.is_group else numbers
        )

    def _tally_of(self, taxon: Taxon | None) -> Counter[Place | None]:
        tally: Counter[Place | None] = Counter()
        if numbers := self.members(taxon) if taxon else list(self.lineages):
            query = f"SELECT place, sum(records) FROM counts WHERE {OF_TAXA} GROUP BY place"
            for key, records in self._rows(query, json.dumps(numbers)):
                place = gazetteer().by_key.get(key)
                for outer in (None, *(place.ancestry() if place else ())):
                    tally[outer] += records
        return tally

    def counts(self, taxon: Taxon, rank: str, places: Sequence[Place | None]) -> dict[Place | None, Count]:
        if rank not in (ITSELF, ALL_LIFE, *taxon.ranked):
            return {}
        tally = self._tally(taxon if rank == ITSELF else taxon.ranked.get(rank))
        known = tally or rank != ITSELF  # It may hold the taxon under a name that I cannot link.
        return {place: Count(tally[place], self.origin) for place in places} if known else {}

    def records(self, taxon: Taxon) -> Records:
        query = f"SELECT DISTINCT longitude, latitude FROM points WHERE {OF_TAXA} LIMIT {MOST_POINTS}"
        members = json.dumps(self.members(taxon))
        points = self._rows(query, members)
        keys = [] if points else self._rows(f"SELECT place FROM counts WHERE {OF_TAXA}", members)
        places = {gazetteer().by_key[key].index for (key,) in keys if key in gazetteer().by_key}
        return Records(tuple(points), tuple(places))

    def listings(self, taxon: Taxon) -> list[ChecklistEntry]:
        """A group is present wherever a member is, but is not absent where one is."""
        rows = self._rows(f"SELECT * FROM listings WHERE {OF_TAXA}", json.dumps(self.members(taxon)))
        return [
            ChecklistEntry(gazetteer().by_key[key], OccurrenceStatus(standing), self.origin)
            for number, key, standing in rows
            if key in gazetteer().by_key
            and (
                self.lineages[number][-1] == taxon.name
                or standing in (OccurrenceStatus.PRESENT, OccurrenceStatus.INTRODUCED)
            )
        ]

    def names(self) -> list[tuple[str, list[str], bool, str]]:
        """Each name with its taxon's lineage, whether it is a common name, and its language."""
        return [
            (name, self.lineages[n], common, tag)
            for name, n, common, tag in self._rows("SELECT * FROM names")
        ]

    def about(self, taxon: Taxon) -> list[Chunk]:
        own = [n for n in self.members(taxon) if self.lineages[n][-1] == taxon.name]
        return (
            self._chunks(f"WHERE {OF_TAXA} ORDER BY rowid LIMIT {MOST_CHUNKS}", json.dumps(own))
            if own
            else []
        )

    def search(self, phrases: Sequence[str], most: int) -> list[Chunk]:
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
