"""Claims for a map or a brief that is asked for by name or by table, and not in a chat message."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

from assistant.claims import Claim, Kind
from assistant.parsing.context import Context
from assistant.parsing.parser import checked_message, read
from assistant.parsing.qualifiers import living
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Unresolved
from retrieval.tables.files import open_table
from retrieval.tables.headings import ANY_PLACE, SPECIES_LIST
from retrieval.tables.places import location_of
from retrieval.tables.taxa import name_of

MOST_ROWS, LARGEST_TABLE, LARGEST_UNPACKED = 300, 5_000_000, 100_000_000
LONGEST_NAME = 200


def pair_claim(fields: Mapping[str, str], library: Library, within: Place | None = None) -> Claim:
    """Whether the taxon of a table's row lives in its place."""
    if fields.get("place"):  # That is what is asked about, wherever in it the row's record was made.
        fields = {**fields, "locality": ""}
    name, groups = name_of(fields, library.taxa)
    place = location_of(fields, library.places, within).name
    return living(Claim(Kind.OCCURRENCE, library.taxa.corrected(name, groups), place))


def map_claim(species: str, within: str, by: str, library: Library) -> Claim:
    taxon = library.taxa.corrected(checked_message(species))
    place = library.places.resolve(checked_message(within)) if within.strip() else None
    return living(Claim(Kind.RANGE, taxon, place, by=Level(by) if by else None))


def brief_claim(topic: str | Path, within: str, library: Library) -> Claim:
    """`topic` is a request in words: "lionfish in the Bahamas", "Ecuador", "pangolins". Or it is a table."""
    if isinstance(topic, Path):
        return _table_claim(topic, within, library)
    message = f"Brief on {checked_message(topic)}" + (f" in {within}" if within.strip() else "")
    claims = [c for c in read(message, Context(), library) if c.asked is Kind.BRIEF or c.concern]
    if not claims:
        raise UnusableInputError(f"I found no living thing or place in “{topic}”. Check the spelling.")
    return claims[0]


def _table_claim(path: Path, within: str, library: Library) -> Claim:
    """A row that cannot be used is reported in the brief, and does not stop it."""
    if path.is_file() and path.stat().st_size > LARGEST_TABLE:
        raise UnusableInputError(f"{path.name} is larger than the limit of {LARGEST_TABLE // 10**6} MB.")
    place = library.places.resolve(within) if within.strip() else None
    whole = settled(Claim(Kind.BRIEF, None, place, title=path.stem))

    def is_name(cell: str) -> bool:
        return len(cell) < LONGEST_NAME and library.taxa.exact(cell) is not None

    with open_table(path, SPECIES_LIST, is_name, LARGEST_UNPACKED) as table:
        rows = list(islice(table.rows, MOST_ROWS + 1))
    if len(rows) > MOST_ROWS:
        raise UnusableInputError(f"{path.name} has more than {MOST_ROWS} rows, the limit for a brief.")
    usable, unused = [], list(map(str, table.skipped))
    for row in rows:
        fields = row.texts()
        name, claim = name_of(fields, library.taxa).text, pair_claim(fields, library, whole.place)
        if not any(map(fields.get, ANY_PLACE)):
            claim = replace(claim, place_name=place)
        if row.fault or not name:
            said = ", ".join(filter(None, map(str, row.given.values())))[:LONGEST_NAME]
            unused.append(f"“{said}”: {row.fault or 'This row names no species.'}")
        elif claim.unresolved or claim.refusal:
            unused.append(f"“{name}”: {_explained(claim.unresolved) if claim.unresolved else claim.refusal}")
        else:
            usable.append(claim)
    if not usable:
        raise UnusableInputError(f"{path.name} names no species that I know. {' '.join(unused[:2])}".strip())
    return replace(whole, rows=tuple(dict.fromkeys(usable)), unused=tuple(unused))


def _explained(question: Unresolved) -> str:
    return f"{question.question} {'; '.join(question.choices)}".strip()


def settled(claim: Claim) -> Claim:
    """With nobody to ask back, a doubtful name is input that cannot be used."""
    if claim.unresolved:
        raise UnusableInputError(_explained(claim.unresolved))
    if claim.refusal:
        raise UnusableInputError(claim.refusal)
    return claim
