"""What an answer depends on besides its question and threshold, so that it can be repeated."""

from importlib.metadata import version

from assistant.settings import Settings
from measures import profile_file
from retrieval.documents.passages import SNAPSHOT_DATE


def provenance(settings: Settings) -> dict[str, str]:
    folders = (profile_file.SHIPPED, settings.data_dir / "profiles")
    paths = {path.stem: path for folder in folders for path in sorted(folder.glob("*.safetensors"))}
    model = profile_file.stem_for(settings.model)
    used = [name for name in paths if "--" not in name or (name.endswith(model) and not settings.quick)]
    return {
        "Surefinch": version("surefinch"),
        "Language model": "none (--quick)" if settings.quick else settings.model,
        "Profiles": ", ".join(f"{name} {profile_file.checksum(paths[name])[:8]}" for name in used),
        "Sources": f"English Wikipedia and NCBI Taxonomy, as of {SNAPSHOT_DATE}",
    }
