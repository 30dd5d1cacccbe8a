"""The place that a row names, from whichever columns the table has."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from retrieval.places.gazetteer import COUNTED_LEVELS, Level, Place
from retrieval.places.names import PlaceNames, somewhere_in
from retrieval.places.spelling import place_key
from retrieval.resolution import Found, Unresolved
from retrieval.tables.headings import ANY_PLACE, LONGEST_NAME, MISSING

ISO_ID = re.compile(r"(?i)ISO[\w -]*: ?([A-Z]{2,3}(?:-\w{1,3})?)|([A-Z]{2}-\w{1,3})")
TDWG_ID = re.compile(r"(?i)(?:TDWG|WGSRPD)[\w -]*: ?([A-Z]{3})(?:-?([A-Z]{2}))?")
TDWG_AREAS = {
    area: (code, relation == "same")
    for relation, entries in tomllib.loads(Path(__file__).with_name("tdwg.toml").read_text("utf-8")).items()
    for area, code in re.findall(r"(\S+)=(\S+)", entries)
}
"""For each botanical country, the code of the place that it lies in, and whether the two are the same."""


@dataclass(frozen=True)
class Location:
    """Where a row puts its taxon. A unit is a country, a state or a county."""

    name: Found[Place] | Unresolved
    """The place as exactly as the row gives it, which may be a town, or somewhere unknown in a country."""
    unit: Place | None = None
    """The smallest unit that the row is sure to lie in."""
    whole: bool = False
    """The row speaks of all of that unit. Only then can it say that a taxon is absent from it."""


def location_of(fields: Mapping[str, str], names: PlaceNames, within: Place | None = None) -> Location:
    """The location of a row. `within` is the place that the table is about, if the row gives no wider one."""
    given = {field: fields.get(field, "").strip()[:LONGEST_NAME] for field in ANY_PLACE}
    # "NA" is missing in these, but as a country it is Namibia.
    given |= {f: "" for f in ("state", "county", "locality", "location_id") if given[f] in MISSING}
    unit, unknown = _unit(given, names, within)
    if given["place"]:
        located = _named(given["place"], unit, names, bounds=unit != within)
        whole = located.whole and not (given["locality"] or (unknown and located.unit == unit))
        return Location(located.name, located.unit, whole)
    if unit is None:
        wider = [given[field] for field in ("county", "state", "country", "country_code", "code")]
        text = ", ".join(filter(None, [given["locality"], *wider])) or given["location_id"]
        located = _named(text, None, names)
        return Location(located.name, located.unit, located.whole and not any(wider))
    if (locality := given["locality"]) and place_key(locality) != place_key(unit.name):
        part = names.division(locality, unit) if unit.level is not Level.COUNTY and not unknown else None
        return Location(Found(part), part, True) if part else Location(somewhere_in(unit, locality), unit)
    return Location(somewhere_in(unit, unknown), unit) if unknown else Location(Found(unit), unit, True)


def _named(text: str, unit: Place | None, names: PlaceNames, bounds: bool = False) -> Location:
    """The location that `text` names. With `bounds` it lies in `unit`, which otherwise only settles doubt."""
    found = names.resolve(text)
    if unit and (not isinstance(found, Found) or (bounds and not names.lies_in(found.value, unit))):
        if isinstance(found, Found) and found.value in unit.ancestry():
            return Location(Found(unit), unit, True)
        found = names.resolve(f"{text}, {names.unambiguous(unit).removesuffix(' (country)')}")
        if not isinstance(found, Found):
            return Location(somewhere_in(unit, text), unit)
    if not isinstance(found, Found):
        return Location(found)
    own = next((outer for outer in found.value.ancestry() if outer.level in COUNTED_LEVELS), None)
    return Location(found, own or (unit if bounds else None), own == found.value)


def _unit(given: Mapping[str, str], names: PlaceNames, within: Place | None) -> tuple[Place | None, str]:
    """The unit that the codes and the country, state and county give; and any part of it that is unknown."""
    if coded := names.gazetteer.by_code.get(given["code"].upper()):
        return coded, ""
    countries = (given["country_code"], given["country"], given["state_gid"].partition(".")[0])
    unit, unknown = next(filter(None, map(names.country, countries)), None), ""
    if given["location_id"]:
        identified, same = _identified(given["location_id"], names)
        if identified and (unit is None or unit in identified.ancestry()):
            unit = identified
        unknown = "" if same and unit == identified else given["location_id"]
    if unit is None and not (given["country"] or given["country_code"] or given["code"]):
        unit = _country_of(given["state"], names, within) if given["state"] else within
    for level, name in ((Level.STATE, given["state"]), (Level.COUNTY, given["county"])):
        if unit and name and not unit.within(level):
            outer = Level.COUNTRY if level is Level.STATE else Level.STATE
            if unit.level is outer and (part := names.division(name, unit)):
                unit = part
            else:
                unknown = name
    return unit, unknown or (given["state_gid"] if unit and unit.level is Level.COUNTRY else "")


def _country_of(state: str, names: PlaceNames, within: Place | None) -> Place | None:
    """The country of a state that is named alone: the table's own, or else that of the best-known match."""
    states = [p for p in names.candidates(state.partition("(")[0].strip()) if p.level is Level.STATE]
    best = [p for p in states if names.prominence(p) == min(map(names.prominence, states))]
    country = within.within(Level.COUNTRY) if within else None
    if country and (not states or names.division(state, country)):
        return country
    return best[0].parent if len(best) == 1 else None


def _identified(location_id: str, names: PlaceNames) -> tuple[Place | None, bool]:
    """The place that an ISO or TDWG id lies in, and whether the two are the same."""
    if iso := ISO_ID.fullmatch(location_id):
        code = (iso[1] or iso[2]).upper()
        exact = names.gazetteer.by_code.get(code) or names.country(code)
        return exact or (names.country(code[:2]) if iso[1] else None), exact is not None
    if (tdwg := TDWG_ID.fullmatch(location_id)) and (area := TDWG_AREAS.get(tdwg[1].upper())):
        code, same = area
        return names.gazetteer.by_code.get(code), same and (tdwg[2] or "OO").upper() == "OO"
    return None, False
