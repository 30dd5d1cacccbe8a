"""Which field each column of a table stands for, and which fields a command needs."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from retrieval.normalization import fold, squash, words

VOCABULARY = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))
HEADINGS = {field: names.split() for field, names in VOCABULARY["headings"].items()}
LOCALITY_WORDS = words(VOCABULARY["locality"]["words"])
MISSING = frozenset(VOCABULARY["cells"]["missing"])
CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")

GROUP_FIELDS = ("kingdom", "phylum", "class", "order", "family")
NAME_FIELDS = (
    "species",
    "scientific",
    "common",
    "genus",
    "epithet",
    "qualifier",
    "name_status",
    *GROUP_FIELDS,
)
PLACE_FIELDS = ("place", "code", "location_id", "country_code", "country", "state", "state_gid", "county")
"""A table may also have a "locality", which any heading with one of the `LOCALITY_WORDS` gives."""
NAMED = ({"species"}, {"scientific"}, {"genus", "epithet"}, {"common"})
"""The ways in which a table can name its taxa."""
NAMING_FIELDS = frozenset().union(*NAMED)


@dataclass(frozen=True)
class Needs:
    """The fields that a table must have: all of any one of `choices`."""

    choices: tuple[set[str], ...]
    in_words: str

    def met_by(self, fields: Iterable[str]) -> bool:
        present = set(fields)
        return any(choice <= present for choice in self.choices)

    def lacking(self, fields: Iterable[str]) -> list[str]:
        """The fields to add, for the choice that is nearest to being met."""
        present = set(fields)
        nearest = min(self.choices, key=lambda choice: (-len(choice & present), self.choices.index(choice)))
        return [field for field in (*HEADINGS, "locality") if field in nearest - present]


def named_with(*others: Sequence[str]) -> tuple[set[str], ...]:
    """Every way of naming taxa, beside one field from each of `others`."""
    choices = list(NAMED)
    for fields in others:
        choices = [choice | {field} for choice in choices for field in fields]
    return tuple(choices)


ANY_PLACE = (*PLACE_FIELDS, "locality")
SPECIES_LIST = Needs(NAMED, "a column of species names")
QUESTIONS = Needs(
    (*named_with(ANY_PLACE), {"question"}), "“species” and “place” columns, or a “question” column"
)


def recognise(headings: Iterable[str]) -> dict[str, str]:
    """Which heading stands for each field, whatever its case and spacing."""
    return _recognised(tuple(headings))


@lru_cache(100)  # Every line of JSON Lines has its own headings, and they are mostly the same.
def _recognised(headings: tuple[str, ...]) -> dict[str, str]:
    written = {squash(heading): heading for heading in reversed(headings)}
    found = {
        field: heading
        for field, names in HEADINGS.items()
        if (heading := next((written[name] for name in names if name in written), None))
    }
    others = [heading for heading in headings if heading not in found.values()]
    if local := localities(others):
        found["locality"] = min(local, key=lambda heading: squash(heading) != "locality")
    return found


def localities(headings: Iterable[str]) -> list[str]:
    """The headings such as "locality", "Site name" and "waterBody"."""
    return [
        heading
        for heading in headings
        if squash(heading) in LOCALITY_WORDS
        or LOCALITY_WORDS & set(fold(CAMEL_HUMP.sub(" ", heading)).split())
    ]


def distinct(cells: Sequence[str]) -> list[str]:
    """A header's cells, with a number added to any that is empty or repeated."""
    columns: list[str] = []
    for number, cell in enumerate((cell.strip() for cell in cells), 1):
        columns.append(f"{cell or 'column'}_{number}" if not cell or cell in columns else cell)
    return columns
