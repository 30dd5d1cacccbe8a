"""From a place as someone wrote it to one `Place`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from retrieval.normalization import fold
from retrieval.places.gazetteer import COUNTED_LEVELS, NO_SHAPE, Gazetteer, Level, Place, gazetteer
from retrieval.places.spelling import official_country, place_key
from retrieval.resolution import MOST_CHOICES, Found, Unresolved
from retrieval.text import Text

COUNTY_WORD = re.compile(r" (county|parish|city and borough|borough|census area|municipality|city)$", re.I)
DIVISION_WORD = re.compile(
    r"^(?:(?:us )?(?:state|province|region|department|prefecture) (?:of )?)(.+)|"
    r"(.+?) (?:us )?(?:the )?(?:state|province|region|department|prefecture|oblast)$"
)
LEVELS = {"country": Level.COUNTRY, "state": Level.STATE, "province": Level.STATE, "city": Level.LOCALITY}
POSTAL_COUNTRIES = ("US", "CA", "AU")
LARGE_CITY, METROPOLIS = 350_000, 1_000_000  # People.
DOMINANT_CITY_RATIO = 8  # A city so many times as large as others of its name is taken to be the one meant.


class PlaceNames:
    """Start at `resolve`. `named` holds the places that go by each `place_key`."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self.gazetteer, self._codes = gazetteer, dict(gazetteer.by_code)
        self.named: dict[str, list[Place]] = {}
        self._qualified_only: dict[str, list[Place]] = {}
        """Names that count only beside another place: "Marion" for the county, "TX" for the state."""
        self._population: dict[Place, int] = {}
        for place in gazetteer.places:
            keys = set(map(place_key, gazetteer.names(place)))
            if place.level is Level.COUNTY:
                bare = place_key(COUNTY_WORD.sub("", place.name))
                self._qualified_only.setdefault(bare, []).append(place)
                if not place.name.endswith("city"):
                    keys.add(f"{bare}county")
            elif place.level is Level.STATE and place.code and place.code[:2] in POSTAL_COUNTRIES:
                self._qualified_only.setdefault(place.code[3:].lower(), []).append(place)
            elif place.level is Level.COUNTRY:
                self._codes[gazetteer.entries[place.index]["iso3"]] = place
            for key in keys - {""}:
                self.named.setdefault(key, []).append(place)
        for name, container, population in gazetteer.cities:
            city = Place(NO_SHAPE, name, Level.LOCALITY, parent=gazetteer.places[container])
            if city not in self._population:
                self._population[city] = population
                self.named.setdefault(place_key(name), []).append(city)
        self.resolve = lru_cache(20_000)(self._resolve)

    def _resolve(self, text: str) -> Found[Place] | Unresolved:
        if not (text := " ".join(text.split())):
            return Unresolved(text, Text("places.missing"))
        if candidates := self.candidates(text):
            return self._choose(text, candidates)
        if country := official_country(text):
            return Found(country)
        parts = [part.strip() for part in re.split(r"[,;()]", text) if fold(part)]
        if len(parts) < 2:
            return self._unknown(text)
        level = LEVELS.get(fold(parts[-1]).split()[-1])
        if level and not self.candidates(parts[-1]):  # "Georgia (country)".
            candidates = [place for place in self.candidates(parts[0]) if place.level is level]
            return self._choose(text, candidates) if candidates else self._unknown(text)
        return self._resolve_address(text, parts)

    def candidates(self, name: str) -> list[Place]:
        """Every place that goes by this name or code."""
        if coded := self._codes.get(name.upper() if "-" in name or len(name) == 2 else name):
            return [coded]
        if found := self.named.get(place_key(name)) or self.postal(name):
            return found
        division = DIVISION_WORD.match(fold(name).removeprefix("the "))
        found = self.named.get(place_key(division[1] or division[2]), []) if division else []
        return [place for place in found if place.level is Level.STATE]

    def postal(self, code: str) -> list[Place]:
        """The states and provinces with this two-letter abbreviation."""
        return self._qualified_only.get(code.lower(), []) if len(code) == 2 else []

    def country(self, code_or_name: str) -> Place | None:
        """The country in a table's cell. "NA" is Namibia, but "N.A." and "n/a" say that there is none."""
        coded = self._codes.get(code_or_name.upper())
        found = [coded] if coded else self.named.get(place_key(code_or_name), [])
        countries = [place for place in found if place.level is Level.COUNTRY]
        return countries[0] if len(countries) == 1 else official_country(code_or_name)

    def division(self, name: str, within: Place) -> Place | None:
        """The state of a country, or the county of a state, as a collector or another database spells it."""
        level = Level.STATE if within.level is Level.COUNTRY else Level.COUNTY
        for spelling in (name, re.sub(r"\(.*?\)", "", name), COUNTY_WORD.sub("", name)):
            named = self._address_part(spelling.strip(), is_container=False)
            if found := [p for p in named if p.level is level and within in p.ancestry()]:
                found = [p for p in found if not p.name.endswith(" city")] or found  # As in Baltimore.
                return found[0] if len(found) == 1 else None
        return None

    def _resolve_address(self, text: str, parts: list[str]) -> Found[Place] | Unresolved:
        """Resolve "Marion Co., TX, USA" from the right: each part must lie in the one after it."""
        *inner, last = parts
        if not (outer := self._address_part(last, is_container=True)):
            return self._unknown(last)
        for position, name in reversed(list(enumerate(inner))):
            named = self._address_part(name, is_container=position > 0)
            found = [place for place in named if any(self.lies_in(place, o) for o in outer)]
            found = [place for place in found if place not in outer or place.level is Level.STATE] or found
            outer = found or outer
        if found:
            return self._choose(text, self._county_or_city(found, len(parts)), parts[0])
        if isinstance(container := self._choose(text, outer), Unresolved):
            return container
        unknown = self._unknown(parts[0], container.value)
        if len(parts) == 2 or len(unknown.choices) > 1 or container.value.level is Level.SEA:
            return replace(unknown, text=text)
        within = container.value
        within = within.parent if within.level is Level.LOCALITY and within.parent else within
        return somewhere_in(within, parts[0])

    def _address_part(self, name: str, is_container: bool) -> list[Place]:
        """What one part of an address may mean. One that contains another is most likely a large place."""
        found = list(dict.fromkeys([*self.candidates(name), *self._qualified_only.get(place_key(name), [])]))
        large = [place for place in found if place.level in (Level.COUNTRY, Level.STATE, Level.REGION)]
        return large if is_container and large else found

    def lies_in(self, place: Place, outer: Place) -> bool:
        """Whether `outer` holds the place: by ancestry or, where no border applies, by half its points."""
        if outer in place.ancestry():
            return True
        shaped = next(p for p in place.ancestry() if p.index != NO_SHAPE)
        if outer.index == NO_SHAPE or (shaped.level in COUNTED_LEVELS and outer.level in COUNTED_LEVELS):
            return False
        own, around = (self.gazetteer.entries[p.index]["points"] for p in (shaped, outer))
        return len(set(own).intersection(around)) >= len(own) / 2

    def _county_or_city(self, found: list[Place], parts: int) -> list[Place]:
        """Collectors write "Kings, New York, United States" for the county; people write "Austin, Texas"."""
        if len(found) > 1 and parts > 2:  # "Iowa, Iowa, United States" is not the state.
            found = [place for place in found if self.prominence(place) > 0] or found
        counties = [place for place in found if place.level is Level.COUNTY]
        cities = [place for place in found if place in self._population]
        if not counties or not cities or any(self.prominence(place) == 0 for place in found):
            return found
        large_elsewhere = any(c.parent not in counties and self._population[c] >= LARGE_CITY for c in cities)
        city_is_county = any(county.name.endswith("city") for county in counties)
        return counties if (parts > 2 or city_is_county) and not large_elsewhere else cities

    def prominence(self, place: Place) -> int:
        """Lower is better known. A name means the best-known place that bears it, if there is only one."""
        if place.level is Level.STATE:
            return {"US": 0, "CA": 1, "AU": 1, "MX": 1}.get((place.code or "")[:2], 2)
        if place.level is Level.LOCALITY:
            return 2 if self._population.get(place, 0) >= METROPOLIS else 3
        return 0 if place.level in (Level.COUNTRY, Level.REGION) else 2

    def _choose(self, text: str, candidates: Sequence[Place], name: str = "") -> Found[Place] | Unresolved:
        """The candidate that stands out, or else a question. `name` is the first part of an address."""
        best = min(map(self.prominence, candidates))
        rivals = [place for place in candidates if self.prominence(place) == best]
        key = place_key(name or text)
        rivals = [place for place in rivals if place_key(place.name) == key] or rivals  # Over an alias.
        if best >= 2:  # A minor province does not outrank a large city on the other side of the world.
            rivals += [p for p in candidates if p not in rivals and self._population.get(p, 0) >= LARGE_CITY]
        largest = max(self._population.get(place, 0) for place in rivals)
        rivals = [p for p in rivals if self._population.get(p, largest) * DOMINANT_CITY_RATIO >= largest]
        # The island and the province of Sicily are one place, and so are the city and the state of Berlin.
        first, *rest = sorted(rivals, key=lambda place: (place.index == NO_SHAPE, place.code is None))
        distinct = [first, *(p for p in rest if not self.lies_in(p, first) and not self.lies_in(first, p))]
        # A place whose whole label was given cannot be named any more exactly.
        exact = [place for place in distinct if self.unambiguous(place) == text]
        if exact or len(distinct) == 1:
            return Found(self.gazetteer.assessable((exact or distinct)[0]))
        choices = tuple(dict.fromkeys(map(self.unambiguous, distinct)))
        question = Text("places.which", name=text)
        if len(choices) > MOST_CHOICES:
            question = Text("places.which_of_many", name=text, count=len(choices))
        return Unresolved(text, question, choices[:MOST_CHOICES], ambiguous=True)

    def unambiguous(self, place: Place) -> str:
        """A label that resolves to this place."""
        homonyms = sum(p.name == place.name and self.prominence(p) == 0 for p in self.candidates(place.name))
        return f"{place.name} (country)" if place.level is Level.COUNTRY and homonyms > 1 else place.label

    def _unknown(self, text: str, container: Place | None = None) -> Unresolved:
        """Did-you-mean, which also offers the place that the unknown one was said to lie in."""
        near = self._near(text, container)[: MOST_CHOICES - 2]
        choices = tuple(dict.fromkeys(self.unambiguous(place) for place in (*near, container) if place))
        unknown = Text("places.unknown_in" if container else "places.unknown", name=text, place=container)
        key = "places.did_you_mean" if choices else "places.try_another"
        return Unresolved(text, Text(key, unknown=unknown), choices)

    def _near(self, text: str, container: Place | None) -> list[Place]:
        """The places in `container` that are spelled almost like this, nearest and best known first."""
        key = place_key(text)
        edits = 0 if len(key) < 4 else 1 if len(key.removesuffix("county")) < 9 else 2
        country = container and container.within(Level.COUNTRY)
        keys = self._keys_by_country[country] if country else list(self.named)
        matches = process.extract(key, keys, scorer=OSA.distance, score_cutoff=edits, limit=40)
        scored = [(distance, place) for name, distance, _ in matches for place in self.named[name]]
        scored.sort(key=lambda pair: (pair[0], self.prominence(pair[1])))
        return [place for _, place in scored if container is None or container in place.ancestry()]

    @cached_property
    def _keys_by_country(self) -> dict[Place | None, list[str]]:
        keys = defaultdict(list)
        for key, places in self.named.items():
            for country in {place.within(Level.COUNTRY) for place in places}:
                keys[country].append(key)
        return keys


def somewhere_in(outer: Place, name: str) -> Found[Place]:
    """An unknown name, taken as a locality in `outer`."""
    note = Text("places.somewhere_in", name=name, place=outer)
    return Found(Place(NO_SHAPE, name, Level.LOCALITY, parent=outer), note)


@cache
def place_names() -> PlaceNames:
    return PlaceNames(gazetteer())
