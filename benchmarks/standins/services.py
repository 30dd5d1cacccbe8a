"""All the stand-ins at one address."""

from collections.abc import Iterable
from typing import Any

from benchmarks.standins import idigbio
from benchmarks.standins.gbif import Gbif
from benchmarks.standins.inaturalist import INaturalist
from benchmarks.standins.records import Lot, Records, lineage_of
from benchmarks.standins.server import Parameters, Raw, Server
from retrieval.places.gazetteer import Place
from retrieval.taxa.taxonomy import Taxon


class Services(Server):
    """GBIF and iDigBio hold the records given to `add`, and Wikipedia the `articles` and `redirects`."""

    def __init__(self, records: Iterable[tuple[Taxon, Place, int]] = (), delay: float = 0) -> None:
        super().__init__(delay)
        self.records, self.inaturalist = Records(), INaturalist()
        self.gbif, self.lineages = Gbif(self.records), self.records.lineages
        self.articles: dict[str, str] = {}
        self.redirects: dict[str, str] = {}
        for taxon, place, count in records:
            self.add(taxon, place, count)

    def add(self, taxon: Taxon, place: Place, count: int, year: int | None = None, label: str = "") -> None:
        """`label` is the name on the specimens, if it is not the bare name of the taxon."""
        self.records.add(taxon.name, Lot(label or taxon.name, lineage_of(taxon), place, count, year))

    @property
    def addresses(self) -> dict[str, Any]:
        return {f"{service}_url": self.url for service in ("gbif", "idigbio", "inaturalist", "wikipedia")}

    def reply(self, path: str, asked: Parameters) -> Any:
        one = {name: values[0] for name, values in asked.items()}
        if path.startswith(("/v1/places", "/v1/taxa", "/v1/observations")):
            return self.inaturalist.reply(path, one)
        if path.startswith(("/v2/summary", "/v2/search")):
            return idigbio.reply(self.records, path, one)
        if path.startswith(("/v2/species", "/v1/species", "/v1/occurrence", "/v1/geocode")):
            return self.gbif.reply(path, asked)
        return self._article(one["titles"]) if path == "/w/api.php" else Raw(404)

    def _article(self, asked: str) -> dict[str, Any]:
        title = self.redirects.get(asked, asked)
        followed = {"redirects": [{"from": asked, "to": title}]} if title != asked else {}
        if title not in self.articles:
            return {"query": followed | {"pages": {"-1": {"title": title, "missing": ""}}}}
        return {"query": followed | {"pages": {"1": {"title": title, "extract": self.articles[title]}}}}
