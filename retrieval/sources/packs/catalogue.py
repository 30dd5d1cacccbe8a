"""Which packs there are, where their files are published, and on what terms."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit


class Fetched(StrEnum):
    """When a pack is downloaded."""

    BY_DEFAULT = "by_default"
    ON_DEMAND = "on_demand"
    """Its list of species comes with the default packs, and each map when a question needs it."""
    ON_REQUEST = "on_request"
    """Only `packs add NAME` fetches it, because its terms restrict its use."""


@dataclass(frozen=True)
class PublishedFile:
    url: str
    checksum: str = ""
    """The algorithm and the digest, as in "sha256:ab12…". A file with none is checked by being read."""
    mirrors_differ: bool = False
    """A mirror may hold a later compilation under this name, so only the publisher's copy is checked."""

    @property
    def name(self) -> str:
        return unquote(urlsplit(self.url).path.rpartition("/")[2])


@dataclass(frozen=True)
class PackEntry:
    name: str
    title: str
    url: str
    """The page that answers cite."""
    terms: str
    fetched: Fetched
    megabytes: int
    """Roughly how much is downloaded."""
    reader: str
    """The module of `readers` that knows the layout."""
    clades: tuple[str, ...]
    """The groups that hold all its species."""
    files: tuple[PublishedFile, ...]
    edition: str = ""
    """Empty where the reader finds it in the files."""
    backbone: bool = False
    """The pack is a taxonomy of its clades, with synonyms. The other packs' names are linked through it."""
    maps: str = ""
    """The address of the folder that has a map for each species."""
    map_checksums: Mapping[str, str] = field(default_factory=dict)

    def map_file(self, name: str) -> PublishedFile:
        return PublishedFile(self.maps + name, self.map_checksums.get(name, ""))


def _entry(name: str, fetched: str, clades: list[str], files: list[dict[str, Any]], **rest: Any) -> PackEntry:
    published = tuple(PublishedFile(**file) for file in files)
    return PackEntry(name, fetched=Fetched(fetched), clades=tuple(clades), files=published, **rest)


CATALOGUE = {
    name: _entry(name, **keys)
    for name, keys in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}
