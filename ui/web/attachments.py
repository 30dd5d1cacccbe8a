"""What a card holds besides its answer: a map with its controls, or the files of a brief."""

from __future__ import annotations

from collections.abc import Mapping

from assistant.claims import Kind
from assistant.verdict import Verdict
from retrieval.normalization import fold
from retrieval.places.outlines import mapped
from ui.render import maps
from ui.render.markup import text
from ui.render.projection import WIDTH, layout
from ui.web.downloads import Exhibit, link

NAMES = {"geojson": "GeoJSON"}


def live(verdict: Verdict, exhibit: Exhibit, can_refine: bool) -> str:
    claim = verdict.claim

    def address(name: str) -> str:
        return link(exhibit.token, name, verdict.threshold, exhibit.edition)

    def files(kind: str, *forms: str) -> dict[str, str]:
        stem = "-".join([kind, *fold(claim.taxon.name if claim.taxon else "").split()])
        return {NAMES.get(form, form.upper()): address(f"{stem}.{form}") for form in forms}

    if claim.kind is Kind.BRIEF and verdict.findings:
        read = f'<a class="open" href="{text(address("brief.html"))}" target="_blank">Open the brief</a>'
        return f"<p>{read}</p>" + downloads("Download", files("brief", "html", "docx", "csv"))
    if claim.kind is not Kind.RANGE or not verdict.cells:
        return ""
    height = layout(tuple(cell.claim.place for cell in verdict.cells), mapped(claim.place)).height
    return (
        f'<figure class="map"><object data="{text(address("bare.svg"))}" type="image/svg+xml" tabindex="-1" '
        f'style="aspect-ratio:{WIDTH}/{height}" aria-label="Map: {text(maps.title(verdict))}"></object>'
        f"<figcaption>{_legend(exhibit)}{maps.summary(verdict)}</figcaption></figure>"
        f'<details><summary>The map as a table</summary><iframe loading="lazy" title="The map as a table" '
        f'src="{text(address("table.html"))}"></iframe></details>'
        f"{downloads('Download', files('map', 'png', 'svg', 'csv', 'geojson'))}"
        f"{_refiner(exhibit) * can_refine}"
    )


def downloads(label: str, addresses: Mapping[str, str]) -> str:
    links = " · ".join(
        f'<a href="{text(address)}" download>{name}</a>' for name, address in addresses.items()
    )
    return f'<p class="downloads">{label}: {links}</p>'


def _legend(exhibit: Exhibit) -> str:
    fills = {
        maps.WORDS[side]: f"linear-gradient(90deg,{maps.colour(side, 0.6)},{maps.colour(side, 0.99)})"
        for side in (True, False)
    } | {"Not sure enough": maps.NEUTRAL}
    keys = "".join(f'<span><i style="background:{fill}"></i>{label}</span>' for label, fill in fills.items())
    records = "<span>● Known records</span>" if exhibit.records != maps.NO_RECORDS else ""
    return f'<span class="legend">{keys}{records}<span>Stronger colour is surer.</span></span>'


def _refiner(exhibit: Exhibit) -> str:
    parts = exhibit.assessment.parts
    done = sum(part.refined for part in parts)
    status = f'<span role="status">The language model has checked {done:,} of {len(parts):,} places.</span>'
    if exhibit.refining:
        bar = f'<progress value="{done}" max="{len(parts)}"></progress>'
        return f'<p class="choices refine"><button type="button" data-stop>Stop</button>{bar}{status}</p>'
    button = f'<button type="button" data-refine="{exhibit.token}">Refine with the language model</button>'
    return f'<p class="choices refine">{button * (done < len(parts))}{status * (done > 0)}</p>'
