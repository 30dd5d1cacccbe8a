"""From a message, and what was said before it, to claims."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from assistant.claims import Claim, Kind, PlaceName, TaxonName
from assistant.planning import MOST_MEMBERS, is_listable
from assistant.reading.clauses import Clause, read_clauses
from assistant.reading.english import GRAMMAR, WORDS
from assistant.reading.message import Slot
from assistant.reading.questions import about, question, readings
from assistant.reading.replies import settle
from assistant.wording import SAY, listing
from measures.answers import care
from measures.answers.question import Question
from retrieval.documents.passages import subject_of
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.resolution import Found, Unresolved
from retrieval.text import fold

LONGEST_MESSAGE = 1000
MOST_CLAIMS, REMEMBERED_TURNS = 12, 20
NO_TAXON, NO_PLACE = (Unresolved("", SAY["questions"][key]) for key in ("taxon", "place"))


@dataclass(frozen=True)
class Context:
    """What a follow-up may lean on: the last claims that asked about anything."""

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
        named = tuple(claim for claim in claims if claim.taxon_name or claim.place_name or claim.question)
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
    clauses = [c for c in read_clauses(message, library) if c.spots or not c.says("instruction")]
    lead_in = ""
    for position, clause in enumerate(clauses):
        if _sets_the_scene(clause, clauses[position + 1 :]):
            taxon, place = next(iter(clause.subjects()), None), next(iter(clause.names(Slot.PLACE)), None)
            context = context.after([Claim(Kind.OCCURRENCE, taxon, place)])
            lead_in = f"{clause.text}. " if taxon and not clause.says("instruction") else ""
        else:
            found = _claims(clause, context, lead_in, library)
            claims += found
            context, lead_in = context.after(found), ""
    claims = list(dict.fromkeys(claims))
    if len(claims) > MOST_CLAIMS:
        raise UnusableInputError(SAY["refusals"]["many"].format(count=len(claims), limit=MOST_CLAIMS))
    courtesy = next((key for key in ("greeting", "thanks") if any(c.says(key) for c in clauses)), "")
    return claims or [Claim(Kind.OFF_TOPIC, refusal=SAY["courtesies"].get(courtesy, ""))]


def context_after(history: Sequence[str], library: Library) -> Context:
    context = Context()
    for earlier in history[-REMEMBERED_TURNS:]:
        with suppress(UnusableInputError):
            context = context.after(read(earlier, context, library))
    return context


def _is_spanish(message: str) -> bool:
    words = fold(message).split()
    spanish, english = (sum(word in listed for word in words) for listed in (WORDS["spanish"], GRAMMAR))
    return "¿" in message or spanish > max(1, english)


def _sets_the_scene(clause: Clause, later: Sequence[Clause]) -> bool:
    """As in "I live in Ohio. Are there bears?", and in "The okapi lives in Congo. What does it eat?"."""
    if clause.says("question") or clause.to_confirm or clause.riddle or care.expert_needed(clause.text):
        return False
    if not all(clause.names(slot) for slot in Slot) and any(other.spots for other in later):
        return not (clause.asked and clause.says("open"))
    following = next((other for other in later if other.asked or other.says("question")), None)
    return not clause.asked and following is not None and (following.says("open") or following.to_confirm)


def _kind(clause: Clause, context: Context) -> Kind:
    taxa, places, refers = clause.names(Slot.TAXON), clause.names(Slot.PLACE), clause.has("pronouns")
    if clause.says("elsewhere") and not (places and taxa and clause.has("presence")):
        return Kind.OFF_TOPIC
    if clause.riddle:
        return Kind.OPEN if taxa or clause.says("nature") else Kind.OFF_TOPIC
    if clause.says("brief") and (clause.spots or (context.taxa and refers)):
        return Kind.BRIEF
    if (clause.says("list") and (places or clause.says("to_list"))) or (
        clause.says("which_ones") and context.places
    ):
        return Kind.LIST
    about_life = taxa or clause.says("nature") or (context.taxa and (refers or clause.has("ordinary")))
    if clause.says("range") or (clause.says("range_alone") and not places):
        if taxa or (context.taxa and not clause.says("nature")) or clause.says("about_it"):
            return Kind.RANGE
        return Kind.OPEN if about_life else Kind.OFF_TOPIC
    if not clause.says("open") or clause.says("native_or_not"):
        if places:
            asked = taxa or context.taxa or refers or clause.has("presence")
            return Kind.OCCURRENCE if asked else Kind.OFF_TOPIC
        only_names = not clause.has("presence") and bool(context.places)
        if (
            (taxa or refers)
            and clause.is_plain
            and not (clause.says("habitat") or clause.says("membership"))
            and (clause.has("living") or clause.has("here") or (taxa and only_names))
        ):
            return Kind.OCCURRENCE
    asks = clause.asked or clause.says("question") or clause.says("nature")
    return Kind.OPEN if (about_life and (taxa or asks)) or clause.says("about_it") else Kind.OFF_TOPIC


def _claims(clause: Clause, context: Context, lead_in: str, library: Library) -> list[Claim]:
    kind = _kind(clause, context)
    if "it" in clause.words and len(context.taxa) > 1:  # Of several, "it" is the last.
        context = Context(
            tuple(c for c in context.claims if context.taxa[-1] in (c.taxon_name, c.loose_name))
        )
    if (risk := care.expert_needed(clause.text)) and not clause.says("elsewhere"):
        known = [name for name in clause.subjects() or context.taxa if isinstance(name, Found)]
        return [Claim(Kind.OPEN, next(iter(known), None), refusal=SAY["experts"][risk])]
    if (earlier := context.open_claim) and earlier.question and clause.says("what_about"):
        asked = earlier.question
        return [_open(earlier.asked, n, None, about(asked, n, library), library) for n in clause.subjects()]
    if kind in (Kind.LIST, Kind.BRIEF):
        return _collections(kind, clause, context)
    if kind is Kind.OCCURRENCE:
        return _occurrences(clause, context)
    if kind is Kind.OFF_TOPIC or clause.says("instruction"):
        return []

    taxa = clause.subjects() if kind is Kind.OPEN else clause.subjects() or clause.names(Slot.TAXON)[:1]
    borrows = not (clause.names(Slot.TAXON) or clause.riddle)
    if borrows and (clause.has("pronouns") or not clause.says("nature")):
        taxa = context.taxa or ([NO_TAXON] if clause.says("about_it") else [])
    place = next(iter(clause.names(Slot.PLACE)), None) if kind is not Kind.OPEN else None
    return [
        _open(kind, name, place, question(clause, name, lead_in * borrows, library), library)
        for name in taxa or [None]
    ]


def _open(
    kind: Kind, name: TaxonName | None, place: PlaceName | None, asked: Question, library: Library
) -> Claim:
    """An unknown or loose name is still looked for in the pages. One with unrelated meanings is asked about."""
    claim = Claim(kind, name, place, question=asked)
    if not isinstance(name, Unresolved) or name == NO_TAXON:
        return claim
    unclear = name.ambiguous and not (kind is Kind.OPEN and readings(name, library))
    unclear |= kind is Kind.RANGE  # A map needs one taxon.
    return claim if unclear else replace(claim, taxon_name=None, loose_name=name)


def _collections(kind: Kind, clause: Clause, context: Context) -> list[Claim]:
    """Lists, or a brief. Several taxa make one brief, as a table of them would."""
    taxa, places = clause.names(Slot.TAXON), clause.names(Slot.PLACE)
    if not clause.spots or (not taxa and clause.has("pronouns")):
        taxa, places = context.taxa, places or (context.places if kind is Kind.LIST else [])
    if kind is Kind.BRIEF:
        rows = [Claim(Kind.OCCURRENCE, taxon, place) for taxon in taxa for place in places or [None]]
        if len(rows) < 2 or any(row.unresolved for row in rows):
            first = next(
                (row for row in rows if row.unresolved), rows[0] if rows else Claim(kind, None, places[0])
            )
            return [replace(first, asked=kind)]
        title = listing([subject_of(row.taxon) for row in rows if row.taxon], others="other species")
        return [Claim(kind, None, places[0] if len(places) == 1 else None, title=title, rows=tuple(rows))]
    return [
        _listable(Claim(kind, taxon, place, clause.says("native")))
        for taxon in taxa or [Unresolved("", SAY["lists"]["which"], tuple(SAY["lists"]["examples"]))]
        for place in places or context.places or [NO_PLACE]
    ]


def _listable(claim: Claim) -> Claim:
    if claim.taxon is None or is_listable(claim.taxon):
        return claim
    facts = {"group": claim.taxon.name, "count": claim.taxon.species, "limit": MOST_MEMBERS}
    return replace(claim, refusal=SAY["lists"]["too_large"].format(**facts))


def _occurrences(clause: Clause, context: Context) -> list[Claim]:
    taxa, places = clause.names(Slot.TAXON), clause.names(Slot.PLACE)
    if clause.says("guess"):  # "Could the bird that I saw in Ohio be a tanager?" asks only about tanagers.
        taxa = taxa[-1:]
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
    claims = [Claim(Kind.OCCURRENCE, taxon, place, native, clause.says("negated")) for taxon, place in pairs]
    return list(map(_doubted, claims)) if clause.says_more_than_presence() else claims


def _doubted(claim: Claim) -> Claim:
    if not (claim.taxon and claim.place):
        return claim
    plain = f"Does {claim.taxon.name} live in {claim.place.name}?"
    return replace(claim, doubt=Unresolved("", SAY["questions"]["more"], (plain,)))
