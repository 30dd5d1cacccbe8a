"""All of a user's imports. The folder is looked at afresh each time, so a running chat sees new ones."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from retrieval.errors import UnusableInputError
from retrieval.library import Library, open_library
from retrieval.normalization import fold
from retrieval.sources.imports.stored import Import
from retrieval.sources.protocol import Source
from retrieval.taxa.names import Imported
from retrieval.taxa.spelling import name_key
from retrieval.text import Text

STORED = re.compile(r"[0-9a-f]{12}\.sqlite")
REPLACED = "replaced"
ENGLISH = ("", "en", "eng", "english")


def _agreed_name(names: Iterable[tuple[str, str]]) -> str:
    """The English name that most rows agree on. Language tags are often wrong, so the first is no guide."""
    english = [name for name, language in names if fold(language) in ENGLISH]
    votes = Counter(map(name_key, english))
    return max(english, key=lambda name: votes[name_key(name)], default="")


def _modified(path: Path) -> int | None:
    """When a file was written, which tells an import from an earlier one of its id. None if it has gone."""
    with suppress(FileNotFoundError):
        return path.stat().st_mtime_ns
    return None


class Imports:
    """The imports in a folder, whose names it passes on to the library."""

    def __init__(self, folder: Path, library: Library) -> None:
        self.folder, self.library = folder, library
        self._open: dict[tuple[Path, int], Import] = {}
        self._lock = threading.Lock()

    def paths(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("*.sqlite") if STORED.fullmatch(path.name))

    def current(self, enabled: bool = True) -> list[Import]:
        """The imports that are there. If not `enabled`, none, and the library forgets their names."""
        with self._lock:
            paths = self.paths() if enabled else []
            files = [(path, modified) for path in paths if (modified := _modified(path)) is not None]
            if files != list(self._open):
                self._open = {file: self._open.get(file) or Import(file[0]) for file in files}
                self.library.taxa.adopt(self._imported_names())
            return list(self._open.values())

    def retire(self, replaced: Iterable[Import]) -> None:
        """Move imports aside. They are not deleted, as the files that they came from may be gone."""
        for known in replaced:
            (folder := self.folder / REPLACED).mkdir(exist_ok=True)
            known.path.replace(folder / known.path.name)

    def remove(self, which: str) -> Path:
        """Delete an import by its id, which works on a damaged one too, or by the name of its file."""
        found = [path for path in self.paths() if path.stem == which]
        found = found or [known.path for known in self.current() if known.name == Path(which).name]
        if len(found) != 1:
            key = "sources.imports.ambiguous" if found else "sources.imports.unknown"
            raise UnusableInputError(Text(key, name=which))
        found[0].unlink()
        return found[0]

    def _imported_names(self) -> dict[str, list[Imported]]:
        """The taxa that each imported name stands for, by the name's key."""
        rows = [row for known in self._open.values() for row in known.names()]
        common: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name, lineage, is_common, language in rows:
            if is_common:
                common[lineage[-1]].append((name, language))
        # A species that the taxonomy lacks is known by its own name too, under the group that its rows gave.
        own = [(lineage[-1], lineage) for known in self._open.values() for lineage in known.lineages.values()]
        names: dict[str, list[Imported]] = {}
        for name, (*groups, scientific) in (*(row[:2] for row in rows), *own):
            if " " in scientific or name != scientific:
                entry = Imported(scientific, tuple(groups[-1:]), _agreed_name(common[scientific]))
                names.setdefault(name_key(name), []).append(entry)
        return names


class ImportFolder(Source):
    """All the imports as one entry of `SOURCES`, so that they are switched off and checked together."""

    name = Text("sources.imports.name")

    def parts(self) -> list[Import]:
        return open_imports(self.context.data_dir).current()

    def check(self) -> Text:
        imports = self.parts()
        advice = tuple(Text("imports.outdated", name=known.name) for known in imports if known.is_outdated)
        key = "sources.check.outdated_imports" if advice else "sources.check.imports"
        return Text(key, count=len(imports), advice=advice)


@cache
def open_imports(data_dir: Path) -> Imports:
    return Imports(data_dir / "imports", open_library(data_dir))
