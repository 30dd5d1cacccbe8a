"""Finding the places that a text names, and what it says about each."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from retrieval.documents.passages import sentences
from retrieval.mention import Mention, Role
from retrieval.normalization import fold
from retrieval.places.gazetteer import NO_SHAPE, Level, Place, area_of
from retrieval.places.names import PlaceNames
from retrieval.places.spelling import place_key

CUES_FILE = Path(__file__).with_name("cues.toml")
CUES = tomllib.loads(CUES_FILE.read_text(encoding="utf-8").replace("|\n", "|"))
ROLE_CUE = re.compile(r"\b(?:" + "|".join(f"(?P<{k}>{v})" for k, v in CUES["roles"].items()) + ")")
EXCLUSIVE, SPAN = (re.compile(rf"\b(?:{CUES['other'][key]})") for key in ("exclusive", "span"))
AFTERTHOUGHT, PERSON, NEW_PHRASE, RANGING, TERRAIN = (
    re.compile(CUES["other"][key]) for key in ("afterthought", "person", "new_phrase", "ranging", "terrain")
)
TRAITS = (*CUES["traits"], "extinct")
EXTINCT = re.compile(CUES["other"]["extinct"])
TRAIT_CUE = re.compile(r"\b(?=[a-z])(?:" + "|".join(f"(?P<{k}>{v})" for k, v in CUES["traits"].items()) + ")")

CAPITAL = r"(?:U\.S\.(?:A\.)?|(?:St|Mt)\.|(?:sub-)?[A-ZÀ-ÖØ-Þ][\w'’]*)"
JOINER = r"(?:of the|and the|of|and|de la|de|del|da|do|d'\w+)"
GENERIC = (
    r"(?:basin|drainage|subcontinent|peninsula|islands?|mountains|desert|plateau|river|region|"
    r"panhandle|states|coast|rainforest)\b"
)
PROPER_RUN = re.compile(rf"\b{CAPITAL}(?:[ -](?:{JOINER} )?{CAPITAL})*(?: {GENERIC})?")
DIRECTION = (
    r"(?:(?:north|south)[ -]?(?:east|west)|north|south|east|west)(?:ern)?(?:most)?"
    r"|central|tropical|equatorial"
)
DIRECTIONS_BEFORE = re.compile(
    rf"\b(the )?((?:(?:{DIRECTION})(?:, and |, | and | or |(?<=ern) to |-| ))*(?:{DIRECTION}))"
    r"( (?:parts?|half|portions?|regions?|coasts?|tip|areas?|corner) of| of)? (?:the )?$"
)
ONE_DIRECTION = re.compile(DIRECTION)
PART = "(?:North|Central|South|West|East|Southeast)"
SHARED_CONTINENT = re.compile(
    rf"\b({PART})(?=(?:,| and| or|, and| to) "
    rf"(?:{PART}(?:,| and|, and) )?(?:\w+ )?{PART} (America|Africa|Asia))"
)
BRACKETS = re.compile(r"\([^()]*\)")
COPULA = re.compile(r" (?:is|are|was|were) ")
ONWARD = re.compile(r" (?:to|through) ")
SIDE_OF_LAND = re.compile(r"\b(?:Caribbean|Pacific|Atlantic|Gulf) (?=slope|coast|lowland|versant)")
"""The "Caribbean slope" of Honduras is a side of Honduras, and no claim on the Caribbean."""
LOST_CUE = re.compile(
    r"(?i)\b(?:formerly|extinct|extirpated|historical|once|used to|disappeared|no longer|eradicat|extermin)"
)
"""Of the sentences that make a place doubtful, those which say that the taxon was there and is gone."""
DENIAL_CUE = re.compile(r"(?i)\b(?:not|none|never|neither|except|excluding|absent|apart from|other than)\b")
"""And those which say that it is not there."""
NATIVE_CUE = re.compile(r"(?i)(?<!non-)\b(?:native|endemic|indigenous)\b")
LONGEST_NAME = 7  # Words.
WELL_KNOWN_DIVISIONS = re.compile("US|CA|AU|MX|BR|IN|CN|ID|MY|ZA|AR|RU|JP|GB-(?:ENG|SCT|WLS)")
NEAR = np.cos(np.radians(25))  # The dot product of two unit vectors that are 25 degrees apart.


Name = tuple[Sequence[Place], str, Mention]
"""A name in a text: the places that it may mean, a compass part, and a mention that has no area yet."""
ROLES = {role.name.lower(): role for role in Role} | {"lives": Role.NATIVE}


def _cues(sentence: str) -> list[tuple[int, Role]]:
    """Where each role begins in a lower-case sentence."""
    cues: list[tuple[int, Role]] = []
    end = 0
    for cue in ROLE_CUE.finditer(sentence):
        # In "introduced and now found in", "found" only continues the phrase.
        may_continue = cue.lastgroup == "lives" and cues and cues[-1][1] is not Role.NATIVE
        if not may_continue or NEW_PHRASE.search(sentence, end, cue.start()):
            cues.append((cue.start(), ROLES[str(cue.lastgroup)]))
        end = cue.end()
    return cues


def _role(
    sentence: str, cues: list[tuple[int, Role]], start: int, end: int, is_adjective: bool, is_first: bool
) -> Role:
    """The role of the name from `start` to `end`. A lead's first sentence needs no cue to give a range."""
    if is_first and (copula := COPULA.search(sentence)) and start < copula.start():
        return Role.ASIDE  # Part of the taxon's own name.
    closed = [range(*bracket.span()) for bracket in BRACKETS.finditer(sentence, 0, start)]
    role = next((r for at, r in reversed(cues) if at < start and not any(at in b for b in closed)), None)
    if (clause := AFTERTHOUGHT.match(sentence, end)) and (cue := ROLE_CUE.match(sentence, clause.end())):
        role = role if cue.lastgroup == "aside" else ROLES[str(cue.lastgroup)]  # "Fiji, where it is feral".
    if is_first:
        return Role.NATIVE if role is None else role
    if is_adjective and not (TERRAIN.match(sentence, end) and RANGING.search(sentence, 0, start)):
        return Role.ASIDE
    if role is None:  # "In Spain, it is established" goes by a later cue.
        return cues[0][1] if cues and cues[0][1] is not Role.DOUBTFUL else Role.ASIDE
    return role


