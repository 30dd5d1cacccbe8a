"""Labels drawn from the packs, for what the labelled sets lack: introductions, and plants by country."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from measures.occurrence.features import Features
from measures.occurrence.listings import ListedRange
from measures.occurrence.profile import species_key
from measures.occurrence.range_text import COVERED
from measures.training.pairs import INVASIONS, PLANTS, Checklist, Pair, covered_places, taxa_and_places
from retrieval.evidence import INTRODUCTIONS, PRESENCES
from retrieval.places.gazetteer import Level, Place, area_of
from retrieval.ranges.shapes import geometry
from retrieval.sources.packs.pack import Pack
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxonomy

MOST_INVASIONS, INVASIONS_PER_SPECIES = 15_000, 12
MOST_PLANTS, PRESENCES_PER_PLANT, NEIGHBOURS = 3_000, 4, 8
NATIVE_LISTS = (
    "amphibians", "birds", "butterflies", "familiar", "groups", "iucn-countries", "mammals", "plants-mexico",
    "reptiles", "sharks",
)  # fmt: skip
"""The labelled sets whose presences are native, but for the few that a pack gives as introduced."""


def pack_checklists(pack: Pack, source: str, held_out: Collection[int]) -> list[Checklist]:
    """Each species' countries in a pack, except for the species whose `species_key` is `held_out`."""
    checklists = []
    for taxon in pack.species():
        listed = ListedRange()
        listed.add(pack.checklist(taxon), 1)
        present = frozenset(place for place in listed.lived if place.level is Level.COUNTRY)
        if present and species_key(taxon) not in held_out:
            doubted = {
                c for entry in pack.checklist(taxon) if (c := entry.place.within(Level.COUNTRY))
            } - present
            natural = {
                place for place in present if listed.statuses[place.index] & (PRESENCES - INTRODUCTIONS)
            }
            checklists.append(Checklist(taxon, present, frozenset(doubted), source, present - natural))
    return checklists


def never_introduced(count: int, taxonomy: Taxonomy, known: Collection[int]) -> list[Checklist]:
    """Empty checklists for random species, half of them with a page. `known` holds the keys to leave out."""
    chance, every = random.Random(0), taxonomy.species_names(taxonomy.largest("Eukaryota"))
    with_page = [number for number, *_ in taxonomy.named_leads() if number in every]
    numbers = [n for some in (with_page, list(every)) for n in chance.sample(some, count // 2)]
    taxa = (taxon for taxon in map(taxonomy.get, dict.fromkeys(numbers)) if species_key(taxon) not in known)
    return [Checklist(taxon, frozenset(), frozenset(), INVASIONS) for taxon in taxa]


def invasion_pairs(invasions: Sequence[Checklist], results: SourceResults, features: Features) -> list[Pair]:
    """Listed introductions, each with a country that does not list the species and is not its home.

    Those countries are drawn as often as they have listings, so most have long lists. Some absences are still
    wrong, as no list is complete.
    """
    chance, by_kingdom = random.Random(0), defaultdict[object, list[Place]](list)
    listed = []
    for checklist in invasions:
        places = _in_order(checklist.present)
        by_kingdom[checklist.taxon.ranked.get("kingdom")] += places
        listed += [(checklist, p) for p in chance.sample(places, min(len(places), INVASIONS_PER_SPECIES))]
    pairs, others = [], []
    for checklist, place in chance.sample(listed, min(len(listed), MOST_INVASIONS)):
        taxon = checklist.taxon
        entries = [entry for some in results.listings[taxon].values() for entry in some]
        # A species may be native to one part of a country, and listed for its spread to another.
        at_home = any(e.place == place and e.status in PRESENCES - INTRODUCTIONS for e in entries)
        pairs.append(Pair(taxon, place, True, INVASIONS, native=None if at_home else False))
        possible = {entry.place.within(Level.COUNTRY) for entry in entries}
        drawn = chance.choices(by_kingdom[taxon.ranked.get("kingdom")], k=NEIGHBOURS)
        others += [Pair(taxon, other, False, INVASIONS) for other in drawn if other not in possible][:1]
    others = sorted(set(others), key=lambda pair: (pair.taxon.name, pair.place.index))
    if not others:
        return pairs
    in_range = features.columns(*taxa_and_places(others))["named.native"] > COVERED
    return pairs + [pair for pair, home in zip(others, in_range, strict=True) if not home]


def plant_pairs(checklists: Sequence[Checklist]) -> Iterator[Pair]:
    """As many absences as presences for each species, half of them from the countries nearest its range."""
    chance, countries = random.Random(0), covered_places(checklists)
    centres = np.array([geometry(area_of(place.index))[1] for place in countries])
    for checklist in chance.sample(checklists, min(len(checklists), MOST_PLANTS)):
        taxon, present = checklist.taxon, _in_order(checklist.present)
        nearness = (centres @ centres[[countries.index(place) for place in present]].T).max(axis=1)
        possible = checklist.present | checklist.uncertain
        absent = [countries[n] for n in np.argsort(-nearness) if countries[n] not in possible]
        for place in chance.sample(present, min(len(present), PRESENCES_PER_PLANT)) if absent else ():
            yield Pair(taxon, place, True, PLANTS, native=place not in checklist.introduced)
            yield Pair(
                taxon, chance.choice(absent[:NEIGHBOURS] if chance.random() < 0.5 else absent), False, PLANTS
            )


def with_origins(
    pairs: Sequence[Pair], checklists: Sequence[Checklist], results: SourceResults
) -> list[Pair]:
    """The pairs, with the origin of those in `NATIVE_LISTS` filled in where nothing puts it in doubt."""
    introduced = {(c.source, c.taxon, place) for c in checklists for place in c.introduced}

    def native(pair: Pair) -> bool | None:
        if (pair.source, pair.taxon, pair.place) in introduced:
            return False
        entries = (entry for some in results.listings[pair.taxon].values() for entry in some)
        country = pair.place.within(Level.COUNTRY)
        return None if any(e.status in INTRODUCTIONS and e.place == country for e in entries) else True

    return [replace(p, native=native(p)) if p.present and p.source in NATIVE_LISTS else p for p in pairs]


def _in_order(places: Collection[Place]) -> list[Place]:
    return sorted(places, key=lambda place: place.index)
