"""Reading documents: text, Markdown, HTML, PDF, and tables of species pages."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from retrieval.documents.passages import split
from retrieval.errors import UnusableInputError, refusing
from retrieval.resolution import Found
from retrieval.sources.imports.contents import Contents
from retrieval.tables.files import encoding_of
from retrieval.tables.table import Table
from retrieval.tables.taxa import name_of
from retrieval.text import Text

SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm", ".pdf")
LARGEST_MEGABYTES = 50
LONGEST_HEADING, OPENING_CHARACTERS = 100, 1_500
PARAGRAPH, UNRANKED = 0, 9
"""The levels of a paragraph and of a heading in plain text. Those of HTML's headings are 1 to 6."""
NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff¶]")
"""The characters that lxml refuses, and the one that marks where a block begins."""
PROSE_ENDINGS = (".", ",", "!", "?", " in", " of", " the", " and", " to")
Block = tuple[int, str]
"""A heading or a paragraph: its level and its text."""


def add_pages(table: Table, contents: Contents) -> None:
    """Add a table that has one species' page in each row."""
    for taxon, fields in contents.named_rows(table):
        url = fields.get("url", "") if fields.get("url", "").startswith(("https://", "http://")) else ""
        text, title = fields["text"], name_of(fields, contents.library.taxa).text
        blocks = _from_html(text) if re.search(r"</\w+>", text) else _from_text(text)
        _add_chunks(contents, [text for level, text in blocks if level == PARAGRAPH], title, taxon, url)
        contents.totals["imports.total.species_pages"] += 1
        contents.rows.used += 1


def add_document(path: Path, contents: Contents) -> None:
    """Add a file's text. Its subject is the taxon in the nearest heading above it, or in the file's name."""
    if path.stat().st_size > LARGEST_MEGABYTES * 10**6:
        raise UnusableInputError(Text("imports.too_large", name=path.name, megabytes=LARGEST_MEGABYTES))
    # The open sections that have a subject, outermost first, as their level, title and taxon.
    sections = [(-1, path.stem, _subject(re.sub(r"[_-]+", " ", path.stem), contents))]
    paragraphs: list[str] = []
    for level, text in _blocks(path):
        if level == PARAGRAPH:
            paragraphs.append(text)
            continue
        subject = _subject(text, contents)
        if subject is not None or (level <= sections[-1][0] and level != UNRANKED):
            _add_chunks(contents, paragraphs, *sections[-1][1:])
            sections, paragraphs = [outer for outer in sections if outer[0] < level], []
            sections += [] if subject is None else [(level, text, subject)]
    _add_chunks(contents, paragraphs, *sections[-1][1:])
    if not contents.chunks:
        raise UnusableInputError(Text("imports.no_text", name=path.name))
    contents.totals["imports.total.passages"] += len(contents.chunks)


def _add_chunks(contents: Contents, texts: list[str], title: str, subject: int | None, url: str = "") -> None:
    start = 0
    for chunk in split("\n\n".join(texts)):
        is_opening = subject is not None and start < OPENING_CHARACTERS
        contents.chunks.append((chunk, title, subject, is_opening, url))
        start += len(chunk)


def _subject(heading: str, contents: Contents) -> int | None:
    """The taxon that a heading names. A lone word must be vouched for, as "Diet" may also be some genus."""
    names, english = contents.library.taxa, contents.library.english
    for part in reversed([part.strip() for part in re.split(r"[():,–—]| - ", heading)]):
        name = re.sub(r"(?i)^(?:the|\d+\.?) ", "", part)
        found = names.exact(name) if name else None
        if found is None and re.fullmatch(r"[A-Z][a-z]+ [a-z]+", name) and name.split()[1] not in english:
            found = names.known(name)
        if isinstance(found, Found) and (" " in name or names.is_attested(name)):
            return contents.number(found.value)
    return None


def _blocks(path: Path) -> Iterator[Block]:
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        return _from_text(_pdf_text(path))
    content = path.read_bytes()
    text = content.decode(encoding_of(content, path.name))
    if suffix in (".md", ".markdown"):
        from markdown_it import MarkdownIt

        text = MarkdownIt().render(text)
    return _from_text(text) if suffix == ".txt" else _from_html(text)


def _pdf_text(path: Path) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with refusing("imports.bad_pdf", Exception, name=path.name):  # A damaged PDF raises all kinds.
        return "\n".join(page.extract_text() for page in PdfReader(path).pages)


def _from_html(markup: str) -> Iterator[Block]:
    """The blocks of a page, found by writing "¶" and a level where each begins, and splitting its text."""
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
    """The blocks of wrapped text. A heading is a short line that neither ends a sentence nor runs on."""
    lines, paragraph = [" ".join(line.split()) for line in text.splitlines()], ""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        after_sentence = not paragraph or paragraph.endswith((".", "!", "?"))
        is_short = len(line) < LONGEST_HEADING and len(line.split()) <= 7
        is_prose = following[:1].islower() or line.endswith(PROSE_ENDINGS)
        heading = after_sentence and is_short and not is_prose
        if (heading or not line) and paragraph:
            yield PARAGRAPH, paragraph
            paragraph = ""
        if heading and line:
            yield UNRANKED, line
        elif line:
            paragraph = f"{paragraph} {line}".strip()
    if paragraph:
        yield PARAGRAPH, paragraph
