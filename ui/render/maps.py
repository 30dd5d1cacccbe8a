"""A range map as SVG, PNG, CSV, GeoJSON, and a table in HTML."""

from __future__ import annotations

import json
from collections import Counter
from html import escape
from pathlib import Path

import numpy as np

from assistant.batch.spreadsheet import csv_text
from assistant.verdict import Cell, Verdict
from assistant.wording import as_asked, called, likelihood, percent, place_called
from measures.open_qa.sentences import capitalised
from retrieval.places.outlines import mapped, outline
from retrieval.sources.source import Records
from ui.render.projection import WIDTH, layout

HUES = {True: (1, 102, 94), False: (214, 160, 84)}
"""Blue-green and sand. They differ in lightness too, so colour-blind readers can tell them apart."""
NEUTRAL, FAINTEST = "#d9d9d9", 0.3
WORDS = {True: "Present", False: "Absent", None: "Not sure"}
LEGEND_STEPS = (0.6, 0.7, 0.8, 0.9, 0.99)
HEAD, FOOT = 58, 84
FONT = "DejaVu Sans, Verdana, sans-serif"
FIELDS = ("kind", "taxon", "place", "place_name", "outcome", "native_only", "present", "answer", "confidence")
CREDIT = (
    "Surefinch, from Wikipedia and checklists. Outlines: Natural Earth and US Census Bureau; "
    "no position on borders is implied."
)
NO_RECORDS = Records()


def colour(present: bool | None, confidence: float | None) -> str:
    if present is None or confidence is None:
        return NEUTRAL
    strength = FAINTEST + (1 - FAINTEST) * (2 * confidence - 1) ** 2
    return "#" + "".join(f"{round(255 + (part - 255) * strength):02x}" for part in HUES[present])


def title(verdict: Verdict) -> str:
    taxon, within = verdict.claim.taxon, mapped(verdict.claim.place)
    assert taxon
    return capitalised(called(taxon)) + (f" in {place_called(within)}" if within else "")


def summary(verdict: Verdict) -> str:
    counts = Counter(cell.present for cell in verdict.cells)
    return f"Present in {counts[True]:,} places, absent from {counts[False]:,}, not sure of {counts[None]:,}."


def _name(cell: Cell) -> str:
    assert cell.claim.place
    return place_called(cell.claim.place).removeprefix("the ")


def _said(cell: Cell) -> str:
    if cell.present is None or cell.confidence is None:
        return WORDS[None]
    return f"{WORDS[cell.present]}, {likelihood(cell.confidence).lower()} ({percent(cell.confidence)})"


def svg(verdict: Verdict, records: Records = NO_RECORDS, framed: bool = True) -> str:
    """Framed, it has its title and legend."""
    places = tuple(cell.claim.place for cell in verdict.cells if cell.claim.place)
    page = layout(places, mapped(verdict.claim.place))
    drawn = sorted(
        zip(places, verdict.cells, strict=True), key=lambda pair: "a2 2" in page.shapes[pair[0].index].path
    )
    paths = "".join(
        f'<path d="{page.shapes[place.index].path}" fill="{colour(cell.present, cell.confidence)}">'
        f"<title>{escape(_name(cell))}: {_said(cell)}</title></path>"
        for place, cell in drawn
    )
    spots = [page.shapes[index].centre for index in records.places if index in page.shapes]
    spots += page.project(np.array(records.points)).round().tolist() if records.points else []
    dots = "".join(f"M{x} {y}h0" for x, y in dict.fromkeys(map(tuple, spots)))
    top, height = (HEAD, HEAD + page.height + FOOT) if framed else (0, page.height)
    frame = _frame(verdict, HEAD + page.height, bool(dots)) if framed else ""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img" '
        f'font-family="{FONT}" aria-label="{escape(title(verdict))}. {summary(verdict)}">'
        "<style>.places path:hover{stroke:#111;stroke-width:1.5}</style>"
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>'
        f'<svg y="{top}" width="{WIDTH}" height="{page.height}" stroke-linejoin="round">'
        f'<g class="places" stroke="#fff" stroke-width="{0.2 if page.borders else 0.5}" '
        f'fill-rule="evenodd">{paths}</g>'
        '<g fill="none" stroke="#fff" pointer-events="none" stroke-linecap="round">'
        f'<path d="{page.borders}"/><path d="{dots}" stroke-width="4.5"/>'
        f'<path d="{dots}" stroke="#111" stroke-width="3"/></g>'
        f"</svg>{frame}</svg>"
    )


