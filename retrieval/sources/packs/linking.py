"""Linking a pack's species to the taxonomy's, and placing those that the taxonomy lacks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from retrieval.resolution import Found
from retrieval.sources.packs.matching import Matcher, stem_of
from retrieval.sources.packs.pack import Pack
from retrieval.sources.packs.release import ListedTaxon
from retrieval.taxa.choices import within
from retrieval.taxa.names import TaxonNames
from retrieval.taxa.spelling import WORDS, name_key, name_words
from retrieval.taxa.taxonomy import UNLISTED, NameKind, Taxon, Taxonomy
from retrieval.taxa.unlisted import UnlistedNames

SPECIES_NAME = re.compile(r"(?:x )?[A-Z][a-zë]+ (?:x )?(?!spp?\b)[a-zë][a-zë-]+(?= |$)")


class Position(NamedTuple):
    """Where a species is in the taxonomy."""

    id: int
    """The number of the species itself if it `is_listed`, and otherwise that of a group which holds it."""
    is_listed: bool


class Link(NamedTuple):
    """One of the taxonomy's species or subspecies, and the pack's number for it."""

    id: int
    name: str
    is_species: bool
    number: int


class Placer:
    """Finds the group that a species of a pack belongs in."""

    def __init__(self, taxonomy: Taxonomy, clades: Sequence[Taxon]) -> None:
        self.taxonomy, self._clades = taxonomy, clades
        self.root = common_group(clades)
        self.named = cache(self._named)
        self.names = TaxonNames(taxonomy)
        """Resolves names as if nothing were installed or imported."""
        self._animals = taxonomy.largest("Metazoa")
        self._unlisted = UnlistedNames(taxonomy)

    def covers(self, taxon: Taxon) -> bool:
        return any(clade.holds(taxon) for clade in self._clades)

    def _named(self, name: str) -> list[Taxon]:
        found = self.taxonomy.scientific(WORDS["kingdoms"].get(name.lower(), name)) if name else []
        return list(filter(self.covers, found))

    def hints(self, taxon: ListedTaxon) -> list[Taxon]:
        """The publisher's groups that the taxonomy has, widest first."""
        return [found[0] for found in map(self.named, taxon.groups) if len(found) == 1]

    def may_be(self, taxon: ListedTaxon, other: Taxon) -> bool:
        """An animal and a plant may share a name. Other kingdoms are not told apart, as they vary."""
        kingdom = next((hint for hint in self.hints(taxon) if hint.rank == "kingdom"), None)
        is_alike = kingdom is None or self._animals.holds(kingdom) == self._animals.holds(other)
        return is_alike and self.covers(other)

    def genus(self, taxon: ListedTaxon) -> Taxon | None:
        """The taxonomy's genus of that name, if it is not just a homonym."""
        named = self.named(name_words(taxon.name)[0])
        genera, hints = [g for g in named if "genus" in g.rank and self.may_be(taxon, g)], self.hints(taxon)
        genera = within([genus for genus in genera if genus.rank == "genus"] or genera, hints)
        return max(genera, key=lambda genus: genus.species, default=None)

    def group(self, taxon: ListedTaxon, congeners: Sequence[int] = ()) -> Taxon | None:
        """Its genus, or else the narrowest group known from its `congeners` in the taxonomy or its family."""
        if genus := self.genus(taxon):
            return genus
        groups = self.hints(taxon)[-1:]
        if congeners:
            groups.append(common_group(self.taxonomy.get(id).parent or self.root for id in congeners))
        groups += filter(self.covers, self._unlisted.holding(name_words(taxon.name)[0]))
        return min(groups, key=lambda group: group.species, default=None)


def common_group(taxa: Iterable[Taxon]) -> Taxon:
    """The narrowest group that holds all the taxa."""
    first, *rest = taxa
    return next(group for group in first.ancestry() if all(map(group.holds, rest)))


def links_of(
    taxa: Sequence[ListedTaxon], matcher: Matcher, placer: Placer, clades: Sequence[Taxon]
) -> list[Link]:
    """Match each of the taxonomy's species and subspecies in a backbone's clades, the surest ways first."""
    links, unmatched = [], []
    for id, name, rank, common_name in (row for clade in clades for row in _specific(placer.taxonomy, clade)):
        if (number := matcher.exact(name)) is not None or (number := matcher.in_genus(name)) is not None:
            links.append(Link(id, name, rank == "species", number))
        elif rank == "species":
            unmatched.append((id, name, name_key(common_name)))
    called = defaultdict(set)
    for number, taxon in enumerate(taxa):
        for common_name in taxon.common_names:
            called[name_key(common_name)].add(number)
    taken = {link.number for link in links if link.is_species}
    synonyms = _synonyms(placer.taxonomy, placer.root)
    for id, name, common_key in unmatched:
        stem, namesakes = (
            stem_of(name),
            called.get(common_key, set()) if common_key else set(),
        )
        agreed = [n for n in namesakes if stem_of(taxa[n].name) == stem]
        # If the taxonomy has a species under the pack's own name, then this one is another.
        guesses = [*map(matcher.exact, synonyms[id]), matcher.in_family(name)]
        guesses += namesakes if len(namesakes) == 1 else ()
        found = agreed or [n for n in guesses if n is not None and n not in taken]
        links += [Link(id, name, True, number) for number in found[:1]]
    return links


