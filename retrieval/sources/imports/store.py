"""All of a user's imports. The folder is looked at afresh each time, so a running chat sees new ones."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from retrieval.errors import UnusableInputError
from retrieval.library import Library, open_library
from retrieval.normalization import fold
from retrieval.sources import IMPORTS
from retrieval.sources.imports.stored import Import
from retrieval.sources.protocol import Source
from retrieval.storage import modified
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


class Imports(Source):
    """The imports in a folder: one entry of `SOURCES`, to switch off and check. Each `Import` answers."""

    key, name = IMPORTS, Text("sources.imports.name")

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
            files = [(path, written) for path in paths if (written := modified(path)) is not None]
            if files != list(self._open):
                self._open = {file: self._open.get(file) or Import(file[0], self.library) for file in files}
                self.library.taxa.adopt(self._imported_names())
            return list(self._open.values())

    def check(self) -> Text:
        imports = self.current()
        advice = tuple(Text("imports.outdated", name=known.name) for known in imports if known.is_outdated)
        key = "sources.check.outdated_imports" if advice else "sources.check.imports"
        return Text(key, count=len(imports), advice=advice)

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


@cache
def open_imports(data_dir: Path) -> Imports:
    """One for each data folder, because the imports hand their names to the library that it shares."""
    return Imports(data_dir / "imports", open_library(data_dir))
