"""The species to assess for a list or a brief: all of a small group, and a shortlist of a large one."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from measures.occurrence.range_text import INSIDE
from retrieval.documents.passages import sentences
from retrieval.places.gazetteer import Level, Place, area_of
from retrieval.resolution import Found
from retrieval.sources.registry import Sources
from retrieval.taxa.taxonomy import Taxon

MOST_MEMBERS = 12_000
"""The largest group whose every species is assessed."""
MOST_FROM_PAGES = 1_500
DEFINITION = re.compile(r"\b(?:is|are) ((?:(?! (?:that|which|on|in|under|from|found|native)\b)[^.])*)")
"""What a page says that its plant is: "is a large tree", but not "is an orchid that grows on trees"."""


class Selection(NamedTuple):
    taxa: list[Taxon]
    is_shortlist: bool
    """Only the species that some source puts in or near the place were taken."""


class Candidates:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._library = sources, sources.library

    def of(self, name: Found[Taxon], place: Place) -> Selection:
        """The species that a name covers, without hybrids and any that its everyday sense leaves out."""
        groups = name.parts or (name.value,)
        is_shortlist = sum(group.species for group in groups) > MOST_MEMBERS
        found = (self._shortlist(g, place) if is_shortlist else self._all_of(g, place) for g in groups)
        by_name: dict[str, Taxon] = {}
        for taxon in chain.from_iterable(found):
            by_name.setdefault(taxon.name, taxon)
        taxa = [
            taxon
            for taxon in by_name.values()
            if " x " not in taxon.name and not any(other.holds(taxon.listed) for other in name.apart)
        ]
        return Selection(self._growing_as(taxa, name.growth_form) if name.growth_form else taxa, is_shortlist)

    def _all_of(self, group: Taxon, place: Place) -> list[Taxon]:
        """The taxonomy's species, then those that only a pack has, or the user's imports have there."""
        if not group.is_group:
            return [group]
        taxonomy = self._library.taxonomy
        imported = (t for source in self._sources.imports() for t in source.listed_in(group, place))
        members = [*map(taxonomy.get, taxonomy.species_names(group)), *self._sources.members(group)]
        return [*members, *filter(_is_species, imported)] or [group]

    def _shortlist(self, group: Taxon, place: Place) -> list[Taxon]:
        on_pages = self._on_pages(group, place)[:MOST_FROM_PAGES]
        return [*on_pages, *filter(_is_species, self._listed(group, place)), *self._in_prose(group, place)]

    def _listed(self, group: Taxon, place: Place) -> Iterator[Taxon]:
        """Each checklist's taxa for the place or, if it has none there, for the nearest place around it."""
        for source in self._sources.stored():
            yield from next(filter(None, (source.listed_in(group, outer) for outer in place.ancestry())), ())

    def _in_prose(self, group: Taxon, place: Place) -> Iterator[Taxon]:
        """The species whose range in prose, as a pack gives it, names an area that touches the place."""
        points = self._library.gazetteer.points
        own = points(area_of(_shaped(place).index))
        touches = cache(lambda area: bool(np.isin(own, points(area)).any()))
        for pack in self._sources.packs():
            for taxon in pack.species() if pack.offers("range_description") and pack.covers(group) else ():
                described = pack.range_description(taxon) if group.holds(taxon.listed) else None
                if described and any(touches(m.area) for m in described.mentions if not m.container):
                    yield taxon

    def _on_pages(self, group: Taxon, place: Place) -> list[Taxon]:
        """The species whose pages give an area that overlaps the place, the best known first."""
        ranges, taxonomy = self._library.range_index, self._library.taxonomy
        shapes, rows = ranges.shapes([_shaped(place)]), ranges.rows(group.id, group.last)
        areas = ranges.mentions["area"][rows]
        shared = shapes.overlaps(ranges.areas).shared_km2[0, areas]
        overlap = shared / np.minimum(ranges.areas.km2[areas], shapes.km2[0])
        numbers = np.unique(ranges.mentions["taxon"][rows][ranges.specific[rows] & (overlap > INSIDE)])
        species = [taxon for taxon in map(taxonomy.get, numbers.tolist()) if taxon.rank == "species"]
        return sorted(species, key=lambda taxon: -len(taxon.lead))

    def _growing_as(self, plants: list[Taxon], pattern: str) -> list[Taxon]:
        """The plants of one growth form, by a pack's word or else by the opening of their pages."""
        form = re.compile(rf"\b(?:{pattern})s?\b(?! family)")

        def described(plant: Taxon) -> str:
            opening = " ".join(sentences(plant.lead)[:2]) if form.search(plant.lead) else ""
            return " ".join(DEFINITION.findall(opening))

        forms = self._sources.growth_forms(plants)
        return [
            plant for plant, said in zip(plants, forms, strict=True) if form.search(said or described(plant))
        ]


def _is_species(taxon: Taxon) -> bool:
    return taxon.rank == "species"


def _shaped(place: Place) -> Place:
    """The place, or for a town the one that holds it."""
    return next(outer for outer in place.ancestry() if outer.level is not Level.LOCALITY)
