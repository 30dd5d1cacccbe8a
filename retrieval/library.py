"""Everything that is known offline, opened from indexes that are built on first use."""

from __future__ import annotations

import hashlib
import sqlite3
import sys
import tomllib
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from retrieval.documents import vocabulary
from retrieval.errors import UnusableInputError
from retrieval.imports.shelf import Imports
from retrieval.places.gazetteer import GAZETTEER_FILE, Gazetteer, gazetteer
from retrieval.places.names import PlaceNames, place_names
from retrieval.ranges import atlas
from retrieval.ranges.grounding import CUES_FILE, Grounder
from retrieval.ranges.notes import NOTES_FILE
from retrieval.resolution import Found
from retrieval.storage import Index, replacing
from retrieval.taxa.names import TaxonNames
from retrieval.taxa.taxonomy import Taxon, Taxonomy

T = TypeVar("T")
STATUS_FILE = CUES_FILE.with_name("status.toml")
INDEX_VERSION = 3
"""Raise it when the code that builds an index changes what it writes."""
GROUNDING_VERSION = 2
"""And this when it changes where the pages put species, which needs a refit."""
DAMAGE = (OSError, ValueError, KeyError, EOFError, sqlite3.DatabaseError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Library:
    gazetteer: Gazetteer
    places: PlaceNames
    taxonomy: Taxonomy
    taxa: TaxonNames
    atlas: atlas.Atlas
    english: frozenset[str]
    imports: Imports

    @cached_property
    def grounder(self) -> Grounder:
        return Grounder(self.places)

    @cached_property
    def status(self) -> dict[str, list[Taxon]]:
        """The taxa known to be "extinct", and those widely "introduced"."""
        lists = tomllib.loads(STATUS_FILE.read_text(encoding="utf-8"))
        return {
            status: [found.value for found in map(self.taxa.exact, names) if isinstance(found, Found)]
            for status, names in lists.items()
        }


def edition() -> str:
    """Identifies the indexes, and with them the evidence that a profile was fitted on."""
    texts = "".join(path.read_text(encoding="utf-8") for path in (CUES_FILE, NOTES_FILE))
    sources = GAZETTEER_FILE.read_bytes() + texts.encode()
    return f"{GROUNDING_VERSION}-{hashlib.sha256(sources).hexdigest()[:8]}"


@cache
def open_library(data_dir: Path) -> Library:
    (folder := data_dir / "index").mkdir(parents=True, exist_ok=True)
    taxonomy, ranges, english = _indexes(folder.resolve())
    names = TaxonNames(taxonomy)
    return Library(
        gazetteer(), place_names(), taxonomy, names, ranges, english, Imports(data_dir / "imports", names)
    )


@cache
def _indexes(folder: Path) -> tuple[Taxonomy, atlas.Atlas, frozenset[str]]:
    taxonomy = open_or_build(folder / f"taxa-{INDEX_VERSION}.sqlite", Taxonomy, _build_taxonomy)
    ranges = open_or_build(
        folder / f"ranges-{INDEX_VERSION}-{edition()}.npz",
        lambda path: atlas.Atlas(path, gazetteer()),
        lambda draft: atlas.build(draft, taxonomy, Grounder(place_names())),
    )
    english = open_or_build(
        folder / f"words-{INDEX_VERSION}.txt",
        vocabulary.stored,
        lambda draft: vocabulary.build(draft, taxonomy),
    )
    return taxonomy, ranges, english


def _build_taxonomy(path: Path) -> None:
    from retrieval.taxa.build import build

    build(path)


def open_or_build(path: Path, read: Callable[[Path], T], build: Callable[[Path], None]) -> T:
    """An index that is missing or damaged is built again. A finished one survives an interruption."""
    try:
        opened = read(path)
    except DAMAGE:
        _build(path, build)
        opened = read(path)
    if isinstance(index := getattr(opened, "index", None), Index):
        index.rebuild = partial(_build, path, build)
    return opened


def _build(path: Path, build: Callable[[Path], None]) -> None:
    """Under a lock of its own, as building one index may show that another is damaged."""

    def written() -> int:
        return path.stat().st_mtime_ns if path.exists() else 0

    before, lock = written(), FileLock(path.with_name(f"building-{path.stem}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for another Surefinch to finish its index…", file=sys.stderr)
        lock.acquire()
    try:
        if written() == before:
            with replacing(path) as draft:
                build(draft)
    except sqlite3.OperationalError as error:
        raise UnusableInputError(
            f"{path} could not be written ({error}). See if the disk is full."
        ) from error
    finally:
        lock.release()
