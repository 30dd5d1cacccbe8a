"""Keyword search over every sentence of every page, with SQLite's FTS5."""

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
from retrieval.text import Text

PER_PAGE = 64
"""A sentence's row is its taxon's number times this, plus its position, so a group is a range of rows."""
TOO_COMMON = 30_000  # A word in this many sentences is not searched for.
MOST_TERMS, SHORTLIST = 8, 300
LENGTH_BONUS = 0.004
"""What a character of lead adds to a BM25 score. People mostly ask about the subjects of long pages."""


def build(path: Path, taxonomy: Taxonomy) -> None:
    pages = tqdm(taxonomy.named_leads(), str(Text("storage.progress.sentences")), mininterval=1)
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            PRAGMA journal_mode = OFF;
            CREATE VIRTUAL TABLE sentences USING fts5(title, text, content='', tokenize='porter unicode61');
            CREATE TABLE pages (id INTEGER PRIMARY KEY, length);
        """)
        for number, name, common_name, lead in pages:
            texts = sentences(lead, complete=True)[:PER_PAGE]
            rows = [(number * PER_PAGE + n, f"{common_name} {name}", text) for n, text in enumerate(texts)]
            database.executemany("INSERT INTO sentences (rowid, title, text) VALUES (?, ?, ?)", rows)
            database.execute("INSERT INTO pages VALUES (?, ?)", (number, len(lead)))
        database.execute("INSERT INTO sentences (sentences) VALUES ('optimize')")
        database.commit()


class KeywordIndex(Index):
    def __init__(self, path: Path, taxonomy: Taxonomy) -> None:
        super().__init__(path)
        self.taxonomy = taxonomy
        self.frequency = lru_cache(50_000)(self._frequency)
        self._commonest = self.frequency("is")

    def _frequency(self, word: str) -> int:
        return self.rows("SELECT count(*) FROM sentences WHERE sentences MATCH ?", any_of([word]))[0][0]

    def rarity(self, word: str) -> float:
        """Inverse document frequency."""
        return max(math.log(self._commonest / (self.frequency(word) + 20)), 0.1)

    def search(self, words: Iterable[str], most: int, within: Taxon | None = None) -> list[Passage]:
        """The best sentences that hold any of the words, from all pages or those of one group's members."""
        useful = [word for word in dict.fromkeys(words) if 0 < self.frequency(word) < TOO_COMMON]
        if not useful:
            return []
        group = within or self.taxonomy.root
        rows = self.rows(
            "SELECT hit FROM (SELECT rowid AS hit, rank FROM sentences WHERE sentences MATCH ? "
            "AND rowid BETWEEN ? AND ? ORDER BY rank LIMIT ?) JOIN pages ON id = hit / ? "
            "ORDER BY rank - length * ?, hit LIMIT ?",
            any_of(sorted(useful, key=self.frequency)[:MOST_TERMS]),
            group.id * PER_PAGE,
            (group.last + 1) * PER_PAGE - 1,
            *(SHORTLIST, PER_PAGE, LENGTH_BONUS, most),
        )
        return [passages(self.taxonomy.get(row // PER_PAGE))[row % PER_PAGE] for (row,) in rows]
