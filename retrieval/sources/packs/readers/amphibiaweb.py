"""AmphibiaWeb's table of names: a row for each species, with its countries as ISO codes."""

import re
from pathlib import Path

from retrieval.evidence import OccurrenceStatus
from retrieval.places.names import PlaceNames
from retrieval.sources.packs.readers.columns import delimited, file_like, split
from retrieval.sources.packs.readers.territories import territory
from retrieval.sources.packs.release import GONE_FROM_THE_WILD, ListedTaxon, Release, red_list_code

COLUMNS = "order family genus species isocc intro_isocc iucn common_name synonymies gaa_name? itis_names?"
CATEGORY = re.compile(r"\((\w\w)\)$")  # A provisional category, which is not the IUCN's, has more after it.
REMARK = re.compile(r"\s*\([^()]*\)")


def read(folder: Path, places: PlaceNames) -> Release:
    path, taxa = file_like(folder, "amphib_names*.txt"), []
    for row in delimited(path.open("rb"), path.name, COLUMNS, "\t"):
        order, family, genus, epithet, listed, introduced, iucn, common, synonyms, assessed_as, itis = row
        category = CATEGORY.search(iucn.strip())
        taxon = ListedTaxon(
            f"{genus.strip()} {epithet.strip()}",
            (order, family),
            red_list=red_list_code(category[1]) if category else "",
            synonyms=split(f"{assessed_as},{synonyms}", ","),
            weak_synonyms=split(itis, ","),
            common_names=split(REMARK.sub("", common), ","),
        )
        countries, alien = set(split(listed, ",")), set(split(introduced, ","))
        for code in countries | alien:
            # A species is at home somewhere, so one that is "introduced" in all its countries is a slip.
            is_introduced = code in alien and countries - alien
            status = OccurrenceStatus.INTRODUCED if is_introduced else OccurrenceStatus.PRESENT
            taxon.listings += [(place.key, status) for place in territory(places, code)]
        if taxon.red_list in GONE_FROM_THE_WILD:
            taxon.mark_extinct()
        taxa.append(taxon)
    return Release(taxa)
