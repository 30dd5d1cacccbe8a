"""The earlier claims of a conversation, which a follow-up such as "and in Peru?" leans on."""

from collections.abc import Sequence
from dataclasses import dataclass

from assistant.claims import Claim, PlaceName, SafetyReferral, TaxonName, open_question
from measures.screening.screening import Concern
from retrieval.resolution import Unresolved
from retrieval.text import Text

NO_TAXON, NO_PLACE = Unresolved("", Text("questions.taxon")), Unresolved("", Text("questions.place"))


@dataclass(frozen=True)
class Context:
    """The claims of the last message or clause that asked about anything."""

    claims: tuple[Claim, ...] = ()

    @property
    def taxa(self) -> list[TaxonName]:
        names = (claim.taxon_name for claim in self.claims)
        return list(dict.fromkeys(name for name in names if name and name != NO_TAXON))

    @property
    def places(self) -> list[PlaceName]:
        names = (claim.place_name for claim in self.claims)
        return list(dict.fromkeys(name for name in names if name and name != NO_PLACE))

    @property
    def concern(self) -> Concern | None:
        """What the last claim got safety advice for, if it did."""
        last = self.claims[-1] if self.claims else None
        return last.concern if isinstance(last, SafetyReferral) else None

    def after(self, claims: Sequence[Claim]) -> Context:
        """The context once `claims` have been asked. Small talk leaves it as it was."""
        named = tuple(
            claim
            for claim in claims
            if claim.taxon_name
            or claim.place_name
            or open_question(claim)
            or isinstance(claim, SafetyReferral)
        )
        return Context(named) if named else self
