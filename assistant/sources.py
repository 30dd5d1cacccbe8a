"""Opening the sources of evidence that the settings call for."""

from assistant.settings import SERVICES, Settings
from retrieval.library import open_library
from retrieval.sources.protocol import SourceContext
from retrieval.sources.registry import Sources


def open_sources(settings: Settings, cached: bool = True) -> Sources:
    mirrors, folder = {key: getattr(settings, f"{key}_url") for key in SERVICES}, settings.data_dir
    context = SourceContext(open_library(folder), folder, mirrors, settings.contact, cached)
    return Sources(context, settings.without, settings.offline)
