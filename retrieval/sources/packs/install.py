"""Adding, updating and removing packs. A kill at any point leaves the old pack, or none, and never half."""

import secrets
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from filelock import Timeout

from retrieval.errors import UnusableInputError, refusing
from retrieval.sources.packs.catalogue import CATALOGUE, PackEntry
from retrieval.sources.packs.download import download, is_address, matches
from retrieval.sources.packs.folder import Manifest, PackFolder, digest, index_name
from retrieval.sources.packs.indexing import build_index
from retrieval.sources.packs.store import Packs
from retrieval.storage import replacing
from retrieval.text import Text

MAPS = "*.geojson"


def install(
    packs: Packs, entry: PackEntry, mirror: str = "", update: bool = False, asked: bool = True
) -> bool:
    """Fetch and index a pack, and return whether that changed anything. Raises `UnusableInputError`.

    With `update`, the files of an installed pack are fetched again, unless their checksums show no need.
    Unless the user `asked` for it, a pack that was removed is left alone.
    """
    folder = packs.folders[entry.name]
    with _changing(folder, entry):
        old = folder.manifest()
        is_sound = old and not folder.damaged_files(old) and packs.get(entry.name)
        if (is_sound and not update) or (not asked and folder.removed.exists()):
            return False
        try:
            digests = _gather(entry, folder, old, mirror)
            if is_new := not (old and is_sound and digests == old.digests):
                _adopt(packs, entry, digests)
        except (UnusableInputError, OSError) as error:
            cause = error.text if isinstance(error, UnusableInputError) else str(error)
            failure = Text(
                "packs.not_updated" if is_sound else "packs.not_installed", name=entry.name, cause=cause
            )
            with suppress(OSError):
                folder.failure.write_text(str(failure), "utf-8")
            raise UnusableInputError(failure) from error
        _tidy(folder)
        folder.removed.unlink(missing_ok=True)
    for other in CATALOGUE.values() if is_new and entry.backbone else ():
        if not other.backbone and packs.get(other.name):  # Its names can now be linked through this pack's.
            with _changing(packs.folders[other.name], other), suppress(UnusableInputError):
                _reindex(packs, other)
    return is_new


def remove(packs: Packs, entry: PackEntry) -> bool:
    """Delete a pack, and return whether it was installed. Either way it is not fetched again unasked."""
    folder = packs.folders[entry.name]
    with _changing(folder, entry):
        was_installed = folder.manifest_file.exists()
        folder.removed.touch()
        folder.manifest_file.unlink(missing_ok=True)
        _tidy(folder)
    return was_installed


def add_map(packs: Packs, entry: PackEntry, name: str, mirror: str = "") -> None:
    """Fetch one species' map for an installed pack, and index it. Raises `UnusableInputError`."""
    folder = packs.folders[entry.name]
    with folder.lock():
        if (manifest := folder.manifest()) is None or name in manifest.digests:
            return
        folder.incoming.mkdir(exist_ok=True)
        fetched = download(entry.map_file(name), folder.incoming, mirror, progress=False)
        kept = fetched.replace(folder.path / manifest.generation / name)
        try:
            _reindex(packs, entry, {name: digest(kept)})
        except UnusableInputError:
            kept.unlink()
            raise


@contextmanager
def _changing(folder: PackFolder, entry: PackEntry) -> Iterator[None]:
    lock = folder.lock()
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print(Text("packs.waiting", name=entry.name), file=sys.stderr)
        held = lock.acquire()
    with held:
        yield


def _gather(entry: PackEntry, folder: PackFolder, old: Manifest | None, mirror: str) -> dict[str, str]:
    """Bring the pack's files into `incoming`, and return their digests. Sound copies are reused."""
    folder.incoming.mkdir(exist_ok=True)
    sound = set(old.digests) - set(folder.damaged_files(old)) if old else set()
    maps = {name for name in sound if Path(name).match(MAPS)}
    is_local = bool(mirror) and not is_address(mirror)
    if entry.maps and is_local:  # The maps that a folder has cost nothing to take now.
        table = download(entry.files[0], folder.incoming, mirror).read_text("utf-8", "replace")
        maps |= {path.name for path in Path(mirror).expanduser().glob(MAPS) if path.stem in table}
    files = [*entry.files, *map(entry.map_file, sorted(maps))]
    for file in files:
        target, kept = folder.incoming / file.name, folder.path / (old.generation if old else "") / file.name
        if file.name in sound and (file.checksum or file.name in maps) and matches(file, kept):
            shutil.copyfile(kept, target)
        elif is_local or not (target.exists() and matches(file, target, mirror)):
            download(file, folder.incoming, mirror)
    return {file.name: digest(folder.incoming / file.name) for file in files}


def _adopt(packs: Packs, entry: PackEntry, digests: dict[str, str]) -> None:
    """Index the incoming files, and make them the ones in use."""
    folder, generation = packs.folders[entry.name], secrets.token_hex(4)
    try:
        _index(packs, entry, folder.incoming)
    except UnusableInputError:
        shutil.rmtree(folder.incoming)
        raise
    for path in folder.incoming.glob(".surefinch-draft-*"):  # A killed run left it.
        path.unlink()
    folder.incoming.rename(folder.path / generation)
    folder.commit(Manifest(generation, date.today().isoformat(), digests))


def _index(packs: Packs, entry: PackEntry, files: Path) -> None:
    path = files / index_name()
    with refusing("storage.disk_full", sqlite3.OperationalError, path=path), replacing(path) as draft:
        build_index(draft, entry, files, packs.library, packs.backbones_for(entry))
    for other in set(files.glob("index-*.sqlite")) - {path}:
        other.unlink()


def _reindex(packs: Packs, entry: PackEntry, added: dict[str, str] | None = None) -> None:
    """Index an installed pack again. Writing its manifest anew makes running programs open the new index."""
    folder = packs.folders[entry.name]
    if manifest := folder.manifest():
        _index(packs, entry, folder.path / manifest.generation)
        folder.commit(replace(manifest, digests=manifest.digests | (added or {})))


def _tidy(folder: PackFolder) -> None:
    """Delete all but the files in use. Where a running program holds one open, a later run deletes it."""
    manifest = folder.manifest()
    folder.failure.unlink(missing_ok=True)
    for path in filter(Path.is_dir, folder.path.iterdir()):
        if not (manifest and path.name == manifest.generation):
            shutil.rmtree(path, ignore_errors=True)
