"""Which packs a run should fetch without being asked."""

import time
from collections.abc import Collection
from pathlib import Path

from retrieval.sources import PACKS
from retrieval.sources.packs.catalogue import CATALOGUE, Fetched, PackEntry
from retrieval.sources.packs.folder import PackFolder
from retrieval.storage import modified

RETRY_SECONDS = 3600


def due(data_dir: Path, without: Collection[str]) -> list[str]:
    """The names of the packs to fetch, other than those that are switched off."""
    names = () if PACKS in without else (name for name in CATALOGUE if name not in without)
    return [name for name in names if is_due(CATALOGUE[name], PackFolder(data_dir / "packs" / name))]


def is_due(entry: PackEntry, folder: PackFolder) -> bool:
    """A pack is due unless it is installed, or was removed, or has failed within the last hour."""
    if entry.fetched is Fetched.ON_REQUEST or folder.manifest_file.exists() or folder.removed.exists():
        return False
    return (modified(folder.failure) or 0) / 1e9 < time.time() - RETRY_SECONDS
