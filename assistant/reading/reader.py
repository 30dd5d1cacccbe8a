"""From a message, and what was said before it, to claims."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from assistant.claims import Claim, Kind, PlaceName, TaxonName
from assistant.reading.clauses import Clause, read_clauses
from assistant.reading.english import GRAMMAR, WORDS
from assistant.reading.message import Slot
from assistant.reading.replies import settle
from assistant.wording import SAY
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.resolution import Found, Unresolved
from retrieval.text import fold

LONGEST_MESSAGE = 1000
MOST_CLAIMS = 12
NO_TAXON, NO_PLACE = (Unresolved("", SAY["questions"][key]) for key in ("taxon", "place"))


@dataclass(frozen=True)
class Context:
    """What a follow-up may lean on: the last claims that named anything."""

    claims: tuple[Claim, ...] = ()

    @property
    def taxa(self) -> list[TaxonName]:
        return list(
            dict.fromkeys(c.taxon_name for c in self.claims if c.taxon_name and c.taxon_name != NO_TAXON)
        )

    @property
    def places(self) -> list[PlaceName]:
        return list(
            dict.fromkeys(c.place_name for c in self.claims if c.place_name and c.place_name != NO_PLACE)
        )

    def after(self, claims: Sequence[Claim]) -> Context:
        named = tuple(claim for claim in claims if claim.taxon_name or claim.place_name)
        return Context(named) if named else self


def checked_message(message: str) -> str:
    if len(message) > LONGEST_MESSAGE:
        raise UnusableInputError(SAY["refusals"]["long"].format(length=len(message), limit=LONGEST_MESSAGE))
    message = unicodedata.normalize("NFC", message.encode(errors="replace").decode()).strip()
    if not message:
        raise UnusableInputError(SAY["refusals"]["empty"])
    return message


def read(message: str, context: Context, library: Library) -> list[Claim]:
    """At least one claim. An empty or overlong message, or one that asks too much, is refused."""
    message = checked_message(message)
    if settled := settle(message, context.claims, library):
        return settled
    if _is_spanish(message):
        return [Claim(Kind.OFF_TOPIC, refusal=SAY["refusals"]["language"])]
    claims: list[Claim] = []
    clauses = read_clauses(message, library)
    for position, clause in enumerate(clauses):
        if _sets_the_scene(clause) and any(later.spots for later in clauses[position + 1 :]):
            taxon, place = (next(iter(clause.names(slot)), None) for slot in Slot)
            context = context.after([Claim(Kind.OCCURRENCE, taxon, place)])
        else:
            found = _claims(clause, context)
            claims += found
            context = context.after(found)
    claims = list(dict.fromkeys(claims))
    if len(claims) > MOST_CLAIMS:
        raise UnusableInputError(SAY["refusals"]["many"].format(count=len(claims), limit=MOST_CLAIMS))
    return claims or [Claim(Kind.OFF_TOPIC)]


def _is_spanish(message: str) -> bool:
    words = fold(message).split()
    spanish, english = (sum(word in listed for word in words) for listed in (WORDS["spanish"], GRAMMAR))
    return "¿" in message or spanish > max(1, english)


def _sets_the_scene(clause: Clause) -> bool:
    """As the first sentence does in "I live in Ohio. Are there bears?"."""
    return not all(clause.names(slot) for slot in Slot) and not clause.says("question")


def _kind(clause: Clause, context: Context) -> Kind:
    taxa, places, refers = clause.names(Slot.TAXON), clause.names(Slot.PLACE), clause.has("pronouns")
    if clause.says("elsewhere") and not places:
        return Kind.OFF_TOPIC
    if clause.says("brief") and clause.spots:
        return Kind.BRIEF
    if clause.says("list") and places:
        return Kind.LIST
    about_life = taxa or clause.says("nature") or (context.taxa and (refers or clause.has("ordinary")))
    if clause.says("range") or (clause.says("range_alone") and not places):
        return Kind.RANGE if about_life else Kind.OFF_TOPIC
    if not clause.says("open"):
        if places:
            asked = taxa or context.taxa or refers or clause.has("presence")
            return Kind.OCCURRENCE if asked else Kind.OFF_TOPIC
        only_names = not clause.has("presence") and bool(context.places)
        if (
            (taxa or refers)
            and clause.is_plain
            and (clause.has("living") or clause.has("here") or (taxa and only_names))
        ):
            return Kind.OCCURRENCE
    return Kind.OPEN if about_life and (taxa or clause.says("question")) else Kind.OFF_TOPIC


def _claims(clause: Clause, context: Context) -> list[Claim]:
    kind, taxa, places = _kind(clause, context), clause.names(Slot.TAXON), clause.names(Slot.PLACE)
    if kind is Kind.OFF_TOPIC:
        return []
    if kind is not Kind.OCCURRENCE:
        taxa = taxa or ([] if clause.says("nature") and not clause.has("pronouns") else context.taxa)
        known = [
            name for name in taxa if isinstance(name, Found) or (name.ambiguous and kind is not Kind.OPEN)
        ]
        return [
            Claim(kind, next(iter(known), None), next(iter(places), None) if kind is not Kind.OPEN else None)
        ]

    follows = not (taxa and places) and not clause.has("presence")
    native = clause.says("native") or (follows and any(claim.native_only for claim in context.claims))
    # "Are there trees in Iceland?" and "do lions live in forests?" are not about what went before.
    if (set(clause.words) & WORDS["ordinary"]) - GRAMMAR and not clause.says("refers_back"):
        context = Context()
    pairs = clause.pairs() or [
        (taxon, place)
        for taxon in taxa or context.taxa or [NO_TAXON]
        for place in places or context.places or [NO_PLACE]
    ]
    claims = [Claim(kind, taxon, place, native, clause.says("negated")) for taxon, place in pairs]
    return list(map(_doubted, claims)) if clause.says_more_than_presence() else claims


def _doubted(claim: Claim) -> Claim:
    if not (claim.taxon and claim.place):
        return claim
    plain = f"Does {claim.taxon.name} live in {claim.place.name}?"
    return replace(claim, doubt=Unresolved("", SAY["questions"]["more"], (plain,)))
