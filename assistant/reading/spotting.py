"""Finding the taxa and places that a message names, including those that are misspelled or unknown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from assistant.reading.english import GRAMMAR, PLAIN, WORDS
from retrieval.library import Library
from retrieval.places.gazetteer import NO_SHAPE, Level, Place
from retrieval.resolution import Found, Unresolved
from retrieval.taxa.spelling import epithet_stem
from retrieval.taxa.taxonomy import UNLISTED, Taxon
from retrieval.text import WORD, fold

LONGEST_NAME = 7
AUTHORS = re.compile(
    r"(?:\s*\((?:[A-Z][^()]{0,70})\)|\s+(?:&|ex|et al\.)(?=\s)|\s+[A-Z][\w-]{0,7}\.(?:\s?f\.)?(?=\s*[a-z&(A-Z])|"
    r"\s+[A-Z][\w'-]+(?=\s*&|,? \d{4}|\s+(?:in|occurs?|grows?|found|lives?|present|native|subsp|var)\b)|,?\s+\d{4}\b|"
    r"\s+(?:subsp|ssp|var)\.?\s+[a-z-]+)+"
)


@dataclass(frozen=True)
class Token:
    word: str
    start: int
    end: int
    joined: bool
    """Only a space or a hyphen parts it from the token before."""


@dataclass(frozen=True)
class Spot:
    """A name in the message, from token `first` up to but not including token `stop`."""

    role: Literal["TAXON", "PLACE"]
    first: int
    stop: int
    name: Found | Unresolved


def tokenize(message: str) -> list[Token]:
    tokens: list[Token] = []
    for match in WORD.finditer(message):
        gap = message[tokens[-1].end : match.start()] if tokens else "."
        abbreviated = (
            bool(tokens)
            and gap.strip() == "."
            and (tokens[-1].word in ("st", "mt", "ft") or len(tokens[-1].word) == 1)
        )
        tokens.append(
            Token(
                fold(match[0]),
                *match.span(),
                gap in ("-", " & ", " × ", " ×") or gap.isspace() and "\n" not in gap or abbreviated,
            )
        )
    return tokens


class Spotter:
    """Reads one message. Known names are found first, then the words around them are checked."""

    def __init__(self, message: str, library: Library) -> None:
        self.message, self.library = message, library
        self.tokens = tokenize(message)
        self.cased = not message.isupper()

    def spots(self) -> list[Spot]:
        spots = self._known_names()
        spots = self._join_addresses(self._join_adjacent_taxa(spots))
        spots = [self._widen(spot, spots) for spot in spots]
        spots += self._unknown_places(spots)
        spots += self._unknown_taxa(spots)
        return sorted(spots, key=lambda spot: spot.first)

    def text(self, first: int, stop: int) -> str:
        return self.message[self.tokens[first].start : self.tokens[stop - 1].end]

    def _word(self, index: int) -> str:
        return self.tokens[index].word if 0 <= index < len(self.tokens) else ""

    def _joined(self, index: int) -> bool:
        return index < len(self.tokens) and self.tokens[index].joined

    def _capitalised(self, index: int) -> bool:
        return self.cased and index > 0 and self.message[self.tokens[index].start].isupper()

    def _after_locative(self, index: int) -> bool:
        return self._word(index - 1 - (self._word(index - 1) == "the")) in WORDS["locative"]

    def _known_names(self) -> list[Spot]:
        """Longer names win over those inside them: "Canada goose" names no place."""
        candidates = [spot for first in range(len(self.tokens)) for spot in self._names_from(first)]
        taken: set[int] = set()
        spots = []
        for spot in sorted(
            candidates, key=lambda spot: (spot.first - spot.stop, -self._fit(spot, candidates))
        ):
            if taken.isdisjoint(span := range(spot.first, spot.stop)) and self._fit(spot, candidates) > 0:
                taken.update(span)
                spots.append(spot)
        return sorted(spots, key=lambda spot: spot.first)

    def _names_from(self, first: int) -> Iterator[Spot]:
        for stop in range(first + 1, min(first + LONGEST_NAME, len(self.tokens)) + 1):
            if stop > first + 1 and not self._joined(stop - 1):
                break
            text, span = self.text(first, stop), [token.word for token in self.tokens[first:stop]]
            code = self.cased and text.isupper() and len(text) > 1
            if (span[0] in WORDS["function"] or span[-1] in WORDS["function"]) and not code:
                if span == ["the", "us"]:
                    yield Spot("PLACE", first, stop, self.library.places.resolve("US"))
                continue
            if not all(word in PLAIN for word in span) or len(span) > 1 or code:
                if (code or len(text) > 2 or span[0] in ("uk", "nz")) and self.library.places.candidates(
                    text
                ):
                    yield Spot("PLACE", first, stop, self._place(text))
                if not all(word in GRAMMAR for word in span) and (found := self.library.taxa.exact(text)):
                    yield self._with_authors(Spot("TAXON", first, stop, found))
        if spot := self._unlisted_binomial(first):
            yield spot

    def _place(self, text: str) -> Found[Place] | Unresolved:
        """In a sentence, "CA" may be California as well as Canada."""
        places = self.library.places
        states = (
            [p for p in places.qualified_only.get(text.lower(), []) if p.level is Level.STATE]
            if len(text) == 2
            else []
        )
        both = dict.fromkeys([*states, *places.candidates(text)])
        if states and len(both) > 1:
            return Unresolved(
                text, f"Which “{text}” do you mean?", tuple(map(places.unambiguous, both)), True
            )
        return places.resolve(text)

    def _unlisted_binomial(self, first: int) -> Spot | None:
        """A genus, then a word that can only be an epithet."""
        epithet = first + 1 + (self._word(first + 1) == "x")
        if (
            not self._joined(epithet)
            or {self._word(first), self._word(epithet)} & PLAIN
            or self._capitalised(epithet)
        ):
            return None
        text = self.text(first, epithet + 1)
        if self.library.taxa.exact(text) or self.library.places.candidates(self._word(epithet)):
            return None
        found = self.library.taxa.binomial(text)
        lower_case = not self.message[self.tokens[first].start].isupper() or first == 0
        if (
            isinstance(found, Found)
            and found.value.id == UNLISTED
            and lower_case
            and not self.library.taxonomy.with_epithet(epithet_stem(self._word(epithet)))
        ):
            return None
        return found and self._with_authors(Spot("TAXON", first, epithet + 1, found))

    def _with_authors(self, spot: Spot) -> Spot:
        """Take in the authors, year, subspecies or hybrid parents that follow a Latin name."""
        tail = (
            AUTHORS.match(self.message, self.tokens[spot.stop - 1].end)
            if spot.stop - spot.first > 1
            else None
        )
        if not tail or not self.message[self.tokens[spot.first].start].isupper():
            return spot
        stop = sum(token.start < tail.end() for token in self.tokens)
        if any(
            self._prominence(self.text(n, n + 1)) == 0 and len(self._word(n)) > 3
            for n in range(spot.stop, stop)
        ):
            return spot
        found = self.library.taxa.binomial(self.message[self.tokens[spot.first].start : tail.end()])
        return Spot("TAXON", spot.first, stop, found or spot.name)

    def _prominence(self, text: str) -> int:
        return min(map(self.library.places.prominence, self.library.places.candidates(text)), default=3)

    def _fit(self, spot: Spot, candidates: list[Spot]) -> int:
        """How well a name suits its position. Zero rules it out: many towns and genera are everyday words."""
        text, located = self.text(spot.first, spot.stop), self._after_locative(spot.first)
        if spot.role == "PLACE":
            prominence = self._prominence(text)
            beside = any(
                c.role == "PLACE" and c.stop <= spot.first <= c.stop + 1 and self._after_locative(c.first)
                for c in candidates
            )
            hosting = self._word(spot.stop) in ("have", "has", "got", "home")
            if (
                hosting
                or beside
                or (located and self._word(spot.first - 1) not in ("of", "about", "for", "to", "on"))
            ):
                return 5
            if located or self._capitalised(spot.first):
                return 3 if prominence < 2 else 1
            return (
                3
                if prominence < 2
                else int(spot.stop - spot.first > 1 or (prominence == 2 and len(text) > 5))
            )
        if isinstance(spot.name, Unresolved) or spot.stop - spot.first > 1:
            return 4 if spot.stop - spot.first > 1 else 2 * bool(self.library.taxa.is_everyday(text))
        taxon: Taxon = spot.name.value
        if fold(taxon.name) != fold(text):
            return 4
        return 2 * (
            self._capitalised(spot.first)
            or len(taxon.lead) > 400
            or taxon.species > 50
            or (spot.first == 0 and text[0].isupper())
        )

    def _join_adjacent_taxa(self, spots: list[Spot]) -> list[Spot]:
        """ "Saguaro cactus" is the saguaro. "Elephant spider" is neither an elephant nor any spider."""
        joined: list[Spot] = []
        for spot in spots:
            last = joined[-1] if joined else None
            if not (
                last
                and last.role == spot.role == "TAXON"
                and last.stop == spot.first
                and self._joined(spot.first)
            ):
                joined.append(spot)
                continue
            first, second = (s.name.value if isinstance(s.name, Found) else None for s in (last, spot))
            if first and second and first.holds(second) != second.holds(first):
                name = last.name if second.holds(first) else spot.name
            elif (first and first == second) or self._word(spot.first) in WORDS["generic"]:
                name = last.name
            else:
                name = self.library.taxa.corrected(self.text(last.first, spot.stop))
            joined[-1] = Spot("TAXON", last.first, spot.stop, name)
        return joined

    def _join_addresses(self, spots: list[Spot]) -> list[Spot]:
        """ "Marion County TX" is one place, and "Ohio, Wisconsin" two."""
        joined: list[Spot] = []
        for spot in spots:
            if joined and spot.first < joined[-1].stop:
                continue
            parts = [self.text(spot.first, spot.stop)]
            while spot.role == "PLACE" and (longer := self._qualify(spot, parts, spots)):
                spot = longer
            joined.append(spot)
        return joined

    def _qualify(self, spot: Spot, parts: list[str], spots: list[Spot]) -> Spot | None:
        places = self.library.places
        first = spot.stop + (self._word(spot.stop) == "in")
        first += self._word(first) == "the"
        if first >= len(self.tokens) or re.search(r"[?!;:]", self.text(spot.stop - 1, first + 1)):
            return None
        stops = [s.stop for s in spots if s.first == first and s.role == "PLACE"] + [first + 2, first + 1]
        for stop in (stop for stop in stops if stop <= len(self.tokens)):
            outer = self.text(first, stop)
            if fold(outer) in WORDS["function"] and not outer.isupper():
                continue
            found = places.resolve(", ".join([*parts, outer]))
            if isinstance(found, Found) and not found.note:
                alone = places.resolve(parts[0])
                # "Washington, Oregon" are two states, though Oregon has a Washington County.
                if not (
                    isinstance(alone, Found)
                    and alone.value != found.value
                    and places.prominence(alone.value) == 0
                    and self._word(spot.stop) != "in"
                    and len(outer) > 2
                ):
                    parts.append(outer)
                    return Spot("PLACE", spot.first, stop, found)
        return None

    def _widen(self, spot: Spot, spots: list[Spot]) -> Spot:
        """A known name with unknown words attached is another name: "moon weasel", "northern Peru"."""
        taken = {index for other in spots for index in range(other.first, other.stop)}
        first, stop = spot.first, spot.stop

        def attached(index: int) -> bool:
            word = self._word(index)
            if index in taken or not word:
                return False
            if spot.role == "PLACE":
                return word in WORDS["directions"] or (self._capitalised(index) and word not in GRAMMAR)
            return word not in PLAIN and (
                self.library.taxonomy.is_modifier(word) or word in WORDS["directions"]
            )

        while self._joined(first) and attached(first - 1):
            first -= 1
        while (
            spot.role == "PLACE"
            and self._joined(stop)
            and self._word(stop) not in WORDS["directions"]
            and (attached(stop) or self._word(stop) == "county")
        ):
            stop += 1
        if (
            spot.role == "TAXON"
            and self._joined(stop)
            and self._word(stop) in WORDS["generic"]
            and stop not in taken
        ):
            spot = replace(spot, stop=(stop := stop + 1))
        if (first, stop) == (spot.first, spot.stop):
            return spot
        text = self.text(first, stop)
        if spot.role == "TAXON":
            return Spot("TAXON", first, stop, self.library.taxa.corrected(text))
        part = stop == spot.stop and all(
            self._word(n) in WORDS["directions"] for n in range(first, spot.first)
        )
        if part and isinstance(spot.name, Found):
            whole = spot.name.value
            return Spot(
                "PLACE",
                first,
                stop,
                Found(
                    Place(
                        NO_SHAPE,
                        text,
                        Level.LOCALITY,
                        parent=whole.parent if whole.level is Level.LOCALITY else whole,
                    )
                ),
            )
        return Spot("PLACE", first, stop, self.library.places.resolve(text))

    def _loose_runs(self, spots: list[Spot]) -> Iterator[tuple[int, int]]:
        """Runs of words that are neither names nor plain English."""
        taken = {index for spot in spots for index in range(spot.first, spot.stop)}
        loose = [
            n not in taken and t.word not in PLAIN and t.word.isalpha() for n, t in enumerate(self.tokens)
        ]
        for first in range(len(loose)):
            if loose[first] and not (first and loose[first - 1] and self._joined(first)):
                stop = first + 1
                while self._joined(stop) and (loose[stop] or self._word(stop) == "county"):
                    stop += 1
                yield first, stop

    def _unknown_places(self, spots: list[Spot]) -> list[Spot]:
        found = []
        for first, stop in self._loose_runs(spots):
            before = self._word(first - 1 - (self._word(first - 1) == "the"))
            listed = (
                before in ("and", "or")
                and any(s.role == "PLACE" and s.stop == first - 1 for s in spots)
                and self._word(stop) in ("", "too")
            )
            if (
                before in ("in", "near", "across", "throughout")
                or listed
                or (before in ("to", "on") and self._capitalised(first))
                or self._word(stop) in ("have", "has")
                and self._capitalised(first)
            ):
                named = any(spot.role == "PLACE" for spot in spots)
                if not named or listed or self._capitalised(first):
                    found.append(
                        Spot("PLACE", first, stop, self.library.places.resolve(self.text(first, stop)))
                    )
        return found

    def _unknown_taxa(self, spots: list[Spot]) -> list[Spot]:
        """Loose words are the subject if nothing else is, or if they are listed beside a known taxon."""
        taxa = [spot for spot in spots if spot.role == "TAXON"]
        found = []
        for first, stop in self._loose_runs(spots):
            listed = any(
                (spot.stop == first - 1 and self._word(spot.stop) in ("and", "or"))
                or (spot.first == stop + 1 and self._word(stop) in ("and", "or"))
                for spot in taxa
            )
            subject = (
                self._word(first - 1 - (self._word(first - 1) in ("the", "a", "an", "wild")))
                in WORDS["introducers"]
                or first == 0
            )
            if listed or (not taxa and not found and subject and any(spot.role == "PLACE" for spot in spots)):
                found.append(Spot("TAXON", first, stop, self.library.taxa.corrected(self.text(first, stop))))
        return found
