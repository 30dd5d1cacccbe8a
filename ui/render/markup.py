"""Small pieces of HTML. Every piece of text passes through `text`, whoever wrote it."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence

from assistant.wording import dated

from assistant.assessment import Citation

# Gradio treats a component's HTML as a template, so its delimiters are escaped too.
TEMPLATE_CHARACTERS = {ord(character): f"&#{ord(character)};" for character in "{}$`\\@"}


def text(value: str) -> str:
    return html.escape(value).translate(TEMPLATE_CHARACTERS)


def link_to(source: Citation, name: str) -> str:
    if not source.url:  # An import, or Surefinch's own notes.
        return text(name)
    return f'<a href="{text(source.url)}" target="_blank" rel="noopener noreferrer">{text(name)}</a>'


def cited(source: Citation) -> str:
    facts = [
        *(["CC BY-SA"] if source.name == "Wikipedia" else []),
        *([dated(source.date)] if source.date else []),
    ]
    quote = f"<blockquote>{text(source.quote)}</blockquote>" if source.quote else ""
    about = f" ({', '.join(facts)})" if facts else ""
    return f"<li>{link_to(source, f'{source.name}: {source.title}')}{about}{quote}</li>"


def paragraphs(style: str, texts: Iterable[str]) -> str:
    return "".join(f'<p class="{style}">{text(item)}</p>' for item in texts if item)


def section(heading: str, style: str, items: Sequence[str]) -> str:
    return f'<h3>{heading}</h3><ul class="{style}">{"".join(items)}</ul>' if items else ""
