"""The settings that every interface shares."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

from retrieval.errors import UnusableInputError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_THRESHOLD = 0.8
EVEN = 0.5
SERVICES = ("gbif", "idigbio", "wikipedia")
SOURCES = (*SERVICES, "imports")


def checked_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise UnusableInputError(f"The threshold must be from 0 to 1, as in 0.8 for 80%, not {threshold:g}.")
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
    """The `SOURCES` that are switched off."""
    gbif_url: str = ""
    idigbio_url: str = ""
    wikipedia_url: str = ""
    """Mirrors, in place of the public services."""
    contact: str = ""
    """Who runs this, for the User-Agent that the services see."""
    data_dir: Path = field(default_factory=lambda: user_data_path("surefinch", appauthor=False))

    def __post_init__(self) -> None:
        checked_threshold(self.threshold)
        checked_threshold(self.min_threshold)
        if not 0 < self.prior < 1:
            raise UnusableInputError(f"The prior must be above 0 and below 1, not {self.prior:g}.")
        if unknown := [name for name in self.without if name not in SOURCES]:
            raise UnusableInputError(f"There is no source “{unknown[0]}”. Choose from {', '.join(SOURCES)}.")
        for name in ("base_url", "gbif_url", "idigbio_url", "wikipedia_url"):
            option, address = f"--{name.replace('_', '-')}", getattr(self, name)
            if "@" in address:
                raise UnusableInputError(f"{option} must hold no password. A key goes in SUREFINCH_API_KEY.")
            if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/\S*)?|", address):
                raise UnusableInputError(f"{option} must begin with http:// or https://, and name a host.")

    @property
    def switched_off(self) -> set[str]:
        return {*self.without, *(SERVICES if self.offline else ())}

    @property
    def model_id(self) -> str:
        """Two servers may have different models of one name."""
        server = urlsplit(self.base_url).netloc
        return f"{self.model}@{server}" if server and self.model.startswith("openai:") else self.model

    def allowed(self, threshold: float | None = None) -> float:
        """The threshold asked for, or else the default, raised to the operator's minimum."""
        return max(checked_threshold(self.threshold if threshold is None else threshold), self.min_threshold)
