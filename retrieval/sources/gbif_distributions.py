"""What a row of a checklist that is published through GBIF says, and of which places."""

import re
from collections.abc import Iterator, Mapping

from retrieval.evidence import PRESENCES, OccurrenceStatus
from retrieval.places.gazetteer import Level, Place
from retrieval.places.names import PlaceNames
from retrieval.tables.places import ISO_ID, TDWG_ID, location_of

STATUS_FIELDS = ("status", "threatStatus", "establishmentMeans", "degreeOfEstablishment")
FIELDS = ("country", "locality", "locationId", "source", *STATUS_FIELDS)
TERMS = {
    OccurrenceStatus.NOT_WILD: ("MANAGED", "CAPTIVE", "CULTIVATED"),
    OccurrenceStatus.UNCERTAIN: ("DOUBTFUL", "IRREGULAR", "VAGRANT", "CASUAL", "RELEASED", "FAILING"),
    OccurrenceStatus.FORMER: ("REGIONALLY_EXTINCT", "EXTINCT_IN_THE_WILD", "EXTINCT"),
    OccurrenceStatus.ABSENT: ("ABSENT", "EXCLUDED"),
    OccurrenceStatus.INVASIVE: ("INVASIVE", "WIDESPREAD_INVASIVE"),
    OccurrenceStatus.INTRODUCED: ("INTRODUCED", "NATURALISED", "INTRODUCED_ASSISTED_COLONISATION"),
    OccurrenceStatus.NATIVE: ("NATIVE", "NATIVE_REINTRODUCED"),
}
"""GBIF's vocabularies, in the order in which statuses win."""


def statements(row: Mapping[str, str], names: PlaceNames) -> Iterator[tuple[Place, OccurrenceStatus]]:
    """Each place that a row speaks of, with the taxon's status there.

    A row on some unknown part of a place shows that the taxon is in that place, but not how it came to the
    rest. Its absence from that part says nothing.
    """
    terms = {row.get(field, "").upper() for field in STATUS_FIELDS}
    status = next((own for own in TERMS if terms.intersection(TERMS[own])), OccurrenceStatus.PRESENT)
    for locality in re.split(r"[|;]", row.get("locality", "")):
        place, is_whole = _place(row.get("country", ""), row.get("locationId", ""), locality.strip(), names)
        if place and is_whole:
            yield place, status
        elif place and status in PRESENCES:
            yield place, OccurrenceStatus.PRESENT


def _place(country: str, location_id: str, locality: str, names: PlaceNames) -> tuple[Place | None, bool]:
    """The smallest unit that the row is sure to lie in, and whether the row speaks of all of it."""
    if ISO_ID.fullmatch(location_id) or TDWG_ID.fullmatch(location_id):
        coded = location_of({"country_code": country, "location_id": location_id}, names)
        if coded.whole and coded.unit and (coded.unit.level is not Level.COUNTRY or not locality):
            return coded.unit, True
        country = (coded.unit and (coded.unit.within(Level.COUNTRY) or coded.unit).code) or country
    outer, name = names.country(country), locality or location_id
    if not name:
        return outer, True
    if outer and (part := names.division(name, outer)):
        return part, True
    named = [place for place in names.candidates(name) if place.level is Level.COUNTRY or place.code == name]
    # Réunion is filed under France, but is a place of its own. "Georgia" alone may be the state.
    if len(named) == 1 and (outer or names.unambiguous(named[0]) == named[0].label):
        return named[0], True
    return outer, False
