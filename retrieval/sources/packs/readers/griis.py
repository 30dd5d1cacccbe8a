"""The country compendium of the Global Register of Introduced and Invasive Species: a row for each pair."""

import re
from functools import cache, partial
from pathlib import Path

from retrieval.evidence import PRESENCES, OccurrenceStatus
from retrieval.places.names import PlaceNames
from retrieval.sources.packs.readers.columns import delimited, file_like
from retrieval.sources.packs.readers.territories import territory
from retrieval.sources.packs.release import ListedTaxon, Release
from retrieval.tables.statuses import cell_status

COLUMNS = """species scientificName? countryCode_alpha2 isInvasive occurrenceStatus? establishmentMeans?
kingdom? phylum? class? order? family?"""
TRINOMIAL = re.compile(r"[A-Z][a-z]+ [a-z]+ (?:subsp\. |f\. )?(?!(?:de|von|van|var|auct)\b)[a-z]{3,}\b")
MAY_BE_NATIVE = re.compile(r"(?i)cryptogenic|uncertain|(?<!non-)(?<!non )native")


def read(folder: Path, places: PlaceNames) -> Release:
    path, taxa = file_like(folder, "GRIIS*.csv"), dict[tuple[str, str], ListedTaxon]()
    countries = cache(partial(territory, places))
    for species, full_name, code, invasive, occurs, means, *groups in delimited(
        path.open("rb"), path.name, COLUMNS
    ):
        # An animal's subspecies is kept, as a feral dog or cat is listed under its wild ancestor's name.
        trinomial = TRINOMIAL.match(full_name) if groups[0].lower() == "animalia" else None
        name = trinomial[0] if trinomial and trinomial[0].startswith(species) else species.replace("×", "x ")
        if (key := (name, groups[0].lower())) not in taxa:
            taxa[key] = ListedTaxon(" ".join(name.split()), tuple(group.capitalize() for group in groups))
        taxa[key].listings += [(place.key, _status(invasive, occurs, means)) for place in countries(code)]
    return Release(list(taxa.values()))


@cache
def _status(invasive: str, occurs: str, means: str) -> OccurrenceStatus:
    if (stated := cell_status(occurs)) and stated not in (*PRESENCES, OccurrenceStatus.UNKNOWN):
        return stated
    if MAY_BE_NATIVE.search(means):
        return OccurrenceStatus.PRESENT
    is_invasive = invasive.strip().lower() in ("invasive", "yes", "true")
    return OccurrenceStatus.INVASIVE if is_invasive else OccurrenceStatus.INTRODUCED
