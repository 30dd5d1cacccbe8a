"""Finding the places that a text names, and what it says about each."""

from __future__ import annotations

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from retrieval.documents.passages import SENTENCE_END
from retrieval.normalization import fold
from retrieval.places.gazetteer import NO_SHAPE, Level, Place, area_of
from retrieval.places.names import PlaceNames, place_key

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
LONGEST_NAME = 7
WELL_KNOWN_DIVISIONS = (
    "US", "CA", "AU", "MX", "BR", "IN", "CN", "ID", "MY", "ZA", "AR", "RU", "JP",
    "GB-ENG", "GB-SCT", "GB-WLS",
)  # fmt: skip
NEAR = np.cos(np.radians(25))


class Role(IntEnum):
    NATIVE = 0
    SEASONAL = 1
    INTRODUCED = 2
    DOUBTFUL = 3
    """Formerly, possibly, as a vagrant or fossil, or expressly not."""
    ASIDE = 4
    """In a name, as an adjective, or in a sentence about something else."""


@dataclass(frozen=True)
class Mention:
    area: int
    role: Role
    exclusive: bool = False
    """Endemic to, or known only from."""
    span: bool = False
    """One end of a stretch: "from Ontario to Florida"."""
    container: bool = False
    """It holds another place that is named, so may only be saying where that one is."""
    sentence: int = 0
    """Its position among the `sentences` of its text."""


def sentences(text: str, more: str = "") -> list[str]:
    return [*SENTENCE_END.split(text), *SENTENCE_END.split(more)]


ROLES = {role.name.lower(): role for role in Role} | {"lives": Role.NATIVE}


def _cues(sentence: str) -> list[tuple[int, Role]]:
    """Where each role begins in a lower-case sentence."""
    cues: list[tuple[int, Role]] = []
    end = 0
    for cue in ROLE_CUE.finditer(sentence):
        continues = (
            cues and cues[-1][1] is not Role.NATIVE and not NEW_PHRASE.search(sentence, end, cue.start())
        )
        if not (cue.lastgroup == "lives" and continues):
            cues.append((cue.start(), ROLES[str(cue.lastgroup)]))
        end = cue.end()
    return cues


def traits(text: str) -> frozenset[str]:
    """What a lead says of the whole taxon: that it is migratory, extinct, widespread and so on."""
    said = {str(match.lastgroup) for match in TRAIT_CUE.finditer(text)}
    return frozenset(said | ({"extinct"} if "extinct" in text and EXTINCT.search(text) else set()))


