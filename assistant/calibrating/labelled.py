"""Labelled pairs: from a table, from a checklist, or drawn from iDigBio as Elliott and Fortes drew theirs."""

from __future__ import annotations

import random
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from measures.fitting.pairs import Pair
from retrieval.errors import UnusableInputError
from retrieval.imports.contents import Contents
from retrieval.imports.lists import standing_of
from retrieval.library import Library
from retrieval.places.gazetteer import Level, Place
from retrieval.places.locating import PLACE_FIELDS, place_of
from retrieval.records import ITSELF, Standing
from retrieval.resolution import Found
from retrieval.services.web import ServiceDownError
from retrieval.sources import Sources
from retrieval.tables.files import open_table
from retrieval.tables.table import Needs
from retrieval.taxa.taxonomy import Taxon

LABELLED = Needs(
    tuple({"species", field} for field in PLACE_FIELDS), "“species”, “place” and “present” columns"
)
PER_PREFIX = 10


def read_labelled(path: Path, library: Library) -> list[Pair]:
    """A table with next to no absences is a checklist: what it leaves out, among its places, is absent."""
    contents, left_out = Contents(library), Counter[str]()
    standings: dict[tuple[int, Place], set[Standing]] = defaultdict(set)
    with open_table(path, LABELLED) as table:
        for row in table.rows:
            fields = row.texts()
            label = next((fields[key] for key in ("standing", "status") if key in fields), "present")
            standing, place = standing_of(label) if label else None, _place(fields, library)
            if row.fault or standing is None:
                left_out["with no usable label"] += 1
            elif place is None:
                left_out["with a place that I can't assess"] += 1
            elif (number := contents.taxon(fields)) is None:
                left_out["with a name that I don't know"] += 1
            else:
                standings[number, place].add(standing)
    if left_out:
        print(f"Rows left out: {', '.join(f'{n:,} {why}' for why, n in left_out.items())}.", file=sys.stderr)
    taxa = list(contents.taxa)
    pairs = [
        Pair(taxa[number], place, Standing.ABSENT not in said, path.name)
        for (number, place), said in standings.items()
        if said == {Standing.ABSENT} or not said & {Standing.ABSENT, Standing.UNCERTAIN}
    ]
    if 20 * sum(not pair.present for pair in pairs) > len(pairs):
        return pairs
    return _with_absences(pairs, {(taxa[number], place) for number, place in standings})


def _place(fields: dict[str, str], library: Library) -> Place | None:
    """A label for a town is none for the state around it."""
    if not fields.get("place"):
        return place_of(fields, library.places)
    found = library.places.resolve(fields["place"])
    return (
        found.value
        if isinstance(found, Found) and found.value.level not in (Level.LOCALITY, Level.SEA)
        else None
    )


def _with_absences(pairs: list[Pair], listed: set[tuple[Taxon, Place]]) -> list[Pair]:
    """Each presence lends its species to the place of another, so that no place gives its label away."""
    present, absent = [pair for pair in pairs if pair.present], {}
    chance = random.Random(0)
    for pair in present:
        others = (chance.choice(present).place for _ in range(20))
        if place := next((p for p in others if (pair.taxon, p) not in listed), None):
            absent[pair.taxon, place] = Pair(pair.taxon, place, False, pair.source)
    if present and not absent:
        raise UnusableInputError("The table has no absences, and too few places to draw any from.")
    return [*pairs, *absent.values()]


def drawn(pairs: Sequence[Pair], most: int, balanced: bool) -> list[Pair]:
    """The same draw each time, and a larger one holds a smaller, so that stored readings are used again."""
    lots = sorted(pairs, key=lambda pair: zlib.crc32(f"{pair.place.label}/{pair.taxon.name}".encode()))
    if not balanced:
        return lots[:most]
    sides = ([pair for pair in lots if pair.present == present] for present in (True, False))
    return [pair for both in zip(*sides, strict=False) for pair in both][:most]


def from_idigbio(sources: Sources, most: int) -> list[Pair]:
    """Sampled records are presences. Their places, shuffled, are absences where iDigBio has no record."""
    if "idigbio" not in sources.services:
        raise UnusableInputError("With iDigBio switched off, give a table of labelled pairs or a checklist.")
    library, found = sources.library, dict[tuple[Taxon, Place], None]()
    contents, prefixes = Contents(library), random.Random(0).sample(range(16**3), 16**3)
    try:
        with tqdm(desc="Sampling iDigBio", total=most, unit=" pairs") as bar:
            for prefix in prefixes[: most // 2]:
                for row in sources.idigbio.sample(f"{prefix:03x}", PER_PREFIX):
                    row |= {"genus": row["genus"].title(), "epithet": row["specificepithet"]}
                    place = place_of(row | {"country": "US", "state": row["stateprovince"]}, library.places)
                    if place and place.level is Level.COUNTY and (number := contents.taxon(row)) is not None:
                        found[list(contents.taxa)[number], place] = None
                bar.update(min(len(found), most // 2) - bar.n)
                if len(found) >= most // 2:
                    break
            pairs = [Pair(taxon, place, True, "iDigBio") for taxon, place in found][: most // 2]
            for pair in _with_absences(pairs, set(found))[len(pairs) :]:
                count = sources.idigbio.counts(pair.taxon, ITSELF, [pair.place]).get(pair.place)
                pairs += [pair] if count and not count.records else []
                bar.update()
    except ServiceDownError as error:
        raise UnusableInputError(f"{error}. Run this again to go on, or give a labelled table.") from error
    return pairs
