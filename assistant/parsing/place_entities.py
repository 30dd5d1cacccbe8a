"""Finding the names of places in a message."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from assistant.parsing.english import GRAMMAR, PLAIN, WORDS
from assistant.parsing.message import Entity, Message, Slot, covered
from retrieval.normalization import fold
from retrieval.places.gazetteer import NO_SHAPE, Level, Place
from retrieval.places.names import PlaceNames, somewhere_in
from retrieval.resolution import Found, Unresolved
from retrieval.text import Text

LONGEST_NAME = 8
IN_POSITION, WELL_KNOWN, POSSIBLE = 5, 3, 1
"""Values of `Entity.fit`. Those of taxa lie between them."""
SHORTEST_UNMARKED = 6
NOT_IN_NAMES = GRAMMAR | {"zoo", "aquarium"}


def is_park(name: str) -> bool:
    """Whether a name is that of a protected area, such as "Corcovado National Park"."""
    *first, last = fold(name).split() or [""]
    return bool(first) and last in WORDS["parks"]


@dataclass(frozen=True)
class PlaceTagger:
    message: Message
    places: PlaceNames
    english: frozenset[str]

    def candidates(self) -> Iterator[Entity]:
        """Every run of words that could name a place. They may overlap."""
        message = self.message
        yield from self._sharing_a_name()
        for first, stop in message.titles():
            if is_park(text := message.written(first, stop)) and not self.places.candidates(text):
                yield Entity(Slot.PLACE, first, stop, self.places.resolve(text), IN_POSITION)
        for first, stop in message.phrases(LONGEST_NAME):
            text = message.written(first, stop)
            if not self._could_name(first, stop) or not (named := self.places.candidates(text)):
                continue
            prominence = min(map(self.places.prominence, named))
            marked = (
                message.before(first) in WORDS["locative"] or message.capitalised(first) or stop > first + 1
            )
            # "Turkey" is the country, and "the turkey" the bird.
            famous = prominence == 0 and message.word(first - 1) not in WORDS["articles"]
            if famous or message.before(first) in WORDS["inside"] or message.word(stop) in WORDS["hosting"]:
                yield Entity(Slot.PLACE, first, stop, self._resolve(text), IN_POSITION)
            elif prominence < 2:
                yield Entity(Slot.PLACE, first, stop, self._resolve(text), WELL_KNOWN)
            elif marked or (prominence == 2 and len(text) >= SHORTEST_UNMARKED):
                yield Entity(Slot.PLACE, first, stop, self._resolve(text), POSSIBLE)

    def _sharing_a_name(self) -> Iterator[Entity]:
        """Find a place that shares its last word with the next, as in "North and South Dakota"."""
        message = self.message
        for at, word in enumerate(message.words):
            if {word, message.word(at + 2)} <= WORDS["directions"] and message.word(at + 1) in ("and", "or"):
                name = f"{word} {message.word(at + 3)}"
                if message.word(at + 3) and self.places.candidates(name):
                    yield Entity(Slot.PLACE, at, at + 1, self.places.resolve(name), IN_POSITION)

    def stands_for_a_place(self, taxon: Entity, places: Sequence[Entity]) -> bool:
        """Whether a taxon's name stands where a place should. Lilliput is a mussel, but not after "in"."""
        message = self.message
        last = taxon.stop == len(message.words) and message.capitalised(taxon.first)
        listed = last and message.listed_with(taxon.first, taxon.stop, places)
        if message.words[taxon.first] in self.english and not message.capitalised(taxon.first):
            return False
        return len(taxon.span) == 1 and (
            listed or message.word(taxon.first - 1) in WORDS["inside"] - {"across"}
        )

    def _could_name(self, first: int, stop: int) -> bool:
        """Whether these words may be meant as a place. Many are also everyday words: Nice, March, IN, OR."""
        message, words = self.message, self.message.words[first:stop]
        if "".join(words) in ("us", "uk", "nz"):
            return words != ["us"] or message.word(first - 1) == "the" or message.capitalised(first)
        if len("".join(words)) <= 2:
            is_code = message.cased and message.written(first, stop).isupper()
            return is_code and message.before(first) in WORDS["locative"]
        if {words[0], words[-1]} & WORDS["function"] or set(words) <= WORDS["directions"]:
            return False
        if len(words) > 1 or words[0] not in PLAIN:
            return True
        is_proper = message.capitalised(first) and words[0] not in WORDS["months"]
        return is_proper and message.before(first) in WORDS["inside"]

    def _resolve(self, text: str) -> Found[Place] | Unresolved:
        """In a sentence, "CA" may be California as well as Canada."""
        both = list(dict.fromkeys([*self.places.postal(text), *self.places.candidates(text)]))
        if self.places.postal(text) and len(both) > 1:
            choices = tuple(map(self.places.unambiguous, both))
            return Unresolved(text, Text("places.which", name=text), choices, ambiguous=True)
        return self.places.resolve(text)

    def completed(self, entities: Sequence[Entity], others: Sequence[Entity]) -> list[Entity]:
        """Join each name with the words attached to it and with the places that qualify it."""
        taken = covered([*entities, *others])
        done: list[Entity] = []
        for entity in entities:
            if not done or entity.first >= done[-1].stop:
                done.append(self._widened(self._qualified(entity, entities), taken | covered(done)))
        return done

    def _qualified(self, entity: Entity, entities: Sequence[Entity]) -> Entity:
        """Take in the places that hold this one. "Marion County TX" is one place, "Ohio, Wisconsin" two."""
        message, parts = self.message, [self.message.written(entity.first, entity.stop)]
        alone = self.places.resolve(parts[0])
        famous = (
            alone.value if isinstance(alone, Found) and self.places.prominence(alone.value) == 0 else None
        )
        while True:
            first = entity.stop + (message.word(entity.stop) == "in")
            first += message.word(first) == "the"
            stops = [s.stop for s in entities if s.first == first] + [first + 2, first + 1]
            for stop in (stop for stop in stops if stop <= len(message.words)):
                outer = message.written(first, stop)
                is_code = message.cased and outer.isupper()
                is_grammar = outer.lower() in WORDS["function"] - {"us"} and not is_code
                if is_grammar or set("?!;:") & set(message.gap(entity.stop)):
                    continue
                found = self.places.resolve(", ".join([*parts, outer]))
                if not isinstance(found, Found) or found.note:
                    continue
                # "Washington, Oregon" are two states, though Oregon has a Washington County.
                if famous in (None, found.value) or message.word(entity.stop) == "in" or len(outer) == 2:
                    parts.append(outer)
                    entity = Entity(Slot.PLACE, entity.first, stop, found)
                    break
            else:
                return entity

    def _widened(self, entity: Entity, taken: set[int]) -> Entity:
        """Take in the words attached to a name, as "northern Peru" and "Perth Hills" are other places."""
        message, first, stop = self.message, entity.first, entity.stop

        def attached(index: int, words: frozenset[str]) -> bool:
            word = message.words[index]
            return index not in taken and (
                word in words or (message.capitalised(index) and word not in NOT_IN_NAMES)
            )

        while message.joined(first) and attached(first - 1, WORDS["directions"]):
            first -= 1
        while message.joined(stop) and attached(stop, WORDS["parts"]):
            stop += 1
        if (first, stop) == (entity.first, entity.stop):
            return entity
        text = message.written(first, stop)
        added = {*message.words[first : entity.first], *message.words[entity.stop : stop]}
        if isinstance(entity.name, Found) and added <= (WORDS["directions"] | WORDS["parts"]) - {"county"}:
            part = Place(NO_SHAPE, text, Level.LOCALITY, parent=entity.name.value)
            return Entity(Slot.PLACE, first, stop, Found(part))
        return Entity(Slot.PLACE, first, stop, self.places.resolve(text))

    def unknown(self, known: Sequence[Entity], taxa: Sequence[Entity]) -> list[Entity]:
        """Take unknown words for a place if they stand where one should, so that they are asked about."""
        message, found = self.message, []
        for first, stop in message.loose_runs([*known, *taxa]):
            before, proper = message.before(first), message.capitalised(first)
            if proper:
                wanted = before in WORDS["locative"] or message.word(stop) in WORDS["hosting"]
            else:
                wanted = before in WORDS["inside"] and not known
                if message.words[first] in self.english:  # "Do wolves live in packs?"
                    continue
            if wanted or (message.listed_with(first, stop, known) and (proper or stop == len(message.words))):
                found.append(
                    Entity(Slot.PLACE, first, stop, self.places.resolve(message.written(first, stop)))
                )
        return found

    def with_parks_placed(self, entities: Sequence[Entity]) -> list[Entity]:
        """Take a park that the gazetteer lacks as lying in the place named after it, or ask where it is."""
        message, done = self.message, list[Entity]()
        for entity in sorted(entities, key=lambda entity: entity.first):
            park = done[-1] if done and isinstance(done[-1].name, Unresolved) else None
            name = message.written(park.first, park.stop) if park else ""
            follows = park and set(message.words[park.stop : entity.first]) <= {"in", "of", "the"}
            if park and follows and is_park(name) and isinstance(entity.name, Found):
                done[-1] = Entity(Slot.PLACE, park.first, entity.stop, somewhere_in(entity.name.value, name))
            elif (
                isinstance(entity.name, Unresolved) and not entity.name.choices and is_park(entity.name.text)
            ):
                done.append(
                    replace(
                        entity,
                        name=replace(entity.name, question=Text("questions.park", name=entity.name.text)),
                    )
                )
            else:
                done.append(entity)
        return done
