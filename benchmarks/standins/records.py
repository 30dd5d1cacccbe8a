"""The made-up records that the stand-ins for GBIF and iDigBio count."""

from collections import defaultdict
from typing import NamedTuple

from retrieval.places.gazetteer import Place
from retrieval.taxa.taxonomy import Taxon

RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species")
KINGDOMS = {"Metazoa": "Animalia", "Viridiplantae": "Plantae"}


class Lot(NamedTuple):
    """Some records of one taxon, from one place and year. `label` is the name as its collector wrote it."""

    label: str
    lineage: dict[str, str]
    place: Place
    records: int
    year: int | None


def lineage_of(taxon: Taxon) -> dict[str, str]:
    """The names of a taxon's groups, by rank."""
    names = {rank: taxon.ranked[rank].name for rank in RANKS if rank in taxon.ranked}
    return {rank: KINGDOMS.get(name, name) for rank, name in names.items()}


class Records:
    def __init__(self) -> None:
        self.lineages: dict[str, dict[str, str]] = {}
        self.lots: dict[str, list[Lot]] = defaultdict(list)
        """By the lower-case name of each taxon that holds them. All of them are under ""."""

    def add(self, name: str, lot: Lot) -> None:
        self.lineages[name] = lot.lineage
        for group in {"", name, *lot.lineage.values()}:
            self.lots[group.lower()].append(lot)
