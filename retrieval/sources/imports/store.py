"""All of a user's imports. The folder is looked at afresh each time, so a running chat sees new ones."""

from __future__ import annotations

import re
import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from retrieval.errors import UnusableInputError
from retrieval.library import Library, open_library
from retrieval.normalization import fold
from retrieval.sources.imports.stored import Import
from retrieval.taxa.names import Imported
from retrieval.taxa.spelling import name_key

STORED = re.compile(r"[0-9a-f]{12}\.sqlite")
REPLACED = "replaced"
ENGLISH = ("", "en", "eng", "english")


def agreed_name(names: Iterable[tuple[str, str]]) -> str:
    """The English name that most rows agree on. Language tags are often wrong, so the first is no guide."""
    english = [name for name, language in names if fold(language) in ENGLISH]
    votes = Counter(map(name_key, english))
    return max(english, key=lambda name: votes[name_key(name)], default="")


def _file_number(path: Path) -> int | None:
    """It changes when an import is made again under the same id."""
    with suppress(FileNotFoundError):
        return path.stat().st_mtime_ns + 1
    return None


class Imports:
    def __init__(self, folder: Path, library: Library) -> None:
        self.folder, self.library, self._names = folder, library, library.taxa
        self._open: dict[tuple[Path, int], Import] = {}
        self._lock = threading.Lock()

    def paths(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("*.sqlite") if STORED.fullmatch(path.name))

    def current(self) -> list[Import]:
        with self._lock:
            files = [(path, number) for path in self.paths() if (number := _file_number(path))]
            if files != list(self._open):
                self._open = {file: self._open.get(file) or Import(file[0]) for file in files}
                self._names.adopt(self._imported_names())
            return list(self._open.values())

    def set_aside(self) -> None:
        """Go on as if there were none, until `current` is next called."""
        with self._lock:
            if self._open:
                self._open = {}
                self._names.adopt({})

    def retire(self, replaced: Iterable[Import]) -> None:
        """They are moved aside and not deleted, as the file that they came from may be gone."""
        for known in replaced:
            (folder := self.folder / REPLACED).mkdir(exist_ok=True)
            known.path.replace(folder / known.path.name)

    def remove(self, which: str) -> Path:
        """By its id, which works on a damaged one too, or by the name of its file."""
        found = [path for path in self.paths() if path.stem == which]
        found = found or [known.path for known in self.current() if known.name == Path(which).name]
        if len(found) != 1:
            count = "More than one import" if found else "No import"
            raise UnusableInputError(
                f"{count} is called “{which}”. “surefinch import --list” gives their ids."
            )
        found[0].unlink()
        return found[0]

    def _imported_names(self) -> dict[str, list[Imported]]:
        rows = [row for known in self._open.values() for row in known.names()]
        common: dict[str, list[tuple[str, str]]] = {}
        for name, lineage, _, language in (row for row in rows if row[2]):
            common.setdefault(lineage[-1], []).append((name, language))
        # A species that the taxonomy lacks is known by its own name too, under the group that its rows gave.
        own = [(line[-1], line) for known in self._open.values() for line in known.lineages.values()]
        names: dict[str, list[Imported]] = {}
        for name, lineage in (*(row[:2] for row in rows), *own):
            if " " in lineage[-1] or name != lineage[-1]:
                entry = Imported(lineage[-1], tuple(lineage[-2:-1]), agreed_name(common.get(lineage[-1], ())))
                names.setdefault(name_key(name), []).append(entry)
        return names


@cache
def open_imports(data_dir: Path) -> Imports:
    return Imports(data_dir / "imports", open_library(data_dir))
