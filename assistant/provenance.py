"""What an answer depends on besides its question and threshold, so that it can be repeated."""

from importlib.metadata import version

from assistant.settings import Settings
from assistant.sources import open_sources
from measures import profile_file
from measures.occurrence import profile
from retrieval.documents.passages import SNAPSHOT_DATE
from retrieval.text import Text


def provenance(settings: Settings) -> dict[str, str]:
    folders = (profile_file.SHIPPED, settings.data_dir / "profiles")
    paths = {path.stem: path for folder in folders for path in sorted(folder.glob("*.safetensors"))}
    model = "quick" if settings.quick else profile_file.stem_for(settings.model_id)
    prefixes = tuple(f"{profile.CALIBRATED}--{name}--" for name in (model, "quick"))
    profiles = ", ".join(
        f"{name} {profile_file.read_header(path)['checksum'][:8]}"
        for name, path in paths.items()
        if ("--" not in name or name.endswith(model) or name.startswith(prefixes))
        and not name.startswith(".")
    )
    sources = tuple(source.describe() for source in open_sources(settings).current())
    snapshot = Text("settings.provenance.snapshot", date=SNAPSHOT_DATE)
    values = {
        "release": version("surefinch"),
        "model": Text("settings.provenance.no_model") if settings.quick else settings.model_id,
        "profiles": profiles,
        "sources": Text("settings.provenance.source_list", sources=(snapshot, *sources)),
    }
    return {str(Text(f"settings.provenance.{key}")): str(value) for key, value in values.items()}
