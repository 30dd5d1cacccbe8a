"""What a follow-up may lean on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from assistant.claims import Claim, PlaceName, TaxonName
from assistant.wording import SAY
from retrieval.resolution import Unresolved

NO_TAXON, NO_PLACE = (Unresolved("", SAY["questions"][key]) for key in ("taxon", "place"))


@dataclass(frozen=True)
class Context:
    """The last claims that asked about anything."""

    claims: tuple[Claim, ...] = ()

    @property
    def taxa(self) -> list[TaxonName]:
        names = (claim.taxon_name or claim.loose_name for claim in self.claims)
        return list(dict.fromkeys(name for name in names if name and name != NO_TAXON))

    @property
    def places(self) -> list[PlaceName]:
        return list(
            dict.fromkeys(c.place_name for c in self.claims if c.place_name and c.place_name != NO_PLACE)
        )

    @property
    def open_claim(self) -> Claim | None:
        """The last claim, if it is one that could be asked again of another taxon."""
        last = self.claims[-1] if self.claims else None
        return last if last and last.question and last.question.name else None

    def after(self, claims: Sequence[Claim]) -> Context:
        named = tuple(c for c in claims if c.taxon_name or c.place_name or c.question or c.concern)
        return Context(named) if named else self