class Grounder:
    def __init__(self, names: PlaceNames) -> None:
        self.names, self.gazetteer = names, names.gazetteer
        self.adjectives: dict[str, list[Place]] = defaultdict(list)
        for place, entry in zip(self.gazetteer.places, self.gazetteer.entries, strict=True):
            for adjective in entry.get("adjectives", ()):
                self.adjectives[place_key(adjective)].append(place)
        self.elsewhere = {
            place_key(name): [
                max(names.candidates(p), key=lambda place: place.name == p) for p in parts.split(", ")
            ]
            for parts, listed in CUES["elsewhere"].items()
            for name in listed.split(",")
        }
        self._scan = lru_cache(200_000)(self._scan_run)
        self._contains = lru_cache(500_000)(self._area_contains)
        self._centre = cache(self._place_centre)

    def ground(self, text: str, more: str = "") -> list[Mention]:
        """`more` is further text on the same subject."""
        found = [item for n, sentence in enumerate(sentences(text, more)) for item in self._read(sentence, n)]
        anchors = [places[0] for places, _, _ in found if len(places) == 1 and self._well_known(places[0])]
        mentions: dict[tuple[int, Role], Mention] = {}
        for places, directions, mention in found:
            if place := self._pick(places, anchors):
                for area in (area_of(place.index, direction) for direction in directions):
                    mentions.setdefault((area, mention.role), replace(mention, area=area))
        lived = [area for area, role in mentions if role <= Role.SEASONAL]
        return [
            replace(mention, container=True)
            if any(self._contains(area, other) for other in lived)
            else mention
            for (area, _), mention in mentions.items()
        ]

    def _read(self, sentence: str, position: int) -> Iterator[tuple[Sequence[Place], list[str], Mention]]:
        """For each name in the sentence: the places it may mean, their compass parts, and its role."""
        text = SHARED_CONTINENT.sub(r"\1 \2", sentence)
        names = [
            (run.start() + start, run.start() + end, places, adjective)
            for run in PROPER_RUN.finditer(text)
            for start, end, places, adjective in self._scan(run[0])
        ]
        if not names:
            return
        opening = position == 0
        lower = "".join(c.lower()[0] for c in text) if not text.isascii() else text.lower()
        cues = _cues(lower)
        brackets = [bracket.span() for bracket in BRACKETS.finditer(text)]
        copula = COPULA.search(lower) if opening else None
        exclusive, span = bool(EXCLUSIVE.search(lower)), bool(SPAN.search(lower))
        for start, end, places, adjective in names:
            if PERSON.match(lower, end):
                continue
            closed = [range(*bracket) for bracket in brackets if bracket[1] <= start]
            earlier = (role for at, role in reversed(cues) if at < start and not any(at in b for b in closed))
            role = next(earlier, None)
            if (aside := AFTERTHOUGHT.match(lower, end)) and (cue := ROLE_CUE.match(lower, aside.end())):
                role = role if cue.lastgroup == "aside" else ROLES[str(cue.lastgroup)]
            if adjective and TERRAIN.match(lower, end) and RANGING.search(lower, 0, start):
                adjective = False
            if copula and start < copula.start():
                role = Role.ASIDE
            elif role is None:
                later = cues[0][1] if cues and not adjective else Role.ASIDE
                role = Role.NATIVE if opening else later if later is not Role.DOUBTFUL else Role.ASIDE
            elif adjective and not opening:
                role = Role.ASIDE
            before = DIRECTIONS_BEFORE.search(lower[max(0, start - 70) : start])
            mention = Mention(0, role, exclusive, span, sentence=position)
            if before is None:
                yield places, [""], mention
            elif before[3] == " of" and not before[1]:  # "North of Mexico" is not in Mexico.
                yield places, [""], replace(mention, role=Role.ASIDE)
            else:
                for word in ONE_DIRECTION.findall(before[2]):
                    named = self.names.named.get(place_key(f"{word} {text[start:end]}"), ())
                    if regions := [place for place in named if place.level is Level.REGION]:
                        yield regions, [""], mention
                    else:
                        yield places, [re.sub(r"ern|most|tropical|equatorial|[ -]", "", word)], mention

    def _scan_run(self, run: str) -> list[tuple[int, int, tuple[Place, ...], bool]]:
        """The longest place names in a run of capitalised words."""
        words, at = list(re.finditer(r"[^ -]+", run)), 0
        found: list[tuple[int, int, tuple[Place, ...], bool]] = []
        while at < len(words):
            for stop in range(min(len(words), at + LONGEST_NAME), at, -1):
                start, end = words[at].start(), words[stop - 1].end()
                name = re.sub(r"['’]s$", "", run[start:end])
                if ONE_DIRECTION.fullmatch(fold(name)) or (name.islower() and stop == at + 1):
                    continue
                key = place_key(name)
                if key in self.elsewhere:
                    found += [(start, end, (place,), False) for place in self.elsewhere[key]]
                    at = stop - 1
                    break
                places = tuple(place for place in self.names.named.get(key, ()) if place.index != NO_SHAPE)
                if key in self.adjectives or (places and (len(key) > 3 or name.isupper())):
                    found.append(
                        (start, end, tuple(self.adjectives.get(key, places)), key in self.adjectives)
                    )
                    at = stop - 1
                    break
            at += 1
        return found

    def _well_known(self, place: Place) -> bool:
        if place.level is Level.STATE:
            return (place.code or "").startswith(WELL_KNOWN_DIVISIONS) or self.names.prominence(place) < 2
        return place.level is not Level.COUNTY

    def _pick(self, places: Sequence[Place], anchors: Sequence[Place]) -> Place | None:
        """The place that fits those named beside it. A minor one counts only if it has such support."""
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
        around, within = self.gazetteer.points(outer), self.gazetteer.points(inner)[:16]
        if len(around) <= len(self.gazetteer.points(inner)):
            return False
        nearest = around[np.minimum(np.searchsorted(around, within), len(around) - 1)]
        return bool((nearest == within).mean() >= 0.8)
