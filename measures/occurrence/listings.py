"""Features of what checklists say of a taxon, in the place and around it. Packs and imports count alike."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from measures.arrays import Indices, Values
from measures.occurrence.range_text import Columns, arc_km
from retrieval.evidence import ABSENCES, INTRODUCTIONS, PRESENCES, ChecklistEntry, OccurrenceStatus
from retrieval.places.gazetteer import COUNTED_LEVELS, Level, Place, area_of
from retrieval.ranges.range_index import RangeIndex
from retrieval.ranges.shapes import Areas, Shapes, units_touching, units_within

Completeness = Mapping[str, float]
"""By source key, the share of independently labelled presences that a checklist was found to have."""
WHOLE = 0.5
"""A checklist that has more than this share gives whole ranges, so where it stops is evidence too."""
STATED = ("present", "native", "introduced", "uncertain", "absent", "silence", "in_container")
NAMES = [
    *(f"listed.{name}" for name in (*STATED, "count", "surroundings", "km")),
    *(f"introductions.{name}" for name in ("count", "surroundings", "km")),
]


@dataclass
class ListedRange:
    """Every checklist's entries for one taxon. Places are held by index."""

    statuses: dict[int, set[OccurrenceStatus]] = field(default_factory=lambda: defaultdict(set))
    """A presence in a place is also one in each place that contains it."""
    complete: dict[int | None, float] = field(default_factory=dict)
    """How completely the parts of each place are listed. None is the world, whose parts are countries."""
    lived: set[Place] = field(default_factory=set)
    """The presences on the checklists that give whole ranges."""
    introduced: set[Place] = field(default_factory=set)

    def add(self, entries: Sequence[ChecklistEntry], completeness: float) -> None:
        """Take in one checklist's entries."""
        own: dict[Place, set[OccurrenceStatus]] = defaultdict(set)
        for entry in entries:
            status = OccurrenceStatus.UNCERTAIN if entry.area and entry.status in PRESENCES else entry.status
            if status in ABSENCES:
                if not entry.area:
                    own[entry.place].add(status)
                continue
            for place in entry.place.ancestry():
                own[place].add(status)
        for place, statuses in own.items():
            if not statuses.isdisjoint(PRESENCES):  # It has died out in only a part of the place.
                statuses.discard(OccurrenceStatus.FORMER)
                if not statuses.isdisjoint(INTRODUCTIONS):
                    self.introduced.add(place)
                if completeness > WHOLE:
                    self.lived.add(place)
            self.statuses[place.index] |= statuses
            if completeness > WHOLE:
                container = _container(place)
                self.complete[container] = max(completeness, self.complete.get(container, 0))

    def stated(self, place: Place) -> list[float]:
        """The features in `STATED`."""
        if place.level in COUNTED_LEVELS:
            said = self.statuses.get(place.index, set())
            around = [self.statuses.get(outer.index, set()) for outer in place.ancestry()][1:]
            # A list is silent on a place if it names others of its kind beside it, or none around it.
            unnamed = (outer for outer in place.ancestry() if outer.index not in self.statuses)
            silence = max((self.complete.get(_container(outer), 0) for outer in unnamed), default=0)
        else:  # A region or an island is known only by its shape.
            inside, touching = (
                self.statuses.keys() & units(place) for units in (units_within, units_touching)
            )
            said = {status for unit in inside for status in self.statuses[unit]} - ABSENCES
            around = [{status for unit in touching for status in self.statuses[unit]} - ABSENCES]
            silence = 0 if around[0] else self.complete.get(None, 0)
        lost_around = any(some and some <= ABSENCES for some in around)
        natural = not said.isdisjoint(PRESENCES - INTRODUCTIONS)
        return [
            natural,
            OccurrenceStatus.NATIVE in said,
            not said.isdisjoint(INTRODUCTIONS),
            OccurrenceStatus.UNCERTAIN in said,
            lost_around or not said.isdisjoint(ABSENCES),
            0 if said else silence,
            bool(around) and not around[0].isdisjoint(PRESENCES),
        ]


def _container(place: Place) -> int | None:
    """The unit whose parts are places such as this one: a county's state, a state's country, or the world."""
    outer = place.state_or_country if place.level in (Level.STATE, Level.COUNTY) else None
    return outer.index if outer else None


def listing_columns(ranges: Sequence[ListedRange], places: Sequence[Place], index: RangeIndex) -> Columns:
    """The features in `NAMES`, for pairs whose taxa are on some checklist."""
    position = {place: row for row, place in enumerate(dict.fromkeys(places))}
    shapes, rows = index.shapes(list(position)), np.array([position[place] for place in places])
    stated = np.array(list(map(ListedRange.stated, ranges, places, strict=True)), dtype=float)
    columns = dict(zip((f"listed.{name}" for name in STATED), stated.T, strict=True))
    levels = [place.level if place.level in COUNTED_LEVELS else Level.COUNTRY for place in places]
    for prefix, attribute in (("listed", "lived"), ("introductions", "introduced")):
        units = {
            key: np.array([area_of(p.index) for p in getattr(listed, attribute) if p.level is key[1]], int)
            for key, listed in dict(
                zip(zip(map(id, ranges), levels, strict=True), ranges, strict=True)
            ).items()
        }
        found = _nearness([units[key] for key in zip(map(id, ranges), levels, strict=True)], shapes, rows)
        columns |= {f"{prefix}.{name}": values for name, values in found.items()}
    return columns


def _nearness(units: Sequence[Indices], shapes: Shapes, place: Indices) -> dict[str, Values]:
    """How many units each pair has, their share of its place's surroundings, and the gap to the nearest."""
    counts = np.array(list(map(len, units)))
    km, around = np.full((2, len(units)), np.nan)
    if counts.any():
        numbers, area = np.unique(np.concatenate(units), return_inverse=True)
        areas, pair = Areas.of(numbers), np.repeat(np.arange(len(units)), counts)
        at, overlaps = place[pair], shapes.overlaps(areas)
        around = np.bincount(pair, overlaps.shared_surroundings_km2[at, area], len(units))
        around = np.where(counts, around / (shapes.surroundings_km2[place] + 1), np.nan)
        radii = np.sqrt(shapes.km2 / np.pi)[:, None] + np.sqrt(areas.km2 / np.pi)
        np.fmin.at(km, pair, (arc_km(shapes.centre @ areas.centre.T) - radii)[at, area])
    return {"count": np.where(counts, counts, np.nan), "surroundings": around, "km": km}
