"""Real record counts and whole articles from the labelled data, as the services would give them."""

import gzip
import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from measures.occurrence.range_text import Columns
from measures.occurrence.record_features import DIRECT
from measures.training.pairs import Checklist, Pair, read_table
from retrieval.documents.passages import split
from retrieval.evidence import Chunk, Origin
from retrieval.library import Library
from retrieval.places.gazetteer import Place
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon

COUNTS = {"bees": "bee-country-counts", "birds": "bird-state-counts"}
"""The table of counts that goes with each checklist."""
TOTALS = "gbif-species-totals"
COMPLETE = "bees"
"""The source whose records were checked, as a user's are, and in which a missing row is a zero."""
EFFORT_HIDDEN = 0.3
"""The share of its species whose counts come without the recording effort, as a survey of one does."""
ARTICLES = ("obscure-*.jsonl.gz", "well-known-*.jsonl.gz")


def _rows(data: Path, name: str, library: Library) -> Iterator[tuple[Taxon | None, Place | None, int]]:
    for row in read_table(data / "records" / f"{name}.csv.gz"):
        taxon = library.taxa.known(row["species"])
        country = library.gazetteer.by_code.get(row.get("place_code", "")[:2])
        yield taxon.value if isinstance(taxon, Found) else None, country, int(row["records"])


def counted_pairs(
    data: Path, labelled: Sequence[Pair], checklists: Sequence[Checklist], library: Library
) -> Iterator[tuple[list[Pair], Columns]]:
    """For each table of counts, pairs and their counts.

    Every country where a species has records is a pair, as the balanced pairs would overstate a record.
    Those where it has none are taken from the balanced pairs.
    """
    if not (data / "records").is_dir():
        return
    world = {taxon: records for taxon, _, records in _rows(data, TOTALS, library)}
    for source, name in COUNTS.items():
        counts: dict[Taxon | None, Counter[Place]] = defaultdict(Counter)
        effort: Counter[Place] = Counter()
        for taxon, country, records in _rows(data, name, library):
            if country:
                counts[taxon][country] += records
                effort[country] += records
        pairs = [
            Pair(c.taxon, place, place in c.present, name)
            for c in checklists
            if c.source == source
            for place in counts.get(c.taxon, ())
            if place not in c.uncertain
        ]
        if source == COMPLETE:
            known = (pair for pair in labelled if pair.source == source and pair.taxon in counts)
            pairs += [replace(pair, source=name) for pair in known if pair.place not in counts[pair.taxon]]
        pairs.sort(key=lambda pair: pair.taxon.name)
        values, everywhere = [], effort.total()
        for pair in pairs:
            own = counts[pair.taxon]
            hidden = source == COMPLETE and random.Random(pair.taxon.name).random() < EFFORT_HIDDEN
            of_class = (np.nan, np.nan) if hidden else (effort[pair.place], everywhere)
            values.append((own[pair.place], max(own.total(), world.get(pair.taxon, 0)), *of_class))
        yield (
            pairs,
            {f"records.{n}": column for n, column in zip(DIRECT, np.array(values, float).T, strict=True)},
        )


def read_articles(data: Path, library: Library) -> dict[Taxon, list[Chunk]]:
    """Each taxon's article, less any lead that the snapshot has. A line has `title`, `taxon` and `text`."""
    articles, origin = {}, Origin("Wikipedia", "", "")
    for path in (path for pattern in ARTICLES for path in sorted((data / "articles").glob(pattern))):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for article in map(json.loads, lines):
                if isinstance(found := library.taxa.known(article["taxon"]), Found):
                    lead, _, body = article["text"].partition("\n")
                    parts = [(False, body), *([] if found.value.lead else [(True, lead)])]
                    articles[found.value] = [
                        Chunk(text, article["title"], origin, found.value.name, opening)
                        for opening, part in parts
                        for text in split(part)
                    ]
    return articles
