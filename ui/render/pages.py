"""A page that stands by itself: it holds its own style, and loads and runs nothing."""

from html import escape
from pathlib import Path

STATIC = Path(__file__).parents[1] / "static"


def page(title: str, body: str, stylesheet: str) -> str:
    style = (STATIC / stylesheet).read_text(encoding="utf-8")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{style}</style><body><main>{body}</main></body></html>"
    )