def _frame(verdict: Verdict, bottom: int, has_records: bool) -> str:
    def text(x: float, y: float, size: int, words: str, fill: str = "#22302b") -> str:
        return f'<text x="{x}" y="{y}" font-size="{size}" fill="{fill}">{escape(words)}</text>'

    def swatch(x: float, fill: str, label: str) -> str:
        return f'<rect x="{x}" y="{bottom + 24}" width="40" height="14" fill="{fill}"/>' + text(
            x + 7, bottom + 52, 11, label
        )

    parts = [
        text(12, 26, 19, title(verdict)),
        text(12, 47, 13, f"{summary(verdict)} Threshold: {as_asked(verdict.threshold)}.", "#56625c"),
    ]
    for left, side in ((12, True), (262, False)):
        parts.append(text(left, bottom + 17, 13, WORDS[side]))
        parts += [
            swatch(left + 41 * n, colour(side, step), percent(step)) for n, step in enumerate(LEGEND_STEPS)
        ]
    parts += [text(512, bottom + 17, 13, "Not sure enough"), swatch(512, NEUTRAL, "")]
    if has_records:
        parts += [
            text(672, bottom + 17, 13, "Known records"),
            f'<circle cx="680" cy="{bottom + 31}" r="3" fill="#111"/>',
        ]
    return "".join([*parts, text(12, bottom + 74, 11, CREDIT, "#56625c")])


def png(verdict: Verdict, records: Records = NO_RECORDS) -> bytes:
    import matplotlib
    import resvg_py

    font = Path(
        matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"
    )  # A server may have none of its own.
    drawing = svg(verdict, records)
    return bytes(
        resvg_py.svg_to_bytes(drawing, width=2 * WIDTH, skip_system_fonts=True, font_files=[str(font)])
    )


def csv(verdict: Verdict) -> str:
    records = (cell.as_record() for cell in verdict.cells)
    return csv_text(
        [
            (*FIELDS, "sources"),
            *([*map(r.get, FIELDS), [source["url"] for source in r["sources"]]] for r in records),
        ]
    )


def geojson(verdict: Verdict) -> str:
    features = [
        {
            "type": "Feature",
            "properties": {field: value for field, value in cell.as_record().items() if field in FIELDS},
            "geometry": {
                "type": "MultiPolygon",
                "coordinates": [
                    [[*ring.tolist(), ring[0].tolist()] for ring in rings] for rings in outline(place)
                ],
            },
        }
        for cell in verdict.cells
        if (place := cell.claim.place)
    ]
    collection = {
        "type": "FeatureCollection",
        "name": title(verdict),
        "threshold": verdict.threshold,
        "features": features,
    }
    return json.dumps(collection, ensure_ascii=False, separators=(",", ":"))


def table(verdict: Verdict) -> str:
    """The map's text alternative: where it is present first."""
    cells = sorted(verdict.cells, key=lambda cell: ((True, None, False).index(cell.present), _name(cell)))
    rows = "".join(
        f'<tr><th scope="row">{escape(_name(cell))}</th><td>{_said(cell)}</td></tr>' for cell in cells
    )
    head = '<tr><th scope="col">Place</th><th scope="col">Answer</th></tr>'
    caption = f"<caption>{escape(title(verdict))}</caption>"
    return f"<table>{caption}<thead>{head}</thead><tbody>{rows}</tbody></table>"
