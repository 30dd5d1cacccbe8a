"""A brief's outline as print-ready HTML, DOCX and CSV."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from assistant.batch.spreadsheet import csv_text
from assistant.verdict import Verdict
from retrieval.text import Text, joined
from ui.render import maps
from ui.render.brief_outline import BriefOutline, BriefStatement
from ui.render.confidence import legend, likelihood
from ui.render.pages import page
from ui.render.templates import render

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
CSV_COLUMNS = ("section", "taxon", "statement", "likelihood", "confidence", "sources", "source_date")
Facts = Sequence[tuple[Text | str, Text | str]]


@dataclass(frozen=True)
class DocumentSection:
    """A heading of the HTML or DOCX file, with what stands under it, in the order of these fields."""

    heading: Text
    statements: Sequence[BriefStatement] = ()
    map: Verdict | None = None
    paragraph: Text | None = None
    bullets: Sequence[Text] = ()
    sources: Sequence[tuple[Text, str]] = ()
    """Each citation with its address."""
    facts: Facts = ()


def _sections(brief: BriefOutline, provenance: Mapping[str, str]) -> Iterator[DocumentSection]:
    yield DocumentSection(
        Text("briefs.headings.key_findings"), brief.key_findings, paragraph=brief.reliability
    )
    for heading, statements in brief.by_heading.items():
        yield DocumentSection(heading, statements)
    if brief.map:
        caption = Text("briefs.document.map", summary=joined(brief.map_note, maps.summary(brief.map)))
        yield DocumentSection(Text("briefs.headings.map"), map=brief.map, paragraph=caption)
    yield DocumentSection(Text("briefs.headings.unknown"), bullets=brief.unknown)
    if brief.unused:
        yield DocumentSection(Text("briefs.headings.unused"), bullets=brief.unused)
    scale = Text("briefs.document.legend")
    yield DocumentSection(Text("briefs.headings.legend"), paragraph=scale, facts=list(legend()))
    if cited := [(Text("briefs.document.citation", **vars(s)), s.url) for s in brief.sources]:
        yield DocumentSection(Text("briefs.headings.sources"), sources=cited)
    yield DocumentSection(Text("briefs.headings.provenance"), facts=_to_repeat(brief, provenance))


def _to_repeat(brief: BriefOutline, provenance: Mapping[str, str]) -> Facts:
    return [
        (Text("briefs.provenance.made"), brief.made),
        (Text("briefs.provenance.request"), brief.subject),
        (Text("briefs.provenance.threshold"), Text("confidence.threshold", share=brief.threshold)),
        *provenance.items(),
    ]


def html(brief: BriefOutline, provenance: Mapping[str, str]) -> str:
    body = render("brief.html", brief=brief, sections=_sections(brief, provenance), draw=maps.svg)
    return page(brief.title, body, "print.css")


def docx(brief: BriefOutline, provenance: Mapping[str, str]) -> bytes:
    from docx import Document
    from docx.shared import Cm

    def clean(text: Text | str) -> str:
        return NOT_XML.sub("", str(text))

    def add_table(rows: Facts, widths: tuple[float, float]) -> None:
        table = document.add_table(0, 2, style="Table Grid")
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Cm(width)
        for row in rows:
            for cell, text in zip(table.add_row().cells, row, strict=True):
                cell.text = clean(text)

    def with_numbers(statement: BriefStatement) -> str:
        return f"{statement.text} " + "".join(f"[{number}]" for number in brief.numbers(statement))

    document = Document()
    properties = document.core_properties
    properties.author, properties.title, properties.comments = "Surefinch", clean(brief.title)[:200], ""
    document.add_heading(clean(brief.title), 0)
    document.add_paragraph(clean(brief.scope))
    for section in _sections(brief, provenance):
        document.add_heading(clean(section.heading), 1)
        if section.statements:
            add_table([(with_numbers(s), s.label) for s in section.statements], (11.2, 4))
        if section.map:
            document.add_picture(io.BytesIO(maps.png(section.map)), width=Cm(15.2))
        if section.paragraph:
            document.add_paragraph(clean(section.paragraph)).paragraph_format.space_before = Cm(0.25)
        for bullet in section.bullets:
            document.add_paragraph(clean(bullet), "List Bullet")
        for citation, url in section.sources:
            document.add_paragraph(clean(f"{citation} {url}"), "List Number")
        if section.facts:
            add_table(section.facts, (5, 10.2))
    document.save(content := io.BytesIO())
    return content.getvalue()


def csv(brief: BriefOutline, provenance: Mapping[str, str]) -> str:
    """One row for each statement, and then for each other item. A quotation's `confidence` is empty."""
    rows: list[Sequence[object]] = [CSV_COLUMNS]
    for heading, statements in brief.by_heading.items():
        rows += [[str(heading), *_csv_cells(statement)] for statement in statements]
    others = {
        Text("briefs.headings.reliability"): [brief.reliability],
        Text("briefs.headings.unknown"): brief.unknown,
        Text("briefs.headings.unused"): brief.unused,
        Text("briefs.headings.provenance"): [
            Text("briefs.provenance.line", name=name, value=value)
            for name, value in _to_repeat(brief, provenance)
        ],
    }
    for heading, texts in others.items():
        rows += [[str(heading), "", str(text), "", "", "", ""] for text in texts]
    return csv_text(rows)


def _csv_cells(statement: BriefStatement) -> list[object]:
    confidence, words = statement.confidence, statement.label
    if confidence is not None:
        words = Text("confidence.legend.phrase", likelihood=likelihood(confidence))
    links = [source.url or str(source.name) for source in statement.sources]
    dates = [source.date for source in statement.sources]
    return [statement.taxon.name, str(statement.text), str(words), confidence, links, dates]
