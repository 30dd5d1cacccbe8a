"""Building the taxonomy's database from taxoniq's snapshot of NCBI and Wikipedia."""

import html
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from tqdm import tqdm

from retrieval.normalization import fold
from retrieval.taxa.spelling import WORDS, epithet_stem, name_key
from retrieval.taxa.taxonomy import BELOW_SPECIES, NameKind
from retrieval.text import Text

EUKARYOTA = 2759
SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE taxa (id INTEGER PRIMARY KEY, last, name, rank, parent, ncbi, species,
    common_name, page, stem, head, lead);
CREATE TABLE names (key, taxon, kind, spellable);
CREATE TABLE modifiers (word);
"""
INDEXES = """
CREATE INDEX by_key ON names (key, taxon, kind);
CREATE INDEX by_spelling ON names (key, spellable) WHERE spellable;
CREATE INDEX by_stem ON taxa (stem) WHERE stem IS NOT NULL;
CREATE INDEX by_head ON taxa (head) WHERE head IS NOT NULL;
"""
GROUP_NAME = re.compile(r"[A-Z][a-z]+")
SPECIES_NAME = re.compile(
    r"(?:x )?[A-Z][a-z]+ (?:x )?[a-z][a-z-]+(?: (?:subsp\. |var\. |f\. )?[a-z][a-z-]+)?"
)
BOLD = re.compile(r"(<i>)?<b>(<i>)?(.*?)</b>")
TAG = re.compile(r"<style.*?</style>|<[^>]*>")
HEADING_END = re.compile(r"\s*(?::|</p>|<br)")
BLOCK_END = re.compile(r"</(?:p|li|dd|dt)>")
EMPTY_BRACKETS = re.compile(r"\s*\([\s,;]*\)|(?<=\()[\s,;]+")


class Snapshot:
    """taxoniq's tables, read in bulk: its one-object-per-taxon interface would take many minutes."""

    def __init__(self) -> None:
        import taxoniq

        self._table = taxoniq.Taxon(EUKARYOTA)._get_db
        self.children: dict[int, list[tuple[int, str]]] = defaultdict(list)
        ranks = {rank.value: rank.name for rank in taxoniq.Rank}
        for number, (parent, rank, _, specified) in self._table("taxa").iteritems():
            if specified or ranks[rank] != "species":
                self.children[parent].append((int(number), ranks[rank]))

    def text(self, column: str, ncbi: int) -> str:
        position = self._table(f"{column}_pos").get(str(ncbi))
        if not position:
            return ""
        blob, start = self._table(column), position[0][0]
        return str(blob[start : blob.index(b"\n", start)].decode())


def _plain(markup: str) -> str:
    text = html.unescape(TAG.sub("", BLOCK_END.sub(" ", markup)))
    return EMPTY_BRACKETS.sub("", " ".join(text.split()))


def _other_names(name: str, page: str, common: str, markup: str) -> Iterator[tuple[str, NameKind]]:
    """The names that a taxon goes by besides its scientific one, each with where it was found."""
    latin, kind = {name}, NameKind.FIRST_IN_LEAD
    for match in BOLD.finditer(markup):
        text, is_italic = _plain(match[3]), match[1] or match[2]
        # Bold also marks headings, and stray words further down: "Diet", "Status".
        is_stray = "</p>" in markup[: match.start()] and " " not in text and text != page.lower()
        if is_stray or text.endswith(":") or HEADING_END.match(markup, match.end()):
            continue
        if is_italic:
            latin.add(text)
            if text != name and " " in name and SPECIES_NAME.fullmatch(text):
                yield text, NameKind.SYNONYM
        elif text != name and len(text) > 2:
            yield text, kind
            kind = NameKind.IN_LEAD
    title, qualified, _ = page.partition(" (")
    if title and title not in latin and markup:
        yield title, NameKind.IN_LEAD if qualified else NameKind.PAGE_TITLE
    if common and not re.search(r"[,&]| and ", common):
        yield common, NameKind.NCBI_COMMON


def _usual_name(names: list[tuple[str, NameKind]]) -> str:
    """The common name to show: the lead's spelling of the page title if there is one."""
    by_kind = {kind: text for text, kind in reversed(names)}
    title = name_key(by_kind.get(NameKind.PAGE_TITLE, ""))
    as_written = (text for text, kind in names if kind > NameKind.PAGE_TITLE and name_key(text) == title)
    return next(as_written, by_kind.get(NameKind.FIRST_IN_LEAD) or by_kind.get(NameKind.NCBI_COMMON, ""))


def build_taxonomy(path: Path) -> None:
    unit = f" {Text('storage.progress.taxa')}"
    progress = tqdm(desc=str(Text("storage.progress.names")), unit=unit, mininterval=1)
    snapshot = Snapshot()
    taxa: list[list[Any]] = []
    names: list[tuple[str, int, int, bool]] = []
    modifiers: Counter[str] = Counter()

    def visit(ncbi: int, rank: str, parent: int | None) -> int:
        """Add a taxon and its members, and return how many species that makes."""
        name = snapshot.text("scientific_name", ncbi)
        specific = rank == "species" or rank in BELOW_SPECIES
        if not (SPECIES_NAME if specific else GROUP_NAME).fullmatch(name):
            # "unclassified Carex" and the like are skipped, but may hold real species.
            return sum(visit(*child, parent) for child in snapshot.children.get(ncbi, ()))
        number = len(taxa)
        markup, page = snapshot.text("description", ncbi), snapshot.text("en_wiki_title", ncbi)
        if name in WORDS["wrong_pages"]:
            markup = page = ""
        others = list(_other_names(name, page, snapshot.text("common_name", ncbi), markup))
        common = _usual_name(others)
        stem = epithet_stem(name.split()[-1]) if rank == "species" else None
        leading, _, last_word = fold(common).rpartition(" ")
        modifiers.update(leading.split())
        head = last_word if rank == "species" and common else None
        row = [number, number, name, rank, parent, ncbi, 1, common, page, stem, head, _plain(markup)]
        taxa.append(row)
        names.append((name_key(name), number, NameKind.SCIENTIFIC, not specific))
        names.extend((name_key(text), number, kind, kind != NameKind.SYNONYM) for text, kind in others)
        progress.update()
        members = sum(visit(*child, number) for child in sorted(snapshot.children.get(ncbi, ())))
        row[1], row[6] = len(taxa) - 1, 1 if specific else members  # The columns `last` and `species`.
        return 1 if rank == "species" else members

    visit(EUKARYOTA, "superkingdom", None)
    frequent = [(word,) for word, count in modifiers.items() if count > 2]
    with closing(sqlite3.connect(path)) as database, progress:
        database.executescript(SCHEMA)
        database.executemany(f"INSERT INTO taxa VALUES ({','.join('?' * len(taxa[0]))})", taxa)
        database.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", names)
        database.executemany("INSERT INTO modifiers VALUES (?)", frequent)
        database.executescript(INDEXES)
