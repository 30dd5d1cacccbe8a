"""From a message, and what was said before it, to claims."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from assistant.claims import Claim, Kind, PlaceName, TaxonName
from assistant.reading.english import GRAMMAR, PATTERNS, PLAIN, WORDS
from assistant.reading.replies import settle
from assistant.reading.spotting import Spot, Spotter
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.resolution import Found, Unresolved
from retrieval.text import fold

LONGEST_MESSAGE = 1000
MOST_CLAIMS = 12
NO_TAXON = Unresolved("", "Which animal, plant or fungus do you mean?")
NO_PLACE = Unresolved("", "Which place do you mean? Try a country, state, province or US county.")
NOT_ENGLISH = "I can only read English so far. Try “Do jaguars live in Brazil?”"


@dataclass(frozen=True)
class Context:
    """What a follow-up may lean on: the claims of the last message that had any."""

    claims: tuple[Claim, ...] = ()

    @property
    def taxa(self) -> list[TaxonName]:
        return list(
            dict.fromkeys(
                claim.taxon_name for claim in self.claims if claim.taxon_name not in (None, NO_TAXON)
            )
        )  # type: ignore[misc]

    @property
    def places(self) -> list[PlaceName]:
        return list(
            dict.fromkeys(
                claim.place_name for claim in self.claims if claim.place_name not in (None, NO_PLACE)
            )
        )  # type: ignore[misc]

    def after(self, claims: Sequence[Claim]) -> Context:
        named = tuple(claim for claim in claims if claim.taxon_name or claim.place_name)
        return Context(named) if named else self


@dataclass(frozen=True)
class Clause:
    words: list[str]
    """Folded, with TAXON or PLACE standing for each name."""
    spots: list[Spot]

    def says(self, pattern: str) -> bool:
        return bool(PATTERNS[pattern].search(" ".join(self.words)))

    def names(self, role: str) -> list:
        return [spot.name for spot in self.spots if spot.role == role]


def checked_message(message: str) -> str:
    if len(message) > LONGEST_MESSAGE:
        raise UnusableInputError(
            f"That message has {len(message):,} characters; the limit is {LONGEST_MESSAGE:,}."
        )
    message = unicodedata.normalize("NFC", message.encode(errors="replace").decode()).strip()
    if not message:
        raise UnusableInputError("The message is empty. Try “Do sugar maples grow in Vermont?”")
    return message


def read(message: str, context: Context, library: Library) -> list[Claim]:
    """At least one claim. An empty or overlong message, or one that asks too much, is refused."""
    message = checked_message(message)
    if settled := settle(message, context.claims, library):
        return settled
    words = fold(message).split()
    if "¿" in message or sum(word in WORDS["spanish"] for word in words) > max(
        1, sum(word in GRAMMAR for word in words)
    ):
        return [Claim(Kind.OFF_TOPIC, refusal=NOT_ENGLISH)]

    claims: list[Claim] = []
    clauses = [clause for clause in _clauses(Spotter(message, library)) if clause.words]
    scene: list[Claim] = []
    for position, clause in enumerate(clauses):
        found = _claims(clause, context)
        complete = bool(clause.names("TAXON") and clause.names("PLACE"))
        # "I live in Ohio. Are there bears?" The first sentence only sets the scene.
        if (
            not complete
            and not _asks(clause)
            and (len(clauses) > position + 1 and any(c.spots for c in clauses[position + 1 :]))
        ):
            scene = [
                Claim(Kind.OCCURRENCE, *(next(iter(clause.names(role)), None) for role in ("TAXON", "PLACE")))
            ]
            context = context.after(scene)
            continue
        claims += found
        context = context.after(found)
    claims = list(dict.fromkeys(claims))
    if len(claims) > MOST_CLAIMS:
        raise UnusableInputError(
            f"That message asks {len(claims)} things; the limit is {MOST_CLAIMS}. Split it, or use “surefinch batch”."
        )
    return claims or [Claim(Kind.OFF_TOPIC)]


def _clauses(spotter: Spotter) -> Iterator[Clause]:
    spots = spotter.spots()
    starting = {spot.first: spot for spot in spots}
    breaks = [match.start() for match in PATTERNS["clause"].finditer(spotter.message.lower())]
    clause, index, seen = Clause([], []), 0, 0
    while index < len(spotter.tokens):
        token = spotter.tokens[index]
        if any(seen <= at < token.start for at in breaks):
            yield clause
            clause = Clause([], [])
        if spot := starting.get(index):
            clause.spots.append(spot)
        clause.words.append(spot.role if spot else token.word)
        index = spot.stop if spot else index + 1
        seen = spotter.tokens[index - 1].end + (
            spot is not None
            and spotter.message[spotter.tokens[index - 1].end :].startswith(". ")
            and spotter.message[spotter.tokens[index - 1].end + 2 :][:1].islower()
            and spotter.text(index - 1, index)[0].isupper()
        )
    yield clause


def _asks(clause: Clause) -> bool:
    opening = [word for word in clause.words if word not in ("and", "but", "also", "oh", "ok", "so")][:1]
    return bool(set(opening) & WORDS["asking"]) or clause.words[-1:] == ["PLACE"] == clause.words


def _kind(clause: Clause) -> Kind | None:
    """What the wording asks for, if it is anything but occurrence."""
    named = bool(clause.spots)
    if clause.says("elsewhere") and not clause.names("PLACE"):
        return Kind.OFF_TOPIC
    if clause.says("brief") and named:
        return Kind.BRIEF
    if clause.says("list") and clause.names("PLACE"):
        return Kind.LIST
    if clause.says("range") or (clause.says("range_alone") and not clause.names("PLACE")):
        return Kind.RANGE
    return Kind.OPEN if clause.says("open") else None


def _claims(clause: Clause, context: Context) -> list[Claim]:
    taxa, places, kind = clause.names("TAXON"), clause.names("PLACE"), _kind(clause)
    refers = bool(set(clause.words) & WORDS["pronouns"])
    strange = [word for word in clause.words if word.islower() and word not in PLAIN]
    if kind is Kind.OFF_TOPIC:
        return []
    if kind is None and not places:
        here = bool({"there", "here"} & set(clause.words)) and (refers or taxa)
        elliptical = (
            bool(taxa) and bool(context.places) and not strange and not set(clause.words) & WORDS["ordinary"]
        )
        if not (
            elliptical or (here and not strange) or (clause.says("native") and refers and context.places)
        ):
            wants_place = bool(taxa) and not strange and bool(set(clause.words) & WORDS["presence"])
            kind = None if wants_place else Kind.OPEN
            if not taxa and not (refers and _asks(clause)) and not clause.says("nature"):
                return []
    if kind is not None:
        leans = refers or (kind is Kind.OPEN and not places and bool(set(clause.words) & WORDS["ordinary"]))
        taxa = taxa or (context.taxa if leans else [])
        if not taxa and kind in (Kind.OPEN, Kind.RANGE) and not clause.says("nature"):
            return []
        place = next(iter(places), None) if kind is not Kind.OPEN else None
        if kind is Kind.OPEN:  # One question, and not one that these names must be settled for.
            taxa = [name for name in taxa if isinstance(name, Found)][:1]
        return [Claim(kind, taxon, place) for taxon in taxa or [None]]

    if not taxa and not context.taxa and not refers and not set(clause.words) & WORDS["presence"]:
        return []
    follows = not (taxa and places) and not set(clause.words) & WORDS["presence"]
    native = clause.says("native") or (follows and any(claim.native_only for claim in context.claims))
    claim = Claim(Kind.OCCURRENCE, native_only=native, negated=clause.says("negated"))
    pairs = _pairs(clause) or [
        (taxon, place)
        for taxon in taxa or context.taxa or [NO_TAXON]
        for place in places or context.places or [NO_PLACE]
    ]
    claims = [replace(claim, taxon_name=taxon, place_name=place) for taxon, place in pairs]
    return [_doubted(claim) for claim in claims] if _says_more(clause) else claims


def _pairs(clause: Clause) -> list[tuple[TaxonName, PlaceName]]:
    """ "Emus in Peru and llamas in Bolivia" pairs each run of taxa with the run of places beside it."""
    runs = [
        (role, [spot.name for spot in spots]) for role, spots in groupby(clause.spots, lambda spot: spot.role)
    ]
    if len(runs) < 4 or len(runs) % 2:
        return []
    halves = [dict(runs[at : at + 2]) for at in range(0, len(runs), 2)]
    return [(taxon, place) for half in halves for taxon in half["TAXON"] for place in half["PLACE"]]


def _says_more(clause: Clause) -> bool:
    """Whether something other than presence is said of the taxon: "do bears hibernate in Florida?"."""
    for at, word in enumerate(clause.words):
        if word == "TAXON" or (word in ("it", "they") and "TAXON" not in clause.words):
            rest = clause.words[at + 1 :]
            said = rest[: rest.index("PLACE")] if "PLACE" in rest else rest[:1]
            if any(word.islower() and word not in PLAIN and word not in WORDS["directions"] for word in said):
                return True
    return False


def _doubted(claim: Claim) -> Claim:
    if not (claim.taxon and claim.place):
        return claim
    plain = f"Does {claim.taxon.name} live in {claim.place.name}?"
    question = (
        "I can only check whether something lives in a place, and you may be asking more. Shall I check that?"
    )
    return replace(claim, doubt=Unresolved("", question, (plain,)))
