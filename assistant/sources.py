"""Opening the sources of evidence that the settings call for."""

from assistant.settings import SERVICES, Settings
from retrieval.library import open_library
from retrieval.sources.protocol import SourceContext
from retrieval.sources.registry import Sources


def open_sources(settings: Settings, cached: bool = True) -> Sources:
    mirrors, folder = {key: getattr(settings, f"{key}_url") for key in SERVICES}, settings.data_dir
    pack_mirror = settings.mirror if settings.fetches_packs else None
    context = SourceContext(open_library(folder), folder, mirrors, settings.contact, cached, pack_mirror)
    return Sources(context, settings.without, settings.offline)
