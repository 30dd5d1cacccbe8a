"""Spotting the living things in a message."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from assistant.claims import TaxonName
from assistant.reading.english import GRAMMAR, PLAIN, WORDS
from assistant.reading.message import Message, Slot, Spot, covered
from retrieval.library import Library
from retrieval.resolution import Found
from retrieval.taxa.spelling import epithet_stem
from retrieval.taxa.taxonomy import UNLISTED

LONGEST_NAME = 6
COMMON_NAME, GENUS = 4, 2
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


@dataclass(frozen=True)
class TaxonSpotter:
    message: Message
    library: Library

    def candidates(self) -> Iterator[Spot]:
        for first, stop in self.message.phrases(LONGEST_NAME):
            words = self.message.words[first:stop]
            if {words[0], words[-1]} & WORDS["function"] or set(words) <= (GRAMMAR if words[1:] else PLAIN):
                continue
            found = self.library.taxa.exact(self.message.written(first, stop))
            if found is None and (words[1:2] == ["x"]) + 2 == len(words):
                found = self._unlisted_binomial(first, stop)
            if found and (fit := self._fit(spot := Spot(Slot.TAXON, first, stop, found))):
                yield self._with_authors(replace(spot, fit=fit))

    def _unlisted_binomial(self, first: int, stop: int) -> TaxonName | None:
        """A genus, then a word that can only be an epithet."""
        message, epithet = self.message, self.message.words[stop - 1]
        if {message.words[first], epithet} & PLAIN or message.capitalised(stop - 1):
            return None
        if self._is_place(stop - 1) and not message.capitalised(first):
            return None
        found = self.library.taxa.binomial(message.written(first, stop))
        guessed = isinstance(found, Found) and found.value.id == UNLISTED
        latin = message.capitalised(first) or self.library.taxonomy.with_epithet(epithet_stem(epithet))
        return found if latin or not guessed else None

    def _is_place(self, index: int) -> bool:
        word, places = self.message.words[index], self.library.places
        return len(word) > 3 and any(places.prominence(place) < 2 for place in places.candidates(word))

    def _fit(self, spot: Spot) -> int:
        """Zero rules a name out: many an English word is also an obscure genus."""
        if len(spot.span) > 1:
            return COMMON_NAME
        word = self.message.words[spot.first]
        if not isinstance(spot.name, Found):
            return GENUS * (self.library.taxa.is_everyday(word) or self.message.starts_upper(spot.first))
        taxon = spot.name.value
        if taxon.name.lower() != word:
            return COMMON_NAME
        familiar = len(taxon.lead) > FAMILIAR_LEAD or taxon.species > FAMILIAR_SPECIES
        return GENUS * (familiar or self.message.starts_upper(spot.first))

    def _with_authors(self, spot: Spot) -> Spot:
        """Take in the authors, year, subspecies or hybrid parents that follow a Latin name."""
        message = self.message
        latin = len(spot.span) > 1 and message.starts_upper(spot.first)
        tail = AFTER_LATIN_NAME.match(message.text, message.bounds[spot.stop - 1][1]) if latin else None
        if tail is None:
            return spot
        stop = sum(start < tail.end() for start, _ in message.bounds)
        if any(map(self._is_place, range(spot.stop, stop))):
            return spot
        found = self.library.taxa.binomial(message.text[message.bounds[spot.first][0] : tail.end()])
        return replace(spot, stop=stop, name=found or spot.name)

    def completed(self, spots: Sequence[Spot], others: Sequence[Spot]) -> list[Spot]:
        """Join each name with the words attached to it, which may make it another name, or none."""
        taken = covered([*spots, *others])
        done: list[Spot] = []
        for spot in spots:
            spot = self._widened(spot, taken)
            if done and done[-1].stop >= spot.first and self.message.joined(spot.first):
                spot = self._joined(done.pop(), spot)
            done.append(spot)
        return done

    def _widened(self, spot: Spot, taken: set[int]) -> Spot:
        """A "moon weasel" is not just any weasel, a "snow lepoard" is a slip, and "oak trees" are oaks."""
        message, first, stop = self.message, spot.first, spot.stop
        while message.joined(first) and first - 1 not in taken and self._modifies(message.words[first - 1]):
            first -= 1
        if first < spot.first:
            spot = Spot(Slot.TAXON, first, stop, self.library.taxa.corrected(message.written(first, stop)))
        if message.joined(stop) and stop not in taken:
            if message.words[stop] in WORDS["generic"]:
                return replace(spot, stop=stop + 1)
            if message.words[stop] not in PLAIN:
                longer = self.library.taxa.corrected(message.written(first, stop + 1))
                if isinstance(longer, Found) and longer.value.id != UNLISTED:
                    return Spot(Slot.TAXON, first, stop + 1, longer)
        return spot

    def _modifies(self, word: str) -> bool:
        if word in PLAIN:
            return word in WORDS["directions"] or word in WORDS["kinds"]
        return self.library.taxonomy.is_modifier(word)

    def _joined(self, left: Spot, right: Spot) -> Spot:
        """The "saguaro cactus" is the saguaro. An "elephant spider" is neither an elephant nor any spider."""
        first, second = (spot.name.value if isinstance(spot.name, Found) else None for spot in (left, right))
        if self.message.words[right.first] in WORDS["generic"] or (first and second and second.holds(first)):
            name = left.name
        elif first and second and first.holds(second):
            name = right.name
        else:
            name = self.library.taxa.corrected(self.message.written(left.first, right.stop))
        return Spot(Slot.TAXON, left.first, right.stop, name)

    def unknown(self, known: Sequence[Spot], places: Sequence[Spot]) -> list[Spot]:
        """Loose words are the subject if nothing else is, or if they are listed beside a known taxon."""
        message = self.message
        found: list[Spot] = []
        for first, stop in message.loose_runs([*known, *places]):
            subject = first == 0 or message.before(first) in WORDS["introducers"]
            if message.listed_with(first, stop, known) or (subject and places and not known and not found):
                found.append(
                    Spot(Slot.TAXON, first, stop, self.library.taxa.corrected(message.written(first, stop)))
                )
        return found
