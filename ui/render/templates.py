"""Filling in the Jinja templates of ui/templates. Every value is escaped unless it is `Markup`."""

from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from retrieval.text import Text
from ui.render.confidence import label, percent, quoted_from

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, /, **values: object) -> Markup:
    return Markup(_environment().get_template(template).render(values))


@cache
def _environment() -> Environment:
    """Made on first use, so that a command that writes no HTML does not import Jinja."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("ui"),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["Text"] = Text
    environment.filters.update(
        label=label, percent=percent, quoted_from=quoted_from, css_percent="{:.1%}".format
    )
    return environment
