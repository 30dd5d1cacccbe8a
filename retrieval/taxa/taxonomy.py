"""The tree of life, with each taxon's names and Wikipedia lead."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import quote

from retrieval.storage import Index
from retrieval.taxa.spelling import name_key

UNLISTED = -1  # The `id` of every taxon that the taxonomy lacks.
BELOW_SPECIES = ("subspecies", "varietas", "forma")


class NameKind(IntEnum):
    """Where a name comes from. The last two are names in bold in the taxon's lead."""

    SCIENTIFIC = 0
    SYNONYM = 1
    PAGE_TITLE = 2
    NCBI_COMMON = 3
    FIRST_IN_LEAD = 4
    IN_LEAD = 5


@dataclass(frozen=True, eq=False)
class Taxon:
    id: int
    """Taxa are numbered depth first, so the members of a group are those from `id` to `last`."""
    last: int
    name: str
    rank: str
    parent: Taxon | None = field(repr=False)
    ncbi: int = 0
    species: int = 1
    """How many species the taxon holds."""
    common_name: str = ""
    page: str = ""
    lead: str = field(default="", repr=False)
    """The opening section of the Wikipedia article whose title is `page`."""
    namesake: Taxon | None = field(default=None, repr=False)
    """For an unlisted species, a listed one that may be the same under another genus."""

    @classmethod
    def unlisted(cls, name: str, parent: Taxon, namesake: Taxon | None = None) -> Taxon:
        """A species that the taxonomy lacks, placed in the nearest group that it has."""
        return cls(UNLISTED, UNLISTED, name, "species", parent, namesake=namesake)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Taxon) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def _identity(self) -> tuple[int, str, int]:
        return self.id, self.name, self.parent.id if self.parent else UNLISTED

    @property
    def is_group(self) -> bool:
        return self.rank != "species" and self.rank not in BELOW_SPECIES

    def ancestry(self) -> Iterator[Taxon]:
        """The taxon itself, then each group that holds it."""
        taxon: Taxon | None = self
        while taxon:
            yield taxon
            taxon = taxon.parent

    @cached_property
    def ranked(self) -> dict[str, Taxon]:
        """The taxon and its groups, by rank."""
        return {**(self.parent.ranked if self.parent else {}), self.rank: self}

    @property
    def listed(self) -> Taxon:
        """The taxon itself or, if the taxonomy lacks it, the nearest group that it has."""
        return next(taxon for taxon in self.ancestry() if taxon.id != UNLISTED)

    def holds(self, other: Taxon) -> bool:
        return self.id <= other.id <= self.last

    @property
    def page_url(self) -> str:
        return f"https://en.wikipedia.org/wiki/{quote(self.page.replace(' ', '_'))}"

    @property
    def ncbi_url(self) -> str:
        return f"https://www.ncbi.nlm.nih.gov/Taxonomy/Browser/wwwtax.cgi?id={self.ncbi}"


class Taxonomy(Index):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.get = lru_cache(100_000)(self._get)
        self.root = self.get(0)

    def _get(self, number: int) -> Taxon:
        ((last, name, rank, parent, *rest),) = self.rows(
            "SELECT last, name, rank, parent, ncbi, species, common_name, page, lead FROM taxa WHERE id = ?",
            number,
        )
        return Taxon(number, last, name, rank, None if parent is None else self.get(parent), *rest)

    def named(self, keys: Sequence[str]) -> list[tuple[Taxon, NameKind]]:
        """The taxa that have a name with one of these `name_key`s."""
        marks = ",".join("?" * len(keys))
        rows = self.rows(f"SELECT DISTINCT taxon, kind FROM names WHERE key IN ({marks})", *keys)
        return [(self.get(number), NameKind(kind)) for number, kind in rows]

    def scientific(self, name: str) -> list[Taxon]:
        return [taxon for taxon, kind in self.named([name_key(name)]) if kind is NameKind.SCIENTIFIC]

    def largest(self, name: str) -> Taxon:
        """Of the taxa with this scientific name, the one with most species."""
        return max(self.scientific(name), key=lambda taxon: taxon.species)

    def ending_in(self, word: str) -> list[Taxon]:
        """Species whose usual common name ends in this word: every robin."""
        return [self.get(number) for (number,) in self.rows("SELECT id FROM taxa WHERE head = ?", word)]

    def count_common_names(self, group: Taxon) -> int:
        query = "SELECT count(head) FROM taxa WHERE id BETWEEN ? AND ?"
        return int(self.rows(query, group.id, group.last)[0][0])

    def with_epithet(self, stem: str) -> list[int]:
        """The numbers of the species whose epithet has this `epithet_stem`."""
        return [number for (number,) in self.rows("SELECT id FROM taxa WHERE stem = ?", stem)]

    @cached_property
    def modifiers(self) -> frozenset[str]:
        """The words that common names begin with, such as "purple" and "siberian"."""
        return frozenset(word for (word,) in self.rows("SELECT word FROM modifiers"))

    def species_names(self, group: Taxon) -> dict[int, str]:
        query = "SELECT id, name FROM taxa WHERE id BETWEEN ? AND ? AND rank = 'species'"
        return dict(self.rows(query, group.id, group.last))

    def named_leads(self, also: Sequence[str] = ()) -> list[tuple[int, str, str, str]]:
        """The number, name, common name and lead of each taxon that has a lead, or is named in `also`."""
        marks = ",".join("?" * len(also))
        query = f"SELECT id, name, common_name, lead FROM taxa WHERE lead != '' OR name IN ({marks})"
        return self.rows(query, *also)

    def well_known(self, shortest_lead: int) -> list[Taxon]:
        query = "SELECT id FROM taxa WHERE common_name != '' AND length(lead) >= ?"
        return [self.get(number) for (number,) in self.rows(query, shortest_lead)]

    def spellable_keys(self, initial: str, shortest: int, longest: int) -> list[str]:
        """What did-you-mean chooses among: common names and group names, by first letter and length."""
        query = (
            "SELECT group_concat(key, ' ') FROM names INDEXED BY by_spelling "
            "WHERE spellable AND key >= ?1 AND key < ?1 || char(1114111) AND length(key) BETWEEN ?2 AND ?3"
        )
        return list(dict.fromkeys((self.rows(query, initial, shortest, longest)[0][0] or "").split()))

    def described_as(self, taxon: Taxon) -> Taxon:
        """The taxon whose lead describes this one. A genus of one species and that species share a page."""
        if taxon.lead or taxon.id == UNLISTED:
            return taxon.namesake or taxon
        if taxon.species == 1 and taxon.is_group:
            members = (self.get(number) for number in self.species_names(taxon))
            return next((member for member in members if member.lead), taxon)
        genus = taxon.ranked.get("genus")
        return genus if taxon.rank == "species" and genus and genus.species == 1 and genus.lead else taxon
