"""From a pack's downloaded files to its index, in which each look-up is one short query."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from importlib import import_module
from pathlib import Path
from typing import Any

from retrieval.errors import UnusableInputError
from retrieval.evidence import PRESENCES
from retrieval.library import Library
from retrieval.normalization import fold
from retrieval.places.spelling import place_key
from retrieval.sources.packs.catalogue import PackEntry
from retrieval.sources.packs.linking import (
    SPECIES_NAME,
    Placer,
    Position,
    links_of,
    merged,
    position_of,
    positions_of,
)
from retrieval.sources.packs.matching import Matcher, NameKind, stem_of
from retrieval.sources.packs.pack import Pack, group_number, is_zoological
from retrieval.sources.packs.release import ListedTaxon, Listing, Release
from retrieval.sources.stored import insert, new_store
from retrieval.taxa.spelling import name_key, name_words
from retrieval.taxa.taxonomy import Taxonomy
from retrieval.text import Text

SCHEMA = """
CREATE TABLE about (edition, species, methods);
CREATE TABLE taxa (id INTEGER PRIMARY KEY, name, stem, family, species,
    common_name, red_list, growth_form, map);
CREATE TABLE positions (taxon INTEGER PRIMARY KEY, position, is_listed);
CREATE TABLE names (key, kind, taxon, PRIMARY KEY (key, kind, taxon)) WITHOUT ROWID;
CREATE TABLE links (taxon, name, PRIMARY KEY (taxon, name)) WITHOUT ROWID;
CREATE TABLE genera (genus, family, share, PRIMARY KEY (genus, family)) WITHOUT ROWID;
CREATE TABLE areas (key PRIMARY KEY, parts) WITHOUT ROWID;
CREATE TABLE ranges (taxon INTEGER PRIMARY KEY, text, mentions);
"""
"""`links` has the taxonomy's names for a taxon where they differ. `share` is the family's of all species."""
LARGE_GROUP = 300
"""A group with this many species has the union of their presences stored, under its `group_number`."""


def build_index(
    path: Path, entry: PackEntry, folder: Path, library: Library, backbones: Sequence[Pack]
) -> None:
    """Read the files in `folder`, and write their index. Raises `UnusableInputError`."""
    release = _read(entry, folder, library)
    clades = list(map(library.taxonomy.largest, entry.clades))
    placer = Placer(library.taxonomy, clades)
    if entry.backbone:
        taxa, positions = [taxon for taxon in release.taxa if SPECIES_NAME.match(_species(taxon).name)], {}
    else:
        species = merged(release.taxa, placer, backbones)
        taxa, positions = list(species.values()), dict(enumerate(map(position_of, species)))
    if not any(taxon.listings or taxon.range_text or taxon.common_names for taxon in taxa):
        raise UnusableInputError(Text("packs.cause.no_rows"))
    with new_store(path, SCHEMA) as database:
        zoological = is_zoological(entry, clades)
        families = [_family(taxon, placer) if zoological else "" for taxon in taxa]
        insert(database, "taxa", _taxon_rows(taxa, families, release.language))
        database.execute("CREATE INDEX by_stem ON taxa (stem)")
        insert(database, "names", sorted(_scientific_names(taxa)))
        insert(database, "names", _common_names(taxa, release.language, library))
        if entry.backbone:
            insert(database, "genera", _genera(taxa, families, placer) if zoological else ())
            matcher = Matcher(lambda query, *values: database.execute(query, values).fetchall(), zoological)
            links = links_of(taxa, matcher, placer, clades)
            renamed = [link for link in links if link.name != taxa[link.number].name]
            insert(
                database, "names", ((name_key(link.name), NameKind.LINKED, link.number) for link in renamed)
            )
            insert(database, "links", ((link.number, link.name) for link in renamed))
            positions = positions_of(taxa, links, placer)
        insert(database, "positions", ((number, *positions[number]) for number in sorted(positions)))
        database.execute("CREATE INDEX by_position ON positions (position, is_listed)")
        _write_listings(database, taxa, positions, release, library.taxonomy)
        insert(database, "ranges", _ranges(taxa, library))
        insert(database, "about", [(release.edition, len(positions), json.dumps(_methods(taxa)))])


def _read(entry: PackEntry, folder: Path, library: Library) -> Release:
    reader = import_module(f"retrieval.sources.packs.readers.{entry.reader}")
    try:
        return reader.read(folder, library.places)
    except UnusableInputError:
        raise
    except Exception as error:  # The readers of zip, Excel, Parquet and JSON files share no base class.
        raise UnusableInputError(Text("packs.cause.unreadable", cause=str(error) or repr(error))) from error


def _species(taxon: ListedTaxon) -> ListedTaxon:
    return taxon.species or taxon


def _family(taxon: ListedTaxon, placer: Placer) -> str:
    """The publisher's family or, where it gives none, that of the genus in the taxonomy."""
    if taxon.groups:
        return taxon.groups[-1]
    genus = placer.genus(taxon)
    return genus.ranked["family"].name if genus and "family" in genus.ranked else ""


