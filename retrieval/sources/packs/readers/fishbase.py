"""FishBase's tables, as rfishbase publishes them: names, countries, states and introductions."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from pyarrow import parquet

from retrieval.evidence import INTRODUCTIONS, PRESENCES, OccurrenceStatus
from retrieval.places.gazetteer import Level, Place
from retrieval.places.names import PlaceNames
from retrieval.sources.packs.readers.columns import by_name, file_like
from retrieval.sources.packs.readers.territories import TERRITORIES, territory
from retrieval.sources.packs.release import ListedTaxon, Release

STATUSES = {
    "native": OccurrenceStatus.NATIVE,
    "endemic": OccurrenceStatus.NATIVE,
    "introduced": OccurrenceStatus.INTRODUCED,
    "extirpated": OccurrenceStatus.FORMER,
    "questionable": OccurrenceStatus.UNCERTAIN,
    "stray": OccurrenceStatus.UNCERTAIN,
    "unclear": OccurrenceStatus.UNCERTAIN,
    "": OccurrenceStatus.PRESENT,
}
"""The rest, such as "misidentification" and "not established", are no listing at all."""
ESTABLISHED = ("established", "probably established", "yes", "probably yes")
FAILED = ("not established", "probably not established", "no", "probably no")
Countries = dict[str, list[Place]]
"""The places that each of FishBase's country codes stands for."""


def read(folder: Path, places: PlaceNames) -> Release:
    taxa = _taxa(folder)
    countries = {
        code: territory(places, name if name in TERRITORIES else iso)
        for code, name, iso in _table(folder, "countref", "C_Code PAESE ISO2Alpha")
    }
    native = set()
    for species, code, state, status in _states(folder, countries, places):
        if species in taxa and state:
            taxa[species].listings.append((state.key, status))
        if status is OccurrenceStatus.NATIVE:
            native.add((species, code))
    introductions = _introductions(folder)
    in_fao_area = defaultdict(set)
    for species, area, stated in _table(folder, "faoareas", "SpecCode AreaCode Status"):
        in_fao_area[species, area].add(STATUSES.get(stated.lower(), OccurrenceStatus.PRESENT))
    for species, code, area in _table(folder, "countfao", "SpecCode C_Code AreaCode"):
        if (species, code) in native:
            found: OccurrenceStatus | None = OccurrenceStatus.NATIVE
        else:
            found = introductions.get((species, code), _by_fao_area(in_fao_area[species, area]))
        if found and species in taxa:
            taxa[species].listings += [(place.key, found) for place in countries.get(code, ())]
    return Release(list(taxa.values()))


def _table(folder: Path, name: str, columns: str) -> Iterator[tuple[Any, ...]]:
    """The cells of `columns` in one table, with "" for a missing value."""
    with parquet.ParquetFile(path := file_like(folder, f"{name}.parquet")) as file:
        wanted = [column for column in file.schema_arrow.names if column.lower() in columns.lower().split()]
        cells = file.read(wanted, use_threads=False).to_pydict()
    rows = zip(*(["" if cell is None else cell for cell in column] for column in cells.values()), strict=True)
    return by_name(chain([list(cells)], rows), path.name, columns)


def _taxa(folder: Path) -> dict[int, ListedTaxon]:
    """The species with their synonyms, by FishBase's number. Names that it has not yet placed have none."""
    names = [
        (species, f"{genus} {epithet}", status.lower())
        for species, genus, epithet, status in _table(
            folder, "taxamatch", "SpecCode SynGenus SynSpecies Status"
        )
        if species
    ]
    taxa: dict[int, ListedTaxon] = {}
    for species, name, status in sorted(names, key=lambda row: row[1].count(" ")):
        if status == "accepted name":
            taxa.setdefault(species, ListedTaxon(name))
    for species, name, status in names:
        if species in taxa and status in ("synonym", "accepted name"):
            taxa[species].synonyms.append(name)
    return taxa


def _states(
    folder: Path, countries: Countries, places: PlaceNames
) -> Iterator[tuple[int, str, Place | None, OccurrenceStatus]]:
    """Each species, country code, state and status. States go by name, as some codes are not ISO's."""
    states = {}
    for code, country, name in _table(folder, "countrysubref", "CSub_Code C_Code CountrySub"):
        named = (
            places.division(name, place)
            for place in countries.get(country, ())
            if place.level is Level.COUNTRY
        )
        states[code] = next(filter(None, named), places.gazetteer.by_code.get(code))
    columns = "SpecCode C_Code CSub_Code Status CurrentPresence"
    for species, country, code, stated, presence in _table(folder, "countrysub", columns):
        status = STATUSES.get(stated.lower())
        if status in PRESENCES and presence.lower() == "possible":
            status = OccurrenceStatus.UNCERTAIN
        if status and not (presence.lower() == "absent" and status is not OccurrenceStatus.FORMER):
            yield species, country, states.get(code), status


def _introductions(folder: Path) -> dict[tuple[int, str], OccurrenceStatus | None]:
    """By species and country code, the outcome of its most successful introduction. None if all failed."""
    outcomes = defaultdict(list)
    columns = "SpecCode C_Code_To C_Code_From Estabwild Invasive"
    for species, to, origin, established, invasive in _table(folder, "intrcase", columns):
        if to != origin:  # A move within a country says nothing of the country as a whole.
            outcomes[species, to].append((established.lower(), bool(invasive)))
    statuses: dict[tuple[int, str], OccurrenceStatus | None] = {}
    for pair, cases in outcomes.items():
        if settled := [invasive for outcome, invasive in cases if outcome in ESTABLISHED]:
            statuses[pair] = OccurrenceStatus.INVASIVE if any(settled) else OccurrenceStatus.INTRODUCED
        else:
            statuses[pair] = (
                None if all(outcome in FAILED for outcome, _ in cases) else OccurrenceStatus.UNCERTAIN
            )
    return statuses


def _by_fao_area(statuses: set[OccurrenceStatus]) -> OccurrenceStatus:
    """A fishing area spans many countries, so a fish that is native to it need not be native to each."""
    if not statuses or statuses & (PRESENCES - INTRODUCTIONS):
        return OccurrenceStatus.PRESENT
    return OccurrenceStatus.INTRODUCED if statuses & INTRODUCTIONS else min(statuses)
