"""From a place as someone wrote it to one `Place`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from retrieval.normalization import fold, words
from retrieval.places.gazetteer import NO_SHAPE, Gazetteer, Level, Place, gazetteer
from retrieval.resolution import MOST_CHOICES, Found, Unresolved

SPELLED_OUT = {"st": "saint", "ste": "sainte", "mt": "mount", "mts": "mountains", "ft": "fort"}
COUNTY_WORD = re.compile(r" (county|parish|city and borough|borough|census area|municipality|city)$", re.I)
DIVISION_WORD = re.compile(
    r"^(?:(?:us )?(?:state|province|region|department|prefecture) (?:of )?)(.+)|"
    r"(.+?) (?:us )?(?:the )?(?:state|province|region|department|prefecture|oblast)$"
)
LEVEL_WORDS = {
    "country": Level.COUNTRY,
    "state": Level.STATE,
    "province": Level.STATE,
    "city": Level.LOCALITY,
}
GOVERNMENT = words("republic democratic peoples islamic arab federal bolivarian plurinational socialist sar")
ABBREVIATED = {
    "rep": "republic", "dem": "democratic", "fed": "federal", "federated": "federal", "sts": "states",
    "rb": "bolivarian republic", "dr": "democratic republic", "pdr": "peoples democratic republic",
    "dpr": "democratic peoples republic",
}  # fmt: skip
OFFICIAL = {
    "HK": ["Hong Kong, China"],
    "MO": ["Macao, China"],
    "LA": ["Lao"],
    "KG": ["Kyrgyz"],
    "SK": ["Slovak"],
    "PR": ["Puerto Rico (US)"],
}
POSTAL_COUNTRIES = ("US", "CA", "AU")
DOMINANT_CITY_RATIO = 8
LARGE_CITY = 350_000
METROPOLIS = 1_000_000


def place_key(text: str) -> str:
    if text.isascii() and text.isalpha():  # As most of the 45,000 names that are read at start-up are.
        return SPELLED_OUT.get(text.lower(), text.lower())
    said = [SPELLED_OUT.get(word, word) for word in fold(text).split()]
    if len(said) > 1 and said[-1] in ("co", "cty", "par"):
        said[-1] = "county"
    return "".join(said[1:] if said[:1] == ["the"] else said)


def _official_words(name: str) -> tuple[frozenset[str], frozenset[str]]:
    """The proper words of a country's name in any order, and those for its form of government."""
    said = {
        full
        for word in fold(name).split()
        for full in ABBREVIATED.get(word, SPELLED_OUT.get(word, word)).split()
    }
    return frozenset(said - GOVERNMENT - {"the", "of"}), frozenset(said & GOVERNMENT)


