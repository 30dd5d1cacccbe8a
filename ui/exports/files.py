"""A map or a brief in the format that a file name asks for."""

from __future__ import annotations

from collections.abc import Callable

from assistant.claims import Kind
from assistant.provenance import provenance
from assistant.settings import Settings
from assistant.verdict import Verdict
from retrieval.errors import UnusableInputError
from retrieval.sources.source import Records
from ui.render import briefs, maps
from ui.render.brief_outline import compose
from ui.render.pages import page

MAP_FORMATS, BRIEF_FORMATS = ("png", "svg", "csv", "geojson", "html"), ("html", "docx", "csv")


def export(
    verdict: Verdict,
    form: str,
    settings: Settings,
    threshold: float | None = None,
    records: Records = maps.NO_RECORDS,
) -> bytes:
    """The file states the verdict's own threshold. Any `threshold` given is only checked against that."""
    if threshold is not None and settings.allowed(threshold) != verdict.threshold:
        raise UnusableInputError(
            f"This was gated at {verdict.threshold:g}. Ask again to have it at {threshold:g}."
        )
    writers: dict[str, Callable[[], str | bytes]] = {}
    if verdict.claim.kind is Kind.BRIEF:
        brief = compose(verdict, provenance(settings))
        writers = {
            "html": lambda: briefs.html(brief),
            "docx": lambda: briefs.docx(brief),
            "csv": lambda: briefs.csv(brief),
        }
    elif verdict.claim.kind is Kind.RANGE and verdict.cells:
        writers = {
            "png": lambda: maps.png(verdict, records),
            "svg": lambda: maps.svg(verdict, records),
            "csv": lambda: maps.csv(verdict),
            "geojson": lambda: maps.geojson(verdict),
            "html": lambda: page(
                maps.title(verdict), maps.svg(verdict, records) + maps.table(verdict), "print.css"
            ),
        }
    if form not in writers:
        raise UnusableInputError(
            f"This can be written as {', '.join(writers) or 'nothing'}, and not as {form}."
        )
    content = writers[form]()
    return content if isinstance(content, bytes) else content.encode(errors="replace")
