"""A map or a brief in the format that a file name asks for."""

from __future__ import annotations

from collections.abc import Callable

from assistant.brief import compose
from assistant.claims import Kind
from assistant.provenance import provenance
from assistant.settings import Settings
from assistant.verdict import Verdict
from retrieval.errors import UnusableInputError
from retrieval.records import Records
from ui.exports import briefs, maps
from ui.exports.pages import page

MAP_FORMATS, BRIEF_FORMATS = ("png", "svg", "csv", "geojson", "html"), ("html", "docx", "csv")


def export(
    verdict: Verdict,
    form: str,
    settings: Settings,
    threshold: float | None = None,
    records: Records = maps.NO_RECORDS,
) -> bytes:
    """`threshold` is the one that the verdict was gated at, if that is not the settings' own."""
    at = settings.allowed(threshold)
    writers: dict[str, Callable[[], str | bytes]] = {}
    if verdict.claim.kind is Kind.BRIEF:
        brief = compose(verdict, at, provenance(settings))
        writers = {
            "html": lambda: briefs.html(brief, at),
            "docx": lambda: briefs.docx(brief, at),
            "csv": lambda: briefs.csv(brief),
        }
    elif verdict.claim.kind is Kind.RANGE and verdict.cells:
        writers = {
            "png": lambda: maps.png(verdict, at, records),
            "svg": lambda: maps.svg(verdict, at, records),
            "csv": lambda: maps.csv(verdict),
            "geojson": lambda: maps.geojson(verdict, at),
            "html": lambda: page(
                maps.title(verdict), maps.svg(verdict, at, records) + maps.table(verdict), "print.css"
            ),
        }
    if form not in writers:
        raise UnusableInputError(
            f"This can be written as {', '.join(writers) or 'nothing'}, and not as {form}."
        )
    content = writers[form]()
    return content if isinstance(content, bytes) else content.encode(errors="replace")