def _taxon_rows(
    taxa: Sequence[ListedTaxon], families: Sequence[str], language: str
) -> Iterator[tuple[Any, ...]]:
    numbers = {taxon: number for number, taxon in enumerate(taxa)}
    for number, taxon in enumerate(taxa):
        stem = stem_of(taxon.name)
        species = numbers[taxon.species] if taxon.species else None
        common_name = taxon.common_names[0] if taxon.common_names and language == "en" else ""
        facts = (common_name, taxon.red_list, taxon.growth_form, taxon.map_file)
        yield number, taxon.name, stem, families[number], species, *facts


def _scientific_names(taxa: Sequence[ListedTaxon]) -> Iterator[tuple[str, int, int]]:
    """Each name's key, kind and taxon. A synonym of several unrelated species is left out."""
    accepted = {name_key(taxon.name): number for number, taxon in enumerate(taxa)}
    yield from ((key, NameKind.ACCEPTED.value, number) for key, number in accepted.items())
    seen = set(accepted)
    # A subspecies has a better claim to "Genus epithet" than its species has, which lists every old epithet.
    seen_as_subspecies = {
        name_key(f"{taxon.name.partition(' ')[0]} {taxon.name.rpartition(' ')[2]}")
        for taxon in taxa
        if taxon.species and not taxon.listings
    }
    for field in ("synonyms", "weak_synonyms"):
        claims: dict[str, int] = {}
        rivals: dict[str, tuple[str, set[int]]] = {}
        for number, taxon in enumerate(taxa):
            for name in getattr(taxon, field):
                if (
                    " " in name
                    and (key := name_key(name)) not in seen
                    and claims.setdefault(key, number) != number
                ):
                    rivals.setdefault(key, (name, {claims[key]}))[1].add(number)
        for key, first in claims.items():
            chosen = _settle(*rivals[key], taxa) if key in rivals else first
            if chosen is not None:
                yield key, NameKind.SYNONYM.value, chosen
        seen.update(claims, seen_as_subspecies)


def _settle(name: str, numbers: set[int], taxa: Sequence[ListedTaxon]) -> int | None:
    """Of the taxa that claim a synonym, the one with its epithet, and a species before its subspecies."""
    stem = stem_of(name)
    numbers = {n for n in numbers if stem_of(taxa[n].name) == stem} or numbers
    claimants = [taxa[n] for n in numbers]
    outermost = [n for n in numbers if taxa[n].species not in claimants]
    return outermost[0] if len(outermost) == 1 else None


def _common_names(
    taxa: Sequence[ListedTaxon], language: str, library: Library
) -> Iterator[tuple[str, int, int]]:
    """Any message might hold a place or an ordinary word, so names that are also those are left out.

    A species' usual English name is kept, as "thylacine" is an ordinary word only by being that name.
    """
    for number, taxon in enumerate(taxa):
        for position, name in enumerate(taxon.common_names if taxon.species is None else ()):
            is_word = fold(name) in library.english and (position > 0 or language != "en")
            if len(key := name_key(name)) > 3 and not (is_word or place_key(name) in library.places.named):
                yield key, NameKind.COMMON.value, number


