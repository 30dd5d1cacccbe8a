"""Whether a claim can go ahead as it is, needs a question back, or must be refused."""

from dataclasses import replace
from typing import Any

from assistant.claims import (
    BriefClaim,
    Claim,
    Clarification,
    FilteredClaim,
    OpenClaim,
    Refusal,
    SafetyReferral,
)
from retrieval.resolution import Found, Unresolved
from retrieval.text import Text

ALL_BUT_FOSSILS = 0.99
"""The share of a group's species that counts as all of its living ones, as NCBI lists a few fossils."""


def vetted(claim: Claim, doubt: Unresolved | None = None) -> Claim:
    """The claim itself, or the `Clarification` or `Refusal` that takes its place."""
    if not claim.unresolved and (why := _why_refused(claim)):
        return Refusal.of(claim, why)
    if claim.unresolved or doubt:
        return Clarification(claim.taxon_name, claim.place_name, pending=claim, doubt=doubt)
    return claim


def amended(claim: Claim, **changes: Any) -> Claim:
    """Change the fields of a claim's request, and vet it again. A doubt outlasts the settling of a name."""
    return vetted(
        replace(claim.request, **changes), claim.doubt if isinstance(claim, Clarification) else None
    )


def doubted(claim: Claim, words: tuple[str, ...]) -> Claim:
    """Say which words cannot be taken into account, and ask whether to go on. None is ever just dropped."""
    question = Text(f"questions.without.{claim.kind}", words=words) if words else Text("questions.more")
    return vetted(claim, Unresolved("", question, (str(_plain_request(claim)),)))


def _plain_request(claim: Claim) -> Text:
    """A message that asks for just this claim, or "yes" if it has filters or unsettled names."""
    place = Text("general.place", place=claim.place) if claim.place else None
    subject = claim.taxon.name if claim.taxon else claim.title if isinstance(claim, BriefClaim) else ""
    if isinstance(claim.taxon_name, Found) and claim.taxon_name.is_informal:
        subject = claim.taxon_name.written
    if claim.unresolved or (isinstance(claim, FilteredClaim) and claim.filters):
        return Text("requests.yes")
    if subject and place:
        return Text(f"requests.{claim.kind}", taxon=subject, place=place)
    return Text("requests.brief_on", topic=subject or place)  # Only a brief can do without one of them.


def _why_refused(claim: Claim) -> Text | None:
    name = claim.taxon_name
    if not isinstance(name, Found) or isinstance(claim, OpenClaim | SafetyReferral):
        return None
    # The only living members of "dinosaurs" are the birds, which that name leaves out.
    if name.apart and sum(taxon.species for taxon in name.apart) >= ALL_BUT_FOSSILS * name.value.species:
        others = tuple(taxon.common_name.lower() or taxon.name for taxon in name.apart)
        return Text("refusals.died_out", group=name.value, others=others)
    return None
