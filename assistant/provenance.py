"""What an answer depends on besides its question and threshold, so that it can be repeated."""

from importlib.metadata import version

from assistant.settings import Settings
from measures import profile_file
from measures.occurrence import profile
from retrieval.documents.passages import SNAPSHOT_DATE
from retrieval.sources.imports.store import open_imports
from retrieval.sources.registry import IMPORTS, SERVICES


def provenance(settings: Settings) -> dict[str, str]:
    folders = (profile_file.SHIPPED, settings.data_dir / "profiles")
    paths = {path.stem: path for folder in folders for path in sorted(folder.glob("*.safetensors"))}
    model = "quick" if settings.quick else profile_file.stem_for(settings.model_id)
    prefixes = tuple(f"{profile.CALIBRATED}--{name}--" for name in (model, "quick"))
    used = [
        name
        for name in paths
        if ("--" not in name or name.endswith(model) or name.startswith(prefixes))
        and not name.startswith(".")
    ]
    imports = [] if IMPORTS in settings.without else open_imports(settings.data_dir).current()
    sources = [
        f"English Wikipedia and NCBI Taxonomy, as of {SNAPSHOT_DATE}",
        *(f"{name}, live" for key, (name, *_) in SERVICES.items() if key not in settings.switched_off),
        *(f"{known.name} (import {known.id})" for known in imports),
    ]
    return {
        "Surefinch": version("surefinch"),
        "Language model": "none (--quick)" if settings.quick else settings.model_id,
        "Profiles": ", ".join(
            f"{name} {profile_file.read_header(paths[name])['checksum'][:8]}" for name in used
        ),
        "Sources": "; ".join(sources),
    }
