"""What becomes of a claim when its clause says more than the claim can hold. No word is ever just dropped."""

from __future__ import annotations

from dataclasses import replace

from assistant.claims import Claim, Kind
from assistant.wording import SAY, listing, place_called
from retrieval.resolution import Found, Unresolved

QUESTIONS = SAY["questions"]


def plain_request(claim: Claim) -> str:
    """A message that asks for just this claim, or nothing if its names are not settled."""
    if claim.unresolved or not (claim.title or claim.taxon or claim.place):
        return ""
    subject = claim.title or (claim.taxon.name if claim.taxon else "")
    where = place_called(claim.place) if claim.place else ""
    if claim.asked is Kind.BRIEF:
        return f"Brief on {' in '.join(filter(None, (subject, where)))}"
    return (
        str(QUESTIONS["plain"][claim.asked].format(taxon=subject, place=where)) if subject and where else ""
    )


def doubted(claim: Claim, words: tuple[str, ...]) -> Claim:
    """Say which words cannot be taken into account, and ask whether to go on without them."""
    if claim.refusal:
        return claim
    quoted = listing([f"“{word}”" for word in words], joiner="or")
    question = QUESTIONS["without"][claim.asked].format(words=quoted) if words else QUESTIONS["more"]
    # A name may have to be settled first. The doubt outlasts that, and "yes" then settles it too.
    return replace(claim, doubt=Unresolved("", question, (plain_request(claim) or "Yes",)))


def living(claim: Claim) -> Claim:
    """Refuse a name such as "dinosaurs", whose only living members are those that it leaves out."""
    name = claim.taxon_name
    if claim.asked is Kind.OPEN or not (isinstance(name, Found) and name.apart):
        return claim
    if sum(taxon.species for taxon in name.apart) < 0.99 * name.value.species:  # NCBI lists a few fossils.
        return claim
    others = listing([taxon.common_name.lower() or taxon.name for taxon in name.apart])
    return replace(claim, refusal=SAY["refusals"]["died_out"].format(group=name.value.name, others=others))
