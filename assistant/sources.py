"""Opening the sources of evidence that the settings call for."""

from assistant.settings import Settings
from retrieval.sources.imports.store import open_imports
from retrieval.sources.registry import Sources


def open_sources(settings: Settings, cached: bool = True) -> Sources:
    addresses = {
        "gbif": settings.gbif_url,
        "idigbio": settings.idigbio_url,
        "wikipedia": settings.wikipedia_url,
    }
    cache = settings.data_dir / "cache" / "replies-1.sqlite" if cached else None
    return Sources(open_imports(settings.data_dir), settings.switched_off, addresses, cache, settings.contact)