def _genera(
    taxa: Sequence[ListedTaxon], families: Sequence[str], placer: Placer
) -> Iterator[tuple[str, str, float]]:
    """The families that a species named in each genus may be in now, each with its share of all species."""
    sizes = Counter(family for taxon, family in zip(taxa, families, strict=True) if taxon.species is None)
    accepted, former = defaultdict(set), defaultdict(set)
    for taxon, family in zip(taxa, families, strict=True):
        accepted[name_words(taxon.name)[0]].add(family)
        for name in filter(str.strip, taxon.synonyms):
            former[name_words(name)[0]].add(family)
    query = "SELECT id FROM taxa WHERE id BETWEEN ? AND ? AND rank = 'genus'"
    for (id,) in placer.taxonomy.rows(query, placer.root.id, placer.root.last):
        genus = placer.taxonomy.get(id)
        if placer.covers(genus) and "family" in genus.ranked and genus.ranked["family"].name in sizes:
            former[genus.name].add(genus.ranked["family"].name)
    for name, found in (former | accepted).items():
        yield from ((name, family, sizes[family] / sizes.total()) for family in found if family)


def _write_listings(
    database: sqlite3.Connection,
    taxa: Sequence[ListedTaxon],
    positions: Mapping[int, Position],
    release: Release,
    taxonomy: Taxonomy,
) -> None:
    distinct = {listing for taxon in taxa for listing in taxon.listings}
    areas = {key: release.areas.get(key, [(key, "")]) for key, _ in distinct}
    insert(database, "areas", ((key, json.dumps(parts)) for key, parts in areas.items()))
    present = {listing for listing in distinct if listing[1] in PRESENCES}
    plain = {
        listing: (listing[0], listing[1].value) for listing in distinct
    }  # SQLite is slow to adapt enums.
    for id, union in sorted(_large_groups(taxa, positions, taxonomy).items(), reverse=True):
        insert(database, "listings", ((group_number(id), *plain[listing]) for listing in union & present))
    rows = ((number, *plain[listing]) for number, taxon in enumerate(taxa) for listing in taxon.listings)
    insert(database, "listings", rows)


def _large_groups(
    taxa: Sequence[ListedTaxon], positions: Mapping[int, Position], taxonomy: Taxonomy
) -> dict[int, set[Listing]]:
    """All the listings of each large group's species, by the taxonomy's number for the group."""
    query = "SELECT id, parent FROM taxa WHERE id IN (SELECT value FROM json_each(?))"
    parents: dict[int, int | None] = {}
    wanted = {position.id for number, position in positions.items() if taxa[number].listings}
    while wanted:
        parents.update(found := taxonomy.rows(query, json.dumps(sorted(wanted))))
        wanted = {parent for _, parent in found if parent is not None and parent not in parents}
    unions, sizes = defaultdict[int, set[Listing]](set), Counter[int]()
    for number, (id, is_listed) in positions.items():
        if taxa[number].listings:
            group = (parents[id] or 0) if is_listed else id
            unions[group].update(taxa[number].listings)
            sizes[group] += 1
    for id in sorted(parents, reverse=True):  # Taxa are numbered depth first, so members precede groups.
        if id in unions and (parent := parents[id]) is not None:
            unions[parent] |= unions[id]
            sizes[parent] += sizes[id]
    return {id: union for id, union in unions.items() if sizes[id] >= LARGE_GROUP}


def _ranges(taxa: Sequence[ListedTaxon], library: Library) -> Iterator[tuple[int, str, str]]:
    for number, taxon in enumerate(taxa):
        if taxon.range_text:
            mentions = library.grounder.ground_range(taxon.range_text)
            yield number, taxon.range_text, json.dumps(list(map(astuple, mentions)), separators=(",", ":"))


def _methods(taxa: Sequence[ListedTaxon]) -> list[str]:
    """The methods of `Source` for which the pack has something."""
    fields = {"checklist": "listings", "range_description": "range_text", "red_list": "red_list"}
    return [method for method, field in fields.items() if any(getattr(taxon, field) for taxon in taxa)]
