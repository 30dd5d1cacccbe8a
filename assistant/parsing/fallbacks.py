"""What the offline reader leaves open: names that only GBIF knows, and messages that need a model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from assistant.claims import Claim, Kind
from assistant.wording import SAY
from measures.llm.models import LanguageModel
from retrieval.errors import UnusableInputError
from retrieval.normalization import fold
from retrieval.resolution import Found, Unresolved
from retrieval.sources.http import ServiceDownError
from retrieval.sources.registry import Sources
from retrieval.taxa.taxonomy import UNLISTED

LONGEST_NAME, RESTATED_TOKENS = 100, 40
RESTATING = (
    "Rewrite this message as one plain English question about an animal, plant or fungus. Keep its meaning "
    "and its names. If it is not about one, reply only “none”.\n\nMessage: {message}"
)


def _unknown_name(claim: Claim) -> str:
    name = claim.taxon_name or claim.loose_name
    if isinstance(name, Unresolved):
        return name.text if fold(name.text) and not name.ambiguous and len(name.text) <= LONGEST_NAME else ""
    if name and name.narrower:
        return name.narrower
    taxon = claim.taxon
    return taxon.name if taxon and taxon.id == UNLISTED and not taxon.namesake else ""


def with_gbif_names(claims: Sequence[Claim], sources: Sources, began: float | None = None) -> list[Claim]:
    if "gbif" not in sources.services:
        return list(claims)
    found = sources.names(filter(None, map(_unknown_name, claims)), began)

    def renamed(claim: Claim) -> Claim:
        name = found.get(_unknown_name(claim))
        if isinstance(name, Unresolved) and not claim.taxon:
            return replace(claim, taxon_name=name, loose_name=None)
        if not isinstance(name, Found) or (claim.taxon and claim.taxon.name == name.value.name):
            return claim
        question = claim.question and replace(claim.question, subjects=(name.value,), suggestions=())
        return replace(claim, taxon_name=name, loose_name=None, question=question)

    return list(map(renamed, claims))


def is_unread(claims: Sequence[Claim]) -> bool:
    """Nothing was made of the message, and it was no greeting or request for unsafe advice."""
    return all(c.kind is Kind.OFF_TOPIC and c.refusal in ("", SAY["refusals"]["language"]) for c in claims)


def restated(message: str, model: LanguageModel, read: Callable[[str], list[Claim]]) -> list[Claim]:
    """The model only rewords. The usual reader decides what that asks, and each card shows the rewording."""
    with suppress(ServiceDownError, UnusableInputError):
        (reply,) = model.write(RESTATING.format(message=message), 0, 0, 0, RESTATED_TOKENS)
        claims = read(reply.text) if reply.text.endswith("?") else []
        note = SAY["outside"]["restated"].format(question=reply.text)
        return [
            replace(claim, taxon_name=Found(name.value, f"{note} {name.note or ''}".strip()))
            for claim in claims
            if isinstance(name := claim.taxon_name, Found)
        ]
    return []
