"""The installed packs. Their folders are looked at afresh each time, so a running chat sees new ones."""

import sys
import threading
from collections.abc import Collection
from functools import cache
from pathlib import Path

from retrieval.errors import UnusableInputError
from retrieval.library import Library, open_library
from retrieval.sources import PACKS
from retrieval.sources.packs.catalogue import CATALOGUE, PackEntry
from retrieval.sources.packs.folder import Manifest, PackFolder, index_name
from retrieval.sources.packs.indexing import build_index
from retrieval.sources.packs.pack import Pack, open_index
from retrieval.sources.protocol import Source
from retrieval.storage import DAMAGE, modified, open_or_build
from retrieval.text import Text, joined


class Packs(Source):
    """The packs in a folder: one entry of `SOURCES`, to switch off and check. Each `Pack` answers."""

    key, name = PACKS, Text("packs.name")

    def __init__(self, folder: Path, library: Library) -> None:
        self.folder, self.library = folder, library
        self.folders = {name: PackFolder(folder / name) for name in CATALOGUE}
        self.faults: dict[str, Text] = {}
        """Why each installed pack that could not be opened was passed over."""
        self._open: dict[str, tuple[int, Pack | None]] = {}
        self._in_use: list[Pack] = []
        self._lock = threading.RLock()

    def current(self, without: Collection[str] = ()) -> list[Pack]:
        """The usable packs that `without` does not name. The library's names are made to match."""
        with self._lock:
            names = () if PACKS in without else (name for name in CATALOGUE if name not in without)
            packs = list(filter(None, map(self.get, names)))
            if packs != self._in_use:
                self._in_use = packs
                self.library.taxa.adopt_packs(packs)
            return packs

    def get(self, name: str) -> Pack | None:
        """The pack, if it is installed and usable. One that is not usable is reported once."""
        with self._lock:
            if (written := modified(self.folders[name].manifest_file)) is None:
                self._open.pop(name, None)
                self.faults.pop(name, None)
                return None
            if name not in self._open or self._open[name][0] != written:
                self._open[name] = written, self._try_to_open(CATALOGUE[name])
            return self._open[name][1]

    def backbones_for(self, entry: PackEntry) -> list[Pack]:
        """The installed packs through whose synonyms this one's names are linked."""
        names = () if entry.backbone else (name for name, other in CATALOGUE.items() if other.backbone)
        return list(filter(None, map(self.get, names)))

    def check(self) -> Text:
        editions = tuple(pack.describe() for pack in filter(None, map(self.get, CATALOGUE)))
        summary = Text("packs.check.in_use", packs=editions) if editions else Text("packs.check.none")
        if self.faults:
            raise UnusableInputError(joined(*self.faults.values(), summary) or summary)
        return summary

    def _try_to_open(self, entry: PackEntry) -> Pack | None:
        folder = self.folders[entry.name]
        self.faults.pop(entry.name, None)
        try:
            if (manifest := folder.manifest()) is None:
                raise UnusableInputError(Text("packs.cause.changed", file=folder.manifest_file.name))
            path = folder.path / manifest.generation / index_name()
            index = open_or_build(path, open_index, self._rebuild, entry, manifest)
            return Pack(entry, index, manifest.date, self.library)
        except (UnusableInputError, *DAMAGE) as error:
            if folder.manifest_file.exists():  # Otherwise it has just been removed.
                cause = error.text if isinstance(error, UnusableInputError) else str(error)
                self.faults[entry.name] = Text("packs.damaged", name=entry.name, cause=cause)
                print(self.faults[entry.name], file=sys.stderr)
            return None

    def _rebuild(self, draft: Path, entry: PackEntry, manifest: Manifest) -> None:
        """Index the kept files again, after an upgrade or damage to the index."""
        if damaged := self.folders[entry.name].damaged_files(manifest):
            raise UnusableInputError(Text("packs.cause.changed", file=damaged[0]))
        print(Text("packs.indexing", name=entry.name), file=sys.stderr)
        build_index(draft, entry, draft.parent, self.library, self.backbones_for(entry))


@cache
def open_packs(data_dir: Path) -> Packs:
    """One for each data folder, because the packs hand their names to the library that it shares."""
    return Packs(data_dir / "packs", open_library(data_dir))
