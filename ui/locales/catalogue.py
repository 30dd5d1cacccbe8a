"""Wording a `Text` from one language's TOML files."""

import tomllib
from collections.abc import Callable, Mapping
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from string import Formatter
from typing import Any

from retrieval.text import Text

Filter = Callable[[Any], Any]


class Catalogue:
    """The key "files.too_large" names the entry `too_large` of files.toml in `folder`.

    An entry is a template, or a table of templates by CLDR plural form, which the fact `count` picks from.
    In a template, "{place:called|capital}" passes the fact `place` through those two `filters`. Any other
    name after the colon is a Python format, such as ",".
    """

    def __init__(self, folder: Path, filters: Mapping[str, Filter]) -> None:
        self.folder, self.filters = folder, filters
        self.section, self.entry = cache(self._section), cache(self._entry)
        self.pieces, self.plural_form = cache(self._pieces), cache(self._plural_form)

    def __call__(self, text: Text) -> str:
        template = self.entry(text.key)
        if isinstance(template, dict):
            template = template[self.plural_form(text.facts["count"])]
        said = []
        for literal, fact, filters in self.pieces(template):
            said.append(literal)
            if fact:
                value = reduce(lambda value, apply: apply(value), filters, text.facts[fact])
                said.append(self.worded(value))
        return "".join(said)

    def worded(self, fact: object) -> str:
        return self(fact) if isinstance(fact, Text) else str(fact)

    def _section(self, name: str) -> dict[str, Any]:
        return tomllib.loads((self.folder / f"{name}.toml").read_text(encoding="utf-8"))

    def _entry(self, key: str) -> Any:
        name, *path = key.split(".")
        return reduce(getitem, path, self.section(name))

    def _pieces(self, template: str) -> list[tuple[str, str | None, list[Filter]]]:
        """Each stretch of literal text, with the name and the filters of the fact that follows it."""
        return [
            (literal, fact, [self.filters.get(n, f"{{:{n}}}".format) for n in (spec or "").split("|") if n])
            for literal, fact, spec, _ in Formatter().parse(template)
        ]

    def _plural_form(self, count: float) -> str:
        from babel import Locale

        return Locale(self.folder.name).plural_form(count)
