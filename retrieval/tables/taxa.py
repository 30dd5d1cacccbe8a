"""The name that a row gives its taxon, from whichever columns the table has."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from retrieval.normalization import squash
from retrieval.tables.headings import GROUP_FIELDS, LONGEST_NAME, MISSING, NAME_FIELDS
from retrieval.taxa.names import TaxonNames
from retrieval.taxa.spelling import why_not_the_species


class RowName(NamedTuple):
    text: str
    groups: tuple[str, ...]
    """The kingdom, family and so on that the row puts the taxon in, widest first."""


def name_of(fields: Mapping[str, str], names: TaxonNames) -> RowName:
    """The row's scientific name, or else its common one, with any mark of doubt from another column."""
    given = {
        field: value[:LONGEST_NAME]
        for field in NAME_FIELDS
        if (value := fields.get(field, "").strip()) not in MISSING
    }
    groups = tuple(given[rank] for rank in GROUP_FIELDS if rank in given)
    genus, species, scientific = (given.get(field, "") for field in ("genus", "species", "scientific"))
    if genus and (epithet := given.get("epithet") or _epithet(species, genus, names)):
        species = species if " " in species and "epithet" in given else f"{genus} {epithet}"
    # GBIF's "species" is the accepted name, but in most other tables with both columns it is a common name.
    is_latin = " " in species and (species.split()[0] == genus or names.taxonomy.scientific(species))
    name = (
        species
        if is_latin and not (scientific and why_not_the_species(scientific))
        else scientific or species
    )
    name = name or given.get("common", "")
    if name and is_misapplied(given):
        name += " auct."
    if doubt := re.match(r"(?i)(?:aff|cf|nr)\b|\?", given.get("qualifier", "")):
        name = name.replace(" ", f" {doubt[0].lower()} ", 1)
    return RowName(name, groups)


def is_misapplied(fields: Mapping[str, str]) -> bool:
    """Whether the taxonomic status says that the name does not stand for just the taxon beside it."""
    return bool(re.search("misapplied|proparte|ambiguous", squash(fields.get("name_status", ""))))


def _epithet(species: str, genus: str, names: TaxonNames) -> str:
    """The epithet, if "species" holds only that, as in "africana" or "L. africana". Otherwise ""."""
    rest = re.sub(rf"(?i)^{re.escape(genus[0])}\. ?", "", species)
    if rest != species or names.is_listed(f"{genus} {rest}", exactly=True):
        return rest
    return rest if rest.isalpha() and not names.is_attested(rest) else ""
