"""Reading documents: text, Markdown, HTML, PDF, and tables of species pages."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from retrieval.documents.document import split
from retrieval.errors import UnusableInputError
from retrieval.resolution import Found
from retrieval.sources.imports.contents import Contents
from retrieval.sources.imports.lists import named_rows
from retrieval.tables.files import encoding_of
from retrieval.tables.table import Table
from retrieval.tables.taxa import name_of

SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm", ".pdf")
LARGEST_DOCUMENT = 50_000_000
LONGEST_HEADING, OPENING_CHARACTERS = 100, 1_500
PARAGRAPH, UNRANKED = 0, 9
"""A block's level, where it is not that of a heading from 1 to 6."""
NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff¶]")
"""The characters that lxml refuses, and the one that marks where a block begins."""
Block = tuple[int, str]


def add_pages(table: Table, contents: Contents) -> None:
    for taxon, fields in named_rows(table, contents):
        url = fields.get("url", "") if fields.get("url", "").startswith(("https://", "http://")) else ""
        text, title = fields["text"], name_of(fields, contents.library.taxa).text
        blocks = _from_html(text) if re.search(r"</\w+>", text) else _from_text(text)
        _add([text for level, text in blocks if not level], title, taxon, url, contents)
        contents.held["species pages"] += 1
        contents.rows.used += 1


def add_document(path: Path, contents: Contents) -> None:
    """What stands under a heading that names a taxon is about that taxon. So is a file named after one."""
    if path.stat().st_size > LARGEST_DOCUMENT:
        raise UnusableInputError(f"{path.name} is larger than the limit of {LARGEST_DOCUMENT // 10**6} MB.")
    subjects = [(-1, path.stem, _subject(re.sub(r"[_-]+", " ", path.stem), contents))]
    paragraphs: list[str] = []
    for level, text in (*_blocks(path), (1, "")):
        if not level:
            paragraphs.append(text)
            continue
        subject = _subject(text, contents)
        if subject is not None or (level <= subjects[-1][0] and level != UNRANKED):
            _add(paragraphs, *subjects[-1][1:], "", contents)
            subjects, paragraphs = [outer for outer in subjects if outer[0] < level], []
            subjects += [] if subject is None else [(level, text, subject)]
    _add(paragraphs, *subjects[-1][1:], "", contents)
    if not contents.chunks:
        raise UnusableInputError(f"{path.name} holds no text that I can read. A scan needs OCR first.")
    contents.held["passages"] += len(contents.chunks)


def _add(paragraphs: list[str], title: str, subject: int | None, url: str, contents: Contents) -> None:
    read = 0
    for chunk in split("\n\n".join(paragraphs)):
        contents.chunks.append(
            (chunk, title, subject, subject is not None and read < OPENING_CHARACTERS, url)
        )
        read += len(chunk)


def _subject(heading: str, contents: Contents) -> int | None:
    """ "Red fox (Vulpes vulpes)". A lone word such as "Diet" or "Habitat" may also be some genus."""
    names, library = contents.library.taxa, contents.library
    for part in reversed([part.strip() for part in re.split(r"[():,–—]| - ", heading)]):
        name = re.sub(r"(?i)^(?:the|\d+\.?) ", "", part)
        found = names.exact(name) if name else None
        if (
            found is None
            and re.fullmatch(r"[A-Z][a-z]+ [a-z]+", name)
            and name.split()[1] not in library.english
        ):
            found = names.known(name)
        if isinstance(found, Found) and (" " in name or names.is_vouched(name)):
            return contents.number(found.value)
    return None


def _blocks(path: Path) -> list[Block]:
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        return list(_from_text(_pdf_text(path)))
    content = path.read_bytes()
    text = content.decode(encoding_of(content, path.name))
    if suffix in (".md", ".markdown"):
        from markdown_it import MarkdownIt

        text = MarkdownIt().render(text)
    return list(_from_text(text) if suffix == ".txt" else _from_html(text))


def _pdf_text(path: Path) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        return "\n".join(page.extract_text() for page in PdfReader(path).pages)
    except Exception as error:  # A damaged PDF raises all kinds.
        raise UnusableInputError(f"{path.name} is not a readable PDF ({error}).") from error


def _from_html(markup: str) -> Iterator[Block]:
    from lxml import html

    page = html.document_fromstring(f"<body>{NOT_TEXT.sub(' ', markup)}")
    for unwanted in page.xpath("//script|//style|//nav|//footer|//template|//noscript|//title|//sup|//pre"):
        unwanted.drop_tree()
    for element in page.xpath("//p|//div|//li|//td|//dd|//br|//section|//h1|//h2|//h3|//h4|//h5|//h6"):
        level = element.tag[1] if re.fullmatch(r"h\d", element.tag) else PARAGRAPH
        inside, after = (NOT_TEXT.sub(" ", part or "") for part in (element.text, element.tail))
        element.text, element.tail = f"¶{level}{inside}", f"¶{PARAGRAPH}{after}"
    for level, text in re.findall(r"¶(\d)([^¶]*)", f"¶{PARAGRAPH}{page.text_content()}"):
        if text.strip():
            yield int(level), " ".join(text.split())


def _from_text(text: str) -> Iterator[Block]:
    """Lines are wrapped anywhere. A heading is a short one that neither ends a sentence nor runs on."""
    lines, paragraph = [" ".join(line.split()) for line in text.splitlines()], ""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        ended = not paragraph or paragraph.endswith((".", "!", "?"))
        short = (
            len(line) < LONGEST_HEADING and len(line.split()) <= 7 and not line.endswith((".", ",", "!", "?"))
        )
        heading = (
            ended and short and not following[:1].islower() and not re.search(r" (?:in|of|the|and|to)$", line)
        )
        if (heading or not line) and paragraph:
            yield PARAGRAPH, paragraph
            paragraph = ""
        if heading and line:
            yield UNRANKED, line
        elif line:
            paragraph = f"{paragraph} {line}".strip()
    if paragraph:
        yield PARAGRAPH, paragraph
