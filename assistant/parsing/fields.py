"""Claims from a command's options or a table's columns, where there is no sentence to parse."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

from assistant.claims import BriefClaim, Claim, MapClaim, OccurrenceClaim, Refusal, SafetyReferral
from assistant.parsing.context import Context
from assistant.parsing.message import as_written
from assistant.parsing.parser import checked_message, parse
from assistant.parsing.vetting import amended, vetted
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Found
from retrieval.tables.files import open_table
from retrieval.tables.headings import ANY_PLACE, SPECIES_LIST
from retrieval.tables.places import location_of
from retrieval.tables.table import Row
from retrieval.tables.taxa import name_of
from retrieval.taxa.groups import everyday_group
from retrieval.text import Text

MOST_ROWS, LARGEST_TABLE, LARGEST_UNPACKED = 300, 5_000_000, 100_000_000
LONGEST_NAME = 200


def pair_claim(fields: Mapping[str, str], library: Library, within: Place | None = None) -> Claim:
    """The claim that the taxon of a table's row lives in the row's place."""
    if fields.get("place"):  # That is what is asked about, wherever in it the row's record was made.
        fields = {**fields, "locality": ""}
    name, groups = name_of(fields, library.taxa)
    taxon = as_written(library.taxa.corrected(name, groups), name.lower())
    if not isinstance(taxon, Found) or taxon.value.is_group:
        taxon = everyday_group(name, taxon, library.taxonomy, to_list=False) or taxon
    return vetted(OccurrenceClaim(taxon, location_of(fields, library.places, within).name))


def map_claim(species: str, within: str, by: str, library: Library) -> Claim:
    taxon = as_written(library.taxa.corrected(checked_message(species)), species.strip().lower())
    place = library.places.resolve(checked_message(within)) if within.strip() else None
    return vetted(MapClaim(taxon, place, by=Level(by) if by else None))


def brief_claim(topic: str | Path, within: str, library: Library) -> Claim:
    """`topic` is a table, or a request in words: "lionfish in the Bahamas", "Ecuador", "pangolins"."""
    if isinstance(topic, Path):
        return _table_claim(topic, within, library)
    message = f"Brief on {checked_message(topic)}" + (f" in {within}" if within.strip() else "")
    for claim in parse(message, Context(), library):
        if isinstance(claim.request, BriefClaim | SafetyReferral):
            return claim
    raise UnusableInputError(Text("briefs.table.no_topic", topic=topic))


def settled[Wanted: Claim](claim: Claim, wanted: type[Wanted]) -> Wanted:
    """With nobody to ask back, a claim that cannot go ahead is input that cannot be used."""
    if not isinstance(claim, wanted):
        raise UnusableInputError(_obstacle(claim))
    return claim


def _obstacle(claim: Claim) -> Text:
    """Why a clarification, a referral or a refusal is no plain request."""
    if name := claim.unresolved:
        return (
            Text("questions.with_choices", question=name.question, choices=name.choices)
            if name.choices
            else name.question
        )
    if isinstance(claim, SafetyReferral):
        return Text("general.sentences", sentences=(claim.advice,))
    assert isinstance(claim, Refusal)
    return claim.why


def _table_claim(path: Path, within: str, library: Library) -> BriefClaim:
    """A brief on a table of species. A row that cannot be used is reported in it, and does not stop it."""
    if path.is_file() and path.stat().st_size > LARGEST_TABLE:
        raise UnusableInputError(
            Text("briefs.table.too_large", name=path.name, megabytes=LARGEST_TABLE // 10**6)
        )
    place = library.places.resolve(within) if within.strip() else None
    brief = settled(vetted(BriefClaim(None, place, title=path.stem)), BriefClaim)

    def is_name(cell: str) -> bool:
        return len(cell) < LONGEST_NAME and library.taxa.exact(cell) is not None

    with open_table(path, SPECIES_LIST, is_name, LARGEST_UNPACKED) as table:
        rows = list(islice(table.rows, MOST_ROWS + 1))
    if len(rows) > MOST_ROWS:
        raise UnusableInputError(Text("briefs.table.too_long", name=path.name, limit=MOST_ROWS))
    found = [_row_claim(row, brief, library) for row in rows]
    usable = tuple(dict.fromkeys(claim for claim in found if isinstance(claim, Claim)))
    unused = (*table.skipped, *(why for why in found if isinstance(why, Text)))
    if not usable:
        raise UnusableInputError(Text("briefs.table.no_species", name=path.name, reasons=unused[:2]))
    return replace(brief, rows=usable, unused=unused)


def _row_claim(row: Row, brief: BriefClaim, library: Library) -> Claim | Text:
    """The row's taxon and place, or why it cannot be used. A row with no place takes the brief's."""
    fields = row.texts()
    name = name_of(fields, library.taxa).text
    if row.fault or not name:
        cells = ", ".join(filter(None, map(str, row.given.values())))[:LONGEST_NAME]
        return Text("briefs.table.unused", row=cells, why=row.fault or Text("briefs.table.no_name"))
    claim = pair_claim(fields, library, brief.place)
    if not any(map(fields.get, ANY_PLACE)):
        claim = amended(claim, place_name=brief.place_name)
    if not isinstance(claim, OccurrenceClaim):
        return Text("briefs.table.unused", row=name, why=_obstacle(claim))
    return Claim(claim.taxon_name, claim.place_name)
