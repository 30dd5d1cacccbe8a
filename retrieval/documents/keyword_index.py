"""Keyword search over every sentence of every page, with SQLite's FTS5."""

from __future__ import annotations

import math
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from tqdm import tqdm

from retrieval.documents.passages import Passage, passages, sentences
from retrieval.normalization import any_of
from retrieval.storage import Index
from retrieval.taxa.taxonomy import Taxon, Taxonomy

PER_PAGE = 64
"""A sentence's row is its taxon's number times this, plus its position, so a group is a range of rows."""
COMMONEST, RAREST_TERMS, SHORTLIST = 30_000, 8, 300
FAME = 0.004
"""What a character of lead adds to a BM25 score. People mostly ask about the subjects of long pages."""


def build(path: Path, taxonomy: Taxonomy) -> None:
    pages = tqdm(taxonomy.titled_leads(), desc="Indexing sentences (first run only)", mininterval=1)
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            PRAGMA journal_mode = OFF;
            CREATE VIRTUAL TABLE sentences USING fts5(title, text, content='', tokenize='porter unicode61');
            CREATE TABLE pages (id INTEGER PRIMARY KEY, length);
        """)
        for number, title, lead in pages:
            rows = [(number * PER_PAGE + n, title, text) for n, text in enumerate(sentences(lead)[:PER_PAGE])]
            database.executemany("INSERT INTO sentences (rowid, title, text) VALUES (?, ?, ?)", rows)
            database.execute("INSERT INTO pages VALUES (?, ?)", (number, len(lead)))
        database.execute("INSERT INTO sentences (sentences) VALUES ('optimize')")
        database.commit()


class KeywordIndex:
    def __init__(self, path: Path, taxonomy: Taxonomy) -> None:
        self.taxonomy = taxonomy
        self.index = Index(path)
        self.frequency = lru_cache(50_000)(self._frequency)
        self._commonest = self.frequency("is")

    def _rows(self, query: str, *values: object) -> list[int]:
        return [row for (row,) in self.index.rows(query, *values)]

    def _frequency(self, word: str) -> int:
        return self._rows("SELECT count(*) FROM sentences WHERE sentences MATCH ?", any_of([word]))[0]

    def rarity(self, word: str) -> float:
        """Inverse document frequency."""
        return max(math.log(self._commonest / (self.frequency(word) + 20)), 0.1)

    def search(self, words: Iterable[str], most: int, within: Taxon | None = None) -> list[Passage]:
        """The best sentences that hold any of the words, from all pages or those of one group's members."""
        useful = [word for word in dict.fromkeys(words) if 0 < self.frequency(word) < COMMONEST]
        if not useful:
            return []
        group = within or self.taxonomy.root
        rows = self._rows(
            "SELECT hit FROM (SELECT rowid AS hit, rank FROM sentences WHERE sentences MATCH ? "
            "AND rowid BETWEEN ? AND ? ORDER BY rank LIMIT ?) JOIN pages ON id = hit / ? "
            "ORDER BY rank - length * ?, hit LIMIT ?",
            any_of(sorted(useful, key=self.frequency)[:RAREST_TERMS]),
            group.id * PER_PAGE,
            (group.last + 1) * PER_PAGE - 1,
            *(SHORTLIST, PER_PAGE, FAME, most),
        )
        return [passages(self.taxonomy.get(row // PER_PAGE))[row % PER_PAGE] for row in rows]
