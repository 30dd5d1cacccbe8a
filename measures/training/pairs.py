"""Labelled species-place pairs and checklists, read as the product would read them."""

import csv
import gzip
import random
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from measures.arrays import Indices, Mask
from measures.occurrence.profile import species_key
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

CALIBRATION_FOLD, FOLDS = 0, 5
REGION_SOURCE, EVERYDAY, INVASIONS, PLANTS = "regions", "everyday", "invasions", "plants-countries"
"""The labelled sets that are made here, and not read from fit/."""
REGION_SHARE = 0.25
COUNTIES_PER_DRAW = 15
ASSESSED_LEVELS = (Level.COUNTRY, Level.STATE, Level.COUNTY, Level.REGION)


@dataclass(frozen=True)
class Pair:
    """A taxon and a place, labelled by the data set `source`."""

    taxon: Taxon
    place: Place
    present: bool
    source: str
    native: bool | None = None
    """For a presence whose origin is known, whether it is native and not introduced."""


@dataclass(frozen=True)
class Checklist:
    """The whole known range of a species, among the places that its source covers."""

    taxon: Taxon
    present: frozenset[Place]
    uncertain: frozenset[Place]
    source: str
    introduced: frozenset[Place] = frozenset()
    """The presences that are said to be introductions."""


def fold_of(taxon: Taxon) -> int:
    """A species' fold, by name so that all sources agree. No trees are fitted on `CALIBRATION_FOLD`."""
    return species_key(taxon) % FOLDS


def taxa_and_places(pairs: Sequence[Pair]) -> tuple[list[Taxon], list[Place]]:
    return [pair.taxon for pair in pairs], [pair.place for pair in pairs]


def labels(pairs: Sequence[Pair]) -> Mask:
    return np.array([pair.present for pair in pairs])


def shuffled(pairs: Iterable[Pair]) -> list[Pair]:
    """The pairs in an arbitrary order that adding others does not disturb."""
    return sorted(pairs, key=lambda pair: zlib.crc32(f"{pair.place.label}/{pair.taxon.name}".encode()))


def species_folds(pairs: Sequence[Pair]) -> list[tuple[Indices, Indices]]:
    """The fitting rows and the held-out rows of each fold, with no species on both sides."""
    from sklearn.model_selection import GroupKFold

    species = [pair.taxon.name for pair in pairs]
    return list(GroupKFold(FOLDS).split(species, groups=species))


def covered_places(checklists: Iterable[Checklist]) -> list[Place]:
    """Every place where some checklist has a species, in the gazetteer's order."""
    return sorted({place for checklist in checklists for place in checklist.present}, key=lambda p: p.index)


