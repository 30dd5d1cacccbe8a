"""Cutting a message into clauses, each with its names picked out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from assistant.parsing.english import PATTERNS, PLAIN, WORDS
from assistant.parsing.message import Entity, Message, Slot, as_written, covered
from assistant.parsing.place_entities import PlaceTagger
from assistant.parsing.taxon_entities import TaxonTagger
from retrieval.library import Library
from retrieval.normalization import fold

IDLE = WORDS["function"] | WORDS["any_life"] | WORDS["generic"] | {"animal", "animals"}
"""Words that the screening model may mark along with a qualifier, as in "an invasive plant"."""


@dataclass(frozen=True)
class Clause:
    words: list[str]
    """In lower case without accents, and with TAXON or PLACE standing for each name."""
    entities: list[Entity]
    text: str
    asked: bool
    """The clause ends in a question mark."""
    to_confirm: bool = False
    """The clause is a statement that "is that true?" follows."""
    riddle: bool = False
    """The clause is a description that "what is it?" follows."""
    qualifiers: tuple[str, ...] = ()
    """Words such as "deadly" and "but not", which ask for more than where something lives today."""

    @property
    def is_question(self) -> bool:
        return self.asked or self.says("question")

    @property
    def beyond_presence(self) -> tuple[str, ...]:
        """The qualifiers that occurrence claims cannot meet. Two can meet "in Peru but not in Chile"."""
        several = len(self.entities) > 2
        return tuple(
            said for said in self.qualifiers if not (several and PATTERNS["exclusion"].fullmatch(said))
        )

    def says(self, pattern: str) -> bool:
        """Whether the clause matches the named pattern of english.toml."""
        return bool(PATTERNS[pattern].search(" ".join(self.words)))

    def without(self, pattern: re.Pattern[str], mark: str = "") -> Clause:
        """The clause with `mark` in place of the words that match, which are then no longer qualifiers.

        Names stay, as the entities stand for them in order.
        """
        taken: set[str] = set()

        def take(match: re.Match[str]) -> str:
            taken.update(match[0].split())
            return " ".join([mark, *(word for word in match[0].split() if word in Slot)])

        words = pattern.sub(take, " ".join(self.words)).split()
        left = []
        for qualifier in self.qualifiers:
            rest = [word for word in fold(qualifier).split() if word not in taken]
            if taken.isdisjoint(fold(qualifier).split()):
                left.append(qualifier)
            elif not IDLE.issuperset(rest):
                left.append(" ".join(rest))
        return replace(self, words=words, qualifiers=tuple(left))

    def has(self, word_list: str) -> bool:
        """Whether the clause has a word of the named list of english.toml."""
        return not WORDS[word_list].isdisjoint(self.words)

    def names(self, slot: Slot) -> list[Any]:
        return [entity.name for entity in self.entities if entity.slot is slot]

    @property
    def is_plain(self) -> bool:
        return not has_content_word(self.words)

    def subjects(self) -> list[Any]:
        """The taxa that an open question is about: the surest name, or all that "and" lists at the start."""
        entities = [entity for entity in self.entities if entity.slot is Slot.TAXON]
        text = " ".join(self.words)
        if self.says("which_member"):
            return []
        listed = PATTERNS["listed"].search(text)
        if listed and Slot.TAXON not in text[: listed.start()] and not self.says("comparison"):
            return [entity.name for entity in entities[: listed[0].count(Slot.TAXON)]]
        if not (best := max(entities, key=lambda entity: entity.salience, default=None)):
            return []
        # In "is a killer whale a dolphin?" and "are badgers related to weasels?" the order decides.
        return [entities[0].name if self.says("membership") or self.says("relation") else best.name]

    def pairs(self) -> list[tuple[Any, Any]]:
        """Pair each run of taxa with the places beside it, as in "emus in Peru and llamas in Bolivia"."""
        runs = [
            (slot, [entity.name for entity in entities])
            for slot, entities in groupby(self.entities, lambda s: s.slot)
        ]
        if len(runs) < 4 or len(runs) % 2:
            return []
        halves = [dict(runs[at : at + 2]) for at in range(0, len(runs), 2)]
        return [(taxon, place) for half in halves for taxon in half[Slot.TAXON] for place in half[Slot.PLACE]]

    def says_more_than_presence(self) -> bool:
        """Whether something else is said of the taxon: "do bears hibernate in Florida?"."""
        subjects = (Slot.TAXON,) if Slot.TAXON in self.words else ("it", "they")
        for at in (at for at, word in enumerate(self.words) if word in subjects):
            rest = self.words[at + 1 :]
            if has_content_word(rest[: rest.index(Slot.PLACE)] if Slot.PLACE in rest else rest[:2]):
                return True
        return False


def has_content_word(words: list[str]) -> bool:
    return any(word.islower() and word not in PLAIN for word in words)


def find_names(message: Message, library: Library) -> list[Entity]:
    """The taxa and places of a message. Longer names win, so "Canada goose" names no place."""
    taxa, places = TaxonTagger(message, library), PlaceTagger(message, library.places, library.english)
    chosen: list[Entity] = []
    for entity in sorted([*taxa.candidates(), *places.candidates()], key=lambda s: (-len(s.span), -s.fit)):
        if covered(chosen).isdisjoint(entity.span):
            chosen.append(entity)
    chosen.sort(key=lambda entity: entity.first)
    living, where = ([entity for entity in chosen if entity.slot is slot] for slot in Slot)
    where = places.completed(where, living)
    living = [entity for entity in living if not places.stands_for_a_place(entity, where)]
    living = taxa.completed([entity for entity in living if covered(where).isdisjoint(entity.span)], where)
    where = places.with_parks_placed([*where, *places.unknown(where, living)])
    living += taxa.unknown(living, where)
    return [*(replace(entity, salience=taxa.salience(entity)) for entity in living), *where]


def split_clauses(text: str, qualifiers: frozenset[int], library: Library) -> list[Clause]:
    message = Message(text, qualifiers)
    starting = {entity.first: entity for entity in _with_spellings(find_names(message, library), message)}
    breaks = [match.start() for match in PATTERNS["clause"].finditer(text)]
    clauses: list[Clause] = []
    words: list[str] = []
    entities: list[Entity] = []
    first = index = 0
    while index < len(message.words):
        if entity := starting.get(index):
            entities.append(entity)
        words.append(entity.slot if entity else message.words[index])
        index = entity.stop if entity else index + 1
        if index == len(message.words) or _ends_before(
            index, message, breaks, after_taxon=words[-1] == Slot.TAXON
        ):
            gap = message.gap(index) if index < len(message.words) else text[message.bounds[-1][1] :]
            written = message.written(first, index) + "".join(mark for mark in gap if mark in ")’'\"”")
            more = message.qualifiers(first, index, entities)
            clause = Clause(words, entities, written + "?" * ("?" in gap), "?" in gap, qualifiers=more)
            clauses = _with(clause, clauses)
            words, entities, first = [], [], index
    return clauses


def _with_spellings(entities: list[Entity], message: Message) -> Iterator[Entity]:
    """Add the user's own words. A group keeps its first spelling, so "an owl" and "owls" stay one name."""
    first_spellings: dict[object, str] = {}
    for entity in entities:
        written = message.written(entity.first, entity.stop)
        own_word = written if message.capitalised(entity.first) else written.lower()
        own_word = first_spellings.setdefault(entity.name, own_word)
        name = as_written(entity.name, own_word) if entity.slot is Slot.TAXON else entity.name
        yield replace(entity, name=name, written=written)


