"""An HTML page that stands by itself: it holds its own style, and loads and runs nothing."""

from html import escape
from pathlib import Path

from retrieval.text import Text

STATIC = Path(__file__).parents[1] / "static"


def static(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def page(title: Text | str, body: str, stylesheet: str) -> str:
    """`body` is HTML that is already escaped."""
    return (
        f'<!doctype html><html lang="{Text("page.language")}"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(str(title))}</title><style>{static(stylesheet)}</style>"
        f"<body><main>{body}</main></body></html>"
    )
