"""AviList's workbook: a row for each order, family, genus, species and subspecies, with ranges in prose."""

import re
from contextlib import closing
from pathlib import Path

from openpyxl import load_workbook

from retrieval.places.names import PlaceNames
from retrieval.sources.packs.readers.columns import by_name, file_like
from retrieval.sources.packs.release import ListedTaxon, Release, red_list_code

COLUMNS = """Taxon_rank Scientific_name Order Family Range IUCN_Red_List_Category Extinct_or_possibly_extinct?
Protonym? English_name_AviList English_name_Clements_v2024? English_name_BirdLife_v9?"""
SUBGENUS = re.compile(r"\([^()]*\)|[\[\]?]")


def read(folder: Path, _places: PlaceNames) -> Release:
    path, taxa = file_like(folder, "AviList*.xlsx"), dict[str, ListedTaxon]()
    with closing(load_workbook(path, read_only=True, data_only=True)) as workbook:
        sheet = max(workbook.worksheets, key=lambda sheet: "Scientific_name" in next(sheet.values, ()))
        for row in by_name(sheet.values, path.name, COLUMNS):
            rank, name, order, family, prose, category, extinct, protonym, *english = (
                " ".join(str(cell or "").split()) for cell in row
            )
            species = taxa.get(name.rpartition(" ")[0])
            if rank.lower() != "species" and not (rank.lower() == "subspecies" and species):
                continue
            taxa[name] = taxon = ListedTaxon(
                name,
                (order, family),
                species,
                range_text=prose,
                red_list=red_list_code(category),
                synonyms=[SUBGENUS.sub("", protonym)],
                common_names=list(filter(None, english)),
            )
            if species:
                species.range_text = f"{species.range_text}\n{prose}".strip()
            elif extinct.strip("()").lower() == "extinct":
                taxon.mark_extinct()
    return Release(list(taxa.values()))
