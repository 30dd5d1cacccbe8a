"""Every lead's places, grounded once and stored in the taxonomy's order, with the shapes of those areas."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tqdm import tqdm

from retrieval.mention import Mention, Role
from retrieval.places.gazetteer import Floats, Place, area_of, gazetteer
from retrieval.places.names import place_names
from retrieval.ranges.grounding import Grounder
from retrieval.ranges.notes import notes
from retrieval.taxa.taxonomy import Taxonomy
from retrieval.text import Text

MENTION = np.dtype(
    [
        ("taxon", "i4"), ("area", "i4"), ("role", "i1"), ("exclusive", "?"), ("span", "?"),
        ("container", "?"), ("sentence", "i2"),
    ]
)  # fmt: skip
EARTH_KM = 6371.0
SURROUNDINGS_KM = 250
AREA_SAMPLE, PLACE_SAMPLE = 48, 16  # How many points stand for a shape when distances are measured.
Points = NDArray[np.integer]


@dataclass(frozen=True)
class Shapes:
    """Some places, one to a row, and how each overlaps every area of the index."""

    km2: Floats
    centre: Floats
    sample: Floats
    coast: Floats
    """The share of the place that is near the sea."""
    shared_km2: Floats
    surroundings_km2: Floats
    """The land just outside the place."""
    shared_surroundings_km2: Floats


def _membership(sets: Sequence[Points]) -> sparse.csr_array:
    """A matrix with a row for each set, and a 1 in the column of each of its points."""
    ends, points = np.cumsum([0, *map(len, sets)]), len(gazetteer().km2)
    return sparse.csr_array((np.ones(ends[-1], np.float32), np.concatenate(sets), ends), (len(sets), points))


def _geometry(sets: Sequence[Points], sample: int) -> tuple[Floats, Floats, Floats]:
    """The size, the centre and an even sample of each set of points."""
    km2, vectors = gazetteer().km2, gazetteer().vectors
    members = _membership(sets)
    centre = members @ (vectors * km2[:, None])
    centre /= np.linalg.norm(centre, axis=1, keepdims=True)
    picks = np.array([points[np.arange(sample) % len(points)] for points in sets])
    return members @ km2, centre, vectors[picks].astype(np.float32)


def build_range_index(path: Path, taxonomy: Taxonomy) -> None:
    from scipy.spatial import KDTree

    rows, grounder, vectors = [], Grounder(place_names()), gazetteer().vectors
    label, unit = str(Text("storage.progress.ranges")), f" {Text('storage.progress.pages')}"
    for taxon, name, _, lead in tqdm(taxonomy.named_leads(list(notes())), label, unit=unit, mininterval=1):
        found = grounder.ground(lead, notes().get(name, ""))
        rows += [(taxon, m.area, m.role, m.exclusive, m.span, m.container, m.sentence) for m in found]
    mentions = np.array(rows, dtype=MENTION)
    areas, mentions["area"] = np.unique(mentions["area"], return_inverse=True)
    sets = [gazetteer().points(area) for area in areas.tolist()]
    km2, centre, sample = _geometry(sets, AREA_SAMPLE)
    nearby = KDTree(vectors).query_ball_point(vectors, SURROUNDINGS_KM / EARTH_KM)
    covering = _membership(sets).T.tocsr()
    near = _membership([np.array(points) for points in nearby])
    arrays: dict[str, Any] = {"areas": areas, "km2": km2, "centre": centre, "sample": sample}
    for name, matrix in (("covering", covering), ("near", near)):
        arrays |= {name: matrix.indices, f"{name}_ends": matrix.indptr}
    np.savez(path, mentions=mentions, **arrays)


class RangeIndex:
    def __init__(self, path: Path) -> None:
        self.gazetteer = gazetteer()
        with np.load(path) as stored:
            self.mentions = stored["mentions"]
            """The `area` field is a position in `areas`, `km2`, `centre` and `sample`."""
            self.areas, self.km2 = stored["areas"], stored["km2"]
            self.centre, self.sample = stored["centre"], stored["sample"]
            # For each point, the areas that cover it and the points that are near it.
            self._covering, self._near = (
                sparse.csr_array((np.ones(len(stored[key]), np.float32), stored[key], stored[f"{key}_ends"]))
                for key in ("covering", "near")
            )
        self._taxa = np.ascontiguousarray(self.mentions["taxon"])
        self.lived = self.mentions["role"] <= Role.SEASONAL
        """The mentions of where a taxon lives naturally, all year or in season."""
        self.specific = self.lived & ~self.mentions["container"]
        """The mentions that say most exactly where a taxon lives."""
        counts = np.bincount(self._taxa, self.specific)
        self.share = (self.specific / np.maximum(counts, 1)[self._taxa]).astype(np.float32)
        """Each taxon's specific mentions share one unit between them."""
        self._surroundings = cache(self._points_around)

    def rows(self, first: int, last: int) -> slice:
        """The rows of `mentions` for the taxa numbered from `first` to `last`."""
        start, stop = self._taxa.searchsorted(np.array([first, last + 1], dtype=self._taxa.dtype)).tolist()
        return slice(start, stop)

    def grounded(self, taxon: int) -> list[Mention]:
        """The mentions in one taxon's lead and note."""
        return [
            Mention(int(self.areas[area]), Role(role), *rest)
            for _, area, role, *rest in self.mentions[self.rows(taxon, taxon)].tolist()
        ]

    def shapes(self, places: Sequence[Place]) -> Shapes:
        sets = [self.gazetteer.points(area_of(place.index)) for place in places]
        around = [self._surroundings(place.index) for place in places]
        km2 = self.gazetteer.km2.astype(np.float32)
        inner, outer = _membership(sets), _membership(around)
        inner.data, outer.data = km2[inner.indices], km2[outer.indices]
        return Shapes(
            *_geometry(sets, PLACE_SAMPLE),
            coast=(inner @ self.gazetteer.coastal) / inner.sum(axis=1),
            shared_km2=(inner @ self._covering).toarray(),
            surroundings_km2=outer.sum(axis=1),
            shared_surroundings_km2=(outer @ self._covering).toarray(),
        )

    def _points_around(self, place: int) -> Points:
        points, ends = self.gazetteer.points(area_of(place)), self._near.indptr
        around = np.zeros(len(self.gazetteer.km2), dtype=bool)
        for point in points.tolist():
            around[self._near.indices[ends[point] : ends[point + 1]]] = True
        around[points] = False
        return np.flatnonzero(around).astype(np.int32)
