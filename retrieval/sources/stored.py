"""What packs and imports share: one SQLite file that never changes, and the reading of its listings."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from retrieval.evidence import PRESENCES, ChecklistEntry, OccurrenceStatus, Origin
from retrieval.library import Library
from retrieval.places.gazetteer import Place
from retrieval.sources.protocol import Method, Source
from retrieval.storage import Index
from retrieval.taxa.taxonomy import Taxon

SHARED_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE listings (taxon, place, standing, PRIMARY KEY (taxon, place, standing)) WITHOUT ROWID;
"""
"""`taxon` is the file's own number for a taxon, and `standing` is an `OccurrenceStatus`."""
AMONG = "IN (SELECT value FROM json_each(?))"
IS_PRESENT = f"standing IN ({', '.join(repr(str(status)) for status in sorted(PRESENCES))})"
Selection = tuple[str, Sequence[object]]
"""An SQL condition on the column `taxon`, and the values of its parameters."""


@contextmanager
def new_store(path: Path, schema: str) -> Iterator[sqlite3.Connection]:
    """A new database with the shared tables and `schema`. It is on the disk when the block ends."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(SHARED_SCHEMA + schema)
        yield database
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def insert(database: sqlite3.Connection, table: str, rows: Iterable[Sequence[object]]) -> None:
    marks = ",".join("?" * len(database.execute(f"SELECT * FROM {table} LIMIT 0").description))
    database.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", rows)


class StoredSource(Source):
    """A pack or an import. A subclass says how its numbers for taxa correspond to the taxonomy's taxa."""

    name: str
    origin: Origin
    methods: set[Method]
    """The methods for which the file has something."""
    trusted_checklists = True

    def __init__(self, key: str, database: Index, library: Library) -> None:
        self.key, self.database, self.library = key, database, library
        self._entries = cache(self._make_entries)

    def has(self, taxon: Taxon) -> bool:
        """Whether the file holds this very taxon."""
        raise NotImplementedError

    def _select(self, group: Taxon) -> Selection:
        """The file's taxa that are in the group, or are the taxon itself."""
        raise NotImplementedError

    def _taxa(self, numbers: Iterable[int]) -> list[Taxon]:
        raise NotImplementedError

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self.database.rows(query, *values)

    def _parts(self, key: str) -> Sequence[tuple[str, str]]:
        """For a `place` of the listings: the keys of the places it stands for, and each entry's `area`."""
        return [(key, "")]

    def _place_keys(self) -> Iterable[str]:
        return [key for (key,) in self._rows("SELECT DISTINCT place FROM listings")]

    def offers(self, method: Method) -> bool:
        return method in self.methods

    def _make_entries(self, key: str, status: str) -> tuple[ChecklistEntry, ...]:
        places = self.library.gazetteer.by_key
        return tuple(
            ChecklistEntry(places[place], OccurrenceStatus(status), self.origin, area)
            for place, area in self._parts(key)
            if place in places
        )

    def _listed(self, condition: str, *values: object) -> list[ChecklistEntry]:
        rows = self._rows(f"SELECT DISTINCT place, standing FROM listings WHERE {condition}", *values)
        return [entry for row in rows for entry in self._entries(*row)]

    def _keys_in(self, place: Place, keys: Iterable[str]) -> str:
        """Those of the file's keys for places that reach into `place`, as a JSON list."""
        places, lies_in = self.library.gazetteer.by_key, self.library.places.lies_in
        return json.dumps(
            [
                key
                for key in keys
                if any(p in places and lies_in(places[p], place) for p, _ in self._parts(key))
            ]
        )

    def listed_in(self, group: Taxon, place: Place) -> list[Taxon]:
        """The taxa of a group that are listed as present in the place, or somewhere inside it."""
        condition, values = self._select(group)
        query = f"SELECT DISTINCT taxon FROM listings WHERE {condition} AND {IS_PRESENT} AND +place {AMONG}"
        rows = self._rows(query, *values, self._keys_in(place, self._place_keys()))
        return self._taxa(number for (number,) in rows)
