"""Finding the names of living things in a message."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from assistant.claims import TaxonName
from assistant.parsing.english import FILTERS, GRAMMAR, PLAIN, WORDS
from assistant.parsing.message import Entity, Message, Slot, covered
from retrieval.library import Library
from retrieval.resolution import Found
from retrieval.taxa.groups import INFORMAL_GROUPS
from retrieval.taxa.spelling import epithet_stem, inflections, why_not_the_species
from retrieval.taxa.taxonomy import UNLISTED
from retrieval.taxa.unlisted import LATIN_EPITHET

LONGEST_NAME = 6
SUPERLATIVE = re.compile(r"(?!.*(?:forest|west|crest|nest|harvest|breast|chest)$)\w{3,}est")
COMMON_NAME, GENUS = 4, 2
"""Values of `Entity.fit`."""
FAMILIAR_LEAD, FAMILIAR_SPECIES = 400, 50
AFTER_LATIN_NAME = re.compile(
    r"""(?: \s*\([A-Z][^()]{0,70}\)                         # (L.), or a hybrid's parents
          | \s+(?:&|ex|et\ al\.)(?=\s)
          | \s+[A-Z][\w-]{0,7}\.(?:\s?f\.)?(?=\s*[a-z&(])   # Berthel.
          | \s+[A-Z][\w'-]+(?=\s*&|,?\ \d{4}|\s+(?:in|occurs?|grows?|found|lives?|present|native|subsp|var)\b)
          | ,?\s+\d{4}\b
          | \s+(?:subsp|ssp|var)\.?\s+[a-z-]+
        )+""",
    re.VERBOSE,
)


def is_latin(entity: Entity, message: Message) -> bool:
    """Whether the name is written as a binomial."""
    genus, _, epithet = (entity.name.value.name if isinstance(entity.name, Found) else "").partition(" ")
    return bool(epithet) and genus.lower() in message.words[entity.first : entity.stop - 1]


def _is_a_filter(words: Sequence[str]) -> bool:
    """Whether some words narrow a list. Pages give "least concern" and "native tree" as names of species."""
    said = " ".join(words[:-1] if words[-1] in WORDS["generic"] else words)
    return any(pattern.fullmatch(said) for pattern in FILTERS.values())


@dataclass(frozen=True)
class TaxonTagger:
    message: Message
    library: Library

    def candidates(self) -> Iterator[Entity]:
        """Every run of words that could name a taxon. They may overlap."""
        yield from self._titles()
        yield from self._doubted()
        for first, stop in self.message.phrases(LONGEST_NAME):
            words = self.message.words[first:stop]
            written = self.message.written(first, stop)
            ends = {words[-1]} if written[1:2] == "." else {words[0], words[-1]}
            if ends & WORDS["function"] or set(words) <= (GRAMMAR if words[1:] else PLAIN):
                continue
            if _is_a_filter(words):
                continue
            found = self.library.taxa.exact(written)
            if found is None and " ".join(words) in INFORMAL_GROUPS:
                yield Entity(Slot.TAXON, first, stop, self.library.taxa.resolve(written), COMMON_NAME)
            if found is None and (words[1:2] == ["x"]) + 2 == len(words):
                found = self._unlisted_binomial(first, stop)
            if found is None and len(words) == 2 and re.fullmatch(r"[A-Z]\. ?\w+", written):
                found = self.library.taxa.abbreviated(*words)
            if found and (fit := self._fit(entity := Entity(Slot.TAXON, first, stop, found))):
                yield self._with_authors(replace(entity, fit=fit))

    def _titles(self) -> Iterator[Entity]:
        """Find names in capitals. "Congo Forest Rat" is one, known or not, as other names end in "rat"."""
        message = self.message
        for first, stop in message.titles():
            text = message.written(first, stop)
            if self._ends_names(message.words[stop - 1]) and not self.library.places.candidates(text):
                yield Entity(Slot.TAXON, first, stop, self.library.taxa.corrected(text), 0)

    def _doubted(self) -> Iterator[Entity]:
        """Find uncertain identifications: "Rana aff. temporaria" is neither the species nor its genus."""
        for at, word in enumerate(self.message.words[1:-1], 1):
            if word in WORDS["doubt_marks"] and (
                why := why_not_the_species(self.message.written(at - 1, at + 2))
            ):
                yield Entity(Slot.TAXON, at - 1, at + 2, why)

    def _ends_names(self, word: str) -> bool:
        return any(map(self.library.taxonomy.ending_in, inflections(word)))

    def _unlisted_binomial(self, first: int, stop: int) -> TaxonName | None:
        """Resolve a known genus and an unknown epithet, if the second word can only be an epithet."""
        message, epithet = self.message, self.message.words[stop - 1]
        if {message.words[first], epithet} & PLAIN or message.capitalised(stop - 1):
            return None
        if self._is_place(stop - 1) and not message.capitalised(first):
            return None
        found = self.library.taxa.binomial(message.written(first, stop))
        guessed = isinstance(found, Found) and found.value.id == UNLISTED
        borne = self.library.taxonomy.with_epithet(epithet_stem(epithet))
        english = epithet in self.library.english and not LATIN_EPITHET.fullmatch(epithet)
        latin = not english and (message.capitalised(first) or borne)
        return found if latin or not guessed else None

    def _is_place(self, index: int) -> bool:
        word, places = self.message.words[index], self.library.places
        return len(word) > 3 and any(places.prominence(place) < 2 for place in places.candidates(word))

    def _fit(self, entity: Entity) -> int:
        """The entity's `fit`. Zero rules it out, as many an English word is also an obscure genus."""
        if len(entity.span) > 1:
            return COMMON_NAME
        word = self.message.words[entity.first]
        before, after = self.message.word(entity.first - 1), self.message.word(entity.stop)
        if before == "how" or after in ("one", "ones") or word in WORDS["colours"]:  # An adjective.
            return 0
        if not isinstance(entity.name, Found):
            return GENUS * (self.library.taxa.is_everyday(word) or self.message.starts_upper(entity.first))
        taxon = entity.name.value
        if taxon.name.lower() != word:
            return COMMON_NAME
        familiar = len(taxon.lead) > FAMILIAR_LEAD or taxon.species > FAMILIAR_SPECIES
        return GENUS * (familiar or self.message.starts_upper(entity.first))

    def _with_authors(self, entity: Entity) -> Entity:
        """Take in the authors, year, subspecies or hybrid parents that follow a Latin name."""
        message = self.message
        latin = (
            len(entity.span) > 1
            and message.starts_upper(entity.first)
            and not message.starts_upper(entity.first + 1)
        )
        tail = AFTER_LATIN_NAME.match(message.text, message.bounds[entity.stop - 1][1]) if latin else None
        if tail is None:
            return entity
        stop = sum(start < tail.end() for start, _ in message.bounds)
        if any(map(self._is_place, range(entity.stop, stop))):
            return entity
        found = self.library.taxa.binomial(message.text[message.bounds[entity.first][0] : tail.end()])
        return replace(entity, stop=stop, name=found or entity.name)

    def completed(self, entities: Sequence[Entity], others: Sequence[Entity]) -> list[Entity]:
        """Join each name with the words attached to it, which may make it another name, or none."""
        taken = covered([*entities, *others])
        done: list[Entity] = []
        for entity in entities:
            if done and done[-1].stop == entity.first and self._describes(entity):
                continue
            entity = self._widened(entity, taken)
            apart = self._after_plural(entity.first) and self.message.words[entity.stop - 1].endswith("s")
            if done and done[-1].stop >= entity.first and self.message.joined(entity.first) and not apart:
                entity = self._joined(done.pop(), entity)
            done.append(entity)
        return done

    def _after_plural(self, index: int) -> bool:
        """Whether a word follows a plural or a possessive, where a name ends: "are bats birds"."""
        before = self.message.words[index - 1]
        return before.endswith("s") and not before.endswith(("ss", "us", "is"))

    def _describes(self, entity: Entity) -> bool:
        """Whether a word only says something of the name before it: "why are parrots orange"."""
        word = self.message.words[entity.first]
        ordinary = len(entity.span) == 1 and word in self.library.english and not word.endswith("s")
        return ordinary and self.message.joined(entity.first) and self._after_plural(entity.first)

    def _widened(self, entity: Entity, taken: set[int]) -> Entity:
        """Take in attached words. A "moon weasel" is not just any weasel, and "oak trees" are oaks."""
        message, first, stop = self.message, entity.first, entity.stop
        is_species = isinstance(entity.name, Found) and not entity.name.value.is_group
        while message.joined(first) and first - 1 not in taken and self._modifies(first - 1, is_species):
            first -= 1
        if first < entity.first:
            name = self.library.taxa.corrected(message.written(first, stop))
            # "Blue frogs" are no name at all, but frogs of which something more is asked.
            described = message.qualifying >= set(range(first, entity.first)) and self._after_plural(stop)
            if isinstance(name, Found) or name.choices or not described or message.capitalised(first):
                entity = Entity(Slot.TAXON, first, stop, name)
        if message.joined(stop) and stop not in taken:
            if (
                message.words[stop] in WORDS["generic"]
                and message.word(stop + 1) != "or"
                and not self._after_plural(stop)
            ):
                return replace(entity, stop=stop + 1)
            if message.words[stop] not in PLAIN and message.words[stop] not in self.library.english:
                longer = self.library.taxa.corrected(message.written(first, stop + 1))
                if isinstance(longer, Found) and longer.value.id != UNLISTED:
                    return Entity(Slot.TAXON, first, stop + 1, longer)
        return entity

    def _modifies(self, index: int, of_species: bool) -> bool:
        """Whether a word is part of the name that follows it."""
        word = self.message.words[index]
        if word in WORDS["directions"] or word in WORDS["kinds"]:
            return True
        # "Spotted" is part of the name in "great spotted woodpecker", but not in "we spotted woodpeckers".
        if word in PLAIN:
            is_verb = (
                word in WORDS["presence"] and self.message.word(index - 1) not in WORDS["before_adjectives"]
            )
            is_idle = word in WORDS["function"] or word in WORDS["articles"] or word in WORDS["living"]
            return not (of_species or is_verb or is_idle) and word in self.library.taxonomy.modifiers
        if SUPERLATIVE.fullmatch(word):
            return False
        return word in self.library.taxonomy.modifiers or self.message.capitalised(index)

    def _joined(self, left: Entity, right: Entity) -> Entity:
        """Join two names. The "saguaro cactus" is the saguaro, but an "elephant spider" is a new name."""
        first, second = (
            entity.name.value if isinstance(entity.name, Found) else None for entity in (left, right)
        )
        if self.message.words[right.first] in WORDS["generic"] or (first and second and second.holds(first)):
            name = left.name
        elif second and (is_latin(right, self.message) or (first and first.holds(second))):
            name = right.name
        else:
            name = self.library.taxa.corrected(self.message.written(left.first, right.stop))
        return Entity(Slot.TAXON, left.first, right.stop, name)

    def salience(self, entity: Entity) -> int:
        word = self.message.words[entity.first]
        if len(entity.span) == 1 and word in self.library.english and not self.library.taxa.is_attested(word):
            return 0
        if {"like", "unlike", "than"} & set(self.message.words[max(entity.first - 2, 0) : entity.first]):
            return 0
        return 2 if is_latin(entity, self.message) else 1

    def unknown(self, known: Sequence[Entity], places: Sequence[Entity]) -> list[Entity]:
        """Take unknown words for a taxon if nothing else is the subject, or if listed beside a known one."""
        message = self.message
        found: list[Entity] = []
        for first, stop in message.loose_runs([*known, *places]):
            if WORDS["origins"] & set(message.words[first:stop]):  # "Are there invasive species in Fiji?"
                continue
            subject = first == 0 or message.before(first) in WORDS["introducers"]
            foreign = message.words[stop - 1] not in self.library.english and stop - first < 3
            slip = (
                foreign and first > 0 and self.library.taxa.near(message.written(first, stop), most_edits=1)
            )
            if message.listed_with(first, stop, known) or (
                subject and not known and not found and (places or slip)
            ):
                found.append(
                    Entity(Slot.TAXON, first, stop, self.library.taxa.corrected(message.written(first, stop)))
                )
        return found
