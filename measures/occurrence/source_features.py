"""What the sources say of each pair, as columns beside those of the pages. NaN means that none knows."""

from collections.abc import Mapping, Sequence

import numpy as np

from measures.arrays import Values
from measures.occurrence import listings
from measures.occurrence.features import CHUNK, Features
from measures.occurrence.listings import Completeness, ListedRange, listing_columns
from measures.occurrence.range_text import Columns
from measures.occurrence.record_features import DIRECT
from retrieval.mention import Mention
from retrieval.places.gazetteer import Place
from retrieval.ranges.range_index import MentionTable
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxon

OF_ARTICLES = (
    "named.inside", "named.count", "named.cover_specific", "named.native", "distance.km",
    "distance.near_count", "range.places", "introduced.inside", "doubtful.inside",
)  # fmt: skip
OF_DESCRIPTIONS = (
    *OF_ARTICLES, "named.inside_resident", "named.in_country", "named.cover", "named.cover_resident",
    "named.tightest_specific_km2", "distance.specific_km", "distance.relative", "distance.surroundings",
    "distance.bordering", "distance.stretch_km", "distance.detour", "distance.lopsided",
    "distance.beyond_north_south", "distance.beyond_east_west", "distance.middle_relative", "range.km2",
    "seasonal.match", "introduced.match",
)  # fmt: skip
"""The features of `range_text` that are kept for whole articles, and for checklists' ranges in prose."""
GONE = ("EX", "EW")
"""The Red List categories of species that live wild nowhere."""
NAMES = [
    *listings.NAMES,
    "listed.extinct",
    *(f"article.{name}" for name in OF_ARTICLES),
    *(f"described.{name}" for name in OF_DESCRIPTIONS),
]


def source_columns(
    taxa: Sequence[Taxon],
    places: Sequence[Place],
    features: Features,
    results: SourceResults,
    completeness: Completeness,
) -> Columns:
    """The features in `NAMES`: of checklists, of whole articles and documents, and of ranges in prose."""
    columns: Columns = {name: np.full(len(taxa), np.nan, np.float32) for name in NAMES}
    for start in range(0, len(taxa), CHUNK):
        rows = range(start, min(start + CHUNK, len(taxa)))
        distinct = dict.fromkeys(taxa[start : rows.stop])
        ranges = {t: listed for t in distinct if (listed := _listed(t, results, completeness)).statuses}
        if some := [row for row in rows if taxa[row] in ranges]:
            pairs = [ranges[taxa[row]] for row in some], [places[row] for row in some]
            for name, values in listing_columns(*pairs, features.range_index).items():
                columns[name][some] = values
        described = {t: results.descriptions[t].mentions for t in distinct if t in results.descriptions}
        articles = {t: _mentions(t, results, features) for t in distinct if t in results.chunks}
        for prefix, texts, names in (
            ("described", described, OF_DESCRIPTIONS),
            ("article", articles, OF_ARTICLES),
        ):
            if some := [row for row in rows if texts.get(taxa[row])]:
                found = _text_columns(
                    [taxa[row] for row in some], [places[row] for row in some], texts, features
                )
                for name in names:
                    columns[f"{prefix}.{name}"][some] = found[name]
    if gone := {taxon for taxon, (category, _) in results.red_list.items() if category in GONE}:
        columns["listed.extinct"][[taxon in gone for taxon in taxa]] = 1
    return columns


def completeness_for(taxon: Taxon, key: str, results: SourceResults, completeness: Completeness) -> float:
    """How completely one source lists a taxon's places. For a group, it must have the members."""
    return completeness.get(key, 0) * (results.coverage.get((taxon, key), 0) if taxon.is_group else 1)


def _listed(taxon: Taxon, results: SourceResults, completeness: Completeness) -> ListedRange:
    listed = ListedRange()
    for key, entries in results.listings.get(taxon, {}).items():
        if entries and key in results.trusted_checklists:
            listed.add(entries, completeness_for(taxon, key, results, completeness))
    return listed


def _mentions(taxon: Taxon, results: SourceResults, features: Features) -> list[Mention]:
    chunks = (chunk for some in results.chunks[taxon].values() for chunk in some)
    return [mention for chunk in chunks for mention in features.records.mentions(chunk)]


def _text_columns(
    taxa: Sequence[Taxon],
    places: Sequence[Place],
    texts: Mapping[Taxon, Sequence[Mention]],
    features: Features,
) -> Columns:
    numbers = {taxon: number for number, taxon in enumerate(dict.fromkeys(taxa))}
    table = MentionTable.of([(number, texts[taxon]) for taxon, number in numbers.items()])
    rows = {taxon: table.rows(number, number) for taxon, number in numbers.items()}
    return features.text_columns(table, [rows[taxon] for taxon in taxa], places)[0]


def count_columns(counts: Columns) -> dict[str, Values]:
    """Features of the four counts in `DIRECT`. A count means little without the effort behind it."""
    here, total, effort, everywhere = (counts[f"records.{name}"].astype(np.float32) for name in DIRECT)
    total = np.where(np.isnan(effort), np.nan, total)  # Such a file is no sample of the taxon's range either.
    recorded = np.where(here > 0, here, np.nan)
    expected = total * effort / np.maximum(everywhere, 1)
    return {
        "counted.here": recorded,
        "counted.share_of_total": recorded / np.maximum(total, recorded),
        "counted.share_of_effort": recorded / np.maximum(effort, recorded),
        "counted.gap": np.where((here == 0) & (expected > 0), expected, np.nan),
    }
