"""Kew's World Checklist of Vascular Plants: a table of names, and one of distributions by botanical area."""

import sys
from datetime import date
from functools import cache
from pathlib import Path
from zipfile import ZipFile

from retrieval.evidence import OccurrenceStatus
from retrieval.places.names import PlaceNames
from retrieval.sources.packs.readers.botanical_areas import botanical_areas
from retrieval.sources.packs.readers.columns import delimited, file_like, member_like
from retrieval.sources.packs.release import ListedTaxon, Listing, Release

NAMES, DISTRIBUTIONS = "wcvp_names.csv", "wcvp_distribution.csv"
NAME_COLUMNS = """plant_name_id accepted_plant_name_id taxon_status taxon_name family species infraspecies
parent_plant_name_id lifeform_description?"""
DISTRIBUTION_COLUMNS = "plant_name_id area_code_l3 area introduced extinct location_doubtful"
ACCEPTED = ("Accepted", "Artificial Hybrid")
NOT_THE_TAXON = ("Misapplied", "Unplaced")
UNDATED = 1980  # The year that a zip file gives a member which has no date.


def read(folder: Path, places: PlaceNames) -> Release:
    area_names: dict[str, str] = {}
    with ZipFile(file_like(folder, "wcvp*.zip")) as archive:
        taxa = _taxa(archive)
        member = member_like(archive, DISTRIBUTIONS)
        for number, code, area, *flags in delimited(
            archive.open(member), DISTRIBUTIONS, DISTRIBUTION_COLUMNS, "|"
        ):
            if code and (taxon := taxa.get(number)):
                area_names[code] = area
                taxon.listings.append(_listing(code, *flags))
    parts = botanical_areas(file_like(folder, "tblLevel4.txt"), area_names, places)
    year, month, day, *_ = member.date_time
    edition = date(year, month, day).isoformat() if year > UNDATED else ""
    return Release(list(taxa.values()), edition, {_area_key(code): found for code, found in parts.items()})


def _taxa(archive: ZipFile) -> dict[str, ListedTaxon]:
    """The accepted species and varieties with their synonyms, by Kew's number."""
    taxa, species_of, synonyms = dict[str, ListedTaxon](), dict[str, str](), list[tuple[str, str, bool]]()
    groups = cache(lambda family: (family,))
    rows = delimited(archive.open(member_like(archive, NAMES)), NAMES, NAME_COLUMNS, "|")
    for number, accepted, status, name, family, epithet, variety, parent, form in rows:
        if not epithet or status in NOT_THE_TAXON:
            continue
        if status not in ACCEPTED:
            synonyms.append((accepted, name, status == "Synonym"))
            continue
        taxa[number] = ListedTaxon(name.replace("×", "x"), groups(family), growth_form=sys.intern(form))
        if variety:
            species_of[number] = parent
    for number, parent in species_of.items():
        if (species := taxa.get(parent)) and parent not in species_of:
            taxa[number].species = species
        else:
            del taxa[number]
    for accepted, name, is_legitimate in synonyms:
        if (taxon := taxa.get(accepted)) and is_legitimate:
            taxon.synonyms.append(name)
        elif taxon:
            taxon.weak_synonyms = [*taxon.weak_synonyms, name]
    return taxa


@cache  # Two million rows then share a few thousand tuples.
def _listing(code: str, introduced: str, extinct: str, doubtful: str) -> Listing:
    if doubtful == "1":
        return _area_key(code), OccurrenceStatus.UNCERTAIN
    if extinct == "1":
        return _area_key(code), OccurrenceStatus.FORMER
    return _area_key(code), OccurrenceStatus.INTRODUCED if introduced == "1" else OccurrenceStatus.NATIVE


def _area_key(code: str) -> str:
    """In lower case, so that it is never the key of a place."""
    return code.lower()