class PlaceNames:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self.gazetteer = gazetteer
        self.named: dict[str, list[Place]] = defaultdict(list)
        self.qualified_only: dict[str, list[Place]] = defaultdict(list)
        """Names that count only beside another place: "Marion" for the county, "TX" for the state."""
        self.population: dict[Place, int] = {}
        for place, entry in zip(gazetteer.places, gazetteer.entries, strict=True):
            keys = {place_key(name) for name in (place.name, *entry.get("aliases", ()))}
            if place.level is Level.COUNTY:
                bare = place_key(COUNTY_WORD.sub("", place.name))
                self.qualified_only[bare].append(place)
                keys |= set() if place.name.endswith("city") else {f"{bare}county"}
            elif place.level is Level.STATE and place.code and place.code[:2] in POSTAL_COUNTRIES:
                self.qualified_only[place.code[3:].lower()].append(place)
            for key in keys - {""}:
                self.named[key].append(place)
        for name, container, population in gazetteer.cities:
            city = Place(NO_SHAPE, name, Level.LOCALITY, parent=gazetteer.places[container])
            if city not in self.population:
                self.population[city] = population
                self.named[place_key(name)].append(city)
        self.named, self.qualified_only = dict(self.named), dict(self.qualified_only)
        self._codes = gazetteer.by_code | {
            entry["iso3"]: place
            for place, entry in zip(gazetteer.places, gazetteer.entries, strict=True)
            if "iso3" in entry
        }
        self.resolve = lru_cache(20_000)(self._resolve)

    def _resolve(self, text: str) -> Found[Place] | Unresolved:
        text = " ".join(text.split())
        if not text:
            return Unresolved(text, "Which place do you mean?")
        if candidates := self.candidates(text):
            return self._choose(text, candidates)
        parts = [part.strip() for part in re.split(r"[,;()]", text) if fold(part)]
        if country := self._official(text):
            return Found(country)
        if len(parts) < 2:
            return self._unknown(text, None)
        if level := LEVEL_WORDS.get(fold(parts[-1]).split()[-1]) if not self.candidates(parts[-1]) else None:
            candidates = [place for place in self.candidates(parts[0]) if place.level is level]
            return self._choose(text, candidates) if candidates else self._unknown(text, None)
        return self._resolve_address(text, parts)

    def candidates(self, name: str) -> list[Place]:
        """Every place that goes by this name or code."""
        code = name.upper() if "-" in name or len(name) == 2 else name
        if code in self._codes:
            return [self._codes[code]]
        if found := self.named.get(place_key(name)):
            return found
        if states := self.postal(name):
            return states
        division = DIVISION_WORD.match(fold(name).removeprefix("the "))
        found = self.named.get(place_key(division[1] or division[2]), []) if division else []
        return [place for place in found if place.level is Level.STATE]

    def division(self, name: str, within: Place) -> Place | None:
        """The state of a country, or the county of a state, as a collector or another database spells it."""
        level = Level.STATE if within.level is Level.COUNTRY else Level.COUNTY
        for spelling in (name, re.sub(r"\(.*?\)", "", name), COUNTY_WORD.sub("", name)):
            named = self._any_named(spelling.strip(), as_container=False)
            found = [p for p in named if p.level is level and within in p.ancestry()]
            if found:  # Baltimore is the county, and Baltimore city says so.
                found = [p for p in found if not p.name.endswith(" city")] or found
                return found[0] if len(found) == 1 else None
        return None

    def country(self, code_or_name: str) -> Place | None:
        """Only "NA" is Namibia's code: "N.A." and "n/a" say that there is no country."""
        coded = self._codes.get(code_or_name.upper())
        found = [coded] if coded else self.named.get(place_key(code_or_name), [])
        countries = [place for place in found if place.level is Level.COUNTRY]
        return countries[0] if len(countries) == 1 else self._official(code_or_name)

    def _official(self, name: str) -> Place | None:
        """A country as the UN or the World Bank lists it: "Congo, Dem. Rep.", "Iran (Islamic Republic of)".

        Of the countries that share its proper words, it is the one whose form of government fits best.
        """
        proper, form = _official_words(name)
        fits = {
            (len(form & own) - len(form ^ own), country)
            for own, country in self._official_names.get(proper, ())
            if form or len(proper) > 1 or fold(name).endswith(" the")
        }
        best = {country for fit, country in fits if fit == max(fit for fit, _ in fits)}
        return best.pop() if len(best) == 1 else None

    @cached_property
    def _official_names(self) -> dict[frozenset[str], list[tuple[frozenset[str], Place]]]:
        found = defaultdict(list)
        for place, entry in zip(self.gazetteer.places, self.gazetteer.entries, strict=True):
            if place.level is Level.COUNTRY:
                for name in (place.name, *entry.get("aliases", ()), *OFFICIAL.get(str(place.code), ())):
                    proper, form = _official_words(name)
                    found[proper].append((form, place))
        found.pop(frozenset(), None)
        return dict(found)

    def postal(self, code: str) -> list[Place]:
        """The states and provinces with this two-letter abbreviation."""
        return self.qualified_only.get(code.lower(), []) if len(code) == 2 else []

    def _resolve_address(self, text: str, parts: list[str]) -> Found[Place] | Unresolved:
        """Each part must lie in the one after it: "Marion Co., TX, USA"."""
        *inner, last = parts
        outer = self._any_named(last, as_container=True)
        if not outer:
            return self._unknown(last, None)
        for position, name in reversed(list(enumerate(inner))):
            named = self._any_named(name, as_container=position > 0)
            found = [place for place in named if any(self.lies_in(place, o) for o in outer)]
            found = [place for place in found if place not in outer or place.level is Level.STATE] or found
            outer = found or outer
        if found:
            return self._choose(text, self._county_or_city(found, len(parts)), parts[0])
        container = self._choose(text, outer)
        if isinstance(container, Unresolved):
            return container
        unknown = self._unknown(parts[0], container.value)
        if len(parts) == 2 or len(unknown.choices) > 1 or container.value.level is Level.SEA:
            return Unresolved(text, unknown.question, unknown.choices)
        within = self.gazetteer.assessable(container.value)
        within = within.parent if within.level is Level.LOCALITY and within.parent else within
        locality = Place(NO_SHAPE, parts[0], Level.LOCALITY, parent=within)
        return Found(locality, f"I don't know “{parts[0]}”, so I took it as somewhere in {within.label}.")

    def _any_named(self, name: str, as_container: bool) -> list[Place]:
        found = list(dict.fromkeys([*self.candidates(name), *self.qualified_only.get(place_key(name), [])]))
        large = [place for place in found if place.level in (Level.COUNTRY, Level.STATE, Level.REGION)]
        return large if as_container and large else found

    def lies_in(self, place: Place, outer: Place) -> bool:
        if outer in place.ancestry():
            return True
        shape = next(p for p in place.ancestry() if p.index != NO_SHAPE)
        if outer.index == NO_SHAPE or {shape.level, outer.level} <= {
            Level.COUNTRY,
            Level.STATE,
            Level.COUNTY,
        }:
            return False
        own, around = (self.gazetteer.entries[p.index]["points"] for p in (shape, outer))
        return len(set(own).intersection(around)) >= len(own) / 2

    def _county_or_city(self, found: list[Place], parts: int) -> list[Place]:
        """Collectors write "Kings, New York, United States" for the county; people write "Austin, Texas"."""
        if len(found) > 1 and parts > 2:  # "Iowa, Iowa, United States" is not the state.
            found = [place for place in found if self.prominence(place) > 0] or found
        counties = [place for place in found if place.level is Level.COUNTY]
        cities = [place for place in found if place in self.population]
        if not counties or not cities or any(self.prominence(place) == 0 for place in found):
            return found
        elsewhere = [c for c in cities if c.parent not in counties and self.population[c] >= LARGE_CITY]
        own_county = any(county.name.endswith("city") for county in counties)
        return counties if (parts > 2 or own_county) and not elsewhere else cities

    def prominence(self, place: Place) -> int:
        """Lower is better known. A name means the best-known place that bears it, if there is only one."""
        if place.level in (Level.COUNTRY, Level.REGION):
            return 0
        if place.level is Level.STATE:
            country = (place.code or "")[:2]
            return 0 if country == "US" else 1 if country in ("CA", "AU", "MX") else 2
        if place.level is Level.LOCALITY:
            return 2 if self.population.get(place, 0) >= METROPOLIS else 3
        return 2

    def _choose(self, text: str, candidates: Sequence[Place], name: str = "") -> Found[Place] | Unresolved:
        best = min(map(self.prominence, candidates))
        rivals = [place for place in candidates if self.prominence(place) == best]
        key = place_key(name or text)
        rivals = [place for place in rivals if place_key(place.name) == key] or rivals  # Over an alias.
        if best >= 2:  # A minor province does not outrank a large city on the other side of the world.
            rivals += [p for p in candidates if p not in rivals and self.population.get(p, 0) >= LARGE_CITY]
        largest = max(self.population.get(place, 0) for place in rivals)
        rivals = [p for p in rivals if self.population.get(p, largest) * DOMINANT_CITY_RATIO >= largest]
        # The island and the province of Sicily are one place, and so are the city and the state of Berlin.
        rivals.sort(key=lambda place: (place.index == NO_SHAPE, place.code is None))
        distinct = [rivals[0], *(place for place in rivals[1:] if not self._same(rivals[0], place))]
        # A place whose whole label was given cannot be named any more exactly.
        exact = [place for place in distinct if self.unambiguous(place) == text]
        if exact or len(distinct) == 1:
            return Found(self.gazetteer.assessable((exact or distinct)[0]))
        choices = tuple(dict.fromkeys(map(self.unambiguous, distinct)))
        more = (
            "" if len(choices) <= MOST_CHOICES else f" There are {len(choices)}, so add the state or country."
        )
        return Unresolved(text, f"Which “{text}” do you mean?{more}", choices[:MOST_CHOICES], ambiguous=True)

    def _same(self, first: Place, second: Place) -> bool:
        return self.lies_in(second, first) or self.lies_in(first, second)

    def unambiguous(self, place: Place) -> str:
        """A label that resolves to this place."""
        namesakes = [
            p for p in self.candidates(place.name) if self.prominence(p) == 0 and p.name == place.name
        ]
        return (
            f"{place.name} (country)" if place.level is Level.COUNTRY and len(namesakes) > 1 else place.label
        )

    def _unknown(self, text: str, container: Place | None) -> Unresolved:
        near = [p for p in self.near(text, container) if container is None or container in p.ancestry()][
            : MOST_CHOICES - 2
        ]
        choices = tuple(dict.fromkeys(self.unambiguous(place) for place in (*near, container) if place))
        where = f" in {container.label}" if container else ""
        advice = "Did you mean one of these?" if choices else "Try a country, state, province or US county."
        return Unresolved(text, f"I don't know a place called “{text}”{where}. {advice}", choices)

    def _keys(self, country: Place | None) -> list[str]:
        return self._keys_by_country[country] if country else list(self.named)

    @cached_property
    def _keys_by_country(self) -> dict[Place | None, list[str]]:
        keys = defaultdict(list)
        for key, places in self.named.items():
            for country in {place.within(Level.COUNTRY) for place in places}:
                keys[country].append(key)
        return keys

    def near(self, text: str, within: Place | None = None) -> list[Place]:
        """Places spelled almost like this, best known first."""
        key = place_key(text)
        edits = 0 if len(key) < 4 else 1 if len(key.removesuffix("county")) < 9 else 2
        matches = process.extract(
            key,
            self._keys(within and within.within(Level.COUNTRY)),
            scorer=OSA.distance,
            score_cutoff=edits,
            limit=40,
        )
        scored = [(distance, place) for name, distance, _ in matches for place in self.named[name]]
        return [place for _, place in sorted(scored, key=lambda item: (item[0], self.prominence(item[1])))]


@cache
def place_names() -> PlaceNames:
    return PlaceNames(gazetteer())
