"""`Source`, the base class of every source of evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Literal

from retrieval.evidence import ChecklistEntry, Chunk, Counts, Origin, RangeDescription, Sightings
from retrieval.library import Library
from retrieval.places.gazetteer import Place
from retrieval.resolution import Found, Unresolved
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

FEW_TAXA = 12
"""The most taxa in one question. A list or a brief with more would flood a web service."""
NameMatch = Found[Taxon] | Unresolved | None
Method = Literal[
    "counts", "checklist", "coverage", "range_description", "documents", "sightings", "red_list", "look_up"
]


@dataclass(frozen=True)
class SourceContext:
    """What every source is opened with. `mirrors` holds addresses by source key."""

    library: Library
    data_dir: Path
    mirrors: Mapping[str, str]
    contact: str
    cached: bool
    pack_mirror: str | None = None
    """Where packs' maps are fetched from: a mirror, or "" for their publishers. With None they are not."""


class Source:
    """A source of evidence. A subclass sets `name`, and overrides the methods for what it knows.

    An empty result means "nothing to say", never "absent". A source on the web subclasses `http.Service`.
    """

    name: str | Text
    remote = False
    """A remote source is switched off by `--offline`."""
    trusted_checklists = False
    """Whether its checklists may support a "yes", being like those fitted on. Others only cast doubt."""
    most_taxa: float = inf
    most_pairs: float = inf
    """A map, list or brief with more taxa or pairs than these goes without this source."""

    def __init__(self, key: str, context: SourceContext) -> None:
        self.key, self.context = key, context

    def counts(self, taxon: Taxon, rank: str, places: Sequence[Place | None]) -> Counts:
        """Records of the taxon's group at `rank` (or `ITSELF`, or `ALL_LIFE`), by place. None is the world.

        A place is left out if the source does not know it or the taxon, as that is not a count of zero.
        A source that counts a place must count the world too. Its counts raise a confidence only if it also
        counts the rank "class", which shows how much recording is done in the place.
        """
        return {}

    def checklist(self, taxon: Taxon) -> list[ChecklistEntry]:
        """The places that the taxon is listed for, each with its status there."""
        return []

    def coverage(self, group: Taxon) -> float:
        """The share of a group's species that the checklist has, which limits what its silence can mean."""
        return 0

    def range_description(self, taxon: Taxon) -> RangeDescription | None:
        """Where the taxon lives, from a checklist that says so in prose."""
        return None

    def sightings(self, taxon: Taxon | None, place: str, within: Place | None) -> Sightings | None:
        """Observations of the taxon, or of all life, in a park or other place with this name."""
        return None

    def documents(self, taxon: Taxon) -> list[Chunk]:
        """The text about the taxon, in chunks."""
        return []

    def red_list(self, taxon: Taxon) -> tuple[str, Origin] | None:
        """The code of the taxon's Red List category, such as "EN"."""
        return None

    def look_up(self, name: str) -> NameMatch:
        """The taxon meant by a name that the bundled taxonomy lacks, or a question for the user."""
        return None

    def check(self) -> Text:
        """Try the source for `surefinch doctor`. Raises `UnusableInputError` or `ServiceDownError`."""
        return Text("sources.check.in_use")

    def describe(self) -> Text:
        """How the provenance of a report names the source."""
        return Text("sources.live" if self.remote else "sources.name", name=self.name)

    def offers(self, method: Method) -> bool:
        """Whether the method is worth calling, which by default it is if it was overridden."""
        return getattr(type(self), method) is not getattr(Source, method)