def _ends_before(index: int, message: Message, breaks: list[int], after_taxon: bool) -> bool:
    if not any(message.bounds[index - 1][1] <= at < message.bounds[index][0] for at in breaks):
        return False
    # The full stops of "Fagus sylvatica L. in Denmark" and "J. E. Gray" end no sentence.
    if message.words[index - 1] in WORDS["doubt_marks"]:
        return False
    abbreviated = message.gap(index) == ". " and message.starts_upper(index - 1)
    initial = len(message.words[index - 1]) == 1 and not after_taxon and message.words[index - 1] != "i"
    return not (abbreviated and (initial or (after_taxon and not message.starts_upper(index))))


def _with(clause: Clause, earlier: list[Clause]) -> list[Clause]:
    """Add a clause. A tag such as "is that true?" only turns what it follows into a question."""
    start = len(earlier)
    while start and not (earlier[start - 1].asked or earlier[start - 1].says("instruction")):
        start -= 1
    if start == len(earlier):
        return [*earlier, clause]
    if clause.says("tag"):
        return [*earlier[:-1], replace(earlier[-1], asked=True, to_confirm=True)]
    if clause.says("riddle"):
        parts = earlier[start:]
        words = [word for part in parts for word in part.words]
        entities = [entity for part in parts for entity in part.entities]
        text = ". ".join([*(part.text for part in parts), "What is it?"])
        return [*earlier[:start], Clause(words, entities, text, asked=True, riddle=True)]
    return [*earlier, clause]
