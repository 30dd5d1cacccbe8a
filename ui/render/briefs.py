"""A brief as print-ready HTML, DOCX and CSV. The first two are written from one outline."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from assistant.assessment import Citation
from assistant.batch.spreadsheet import csv_text
from assistant.verdict import Verdict
from assistant.wording import dated, percent
from ui.render import maps
from ui.render.brief_outline import Brief, Finding, legend
from ui.render.pages import page

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
LEGEND = (
    "The words follow the IPCC's likelihood scale. Each figure is a calibrated chance that the statement "
    "is right. For a quoted sentence, it is only the chance that the source supports it."
)


@dataclass(frozen=True)
class Part:
    heading: str
    paragraph: str = ""
    findings: Sequence[Finding] = ()
    bullets: Sequence[str] = ()
    sources: Sequence[Citation] = ()
    facts: Sequence[tuple[str, str]] = ()
    map: Verdict | None = None


def parts(brief: Brief) -> Iterator[Part]:
    yield Part("Key findings", brief.reliability, brief.key_findings)
    yield from (Part(heading, findings=findings) for heading, findings in brief.sections.items())
    if brief.map:
        yield Part(
            "Map", f"{maps.summary(brief.map)} The count of statements leaves these out.", map=brief.map
        )
    yield Part("What is not known", bullets=brief.unknown)
    if brief.unused:
        yield Part("Rows that could not be used", bullets=brief.unused)
    yield Part("How to read the confidence", LEGEND, facts=legend())
    if brief.sources:
        yield Part("Sources", sources=brief.sources)
    yield Part("To repeat this brief", facts=list(brief.record.items()))


def _citation(source: Citation) -> str:
    return f"{source.name}, “{source.title}”, as of {dated(source.date)}."


def _marks(finding: Finding) -> str:
    return " " + "".join(f"[{number}]" for number in finding.sources)


def html(brief: Brief) -> str:
    body = [f'<p class="kicker">Surefinch brief · {brief.record["Made"]}</p><h1>{escape(brief.title)}</h1>']
    body.append(f'<p class="scope">{escape(brief.scope)}</p>')
    for part in parts(brief):
        rows = "".join(
            f"<tr><td>{escape(f.text)}{''.join(f' <a href=#source-{n}>[{n}]</a>' for n in f.sources)}</td>"
            f'<td class="sure">{f.words} <b>{percent(f.confidence)}</b></td></tr>'
            for f in part.findings
        )
        cited = "".join(
            f'<li id="source-{n}">{escape(_citation(s))} <a href="{escape(s.url)}">{escape(s.url)}</a></li>'
            for n, s in enumerate(part.sources, 1)
        )
        pieces = {
            '<table class="findings">{}</table>': rows,
            "<figure>{}</figure>": maps.svg(part.map) if part.map else "",
            '<p class="aside">{}</p>': escape(part.paragraph),
            "<ul>{}</ul>": "".join(f"<li>{escape(bullet)}</li>" for bullet in part.bullets),
            '<ol class="sources">{}</ol>': cited,
            '<table class="facts">{}</table>': "".join(
                f"<tr><th>{escape(k)}</th><td>{escape(v)}</td></tr>" for k, v in part.facts
            ),
        }
        content = "".join(wrapper.replace("{}", inner) for wrapper, inner in pieces.items() if inner)
        body.append(f"<section><h2>{part.heading}</h2>{content}</section>")
    return page(brief.title, "".join(body), "print.css")


def docx(brief: Brief) -> bytes:
    from docx import Document
    from docx.shared import Cm

    def clean(text: str) -> str:
        return NOT_XML.sub("", text)

    def add_table(rows: Sequence[tuple[str, str]], widths: tuple[float, float]) -> None:
        table: Any = document.add_table(0, 2, style="Table Grid")
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Cm(width)
        for row in rows:
            for cell, text in zip(table.add_row().cells, row, strict=True):
                cell.text = clean(text)

    document = Document()
    document.core_properties.author, document.core_properties.title = "Surefinch", clean(brief.title)[:200]
    document.core_properties.comments = ""
    document.add_heading(clean(brief.title), 0)
    document.add_paragraph(clean(brief.scope))
    for part in parts(brief):
        document.add_heading(part.heading, 1)
        if part.findings:
            add_table(
                [(f.text + _marks(f), f"{f.words}, {percent(f.confidence)}") for f in part.findings],
                (11.2, 4),
            )
        if part.map:
            document.add_picture(io.BytesIO(maps.png(part.map)), width=Cm(15.2))
        if part.paragraph:
            document.add_paragraph(part.paragraph).paragraph_format.space_before = Cm(0.25)
        for bullet in part.bullets:
            document.add_paragraph(clean(bullet), "List Bullet")
        for source in part.sources:
            document.add_paragraph(f"{_citation(source)} {source.url}", "List Number")
        if part.facts:
            add_table(part.facts, (5, 10.2))
    document.save(content := io.BytesIO())
    return content.getvalue()


def csv(brief: Brief) -> str:
    """One row for each statement, and then for each other item of the brief."""
    rows: list[list[object]] = [
        ["section", "taxon", "statement", "likelihood", "confidence", "sources", "source_date"]
    ]
    for heading, findings in brief.sections.items():
        for f in findings:
            cited = [brief.sources[number - 1] for number in f.sources]
            rows.append(
                [
                    heading,
                    f.taxon.name,
                    f.text,
                    f.words,
                    f.confidence,
                    [s.url or s.name for s in cited],
                    [s.date for s in cited],
                ]
            )
    others = {
        "Reliability": [brief.reliability],
        "What is not known": brief.unknown,
        "Rows that could not be used": brief.unused,
        "To repeat this brief": [f"{name}: {value}" for name, value in brief.record.items()],
    }
    return csv_text(
        rows + [[heading, "", text, "", "", "", ""] for heading, texts in others.items() for text in texts]
    )
