"""The settings that every interface shares."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

from retrieval.errors import UnusableInputError
from retrieval.sources import NOTES, SOURCES
from retrieval.sources.packs.catalogue import CATALOGUE
from retrieval.text import Text

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_THRESHOLD = 0.8
ADDRESS = r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/\S*)?"
EVEN = 0.5
"""The prior of the pairs that the profiles were fitted on: as many present as absent."""


def checked_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise UnusableInputError(Text("settings.threshold", threshold=threshold))
    return threshold


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Settings:
    threshold: float = DEFAULT_THRESHOLD
    quick: bool = False
    """Use no language model."""
    model: str = DEFAULT_MODEL
    prior: float = EVEN
    """The share of the pairs asked about that are expected to be present."""
    min_threshold: float = 0
    """No request can go below this."""
    chroma: str = ""
    """The address of a Chroma server. With none, Chroma is embedded."""
    base_url: str = field(default="", repr=False)
    """The OpenAI-compatible server of a model named "openai:NAME"."""
    offline: bool = False
    without: tuple[str, ...] = ()
    """The keys of the `SOURCES`, and the names of the packs, that are switched off."""
    mirror: str = ""
    """A folder or an address to take the packs' files from, by file name. It works offline too."""
    manual_packs: bool = False
    """Fetch no pack, and none of a pack's maps, unless `surefinch packs` is told to."""
    gbif_url: str = ""
    idigbio_url: str = ""
    inaturalist_url: str = ""
    wikipedia_url: str = ""
    """Mirrors of the public services. A field `KEY_url` gives a source the option `--KEY-url`."""
    contact: str = ""
    """Who runs this, for the User-Agent that the services see."""
    data_dir: Path = field(default_factory=lambda: user_data_path("surefinch", appauthor=False))

    def __post_init__(self) -> None:
        checked_threshold(self.threshold)
        checked_threshold(self.min_threshold)
        if not 0 < self.prior < 1:
            raise UnusableInputError(Text("settings.prior", prior=self.prior))
        if unknown := [name for name in self.without if name not in (*SOURCES, *CATALOGUE, NOTES)]:
            raise UnusableInputError(Text("settings.source", name=unknown[0], sources=(*SOURCES, *CATALOGUE)))
        if "://" in self.mirror and not re.fullmatch(ADDRESS, self.mirror):
            key = "settings.password" if "@" in self.mirror else "settings.address"
            raise UnusableInputError(Text(key, option="--mirror"))
        for name in ("base", *SERVICES):
            option, address = f"--{name}-url", getattr(self, f"{name}_url")
            if "@" in address:
                raise UnusableInputError(Text("settings.password", option=option))
            if address and not re.fullmatch(ADDRESS, address):
                raise UnusableInputError(Text("settings.address", option=option))

    @property
    def model_id(self) -> str:
        """The model's name with its server's, as two servers may have different models of one name."""
        server = urlsplit(self.base_url).netloc
        return f"{self.model}@{server}" if server and self.model.startswith("openai:") else self.model

    @property
    def may_download(self) -> bool:
        """Whether the packs' files can be had, from their publishers or from a mirror."""
        return bool(self.mirror) or not self.offline

    @property
    def fetches_packs(self) -> bool:
        """Whether packs and their maps are fetched without being asked for."""
        return self.may_download and not self.manual_packs

    def allowed(self, threshold: float | None = None) -> float:
        """The threshold asked for, or else the default, raised to the operator's minimum."""
        return max(checked_threshold(self.threshold if threshold is None else threshold), self.min_threshold)


SERVICES = tuple(key for key in SOURCES if hasattr(Settings, f"{key}_url"))
"""The keys of the sources that can be given a mirror."""
