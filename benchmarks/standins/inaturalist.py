"""The stand-in for iNaturalist, whose searches are loose, and whose counts include unconfirmed records."""

from collections import Counter
from typing import Any

from retrieval.sources.inaturalist import KINGDOMS
from retrieval.taxa.taxonomy import Taxon


class INaturalist:
    def __init__(self) -> None:
        self.places: list[dict[str, Any]] = []
        self.taxa: dict[int, dict[str, Any]] = {}
        self.synonyms: dict[str, str] = {}
        """The accepted name for each other one."""
        self._observations: list[tuple[int, int, int, str]] = []

    def add_place(
        self, display_name: str, lat: float, lon: float, admin_level: int | None = None, area: float = 0.5
    ) -> int:
        """Add a place such as "Yosemite National Park, US, CA", and return its id."""
        name = display_name.partition(",")[0].removesuffix(" County")
        place = {"id": len(self.places) + 1, "name": name, "display_name": display_name, "bbox_area": area}
        self.places.append(place | {"location": f"{lat},{lon}", "admin_level": admin_level})
        return len(self.places)

    def add_taxon(self, taxon: Taxon) -> int:
        """Add a taxon with its groups, and return its id."""
        lineage: list[int] = []
        for group in reversed(list(taxon.ancestry())):
            ids = {(row["name"], *row["ancestor_ids"][:-1]): number for number, row in self.taxa.items()}
            number = KINGDOMS.get(group.name) or ids.get((group.name, *lineage), 100_000 + len(self.taxa))
            lineage = [*lineage, number]
            row = {"id": number, "name": group.name, "rank": group.rank, "ancestor_ids": lineage}
            self.taxa[number] = row | ({"preferred_common_name": n} if (n := group.common_name) else {})
        return lineage[-1]

    def observe(self, taxon: Taxon, place_id: int, count: int, grade: str = "research") -> None:
        self._observations.append((self.add_taxon(taxon), place_id, count, grade))

    def reply(self, path: str, asked: dict[str, str]) -> dict[str, Any]:
        text = asked.get("q", "").lower()
        if path == "/v1/places/autocomplete":
            found = [p for p in self.places if all(w in p["display_name"].lower() for w in text.split())]
            found.sort(key=lambda place: (place["admin_level"] is None, place["admin_level"] or 0))
        elif path == "/v1/taxa":
            names = {row["name"]: row["name"] for row in self.taxa.values()} | self.synonyms
            terms = {accepted: name for name, accepted in names.items() if name.lower().startswith(text)}
            found = [r | {"matched_term": terms[r["name"]]} for r in self.taxa.values() if r["name"] in terms]
        else:
            found = [{"count": n, "taxon": self.taxa[number]} for number, n in self._counts(asked)]
        return {"total_results": len(found), "page": 1, "results": found[: int(asked.get("per_page", 10))]}

    def _counts(self, asked: dict[str, str]) -> list[tuple[int, int]]:
        """Observations of a subspecies are counted under its species."""
        counts = Counter[int]()
        for number, place_id, count, grade in self._observations:
            lineage = self.taxa[number]["ancestor_ids"]
            species = next((n for n in lineage if self.taxa[n]["rank"] == "species"), None)
            is_wanted = int(asked.get("taxon_id", number)) in lineage and str(place_id) == asked["place_id"]
            if is_wanted and asked.get("quality_grade", grade) == grade and (species or "hrank" not in asked):
                counts[species or number] += count
        return counts.most_common()
