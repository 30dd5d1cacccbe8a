"""What a card holds besides its answer: a map with its controls, or the files of a list or a brief."""

from functools import partial

from markupsafe import Markup

from assistant.assessment import RangeMap
from assistant.verdict import Verdict
from retrieval.normalization import fold
from ui.render import lists, maps
from ui.render.projection import WIDTH
from ui.render.templates import render
from ui.web.downloads import CardState, link, links


def attachment(verdict: Verdict, state: CardState, can_refine: bool) -> Markup:
    """The files themselves come from the API, by the card's token."""
    address = partial(link, state.token, threshold=verdict.threshold, revision=state.revision)

    def files(kind: str, *formats: str) -> dict[str, str]:
        stem = "-".join([kind, *fold(verdict.claim.taxon.name if verdict.claim.taxon else "").split()])
        return links(state.token, stem, formats, verdict.threshold, state.revision)

    if verdict.findings:
        return render("attached_brief.html", address=address, files=files("brief", "html", "docx", "csv"))
    if lists.is_list(verdict):
        return render("attached_list.html", files=files("list", "csv"))
    if not (isinstance(whole := state.assessment, RangeMap) and verdict.cells):
        return Markup()
    return render(
        "attached_map.html",
        verdict=verdict,
        state=state,
        maps=maps,
        aspect_ratio=f"{WIDTH}/{maps.layout_of(verdict).height}",
        address=address,
        files=files("map", "png", "svg", "csv", "geojson"),
        can_refine=can_refine,
        refined=len(whole.refined),
        total=len(whole.cells),
    )