def positions_of(taxa: Sequence[ListedTaxon], links: Sequence[Link], placer: Placer) -> dict[int, Position]:
    """The position of each species of a backbone, by its number.

    Of several species that the pack takes for one, the one with its name or else its epithet stands for it.
    """
    candidates = defaultdict(list)
    for link in links:
        if link.is_species and taxa[link.number].species is None:
            candidates[link.number].append(link)
    positions, congeners = {}, defaultdict(list)
    for number, found in candidates.items():
        name = taxa[number].name
        if len(found) > 1:
            stem = stem_of(name)
            found.sort(key=lambda link: (link.name != name, stem_of(link.name) != stem))
        positions[number] = Position(found[0].id, True)
        congeners[name_words(name)[0]].append(found[0].id)
    groups: dict[str, Position] = {}
    for number, taxon in enumerate(taxa):
        if taxon.species is None and number not in positions:
            if (genus := name_words(taxon.name)[0]) not in groups:
                groups[genus] = Position((placer.group(taxon, congeners[genus]) or placer.root).id, False)
            positions[number] = groups[genus]
    return positions


def merged(
    taxa: Iterable[ListedTaxon], placer: Placer, backbones: Sequence[Pack]
) -> dict[Taxon, ListedTaxon]:
    """The species of a pack that is no backbone. Rows that turn out to be of one species are joined."""
    species: dict[Taxon, ListedTaxon] = {}
    for taxon in taxa:
        if found := _identify(taxon, placer, backbones):
            same, names = found
            kept = species.setdefault(same, taxon)
            kept.synonyms += names
            if kept is not taxon and not kept.map_file:  # A map is of its own species alone.
                kept.listings += taxon.listings
                kept.common_names = [*kept.common_names, *taxon.common_names]
    for same, taxon in species.items():
        taxon.name = same.name
    return species


def _identify(
    taxon: ListedTaxon, placer: Placer, backbones: Sequence[Pack]
) -> tuple[Taxon, list[str]] | None:
    """The species that a row is about, with the names that it should be found by."""
    if not (match := SPECIES_NAME.match(taxon.name)):
        return None
    name, hints, taxonomy = match[0], placer.hints(taxon), placer.taxonomy
    backbones = [pack for pack in backbones if pack.covers(hints[-1] if hints else placer.root)]
    if name != taxon.name:  # A subspecies here may be a species in its own right, as the dog is.
        for same, names in filter(None, (pack.identify(taxon.name) for pack in backbones)):
            return same, names
    own = [t for t in taxonomy.scientific(name) if not t.is_group and placer.may_be(taxon, t)]
    for same, names in filter(None, (pack.identify(name) for pack in backbones)):
        if not own or own[0].name in names:
            return own[0] if own else same, [name, *(names if not own or own[0] == same else ())]
    own = own or _renamed(taxon, name, placer) or _by_common_name(taxon, name, placer)
    if len(own) == 1:
        return own[0], [name]
    group = placer.group(taxon)
    return (Taxon.unlisted(name, group), []) if group else None


def _renamed(taxon: ListedTaxon, name: str, placer: Placer) -> list[Taxon]:
    """The species that the name is taken for without any pack, unless that is by correcting a typo."""
    hints = placer.hints(taxon)
    found = (exact := placer.names.exact(name, hints)) or placer.names.binomial(name, hints)
    if not isinstance(found, Found):
        return []
    same = found.value
    same = same.namesake if same.namesake and same.namesake.name == same.name else same
    is_listed = same.id != UNLISTED and not same.is_group and placer.may_be(taxon, same)
    return [same] if is_listed and (exact or stem_of(same.name) == stem_of(name)) else []


def _by_common_name(taxon: ListedTaxon, name: str, placer: Placer) -> list[Taxon]:
    """The species in another genus that has both this common name and this epithet."""
    stem, keys = stem_of(name), list(map(name_key, taxon.common_names))
    called = {found for found, _ in placer.taxonomy.named(keys)}
    return [t for t in called if t.rank == "species" and stem_of(t.name) == stem]


def position_of(taxon: Taxon) -> Position:
    return Position(taxon.listed.id, taxon.id != UNLISTED)


def _specific(taxonomy: Taxonomy, clade: Taxon) -> list[tuple[int, str, str, str]]:
    """The number, name, rank and common name of each species and subspecies in a clade."""
    query = "SELECT id, name, rank, common_name FROM taxa WHERE id BETWEEN ? AND ? AND name LIKE '% %'"
    return taxonomy.rows(query, clade.id, clade.last)


def _synonyms(taxonomy: Taxonomy, group: Taxon) -> dict[int, list[str]]:
    """The keys of the other scientific names that the taxonomy has for each member of a group."""
    keys = defaultdict(list)
    query = f"SELECT taxon, key FROM names WHERE kind = {NameKind.SYNONYM} AND taxon BETWEEN ? AND ?"
    for id, key in taxonomy.rows(query, group.id, group.last):
        keys[id].append(key)
    return keys
