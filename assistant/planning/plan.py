"""A claim as the single claims that it is made of."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from assistant.assessment import Assessment
from assistant.claims import Claim, OccurrenceClaim
from retrieval.places.gazetteer import Place
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

Assess = Callable[[Sequence[Claim]], list[Assessment]]
"""The agent's `assess`, for a plan that depends on how some claims turn out."""


@dataclass(frozen=True)
class Plan:
    """A single claim has no `parts`. Any other's assessment is what `combine` makes of theirs."""

    claim: Claim
    parts: Sequence[Plan] = ()
    combine: Callable[[list[Assessment]], Assessment] | None = None

    @classmethod
    def settled(cls, assessment: Assessment) -> Plan:
        """A plan that has nothing left to assess."""
        return cls(assessment.claim, combine=lambda _: assessment)

    def single_claims(self) -> Iterator[Claim]:
        if self.combine is None:
            yield self.claim
        for part in self.parts:
            yield from part.single_claims()

    def assemble(self, assessed: Mapping[Claim, Assessment]) -> Assessment:
        """The assessment of the plan's claim, from those of its single claims."""
        if self.combine is None:
            return assessed[self.claim]
        return self.combine([part.assemble(assessed) for part in self.parts])


def cell(taxon: Taxon, place: Place) -> OccurrenceClaim:
    """One pair of a map or a list."""
    return OccurrenceClaim(Found(taxon), Found(place), on_grid=True)


def cautions_of(parts: Iterable[Assessment]) -> tuple[Text, ...]:
    return tuple(dict.fromkeys(caution for part in parts for caution in part.cautions))
