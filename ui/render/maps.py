"""A range map as SVG, PNG, CSV, GeoJSON, and a table in HTML."""

import json
from collections import Counter
from functools import lru_cache
from html import escape
from pathlib import Path

import numpy as np

from assistant.batch.spreadsheet import csv_text
from assistant.claims import Kind
from assistant.verdict import Cell, Verdict
from retrieval.evidence import OccurrenceStatus, Records
from retrieval.places.gazetteer import Place
from retrieval.places.outlines import mapped, outline
from retrieval.text import Text
from ui.render.confidence import likelihood, percent
from ui.render.projection import WIDTH, MapLayout, layout

SHADES = {True: ((125, 190, 215), (8, 64, 129)), False: ((250, 246, 236), (243, 233, 208))}
"""The colours of the least and the most sure answer. Only presence is dark, so it stands out to any eye."""
NEUTRAL, BORDER = "#cdd0d2", "#8f9696"
LEGEND = {
    True: Text("maps.legend.present"),
    False: Text("maps.legend.absent"),
    None: Text("maps.legend.unsure"),
}
LEGEND_STEPS = (0.6, 0.7, 0.8, 0.9, 0.99)
TITLE_HEIGHT, NOTE_HEIGHT, LEGEND_HEIGHT = 58, 19, 84
FONT = "DejaVu Sans, Verdana, sans-serif"
FIELDS = ("kind", "taxon", "place", "place_name", "outcome", "native_only", "present", "answer", "confidence")
LATER_FIELDS = ("origin", "basis")
"""These follow the sources in the CSV, so that its released columns keep their positions."""
NO_RECORDS = Records()


def is_map(verdict: Verdict) -> bool:
    """A refused request for a map is of the same kind, but has no places."""
    return verdict.kind is Kind.RANGE and bool(verdict.cells)


def layout_of(verdict: Verdict) -> MapLayout:
    places = tuple(cell.claim.place for cell in verdict.cells if cell.claim.place)
    return layout(places, mapped(verdict.claim.place))


def colour(present: bool | None, confidence: float | None) -> str:
    """The shade of the answer, which is stronger the surer it is. The user's own word has the strongest."""
    if present is None:
        return NEUTRAL
    strength = 1 if confidence is None else (2 * confidence - 1) ** 2
    return "#" + "".join(
        f"{round(weak + (sure - weak) * strength):02x}" for weak, sure in zip(*SHADES[present], strict=True)
    )


def title(verdict: Verdict) -> Text:
    within = mapped(verdict.claim.place)
    return Text(
        "maps.title.within" if within else "maps.title.world", taxon=verdict.claim.taxon_name, place=within
    )


def summary(verdict: Verdict) -> Text:
    counts = Counter(cell.present for cell in verdict.cells)
    return Text("maps.summary", count=counts[True], absent=counts[False], unsure=counts[None])


def _escaped(text: Text | str) -> str:
    return escape(str(text))


@lru_cache(10_000)  # A `Text` keeps its wording, and thousands are drawn again at each move of the slider.
def _name(place: Place) -> Text:
    return Text("maps.place", place=place)


@lru_cache(10_000)
def _answer(present: bool | None, confidence: float | None, origin: OccurrenceStatus | None) -> Text:
    if present is None or confidence is None:
        return Text("maps.answer.unsure")
    key = "maps.answer.present" if present else "maps.answer.absent"
    answer = Text(key, likelihood=likelihood(confidence), confidence=confidence)
    return Text(f"maps.answer.{origin}", answer=answer) if origin else answer


def _in_words(cell: Cell) -> tuple[str, str]:
    """A cell's place and its answer, escaped."""
    answer = _answer(cell.present, cell.confidence, cell.origin)
    if cell.present is not None and cell.confidence is None:
        answer = Text(
            "maps.answer.listed" if cell.present else "maps.answer.unlisted", source=cell.sources[0].name
        )
    return _escaped(_name(cell.claim.place)), _escaped(answer)


