"""Breaking a map, a list or a brief into claims that are each assessed and gated like any other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

import numpy as np

from assistant.claims import Claim, Kind
from assistant.pipelines.occurrence.pipeline import OccurrencePipeline
from measures.occurrence.range_text import INSIDE
from measures.open_qa.question import TOPICS, Question
from retrieval.documents.passages import subject_of
from retrieval.places import outlines
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon

MOST_MEMBERS = 12_000
MOST_BRIEFED, PLACE_SHORTLIST = 50, 1_500
BRIEFED_CLADE = "Tetrapoda"
"""A brief on a place covers land vertebrates, as only they are calibrated for every country."""


class Section(StrEnum):
    """Most of the values are also the topics of their questions."""

    OVERVIEW = "overview"
    OCCURRENCE = "occurrence"
    RANGE = "range"
    STATUS = "status"
    REPORTED = "reported"
    """What its page says of its status, for when the status itself is not certain enough."""
    THREATS = "threats"
    MAP = "map"


def is_listable(group: Taxon) -> bool:
    return group.species <= MOST_MEMBERS


class Planner:
    def __init__(self, pipeline: OccurrencePipeline) -> None:
        self.occurrence, self.library = pipeline, pipeline.library

    def parts(self, claim: Claim) -> list[Claim]:
        taxon, place = claim.taxon, claim.place
        if claim.unresolved or claim.refusal:
            return []
        if claim.kind is Kind.RANGE and taxon:
            return [_cell(taxon, unit, claim) for unit in outlines.units(outlines.mapped(place), claim.by)]
        if claim.kind is Kind.LIST and taxon and place:
            return [_cell(member, place, claim) for member in self._members(claim)]
        return self._brief(claim) if claim.kind is Kind.BRIEF else []

    def _members(self, claim: Claim) -> list[Taxon]:
        assert isinstance(claim.taxon_name, Found)
        taxonomy, group, apart = self.library.taxonomy, claim.taxon_name.value, claim.taxon_name.apart
        named = taxonomy.species_names(group).items() if group.is_group else ()
        members = (taxonomy.get(number) for number, name in named if " x " not in name)
        return [member for member in members if not any(other.holds(member) for other in apart)] or [group]

    def _brief(self, claim: Claim) -> list[Claim]:
        taxon, place = claim.taxon, claim.place
        if claim.rows:
            return [part for row in claim.rows if row.taxon for part in _about(row.taxon, row.place)]
        parts: list[Claim] = []
        if taxon:
            parts = [_asked(taxon, Section.OVERVIEW), *_about(taxon, place)]
            scopes = dict.fromkeys((claim.place_name, None))
            parts += [Claim(Kind.RANGE, Found(taxon), within, section=Section.MAP) for within in scopes]
        if place and (taxon is None or (taxon.is_group and is_listable(taxon))):
            candidates = self._members(claim) if taxon else self._named_for(place)
            for member in self._likeliest(candidates, place):
                there, *rest = _about(member, place)
                there = replace(there, on_grid=True)
                parts += [there, *(replace(part, given=there) for part in rest)]
        return parts

    def _named_for(self, place: Place) -> list[Taxon]:
        """The best-known species whose pages give an area that overlaps the place."""
        range_index, taxonomy = self.library.range_index, self.library.taxonomy
        shape = next(outer for outer in place.ancestry() if outer.level is not Level.LOCALITY)
        shapes, clade = range_index.shapes([shape]), self.library.taxa.group(BRIEFED_CLADE)
        rows = range_index.rows(clade.id, clade.last)
        shared = shapes.shared_km2[0, range_index.mentions["area"][rows]]
        overlap = shared / np.minimum(range_index.km2[range_index.mentions["area"][rows]], shapes.km2[0])
        numbers = np.unique(
            range_index.mentions["taxon"][rows][range_index.specific[rows] & (overlap > INSIDE)]
        )
        species = [taxon for taxon in map(taxonomy.get, numbers.tolist()) if taxon.rank == "species"]
        return sorted(species, key=lambda taxon: -len(taxon.lead))[:PLACE_SHORTLIST]

    def _likeliest(self, candidates: Sequence[Taxon], place: Place) -> list[Taxon]:
        """Those likelier than not to be there; first the ones whose pages give a conservation status."""
        claims = [Claim(Kind.OCCURRENCE, Found(taxon), Found(place), on_grid=True) for taxon in candidates]
        assessed = self.occurrence.conclude(claims, self.occurrence.gather(claims), explain=False)
        present = {a.claim.taxon: a.confidence or 0 for a in assessed if a.present and a.claim.taxon}
        rated = Question("", topic=TOPICS[Section.STATUS])
        return sorted(
            present,
            key=lambda t: (present[t] < 0.8, not rated.matches(rated.topic.answers, t.lead), -present[t]),
        )[:MOST_BRIEFED]


def _cell(taxon: Taxon, place: Place, whole: Claim) -> Claim:
    return Claim(Kind.OCCURRENCE, Found(taxon), Found(place), whole.native_only, on_grid=True)


def _asked(taxon: Taxon, section: Section) -> Claim:
    topic = replace(TOPICS[Section.STATUS], quoted=True) if section is Section.REPORTED else TOPICS[section]
    name = subject_of(taxon)
    return Claim(
        Kind.OPEN,
        Found(taxon),
        question=Question(topic.plain.format(name=name), name, (taxon,), topic=topic),
        section=section,
    )


def _about(taxon: Taxon, place: Place | None) -> list[Claim]:
    """Whether it is in the place, or else where it is; its status; and its threats."""
    where = _asked(taxon, Section.RANGE)
    if place:
        where = Claim(Kind.OCCURRENCE, Found(taxon), Found(place), negated=True, section=Section.OCCURRENCE)
    sections = [Section.THREATS] if taxon.is_group else [Section.STATUS, Section.REPORTED, Section.THREATS]
    return [where, *(_asked(taxon, section) for section in sections)]
