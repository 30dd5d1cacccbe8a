"""The Mammal Diversity Database: a row for each species, with its countries by name and its US states."""

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from retrieval.evidence import OccurrenceStatus
from retrieval.places.names import PlaceNames
from retrieval.sources.packs.readers.columns import delimited, file_like, member_like, split
from retrieval.sources.packs.readers.territories import territory
from retrieval.sources.packs.release import GONE_FROM_THE_WILD, ListedTaxon, Listing, Release, red_list_code

COLUMNS = """sciName order family countryDistribution subregionDistribution iucnStatus extinct domestic
mainCommonName otherCommonNames? subspecies? nominalNames? MSW3_sciName
CMW_sciName? originalNameCombination?"""
VERSION = re.compile(r"MDD_(v\d+(?:\.\d+)*)")
SUBREGIONS = re.compile(r"([^|(]+)\(([^()]*)\)")  # "USA(AK,WA?)".
ASSESSED_AS = re.compile(r"\(as ([^()]+)\)")  # "LC (as Philander frenatus)".
SUBSPECIES = re.compile(r"_[A-Z]\. [a-z]\. ([a-z]+)_")
NOMINAL_EPITHET = re.compile(r"(?:^|(?<=\S)\|)([a-z]+) ")


def read(folder: Path, places: PlaceNames) -> Release:
    taxa = []
    with ZipFile(file_like(folder, "MDD*.zip")) as archive:
        member = member_like(archive, "MDD_v*species.csv")
        for row in delimited(archive.open(member), member.filename, COLUMNS):
            name, order, family, countries, states, iucn, extinct, domestic, *names = (
                "" if cell == "NA" else cell for cell in row
            )
            common, other_common, subspecies, nominal, *former = names
            name = name.replace("_", " ")
            taxon = ListedTaxon(
                name,
                (order.capitalize(), family.capitalize()),
                listings=[] if domestic == "1" else list(_listings(countries, states, places)),
                red_list=red_list_code(iucn),
                synonyms=[*ASSESSED_AS.findall(iucn), *(old.replace("_", " ") for old in former if old)],
                weak_synonyms=[
                    f"{name.split()[0]} {epithet}" for epithet in NOMINAL_EPITHET.findall(nominal)
                ],
                common_names=split(f"{common}|{other_common}", "|"),
            )
            if extinct == "1" or taxon.red_list in GONE_FROM_THE_WILD:
                taxon.mark_extinct()
            taxa.append(taxon)
            taxa += [
                ListedTaxon(f"{name} {each}", taxon.groups, taxon) for each in SUBSPECIES.findall(subspecies)
            ]
    version = VERSION.search(member.filename)
    return Release(taxa, version[1] if version else "")


def _listings(countries: str, states: str, places: PlaceNames) -> Iterator[Listing]:
    for name in split(countries, "|"):
        yield from ((place.key, _status(name)) for place in territory(places, name.strip("? ")))
    for name, codes in SUBREGIONS.findall(states):
        if country := places.country(name.strip()):
            for code in split(codes, ","):
                if state := places.gazetteer.by_code.get(f"{country.code}-{code.strip('? ')}"):
                    yield state.key, _status(code)


def _status(item: str) -> OccurrenceStatus:
    return OccurrenceStatus.UNCERTAIN if "?" in item else OccurrenceStatus.PRESENT