def traits(text: str) -> frozenset[str]:
    """What a lead says of the whole taxon: that it is migratory, extinct, widespread and so on."""
    found = frozenset(str(match.lastgroup) for match in TRAIT_CUE.finditer(text))
    return found | {"extinct"} if "extinct" in text and EXTINCT.search(text) else found


class Grounder:
    """Finds the place names in a text, gives each a role by the cues before it, and picks among homonyms."""

    def __init__(self, names: PlaceNames) -> None:
        self.names, self.gazetteer = names, names.gazetteer
        self._adjectives: dict[str, list[Place]] = defaultdict(list)
        for place, entry in zip(self.gazetteer.places, self.gazetteer.entries, strict=True):
            for adjective in entry.get("adjectives", ()):
                self._adjectives[place_key(adjective)].append(place)
        self._elsewhere = {
            place_key(name): [max(names.candidates(p), key=lambda c: c.name == p) for p in parts.split(", ")]
            for parts, listed in CUES["elsewhere"].items()
            for name in listed.split(",")
        }
        self._scan = lru_cache(200_000)(self._scan_run)
        self._contains = lru_cache(500_000)(self._area_contains)
        self._centre = cache(self._place_centre)

    def ground(self, text: str, more: str = "") -> list[Mention]:
        """The mentions in a text, and in `more` on the same subject, whose first sentence is not special."""
        found = [name for n, each in enumerate(sentences(text, more)) for name in self._names(each, n)]
        return self._placed(found, self._anchors(found))

    def ground_range(self, description: str) -> list[Mention]:
        """The mentions in a checklist's range, whose every clause is a list of places and needs no cue.

        A mention's `sentence` is its line, and `span` marks the end of a stretch: Peru in "Mexico to Peru".
        """
        clauses = []
        for number, line in enumerate(description.splitlines()):
            for clause in SIDE_OF_LAND.sub("", line).split(";"):
                start = len(list(self._names(f"It is in {ONWARD.split(clause)[0]}", 0)))
                names = enumerate(self._names(f"It is in {clause}", 0))
                clauses.append(
                    [(p, d, replace(m, sentence=number, span=n >= start)) for n, (p, d, m) in names]
                )
        anchors = self._anchors([name for clause in clauses for name in clause])
        return [mention for clause in clauses for mention in self._placed(clause, anchors)]

    def _anchors(self, found: Sequence[Name]) -> list[Place]:
        return [places[0] for places, _, _ in found if len(places) == 1 and self._well_known(places[0])]

    def _placed(self, found: Sequence[Name], anchors: Sequence[Place]) -> list[Mention]:
        """One mention for each area and role, with those marked that only contain another."""
        mentions: dict[tuple[int, Role], Mention] = {}
        for places, direction, mention in found:
            if place := self._pick(places, anchors):
                area = area_of(place.index, direction)
                mentions.setdefault((area, mention.role), replace(mention, area=area))
        lived = [area for area, role in mentions if role <= Role.SEASONAL]
        containers = {area for area, _ in mentions if any(self._contains(area, other) for other in lived)}
        return [replace(m, container=True) if m.area in containers else m for m in mentions.values()]

    def _names(self, sentence: str, position: int) -> Iterator[Name]:
        text = SHARED_CONTINENT.sub(r"\1 \2", sentence)  # "North and South America" names two continents.
        names = [
            (run.start() + start, run.start() + end, places, is_adjective)
            for run in PROPER_RUN.finditer(text)
            for start, end, places, is_adjective in self._scan(run[0])
        ]
        if not names:
            return
        lower = text.lower() if text.isascii() else "".join(c.lower()[0] for c in text)  # Of the same length.
        cues = _cues(lower)
        exclusive, span = bool(EXCLUSIVE.search(lower)), bool(SPAN.search(lower))
        for start, end, places, is_adjective in names:
            if PERSON.match(lower, end):
                continue
            role = _role(lower, cues, start, end, is_adjective, is_first=position == 0)
            mention = Mention(0, role, exclusive, span, sentence=position)
            before = DIRECTIONS_BEFORE.search(lower[max(0, start - 70) : start])
            if before is None:
                yield places, "", mention
            elif before[3] == " of" and not before[1]:  # "North of Mexico" is not in Mexico.
                yield places, "", replace(mention, role=Role.ASIDE)
            else:
                for word in ONE_DIRECTION.findall(before[2]):
                    named = self.names.named.get(place_key(f"{word} {text[start:end]}"), ())
                    if regions := [place for place in named if place.level is Level.REGION]:
                        yield regions, "", mention
                    else:
                        yield places, re.sub(r"ern|most|tropical|equatorial|[ -]", "", word), mention

    def _scan_run(self, run: str) -> list[tuple[int, int, Sequence[Place], bool]]:
        """The longest place names in a run of capitalised words: start, end, places, and if an adjective."""
        words, at = list(re.finditer(r"[^ -]+", run)), 0
        found: list[tuple[int, int, Sequence[Place], bool]] = []
        while at < len(words):
            for stop in range(min(len(words), at + LONGEST_NAME), at, -1):
                start, end = words[at].start(), words[stop - 1].end()
                name = re.sub(r"['’]s$", "", run[start:end])
                if ONE_DIRECTION.fullmatch(fold(name)) or (name.islower() and stop == at + 1):
                    continue
                key = place_key(name)
                places = [place for place in self.names.named.get(key, ()) if place.index != NO_SHAPE]
                if key in self._elsewhere:
                    found += [(start, end, [place], False) for place in self._elsewhere[key]]
                elif key in self._adjectives or (places and (len(key) > 3 or name.isupper())):
                    found.append((start, end, self._adjectives.get(key, places), key in self._adjectives))
                else:
                    continue
                at = stop - 1
                break
            at += 1
        return found

    def _well_known(self, place: Place) -> bool:
        if place.level is Level.STATE:
            return bool(WELL_KNOWN_DIVISIONS.match(place.code or ""))
        return place.level is not Level.COUNTY

    def _pick(self, places: Sequence[Place], anchors: Sequence[Place]) -> Place | None:
        """The homonym nearest the `anchors`, the text's unambiguous places. A minor one must be near one."""
        if len(places) == 1 and self._well_known(places[0]):
            return places[0]

        def closeness(place: Place) -> float:
            if any(anchor in place.ancestry() for anchor in anchors if anchor != place):
                return 2.0
            return max((float(self._centre(place) @ self._centre(anchor)) for anchor in anchors), default=0.0)

        best = min(map(self.names.prominence, places))
        fitting = [
            place
            for place in places
            if closeness(place) > (NEAR if place.level is not Level.COUNTY else 1)
            or (self._well_known(place) and self.names.prominence(place) == best)
        ]
        # "Florida" is the US state even in a list of South American countries.
        prominent = [place for place in fitting if self.names.prominence(place) == 0]
        return max(prominent or fitting, key=closeness, default=None)

    def _place_centre(self, place: Place) -> np.ndarray:
        centre = self.gazetteer.vectors[self.gazetteer.points(area_of(place.index))].mean(axis=0)
        return centre / np.linalg.norm(centre)

    def _area_contains(self, outer: int, inner: int) -> bool:
        """Whether the outer area is the larger, and holds 80% of a sample of the inner one."""
        around, sample = self.gazetteer.points(outer), self.gazetteer.points(inner)[:16]
        if len(around) <= len(self.gazetteer.points(inner)):
            return False
        nearest = around[np.minimum(np.searchsorted(around, sample), len(around) - 1)]
        return bool((nearest == sample).mean() >= 0.8)
