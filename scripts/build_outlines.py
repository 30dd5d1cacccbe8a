"""Generate retrieval/places/outlines.json.gz: python -m scripts.build_outlines NATURAL_EARTH_FOLDER

The file holds a simplified outline of each country, first-level division and US county of the gazetteer.
"""

import gzip
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from retrieval.places.outlines import OUTLINES_FILE, STEPS_PER_DEGREE
from scripts.build_gazetteer import GazetteerBuilder

COUNTRY_DEGREES, COUNTY_DEGREES = 0.12, 0.012
GAP = 0.01  # Degrees. County borders do not quite meet, so gaps this wide are closed.
STEPS_ACROSS = 350
"""A division is simplified to within its country's width divided by this."""


def rings(shape: Any, tolerance: float) -> list[list[list[int]]]:
    """Polygons, largest first and without specks. A ring is its first corner and then the steps between."""
    parts = [part for part in shapely.get_parts(shapely.get_parts(shape)) if part.geom_type == "Polygon"]
    parts.sort(key=lambda part: -part.area)
    polygons = []
    for part in (part for part in parts if part is parts[0] or part.area > 4 * tolerance**2):
        simple = shapely.orient_polygons(part.simplify(min(tolerance, part.area**0.5 / 8)))
        holes = [hole for hole in simple.interiors if shapely.Polygon(hole).area > 9 * tolerance**2]
        kept = [simple.exterior, *holes]
        corners = (np.round(np.array(ring.coords)[:-1] * STEPS_PER_DEGREE).astype(int) for ring in kept)
        polygons.append([np.diff(ring, axis=0, prepend=0).ravel().tolist() for ring in corners])
    return polygons


def main(folder: Path) -> None:
    builder = GazetteerBuilder(folder)
    pieces = defaultdict(list)
    for place, shape in builder.shapes:
        for outer in builder.ancestry(place):
            pieces[outer["index"]].append(shape)
    outlines, widths = {}, {}
    for place in builder.places:  # A country comes before its parts.
        index, parent = place["index"], place.get("parent")
        if place["level"] == "state" and parent not in widths:
            continue
        parts = pieces[index]
        shape = shapely.union_all([p.simplify(GAP / 2).buffer(GAP, 1) for p in parts] if parts[1:] else parts)
        if place["level"] == "country":
            widths[index], tolerance = shape.area**0.5, COUNTRY_DEGREES
        elif place["level"] == "county":
            tolerance = COUNTY_DEGREES
        else:
            tolerance = max(widths[parent] / STEPS_ACROSS, 0.002)
        outlines[index] = rings(shape, tolerance)
    OUTLINES_FILE.write_bytes(gzip.compress(json.dumps(outlines, separators=(",", ":")).encode(), mtime=0))
    print(f"{len(outlines)} outlines")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
