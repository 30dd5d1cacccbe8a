"""Fetching a species' map when a question first needs it."""

import sys
import threading
import time
from collections.abc import Iterable, Sequence

from retrieval.errors import UnusableInputError
from retrieval.sources.packs.pack import Pack
from retrieval.sources.packs.store import Packs
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

WAIT_SECONDS, RETRY_SECONDS = 5, 300


class MapFetcher:
    """A map that takes longer than `WAIT_SECONDS` goes on downloading, and serves the next question."""

    def __init__(self, packs: Packs, mirror: str) -> None:
        self._packs, self._mirror = packs, mirror
        self._tried: dict[str, float] = {}

    def fetch(self, in_use: Iterable[Pack], taxa: Sequence[Taxon]) -> None:
        now = time.monotonic()
        for pack in (pack for pack in in_use if pack.entry.maps):
            rows = (pack.row(taxon) for taxon in taxa if not pack.checklist(taxon))
            names = {row.map_file for row in rows if row and row.map_file}
            if wanted := [name for name in sorted(names) if self._tried.get(name, now) <= now]:
                self._tried |= dict.fromkeys(wanted, now + RETRY_SECONDS)
                (thread := threading.Thread(target=self._add, args=(pack, wanted), daemon=True)).start()
                thread.join(WAIT_SECONDS)

    def _add(self, pack: Pack, names: Sequence[str]) -> None:
        from retrieval.sources.packs.install import add_map  # Its HTTP client is slow to import.

        try:
            for name in names:
                add_map(self._packs, pack.entry, name, self._mirror)
        except (UnusableInputError, OSError) as error:
            print(Text("packs.no_map", name=pack.entry.name, cause=str(error)), file=sys.stderr)
