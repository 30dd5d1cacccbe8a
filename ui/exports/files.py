"""A map, a list or a brief in the format that a file name asks for."""

from collections.abc import Callable

from assistant.claims import BriefClaim, Kind, Refusal
from assistant.provenance import provenance
from assistant.settings import Settings
from assistant.verdict import Verdict
from retrieval.errors import UnusableInputError
from retrieval.evidence import Records
from retrieval.text import Text
from ui.render import briefs, lists, maps
from ui.render.brief_outline import outline
from ui.render.pages import page


def _map_page(verdict: Verdict, records: Records) -> str:
    return page(maps.title(verdict), maps.svg(verdict, records) + maps.table(verdict), "print.css")


MAP_FORMATS: dict[str, Callable[[Verdict, Records], str | bytes]] = {
    "png": maps.png,
    "svg": maps.svg,
    "csv": lambda verdict, _: maps.csv(verdict),
    "geojson": lambda verdict, _: maps.geojson(verdict),
    "html": _map_page,
}
BRIEF_FORMATS: dict[str, Callable[..., str | bytes]] = {
    "html": briefs.html,
    "docx": briefs.docx,
    "csv": briefs.csv,
}
LIST_FORMATS = {"csv": lists.csv}


def export(
    verdict: Verdict,
    form: str,
    settings: Settings,
    threshold: float | None = None,
    records: Records = maps.NO_RECORDS,
) -> bytes:
    """The content of a file, which states the verdict's own threshold. A `threshold` must agree with that."""
    if threshold is not None and settings.allowed(threshold) != verdict.threshold:
        raise UnusableInputError(Text("api.export.threshold", gated=verdict.threshold, wanted=threshold))
    is_brief, is_list = isinstance(verdict.claim, BriefClaim), lists.is_list(verdict)
    if isinstance(verdict.claim, Refusal) and verdict.kind is Kind.BRIEF:
        raise UnusableInputError(verdict.claim.why)
    if not (is_brief or is_list or maps.is_map(verdict)):
        raise UnusableInputError(Text("api.export.nothing"))
    if form not in (
        formats := tuple(BRIEF_FORMATS if is_brief else LIST_FORMATS if is_list else MAP_FORMATS)
    ):
        raise UnusableInputError(Text("api.export.format", formats=formats, wanted=form))
    if is_brief:
        content = BRIEF_FORMATS[form](outline(verdict), provenance(settings))
    elif is_list:
        content = LIST_FORMATS[form](verdict)
    else:
        content = MAP_FORMATS[form](verdict, records)
    return content if isinstance(content, bytes) else content.encode(errors="replace")
