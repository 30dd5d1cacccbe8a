"""Sources of evidence beyond the bundled snapshot. To add one, subclass `protocol.Source` and list it."""

IMPORTS, PACKS = "imports", "packs"
NOTES = "notes"
"""The bundled range notes, which `--without` takes as it does a source."""
SOURCES = {
    "gbif": "retrieval.sources.gbif:Gbif",
    "idigbio": "retrieval.sources.idigbio:IDigBio",
    "inaturalist": "retrieval.sources.inaturalist:INaturalist",
    "wikipedia": "retrieval.sources.wikipedia:Wikipedia",
    PACKS: "retrieval.sources.packs.store:Packs",
    IMPORTS: "retrieval.sources.imports.store:Imports",
}
"""Each source's class, by the key that `--without` takes. Classes are named, so `--help` imports none."""


def is_import(key: str) -> bool:
    """Whether a source's key is that of one of the user's own files."""
    return key.startswith("import:")
