"""Finding a pack's taxon from a scientific name that may be older or newer than the pack's own."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from retrieval.taxa.spelling import epithet_stem, name_key, name_words

BY_CHANCE = 1.5
"""The limit on how many unrelated species of a family would be expected to have an epithet by chance."""


def stem_of(name: str) -> str:
    """The stem of a name's last epithet, which is the same for "laniger" and "lanigera" too."""
    return epithet_stem(name.rpartition(" ")[2].lower()).removesuffix("r").removesuffix("e")


class NameKind(IntEnum):
    """Why a name stands for a taxon of a pack."""

    ACCEPTED = 0
    SYNONYM = 1
    LINKED = 2
    """It is the taxonomy's name for the taxon, or another pack's."""
    COMMON = 3


class Bearer(NamedTuple):
    number: int
    name: str
    family: str
    species: int | None
    """For a subspecies, the number of its species."""


class Matcher:
    """Matches names to the numbers of a pack's taxa. `rows` runs a query on the pack's index.

    `zoological` allows for changes of rank and genus. Those are safe to infer in a taxonomy of animals,
    where no two species or subspecies of a genus share an epithet. Spelling is never guessed at.
    """

    def __init__(self, rows: Callable[..., list[Any]], zoological: bool) -> None:
        self._rows, self._zoological = rows, zoological

    def exact(self, name: str) -> int | None:
        query = f"SELECT taxon FROM names WHERE key = ? AND kind < {NameKind.COMMON} ORDER BY kind LIMIT 1"
        rows = self._rows(query, name_key(name))
        return rows[0][0] if rows else None

    def in_genus(self, name: str) -> int | None:
        """The taxon that the name is with another ending or, among animals, at another rank."""
        genus, *epithets = name_words(name)
        if not epithets or (epithets[1:] and not self._zoological):
            return None
        bearers = self._bearers(epithets[-1])
        if epithets[1:]:
            species = self.exact(f"{genus} {epithets[0]}")
            if own := [bearer for bearer in bearers if species is not None and bearer.species == species]:
                return own[0].number
            if stem_of(epithets[0]) == stem_of(epithets[1]):  # It is only a part of its species.
                return None
        return _only([bearer for bearer in bearers if bearer.name.startswith(f"{genus} ")])

    def in_family(self, name: str) -> int | None:
        """The one animal with this epithet in the family of the name's genus, unless by chance."""
        genus, *epithets = name_words(name)
        if not self._zoological or len(epithets) != 1:
            return None
        rows = self._rows("SELECT family, share FROM genera WHERE genus = ?", genus)
        families, bearers = dict(rows), self._bearers(epithets[0])
        relatives = [bearer for bearer in bearers if bearer.family in families]
        unrelated = sum(bearer.species is None and bearer.family not in families for bearer in bearers)
        return _only(relatives) if unrelated * sum(families.values()) < BY_CHANCE else None

    def match(self, name: str) -> int | None:
        found = (step(name) for step in (self.exact, self.in_genus, self.in_family))
        return next((number for number in found if number is not None), None)

    def _bearers(self, epithet: str) -> list[Bearer]:
        rows = self._rows("SELECT id, name, family, species FROM taxa WHERE stem = ?", stem_of(epithet))
        return [bearer for bearer in map(Bearer._make, rows) if self._zoological or bearer.species is None]


def _only(bearers: list[Bearer]) -> int | None:
    """The one species among the bearers of an epithet or, if there is none, the one subspecies."""
    found = [bearer for bearer in bearers if bearer.species is None] or bearers
    return found[0].number if len(found) == 1 else None
