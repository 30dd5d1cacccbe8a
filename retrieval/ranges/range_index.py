"""Mentions of areas as arrays, and the index of those in every lead, stored in the taxonomy's order."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tqdm import tqdm

from retrieval.mention import Mention, Role
from retrieval.places.gazetteer import Place, area_of, gazetteer
from retrieval.places.names import place_names
from retrieval.ranges.grounding import Grounder
from retrieval.ranges.notes import notes
from retrieval.ranges.shapes import EARTH_KM, PLACE_SAMPLE, Areas, Points, Shapes, geometry, membership
from retrieval.taxa.taxonomy import Taxonomy
from retrieval.text import Text

MENTION = np.dtype(
    [
        ("taxon", "i4"), ("area", "i4"), ("role", "i1"), ("exclusive", "?"), ("span", "?"),
        ("container", "?"), ("sentence", "i2"),
    ]
)  # fmt: skip
SURROUNDINGS_KM = 250


class MentionTable:
    """The mentions in the texts on some taxa, sorted by taxon. The field `area` is a row of `areas`."""

    def __init__(self, mentions: NDArray[np.void], areas: Areas) -> None:
        self.mentions, self.areas = mentions, areas
        self._taxa = np.ascontiguousarray(mentions["taxon"])
        self.lived = mentions["role"] <= Role.SEASONAL
        """The mentions of where a taxon lives naturally, all year or in season."""
        self.specific = self.lived & ~mentions["container"]
        """The mentions that say most exactly where a taxon lives."""

    @staticmethod
    def of(texts: Sequence[tuple[int, Sequence[Mention]]]) -> MentionTable:
        """The table for some taxa, each given as a number and its mentions. At least one must have any."""
        rows = [
            (n, m.area, m.role, m.exclusive, m.span, m.container, m.sentence) for n, ms in texts for m in ms
        ]
        mentions = np.array(rows, dtype=MENTION)
        numbers, mentions["area"] = np.unique(mentions["area"], return_inverse=True)
        return MentionTable(mentions, Areas.of(numbers))

    def rows(self, first: int, last: int) -> slice:
        """The rows of `mentions` for the taxa numbered from `first` to `last`."""
        start, stop = self._taxa.searchsorted(np.array([first, last + 1], dtype=self._taxa.dtype)).tolist()
        return slice(start, stop)

    def grounded(self, rows: slice) -> list[Mention]:
        return [
            Mention(int(self.areas.numbers[area]), Role(role), *rest)
            for _, area, role, *rest in self.mentions[rows].tolist()
        ]


def build_range_index(path: Path, taxonomy: Taxonomy) -> None:
    from scipy.spatial import KDTree

    grounder, vectors = Grounder(place_names()), gazetteer().vectors
    label, unit = str(Text("storage.progress.ranges")), f" {Text('storage.progress.pages')}"
    leads = tqdm(taxonomy.named_leads(list(notes())), label, unit=unit, mininterval=1)
    table = MentionTable.of([(n, grounder.ground(lead, notes().get(name, ""))) for n, name, _, lead in leads])
    nearby = KDTree(vectors).query_ball_point(vectors, SURROUNDINGS_KM / EARTH_KM)
    near, areas = membership([np.array(points) for points in nearby]), table.areas
    arrays: dict[str, Any] = {"km2": areas.km2, "centre": areas.centre, "sample": areas.sample}
    for name, matrix in (("covering", areas.covering), ("near", near)):
        arrays |= {name: matrix.indices, f"{name}_ends": matrix.indptr}
    np.savez(path, mentions=table.mentions, areas=areas.numbers, **arrays)


class RangeIndex(MentionTable):
    """The mentions in every lead and range note, by the taxonomy's numbers."""

    def __init__(self, path: Path) -> None:
        self.gazetteer = gazetteer()
        with np.load(path) as stored:
            # For each point, the areas that cover it and the points that are near it.
            covering, self._near = (
                sparse.csr_array((np.ones(len(stored[key]), np.float32), stored[key], stored[f"{key}_ends"]))
                for key in ("covering", "near")
            )
            areas = Areas(stored["areas"], stored["km2"], stored["centre"], stored["sample"], covering)
            super().__init__(stored["mentions"], areas)
        counts = np.bincount(self._taxa, self.specific)
        self.share = (self.specific / np.maximum(counts, 1)[self._taxa]).astype(np.float32)
        """Each taxon's specific mentions share one unit between them."""
        self._surroundings = cache(self._points_around)

    def shapes(self, places: Sequence[Place]) -> Shapes:
        numbers = [area_of(place.index) for place in places]
        inner = membership(list(map(self.gazetteer.points, numbers)))
        outer = membership([self._surroundings(place.index) for place in places])
        inner.data, outer.data = (
            self.gazetteer.km2[some.indices].astype(np.float32) for some in (inner, outer)
        )
        km2, centre, sample = map(np.array, zip(*map(geometry, numbers), strict=True))
        coast = (inner @ self.gazetteer.coastal) / inner.sum(axis=1)
        return Shapes(km2, centre, sample[:, :PLACE_SAMPLE], coast, outer.sum(axis=1), inner, outer)

    def _points_around(self, place: int) -> Points:
        points, ends = self.gazetteer.points(area_of(place)), self._near.indptr
        around = np.zeros(len(self.gazetteer.km2), dtype=bool)
        for point in points.tolist():
            around[self._near.indices[ends[point] : ends[point + 1]]] = True
        around[points] = False
        return np.flatnonzero(around).astype(np.int32)
