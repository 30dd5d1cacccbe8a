"""Reading checklists, and tables of common names and synonyms."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from retrieval.imports.contents import LONGEST_NAME, NAME_FIELDS, NO_VALUE, Contents
from retrieval.places.gazetteer import Place
from retrieval.places.locating import PLACE_FIELDS, place_of
from retrieval.records import Standing
from retrieval.tables.table import Table
from retrieval.text import fold

STANDINGS = {
    Standing.ABSENT: r"absent|excluded|extinct|extirpated|not |^(?:0|0 0|no|n|false)$",
    Standing.UNCERTAIN: r"uncertain|doubtful|possibl|unconfirmed|vagrant|accidental|irregular|casual|"
    r"managed|cultivated|captive|former",
    Standing.INTRODUCED: r"introduced|naturali[sz]ed|invasive|alien|exotic|non ?native",
    Standing.PRESENT: r"present|native|endemic|resident|breed|common|rare|extant|^(?:1|1 0|yes|y|true|x|)$",
}
"""The first that matches."""


def standing_of(said: str) -> Standing | None:
    folded = "uncertain" if "?" in said else fold(said)
    return next((standing for standing, pattern in STANDINGS.items() if re.search(pattern, folded)), None)


def named_rows(table: Table, contents: Contents) -> Iterator[tuple[int, dict[str, str]]]:
    """The number of each row's taxon, and its fields."""
    taxon_of = cache(lambda *names: contents.taxon(dict(zip(NAME_FIELDS, names, strict=True))))
    for row in table.rows:
        fields = row.texts()
        if row.fault:
            contents.left_out["with more cells than the header"] += 1
        elif (taxon := taxon_of(*(fields.get(field, "") for field in NAME_FIELDS))) is None:
            contents.left_out["with a name that I don't know"] += 1
        else:
            yield taxon, fields


def add_checklist(table: Table, contents: Contents, within: Place | None = None) -> None:
    names = contents.library.places
    place_in = cache(lambda *said: place_of(dict(zip(PLACE_FIELDS, said, strict=True)), names))
    for taxon, fields in named_rows(table, contents):
        said = [fields.get(field, "") for field in PLACE_FIELDS]
        place = place_in(*said) if any(said) else within
        status = " ".join(filter(None, (fields.get(field) for field in ("standing", "status", "means"))))
        standing = standing_of(fields.get("standing", "") if fields.get("standing", "").isdigit() else status)
        if place is None or standing is None:
            contents.left_out[f"with a {'status' if place else 'place'} that I don't know"] += 1
            contents.unknown[status if place else ", ".join(filter(None, said))] = None
        else:
            # An absence from some spot says nothing of the whole state or country around it.
            exact = standing is not Standing.ABSENT or _names_it(fields, place, contents)
            contents.listings.add((taxon, place.key, standing if exact else Standing.UNCERTAIN))
            contents.used["checklist entries"] += 1


def _names_it(fields: dict[str, str], place: Place, contents: Contents) -> bool:
    named = contents.library.places.resolve(fields["place"]) if fields.get("place") else None
    return getattr(named, "value", place) == place


def add_names(table: Table, contents: Contents) -> None:
    """A row's species is the accepted name, unless a column gives another as that."""
    for row in table.rows:
        fields = row.texts()
        accepted = fields.get("accepted", "")
        listed = {True: fields.get("common", ""), False: fields.get("synonym", "")}
        if accepted not in NO_VALUE:
            listed[False] += f";{fields.get('species', '')}"
            fields["species"] = accepted
        # The accepted name may be newer than the taxonomy, and one of its synonyms not.
        scientific = [fields.get("species", ""), *_several(listed[False])]
        known = next((name for name in scientific if contents.library.taxa.is_listed(name)), scientific[0])
        if row.fault or (taxon := contents.taxon(fields | {"species": known})) is None:
            contents.left_out["with a name that I don't know"] += 1
            continue
        others = [(name, False) for name in scientific if name != known]
        for name, common in (*others, *((name, True) for name in _several(listed[True]))):
            contents.names.append((name, taxon, common, fields.get("language", "")))
            contents.used["common names" if common else "synonyms"] += 1


def _several(cell: str) -> list[str]:
    names = (name.strip() for name in re.split(r"[;|]", cell))
    return [name for name in names if name not in NO_VALUE and len(name) <= LONGEST_NAME]