def read_table(path: Path) -> Iterator[dict[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def tables(folder: Path) -> Iterator[tuple[str, Iterator[dict[str, str]]]]:
    """The name and the rows of each .csv.gz file in the folder."""
    if not (paths := sorted(folder.glob("*.csv.gz"))):
        raise UnusableInputError(Text("profiles.no_tables", folder=folder))
    return ((path.name.removesuffix(".csv.gz"), read_table(path)) for path in paths)


def read_pairs(data: Path, library: Library) -> list[Pair]:
    """The pairs in fit/, except those whose name or place is unclear, or whose place is only a locality."""
    pairs = []
    for source, rows in tables(data / "fit"):
        for row in rows:
            groups = tuple(row[rank] for rank in ("kingdom", "phylum", "family") if row.get(rank))
            taxon, place = library.taxa.resolve(row["species"], groups), library.places.resolve(row["place"])
            # A collector's locality that happens to name a province is no label for the province.
            levels = ASSESSED_LEVELS if "place_code" in row else (Level.COUNTY,)
            if isinstance(taxon, Found) and isinstance(place, Found) and place.value.level in levels:
                pairs.append(Pair(taxon.value, place.value, row["present"] == "1", source))
    return pairs


def read_checklists(data: Path, library: Library) -> list[Checklist]:
    checklists = []
    for source, rows in tables(data / "checklists"):
        ranges: dict[str, dict[str, set[Place]]] = defaultdict(lambda: defaultdict(set))
        for row in rows:
            if place := library.gazetteer.by_code.get(row["place_code"]):
                ranges[row["species"]][row["status"]].add(place)
        for species, places in ranges.items():
            uncertain, introduced = frozenset(places.pop("uncertain", ())), frozenset(places["introduced"])
            present = frozenset().union(*places.values())
            if present and isinstance(taxon := library.taxa.resolve(species), Found):
                checklists.append(Checklist(taxon.value, present, uncertain, source, introduced))
    return checklists


def held_out_species(data: Path, library: Library) -> frozenset[int]:
    """The keys of the species in the tables that are kept for scoring. Nothing else of those is read."""
    names = set()
    for path in (path for folder in ("benchmarks", "enquiries") for path in (data / folder).glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            names |= {row["species"] for row in csv.DictReader(file)}
    return frozenset(
        species_key(found.value) for found in map(library.taxa.known, names) if isinstance(found, Found)
    )


def unseen(pairs: Iterable[Pair], held_out: Collection[int]) -> list[Pair]:
    return [pair for pair in pairs if species_key(pair.taxon) not in held_out]


def region_pairs(checklists: Sequence[Checklist], library: Library) -> list[Pair]:
    """Pairs for regions, from countries: present if a member country is, absent if none that it touches is.

    Half of the absences are regions that overlap one where the species lives, as near misses are asked more.
    """
    points = {
        place: set(library.gazetteer.entries[place.index]["points"]) for place in library.gazetteer.places
    }
    regions = [place for place in points if place.level is Level.REGION]
    countries = [place for place in points if place.level is Level.COUNTRY]
    holds = {r: {c for c in countries if points[c] <= points[r]} for r in regions}
    touches = {r: {c for c in countries if not points[c].isdisjoint(points[r])} for r in regions}
    pairs = []
    for checklist in checklists:
        chance = random.Random(checklist.taxon.name)
        present = [region for region in regions if holds[region] & checklist.present]
        possible = checklist.present | checklist.uncertain
        absent = [region for region in regions if touches[region].isdisjoint(possible)]
        if present and absent and chance.random() < REGION_SHARE:
            around = touches[min(present, key=lambda region: len(touches[region]))]
            wider = set().union(*(touches[r] for r in present if len(touches[r]) < 70), around)
            near = [region for region in absent if not touches[region].isdisjoint(wider)]
            miss = chance.choice(near if near and chance.random() < 0.5 else absent)
            pairs += [Pair(checklist.taxon, chance.choice(present), True, REGION_SOURCE)]
            pairs += [Pair(checklist.taxon, miss, False, REGION_SOURCE)]
    return pairs


def county_pairs(checklists: Sequence[Checklist]) -> list[Pair]:
    """Counties drawn evenly from whole maps, more for wider ranges: the given pairs dwell on the edges."""
    maps = [c for c in checklists if next(iter(c.present)).level is Level.COUNTY]
    counties = covered_places(maps)
    return [
        Pair(c.taxon, county, county in c.present, c.source)
        for c in maps
        for county in random.Random(c.taxon.name).sample(counties, len(c.present) // COUNTIES_PER_DRAW)
        if county not in c.uncertain
    ]


def sample_for_readings(pairs: Sequence[Pair], quotas: dict[str, int]) -> list[Pair]:
    """Pairs to put to the language model, of species that the evidence model has not seen."""
    unseen = shuffled(pair for pair in pairs if fold_of(pair.taxon) == CALIBRATION_FOLD)
    chosen: dict[tuple[Taxon, Place], Pair] = {}
    for source, quota in quotas.items():
        fresh = [pair for pair in unseen if pair.source == source and (pair.taxon, pair.place) not in chosen]
        chosen |= {(pair.taxon, pair.place): pair for pair in fresh[:quota]}
    return list(chosen.values())
