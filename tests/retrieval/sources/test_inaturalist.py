"""The iNaturalist client over real HTTP."""

import pytest

from retrieval.errors import UnusableInputError
from retrieval.sources.http import ServiceDownError
from retrieval.sources.inaturalist import INaturalist
from retrieval.sources.pacing import MINUTE
from retrieval.sources.protocol import SourceContext

YOSEMITE = "Yosemite National Park"


@pytest.fixture
def connect(services, library, own_dir):
    context = SourceContext(library, own_dir, {"inaturalist": services.url}, "", cached=False)
    return lambda: INaturalist("inaturalist", context)


@pytest.fixture
def sightings(connect):
    return connect().sightings


@pytest.fixture
def site(services, taxon):
    site = services.inaturalist
    site.add_place("Yosemite Lakes, US, CA", 37.2, -119.8, admin_level=30)
    park = site.add_place(f"{YOSEMITE}, US, CA", 37.8, -119.5, admin_level=100)
    site.add_place(YOSEMITE, 37.9, -119.6)  # A member's copy.
    for name, count in (("Ursus americanus", 90), ("Odocoileus hemionus", 400), ("Pinus ponderosa", 70)):
        site.observe(taxon(name), park, count)
    site.observe(taxon("Ursus"), park, 5)
    site.observe(taxon("Ursus arctos"), park, 2, grade="needs_id")
    return site


def test_a_groups_confirmed_species_in_a_park_come_with_a_page_for_people(site, sightings, taxon, place):
    seen = sightings(taxon("Mammalia"), "Yosemite", place("California"))
    assert (seen.place, seen.total_species) == (f"{YOSEMITE}, US, CA", 2)
    assert [(name, n) for name, _, n in seen.species] == [
        ("Odocoileus hemionus", 400),
        ("Ursus americanus", 90),
    ]
    assert seen.origin.url.startswith("https://www.inaturalist.org/observations?place_id=2&quality_grade=res")
    assert sightings(None, YOSEMITE, None).total_species == 3


def test_no_observations_is_not_the_same_as_an_unknown_taxon(site, sightings, taxon):
    assert sightings(taxon("Ursus arctos"), YOSEMITE, None).species == ()
    assert sightings(taxon("lion"), YOSEMITE, None) is None


@pytest.mark.parametrize("name", ["Yose", "National Park", "Lakes", "Yosemite Park", "?"])
def test_a_place_with_only_part_of_the_name_is_not_taken(site, sightings, name):
    assert sightings(None, name, None) is None


def test_homonyms_are_told_apart_by_where_they_lie_or_not_at_all(site, sightings, place):
    glacier = "Glacier National Park"
    site.add_place(f"{glacier}, US, MT", 48.8, -113.8, admin_level=100)
    site.add_place(f"{glacier}, BC, CA", 51.3, -117.5)
    assert sightings(None, glacier, place("Canada")).place.endswith("BC, CA")
    assert sightings(None, glacier, place("Montana")).place.endswith("US, MT")
    assert sightings(None, glacier, place("Kenya")) is None
    assert sightings(None, glacier, None) is None


def test_a_place_of_the_gazetteer_is_found_as_itself(site, sightings, place):
    site.add_place("Yellowstone County, US, MT", 45.9, -108.3, admin_level=20)
    site.add_place("Yellowstone National Park, US, WY", 44.6, -110.5, admin_level=100)
    for name in ("Yellowstone", "Yellowstone County"):
        assert sightings(None, name, place(name)).place.endswith("MT" if "County" in name else "WY")


def test_a_taxon_is_matched_in_its_own_kingdom_and_not_through_a_lumping(site, sightings, library, taxon):
    gannets, mulberries = sorted(library.taxonomy.scientific("Morus"), key=lambda t: t.ranked["kingdom"].name)
    site.observe(taxon("Morus alba"), 2, 3)
    site.add_taxon(gannets)
    assert [sightings(genus, YOSEMITE, None).total_species for genus in (gannets, mulberries)] == [0, 1]
    site.synonyms["Ursus thibetanus"] = "Ursus americanus"
    assert sightings(taxon("Ursus thibetanus"), YOSEMITE, None) is None


def test_requests_stop_at_the_limit(site, connect, services, monkeypatch):
    monkeypatch.setitem(INaturalist.limits, MINUTE, 2)
    client = connect()
    assert client.sightings(None, YOSEMITE, None)
    with pytest.raises(ServiceDownError, match="so soon"):
        client.sightings(None, YOSEMITE, None)
    assert len(services.calls) == 2


def test_the_check_needs_observations(site, connect, taxon):
    site.add_taxon(taxon("sugar maple"))
    vermont = site.add_place("Vermont, US", 43.9, -72.5, admin_level=10, area=4.5)
    with pytest.raises(UnusableInputError):
        connect().check()
    site.observe(taxon("sugar maple"), vermont, 8)
    assert str(connect().check()).startswith("8 observations")
