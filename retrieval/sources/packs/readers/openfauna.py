"""OpenFauna's Spanish names: one JSON object, from scientific names to common ones."""

import json
from pathlib import Path

from retrieval.places.names import PlaceNames
from retrieval.sources.packs.readers.columns import file_like, split
from retrieval.sources.packs.release import ListedTaxon, Release


def read(folder: Path, _places: PlaceNames) -> Release:
    names = json.loads(file_like(folder, "es.json").read_bytes())
    taxa = [
        ListedTaxon(name, common_names=split(common, "/")) for name, common in names.items() if common != name
    ]
    return Release(taxa, language="es")
