"""Everything that is known offline, opened from indexes that are built on first use."""

import hashlib
import re
import tomllib
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from retrieval.places.gazetteer import GAZETTEER_FILE, Gazetteer, gazetteer
from retrieval.places.names import PlaceNames, place_names
from retrieval.ranges.grounding import CUES_FILE, Grounder
from retrieval.ranges.notes import NOTES_FILE
from retrieval.ranges.range_index import RangeIndex, build_range_index
from retrieval.resolution import Found
from retrieval.storage import INDEX_VERSION, open_or_build
from retrieval.taxa.build import build_taxonomy
from retrieval.taxa.names import TaxonNames
from retrieval.taxa.taxonomy import Taxon, Taxonomy

STATUS_FILE = CUES_FILE.with_name("status.toml")
GROUNDING_VERSION = 2
"""Raise this when a change of code moves the places found in any lead. The profiles then need a refit."""
LOWER_CASE_WORD = re.compile(r"(?<= )[a-z]{2,}\b")
SHORTEST_LEAD, FEWEST_PAGES = 400, 5
END = "."  # Closes the list of English words, so that a truncated file is noticed.


@dataclass(frozen=True)
class Library:
    gazetteer: Gazetteer
    places: PlaceNames
    taxonomy: Taxonomy
    taxa: TaxonNames
    range_index: RangeIndex
    english: frozenset[str]
    """The ordinary words of English, for telling them from names."""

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
    return Library(gazetteer(), place_names(), taxonomy, TaxonNames(taxonomy), ranges, english)


@cache
def _indexes(folder: Path) -> tuple[Taxonomy, RangeIndex, frozenset[str]]:
    """Cached apart from `open_library`, as data folders may share one index folder through a link."""
    taxonomy = open_or_build(folder / f"taxa-{INDEX_VERSION}.sqlite", Taxonomy, build_taxonomy)
    ranges_file = folder / f"ranges-{INDEX_VERSION}-{edition()}.npz"
    ranges = open_or_build(ranges_file, RangeIndex, build_range_index, taxonomy)
    english = open_or_build(folder / f"words-{INDEX_VERSION}.txt", read_english, _build_english, taxonomy)
    return taxonomy, ranges, english


def _build_english(path: Path, taxonomy: Taxonomy) -> None:
    """List the words that several long leads use in lower case."""
    leads = (lead for *_, lead in taxonomy.named_leads() if len(lead) > SHORTEST_LEAD)
    pages = Counter(word for lead in leads for word in set(LOWER_CASE_WORD.findall(lead)))
    path.write_text(" ".join([*(word for word in pages if pages[word] >= FEWEST_PAGES), END]), "utf-8")


def read_english(path: Path) -> frozenset[str]:
    text = path.read_text("utf-8")
    *words, end = text.split()
    if end != END or not text.islower():
        raise ValueError(path)  # The caller builds it again.
    return frozenset(words)
