"""Generate retrieval/places/outlines.json.gz: python -m scripts.build_outlines NATURAL_EARTH_FOLDER

It holds a simplified outline of each country, first-level division and US county of the gazetteer.
"""

from __future__ import annotations

import gzip
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from retrieval.places.outlines import OUTLINES_FILE, STEPS_PER_DEGREE
from scripts.build_gazetteer import Builder

COUNTRY_DEGREES, COUNTY_DEGREES = 0.12, 0.012
STEPS_ACROSS = 350
"""A division is drawn to this share of its country's width."""


def rings(shape: Any, tolerance: float) -> list[list[list[int]]]:
    """Polygons, largest first and without specks. A ring is its first corner and then the steps between."""
    parts = [part for part in shapely.get_parts(shapely.get_parts(shape)) if part.geom_type == "Polygon"]
    parts.sort(key=lambda part: -part.area)
    polygons = []
    for part in (part for part in parts if part is parts[0] or part.area > 4 * tolerance**2):
        simple = shapely.orient_polygons(part.simplify(min(tolerance, part.area**0.5 / 8)))
        kept = [
            simple.exterior,
            *(hole for hole in simple.interiors if shapely.Polygon(hole).area > 9 * tolerance**2),
        ]
        corners = (np.round(np.array(ring.coords)[:-1] * STEPS_PER_DEGREE).astype(int) for ring in kept)
        polygons.append([np.diff(ring, axis=0, prepend=0).ravel().tolist() for ring in corners])
    return polygons


def main(folder: Path) -> None:
    builder = Builder(folder)
    builder.add_countries()
    builder.add_states()
    builder.add_counties()
    pieces = defaultdict(list)
    for place, shape in builder.shapes:
        pieces[place["index"]].append(shape)
        while "parent" in place:
            place = builder.places[place["parent"]]
            pieces[place["index"]].append(shape)
    outlines, widths = {}, {}
    for place in builder.places:  # A country comes before its parts.
        index, parent = place["index"], place.get("parent")
        if place["level"] == "state" and parent not in widths:
            continue
        # County borders do not quite meet, so the gaps between them are closed.
        mend = 0.01 if len(pieces[index]) > 1 else 0
        shape = shapely.union_all(
            [piece.simplify(mend / 2).buffer(mend, 1) if mend else piece for piece in pieces[index]]
        )
        if place["level"] == "country":
            widths[index], tolerance = shape.area**0.5, COUNTRY_DEGREES
        else:
            tolerance = (
                COUNTY_DEGREES if place["level"] == "county" else max(widths[parent] / STEPS_ACROSS, 0.002)
            )
        outlines[index] = rings(shape, tolerance)
    OUTLINES_FILE.write_bytes(gzip.compress(json.dumps(outlines, separators=(",", ":")).encode(), mtime=0))
    print(f"{len(outlines)} outlines")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
