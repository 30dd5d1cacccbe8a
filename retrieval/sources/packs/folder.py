"""Where a pack is kept on disk. Writing its manifest is what installs it, so that is done last."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from retrieval.library import edition
from retrieval.storage import INDEX_VERSION, replacing

PACK_FORMAT = 5
"""Raise this when a reader, the linking or the indexing changes what is stored. Indexes are then rebuilt."""


@dataclass(frozen=True)
class Manifest:
    generation: str
    """The folder of the files in use. An update fills a new one, so that readers never see half of it."""
    date: str
    digests: dict[str, str]
    """The SHA-256 of each file as it was downloaded, by its name."""


@cache
def index_name() -> str:
    """An index holds the numbers of taxa and of areas, so its name has the versions of both."""
    return f"index-{PACK_FORMAT}-{INDEX_VERSION}-{edition()}.sqlite"


def digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


class PackFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.manifest_file = path, path / "manifest.json"
        self.incoming = path / "incoming"
        """Holds downloads until the pack is whole, so that an interrupted one can resume."""
        self.removed = path / "removed"
        """Marks a pack that the user has removed, which is not fetched again unasked."""
        self.failure = path / "failure.txt"
        """Says why the last attempt failed."""

    def lock(self) -> BaseFileLock:
        """Held by whoever changes the pack. The system releases it if its holder is killed."""
        self.path.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path / "lock")

    def is_busy(self) -> bool:
        """Whether some process is fetching or indexing the pack now."""
        with suppress(Timeout):
            if self.incoming.exists():
                self.lock().acquire(blocking=False).lock.release()
            return False
        return True

    def manifest(self) -> Manifest | None:
        """None if the pack is not installed, or if its manifest is damaged."""
        with suppress(OSError, ValueError, TypeError):
            return Manifest(**json.loads(self.manifest_file.read_bytes()))
        return None

    def commit(self, manifest: Manifest) -> None:
        with replacing(self.manifest_file) as draft:
            draft.write_text(json.dumps(asdict(manifest), indent=1), "utf-8")

    def damaged_files(self, manifest: Manifest) -> list[str]:
        """The names of the kept files that are missing, or are no longer as they were downloaded."""
        files = self.path / manifest.generation
        return [
            name
            for name, expected in manifest.digests.items()
            if not (files / name).is_file() or digest(files / name) != expected
        ]

    def size(self) -> int:
        """The bytes on disk, with those of an unfinished download."""
        total = 0
        for path in self.path.glob("*/*"):
            with suppress(OSError):
                total += path.stat().st_size
        return total
