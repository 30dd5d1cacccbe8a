"""Second tries for what the parser cannot settle offline: unknown names, and messages that need a model."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from assistant.claims import Claim, OpenClaim, Refusal, open_question
from assistant.parsing.parser import NOT_ENGLISH, OFF_TOPIC
from assistant.parsing.vetting import amended
from measures.llm.models import LanguageModel
from retrieval.errors import UnusableInputError
from retrieval.normalization import fold
from retrieval.resolution import Found, Unresolved
from retrieval.sources.http import ServiceDownError
from retrieval.sources.registry import Sources
from retrieval.taxa.taxonomy import UNLISTED
from retrieval.text import Text, joined

LONGEST_NAME, RESTATED_TOKENS = 100, 40
RESTATING = (
    "Rewrite this message as one plain English question about an animal, plant or fungus. Keep its meaning "
    "and its names. If it is not about one, reply only “none”.\n\nMessage: {message}"
)


def _unknown_name(claim: Claim) -> str:
    """The claim's taxon as it was written, if the offline taxonomy lacks it."""
    name = claim.taxon_name
    if isinstance(name, Unresolved):
        return name.text if fold(name.text) and not name.ambiguous and len(name.text) <= LONGEST_NAME else ""
    if name and name.narrower:
        return name.narrower
    taxon = claim.taxon
    return taxon.name if taxon and taxon.id == UNLISTED and not taxon.namesake else ""


def with_looked_up_names(
    claims: Sequence[Claim], sources: Sources, began: float | None = None
) -> list[Claim]:
    """The claims, with any unknown names that a source such as GBIF can resolve."""
    found = sources.names(filter(None, map(_unknown_name, claims)), began)

    def renamed(claim: Claim) -> Claim:
        name = found.get(_unknown_name(claim))
        changes: dict[str, object] = {"is_loose": False} if isinstance(claim, OpenClaim) else {}
        if isinstance(name, Unresolved) and not claim.taxon:
            return amended(claim, taxon_name=name, **changes)
        if not isinstance(name, Found) or (claim.taxon and claim.taxon.name == name.value.name):
            return claim
        if question := open_question(claim):
            changes["question"] = replace(question, subjects=(name.value,), suggestions=())
        return amended(claim, taxon_name=name, **changes)

    return list(map(renamed, claims) if found else claims)


def is_unparsed(claims: Sequence[Claim]) -> bool:
    """Whether nothing was made of a message, not even a greeting."""
    return all(isinstance(claim, Refusal) and claim.why in (OFF_TOPIC, NOT_ENGLISH) for claim in claims)


def restated(message: str, model: LanguageModel, parse: Callable[[str], list[Claim]]) -> list[Claim]:
    """Have the model reword a message. The parser decides what that asks, and each card shows it."""
    with suppress(ServiceDownError, UnusableInputError):
        (reply,) = model.write(RESTATING.format(message=message), 0, 0, 0, RESTATED_TOKENS)
        claims = parse(reply.text) if reply.text.endswith("?") else []
        note = Text("read_as.restated", question=reply.text)
        return [
            amended(claim, taxon_name=replace(name, note=joined(note, name.note)))
            for claim in claims
            if isinstance(name := claim.taxon_name, Found)
        ]
    return []