def svg(verdict: Verdict, records: Records = NO_RECORDS, framed: bool = True) -> str:
    """The map, with `records` as dots. A framed one has its title and legend."""
    page = layout_of(verdict)
    drawn = [(page.places[cell.claim.place.index], cell) for cell in verdict.cells if cell.claim.place]
    paths = "".join(
        f'<path d="{place.path}" fill="{colour(cell.present, cell.confidence)}">'
        f"<title>{': '.join(_in_words(cell))}</title></path>"
        for place, cell in sorted(drawn, key=lambda pair: pair[0].is_dot)  # So that nothing covers a dot.
    )
    points = [page.places[index].centre for index in records.places if index in page.places]
    points += page.project(np.array(records.points)).round().tolist() if records.points else []
    dots = "".join(f"M{x} {y}h0" for x, y in dict.fromkeys(map(tuple, points)) if abs(x) < np.inf)
    has_states = len({cell.claim.place.parent for _, cell in drawn if cell.claim.place}) > 1
    borders = page.borders if has_states else ""  # One state's coarse border would not fit its counties.
    top = (TITLE_HEIGHT + NOTE_HEIGHT * bool(verdict.map_note)) * framed
    height = top + page.height + LEGEND_HEIGHT * framed
    frame = _frame(verdict, top + page.height, bool(dots)) if framed else ""
    described = Text("maps.described", title=title(verdict), summary=summary(verdict))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img" '
        f'font-family="{FONT}" aria-label="{_escaped(described)}">'
        "<style>.places path:hover{stroke:#111;stroke-width:1.5}</style>"
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>'
        f'<svg y="{top}" width="{WIDTH}" height="{page.height}" stroke-linejoin="round">'
        f'<g class="places" stroke="{BORDER}" stroke-width="{0.12 if borders else 0.35}" '
        f'fill-rule="evenodd">{paths}</g>'
        '<g fill="none" stroke="#fff" pointer-events="none" stroke-linecap="round">'
        f'<path d="{borders}" stroke="{BORDER}" stroke-width="0.7"/>'
        f'<path d="{dots}" stroke-width="4.5"/>'
        f'<path d="{dots}" stroke="#111" stroke-width="3"/></g>'
        f"</svg>{frame}</svg>"
    )


def _frame(verdict: Verdict, bottom: int, has_records: bool) -> str:
    """The title above the map, and the legend and credits below its `bottom` edge."""

    def text(x: float, y: float, size: int, words: Text, fill: str = "#22302b") -> str:
        return f'<text x="{x}" y="{y}" font-size="{size}" fill="{fill}">{_escaped(words)}</text>'

    def swatch(x: float, fill: str) -> str:
        paint = f'fill="{fill}" stroke="{BORDER}" stroke-width="0.35"'
        return f'<rect x="{x}" y="{bottom + 24}" width="40" height="14" {paint}/>'

    subtitle = Text("maps.subtitle", summary=summary(verdict), threshold=verdict.threshold)
    parts = [text(12, 26, 19, title(verdict)), text(12, 47, 13, subtitle, "#56625c")]
    if verdict.map_note:
        parts.append(text(12, 47 + NOTE_HEIGHT, 13, verdict.map_note))
    for left, present in ((12, True), (262, False)):
        parts.append(text(left, bottom + 17, 13, LEGEND[present]))
        for n, step in enumerate(LEGEND_STEPS):
            x = left + 41 * n
            parts += [swatch(x, colour(present, step)), text(x + 7, bottom + 52, 11, percent(step))]
    parts += [text(512, bottom + 17, 13, LEGEND[None]), swatch(512, NEUTRAL)]
    if has_records:
        parts.append(text(672, bottom + 17, 13, Text("maps.legend.records")))
        parts.append(f'<circle cx="680" cy="{bottom + 31}" r="3" fill="#111"/>')
    return "".join([*parts, text(12, bottom + 74, 11, Text("maps.credit"), "#56625c")])


def png(verdict: Verdict, records: Records = NO_RECORDS) -> bytes:
    """Lettered in matplotlib's font, as a server may have none of its own."""
    import matplotlib
    import resvg_py

    fonts = [str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))]
    drawing = svg(verdict, records)
    return bytes(resvg_py.svg_to_bytes(drawing, width=2 * WIDTH, skip_system_fonts=True, font_files=fonts))


def csv(verdict: Verdict) -> str:
    records = (cell.as_record() for cell in verdict.cells)
    cited = (record | {"sources": [s["url"] or s["name"] for s in record["sources"]]} for record in records)
    columns = (*FIELDS, "sources", *LATER_FIELDS)
    return csv_text([columns, *(map(record.get, columns) for record in cited)])


def geojson(verdict: Verdict) -> str:
    features = [
        {
            "type": "Feature",
            "properties": {
                field: value for field, value in cell.as_record().items() if field in FIELDS + LATER_FIELDS
            },
            "geometry": {"type": "MultiPolygon", "coordinates": _closed_rings(cell.claim.place)},
        }
        for cell in verdict.cells
        if cell.claim.place
    ]
    head = {"type": "FeatureCollection", "name": str(title(verdict)), "threshold": verdict.threshold}
    return json.dumps(head | {"features": features}, ensure_ascii=False, separators=(",", ":"))


def _closed_rings(place: Place) -> list[list[list[list[float]]]]:
    return [[[*ring.tolist(), ring[0].tolist()] for ring in polygon] for polygon in outline(place)]


def table(verdict: Verdict) -> str:
    """The map's text alternative: presences first, then the places that are withheld, then absences."""
    ranked = sorted(((True, None, False).index(cell.present), *_in_words(cell)) for cell in verdict.cells)
    rows = "".join(f'<tr><th scope="row">{name}</th><td>{answer}</td></tr>' for _, name, answer in ranked)
    columns = (Text("maps.table.place"), Text("maps.table.answer"))
    head = "".join(f'<th scope="col">{_escaped(column)}</th>' for column in columns)
    caption = f"<caption>{_escaped(title(verdict))}</caption>"
    return f"<table>{caption}<thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"
