"""Which sources a fitting row may see: never the one that its label came from, and the rest at random."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from measures import calibration
from measures.occurrence.listings import STATED, Completeness, ListedRange
from measures.training.pairs import EVERYDAY, INVASIONS, PLANTS, REGION_SOURCE, Pair
from retrieval.places.gazetteer import COUNTED_LEVELS, Level
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxon

INTRODUCED_PACK = "pack:introduced"
MERGED = ("familiar", "groups", REGION_SOURCE)
SPOILED = {
    "pack:amphibians": ("amphibians", *MERGED),
    "pack:mammals": ("mammals", *MERGED),
    "pack:plants": (PLANTS,),
    "pack:us-trees": ("trees-counties",),
    INTRODUCED_PACK: (INVASIONS,),
}
"""For each pack, the labelled sets that were made from it."""
FAIR_TO_INTRODUCTIONS = (EVERYDAY, PLANTS)
"""The other sets leave introductions out, or drew their absences so as to avoid the listed ones."""
KEPT = 0.8
"""The chance that a source is seen, in the copy of a row that has sources."""


def masked(results: SourceResults, pairs: Sequence[Pair], kept: float = KEPT) -> SourceResults:
    """What the sources may tell these pairs, which are of one labelled set. A taxon's rows share a mask."""
    source, asked = pairs[0].source, defaultdict(set)
    for pair in pairs:
        asked[pair.taxon].add(pair.place.within(Level.COUNTRY))

    def sees(taxon: Taxon, key: str) -> bool:
        return (
            source not in SPOILED.get(key, ()) and random.Random(f"{source}{taxon.name}{key}").random() < kept
        )

    seen = SourceResults(coverage=results.coverage, trusted_checklists=results.trusted_checklists)
    for taxon, countries in asked.items():
        listings = {
            key: some for key, some in results.listings.get(taxon, {}).items() if some and sees(taxon, key)
        }
        if INTRODUCED_PACK in listings and source not in FAIR_TO_INTRODUCTIONS:
            listings[INTRODUCED_PACK] = [e for e in listings[INTRODUCED_PACK] if e.place not in countries]
        if any(listings.values()):
            seen.listings[taxon] = listings
        if taxon in results.descriptions and sees(taxon, "description"):
            seen.descriptions[taxon] = results.descriptions[taxon]
        if taxon in results.red_list and (taxon in seen.listings or taxon in seen.descriptions):
            seen.red_list[taxon] = results.red_list[taxon]
        if results.chunks.get(taxon) and sees(taxon, "article"):
            seen.chunks[taxon] = results.chunks[taxon]
    return seen


def measure_completeness(pairs: Sequence[Pair], results: SourceResults) -> Completeness:
    """For each pack, the share of other sets' presences that it has, less its sampling error."""
    found, missed, ranges = Counter[str](), Counter[str](), dict[tuple[Taxon, str], ListedRange]()
    for pair in pairs:
        if not pair.present or pair.source == INVASIONS or pair.place.level not in COUNTED_LEVELS:
            continue
        for key, entries in results.listings.get(pair.taxon, {}).items():
            if entries and not pair.taxon.is_group and pair.source not in SPOILED.get(key, ()):
                if (pair.taxon, key) not in ranges:
                    ranges.setdefault((pair.taxon, key), ListedRange()).add(entries, 1)
                said = dict(zip(STATED, ranges[pair.taxon, key].stated(pair.place), strict=True))
                found[key] += bool(said["present"] or said["introduced"])
                missed[key] += bool(said["silence"])
    counts = found + missed
    return {
        key: round(
            float(calibration.wilson(np.array(found[key] / count), np.array(count), -calibration.SUPPORT_Z)),
            3,
        )
        for key, count in sorted(counts.items())
    }
