"""Which field each column of a table stands for, and which fields a command needs."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path

from retrieval.normalization import fold, squash, words
from retrieval.text import Text

VOCABULARY = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))
HEADINGS = {field: names.split() for field, names in VOCABULARY["headings"].items()}
LOCALITY_WORDS = words(VOCABULARY["locality"]["words"])
MISSING = frozenset(VOCABULARY["cells"]["missing"])
LONGEST_NAME, LONGEST_EXCERPT = 300, 120
CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")

GROUP_FIELDS = ("kingdom", "phylum", "class", "order", "family")
PLACE_FIELDS = ("place", "code", "location_id", "country_code", "country", "state", "state_gid", "county")
ANY_PLACE = (*PLACE_FIELDS, "locality")
WAYS_OF_NAMING = ({"species"}, {"scientific"}, {"genus", "epithet"}, {"common"})
NAMING_FIELDS = frozenset().union(*WAYS_OF_NAMING)
NAME_FIELDS = (*sorted(NAMING_FIELDS), "qualifier", "name_status", *GROUP_FIELDS)
"""Every field that bears on which taxon a row is about."""


@dataclass(frozen=True)
class RequiredFields:
    """The fields that a table must have: all of any one of `choices`."""

    choices: tuple[set[str], ...]
    description: Text

    def met_by(self, fields: Iterable[str]) -> bool:
        present = set(fields)
        return any(choice <= present for choice in self.choices)

    def lacking(self, fields: Iterable[str]) -> list[str]:
        """The fields to add, for the choice that is nearest to being met."""
        present = set(fields)
        nearest = max(self.choices, key=lambda choice: len(choice & present))
        return [field for field in (*HEADINGS, "locality") if field in nearest - present]


def named_with(*others: Sequence[str]) -> tuple[set[str], ...]:
    """Every way of naming taxa, beside one field from each of `others`."""
    return tuple(naming.union(fields) for naming in WAYS_OF_NAMING for fields in product(*others))


SPECIES_LIST = RequiredFields(WAYS_OF_NAMING, Text("tables.needs.species"))
QUESTIONS = RequiredFields((*named_with(ANY_PLACE), {"question"}), Text("tables.needs.questions"))


@lru_cache(100)  # Every line of JSON Lines has its own headings, and they are mostly the same.
def recognise(*headings: str) -> dict[str, str]:
    """Which heading stands for each field, whatever its case and spacing."""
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
    """The headings that give the field "locality", such as "Site name" and "waterBody"."""
    return [
        heading
        for heading in headings
        if squash(heading) in LOCALITY_WORDS
        or LOCALITY_WORDS & set(fold(CAMEL_HUMP.sub(" ", heading)).split())
    ]


def unique_headings(cells: Sequence[str]) -> list[str]:
    """A header's cells, with a number added to any that is empty or repeated."""
    columns: list[str] = []
    for number, cell in enumerate((cell.strip() for cell in cells), 1):
        columns.append(f"{cell or 'column'}_{number}" if not cell or cell in columns else cell)
    return columns


def excerpt(headings: Iterable[str]) -> str:
    """The start of a header, to show the user what was read."""
    return ", ".join(headings)[:LONGEST_EXCERPT]
