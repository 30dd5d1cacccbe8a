"""The name that a row gives its taxon, from whichever columns the table has."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from retrieval.normalization import squash
from retrieval.tables.headings import GROUP_FIELDS, MISSING, NAME_FIELDS
from retrieval.taxa.names import TaxonNames

LONGEST_NAME = 300
OF_ANOTHER_TAXON = re.compile(r"misapplied|proparte|ambiguous")
"""The taxonomic statuses of a name that does not stand for just the taxon beside it."""


class RowName(NamedTuple):
    text: str
    groups: tuple[str, ...]
    """The groups that are said to hold it, widest first."""


def name_of(fields: Mapping[str, str], names: TaxonNames) -> RowName:
    """A scientific name comes before a common one. A mark of doubt from another column is put into it."""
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
    name = species if is_latin and not (scientific and names.set_apart(scientific)) else scientific or species
    name = name or given.get("common", "")
    if name and OF_ANOTHER_TAXON.search(squash(given.get("name_status", ""))):
        name += " auct."
    if doubt := re.match(r"(?i)(?:aff|cf|nr)\b|\?", given.get("qualifier", "")):
        name = name.replace(" ", f" {doubt[0].lower()} ", 1)
    return RowName(name, groups)


def _epithet(species: str, genus: str, names: TaxonNames) -> str:
    """Beside a genus, "species" may hold only the rest of the name: "africana", or "L. africana"."""
    rest = re.sub(rf"(?i)^{re.escape(genus[0])}\. ?", "", species)
    if rest != species or names.is_listed(f"{genus} {rest}", exactly=True):
        return rest
    return rest if rest.isalpha() and not names.is_vouched(rest) else ""
