"""What is asked of GBIF, iDigBio and Wikipedia, and what is made of their replies, over real HTTP."""

import pytest

from assistant.settings import SERVICES, Settings
from assistant.sources import open_sources
from retrieval.errors import UnusableInputError
from retrieval.evidence import ITSELF
from retrieval.sources import SOURCES
from retrieval.sources.http import ServiceDownError

SEARCH = "/v1/occurrence/search"


@pytest.fixture
def clients(services, own_dir):
    others = tuple(key for key in SOURCES if key not in SERVICES)
    return open_sources(Settings(data_dir=own_dir, without=others, **services.addresses)).services


@pytest.fixture(scope="module")
def unit(library):
    return {place.label: place for place in library.gazetteer.places}.__getitem__


def searches(services):
    return [asked for path, asked, _ in services.calls if path == SEARCH]


def records(client, taxon, places, rank=ITSELF):
    counts = client.counts(taxon, rank, [None, *places])
    return [counts[place].records if place in counts else None for place in places]


def test_idigbio_counts_subspecies_and_authored_names_with_their_species(services, clients, taxon, place):
    leopard, amur, places = taxon("leopard"), taxon("Panthera pardus orientalis"), [place("KE"), place("RU")]
    services.add(leopard, place("KE"), 4, label="Panthera pardus (Linnaeus, 1758)")
    services.add(amur, place("RU"), 3)
    services.add(taxon("lion"), place("KE"), 50)
    assert records(clients["idigbio"], leopard, places) == [4, 3]
    assert records(clients["idigbio"], amur, places) == [0, 3]


def test_idigbio_finds_a_species_whose_epithet_it_has_rewritten(services, clients, taxon, place):
    services.add(taxon("Spinus tristis"), place("Canada"), 6)
    services.lineages["Spinus tristis"]["species"] = "Carduelis carduelis"
    assert records(clients["idigbio"], taxon("Spinus tristis"), [place("Canada")]) == [6]


@pytest.mark.parametrize(
    ("asked", "neighbour"),
    [
        ("Buenos Aires, Argentina", "Ciudad de Buenos Aires, Argentina"),
        ("Piemonte, Italy", None),
        ("Turin, Italy", "Cuneo, Italy"),
        ("Boeny, Madagascar", "Sofia, Madagascar"),
        ("Sjaælland, Denmark", None),
        ("Baltimore city, Maryland, United States", "Baltimore County, Maryland, United States"),
    ],
    ids=["another's alias", "its parts' alias", "second level", "an old province", "a variant", "a city"],
)
def test_a_region_gets_its_own_count_and_no_others(services, clients, taxon, unit, asked, neighbour):
    services.add(taxon("barn owl"), unit(asked), 7)
    if neighbour:
        services.add(taxon("barn owl"), unit(neighbour), 500)
    assert records(clients["gbif"], taxon("barn owl"), [unit(asked)]) == [7]
    assert clients["gbif"].caveat(unit(asked)) is None


def test_a_region_that_gbif_lacks_is_named_and_is_not_given_a_wider_count(services, clients, taxon, unit):
    anosy = unit("Anosy, Madagascar")  # Its alias, Toliary, is a province that holds four regions.
    services.add(taxon("barn owl"), unit("Boeny, Madagascar"), 7)
    assert records(clients["gbif"], taxon("barn owl"), [anosy, anosy.parent]) == [None, 7]
    assert "could not match Anosy" in str(clients["gbif"].caveat(anosy))


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"country": "NA"}, {"NA": "present"}),
        ({"country": "GB", "status": "PRESENT", "threatStatus": "REGIONALLY_EXTINCT"}, {"GB": "former"}),
        ({"country": "SE", "establishmentMeans": "NATIVE", "threatStatus": "VULNERABLE"}, {"SE": "native"}),
        ({"country": "AU", "establishmentMeans": "INVASIVE", "locationId": "Australia"}, {"AU": "invasive"}),
        ({"country": "NO", "establishmentMeans": "MANAGED"}, {"NO": "not_wild"}),
        ({"country": "ES", "locality": "Canary Is.", "locationId": "TDWG:CNY"}, {"ES-CN": "present"}),
        ({"country": "US", "locality": "Hawaii", "status": "ABSENT"}, {"US-HI": "absent"}),
        ({"country": "US", "locality": "Some Island", "status": "ABSENT"}, {}),
        ({"country": "US", "locationId": "MRGID:1", "threatStatus": "EXTINCT"}, {}),
        ({"country": "CL", "locality": "Some Island", "establishmentMeans": "INVASIVE"}, {"CL": "present"}),
        ({"country": "FR", "locality": "Réunion"}, {"RE": "present"}),
        ({"locationId": "TDWG:VER", "status": "ABSENT"}, {"US-VT": "absent"}),
        ({"locality": "BR-AC; BR-AL"}, {"BR-AC": "present", "BR-AL": "present"}),
        ({"locality": "Georgia | the savanna | Oceania"}, {}),
    ],
)
def test_a_distribution_speaks_only_of_its_own_place(services, clients, taxon, place, row, expected):
    services.add(taxon("lion"), place("Kenya"), 1)
    services.gbif.distributions["Panthera leo"] = [row]
    assert {entry.place.code: entry.status for entry in clients["gbif"].checklist(taxon("lion"))} == expected


def test_distributions_are_read_to_the_last_page_and_credit_their_checklist(services, clients, taxon, place):
    services.add(taxon("lion"), place("Kenya"), 1)
    last = {"country": "TZ", "source": "Mammals of Tanzania"}
    services.gbif.distributions["Panthera leo"] = [{"country": "KE"}] * 300 + [last]
    cited = [(e.place.code, e.origin.source, e.origin.url) for e in clients["gbif"].checklist(taxon("lion"))]
    page = "https://www.gbif.org/species/0"
    assert cited == [("KE", "GBIF", page), ("TZ", "Mammals of Tanzania, through GBIF", page)]


def test_one_search_counts_a_county_with_its_state_its_country_and_the_world(services, clients, taxon, place):
    county = place("Marion County, Texas")
    for where, count in ((county, 1), (place("Texas"), 20), (place("Ohio"), 300), (place("Canada"), 4_000)):
        services.add(taxon("Actias luna"), where, count)
    assert records(clients["gbif"], taxon("Actias luna"), [*county.ancestry(), None]) == [1, 21, 321, 4_321]
    assert len(searches(services)) == 1


def test_a_name_that_is_accepted_twice_is_counted_under_both_keys(services, clients, taxon, place):
    services.add(taxon("lion"), place("Kenya"), 5)
    services.add(taxon("tiger"), place("Kenya"), 30)  # These stand for the records under the second key.
    services.gbif.twins["Panthera leo"] = "Panthera tigris"
    assert records(clients["gbif"], taxon("lion"), [place("Kenya")]) == [35]
    assert clients["gbif"].look_up("Panthera leo").value == taxon("lion")


def test_the_order_measures_the_effort_where_there_is_no_class(services, clients, taxon, place):
    for name, count in (("Natrix natrix", 2), ("Lacerta agilis", 40), ("barn owl", 900)):
        services.add(taxon(name), place("Poland"), count)
    del services.lineages["Natrix natrix"]["class"]
    assert records(clients["gbif"], taxon("Natrix natrix"), [place("Poland")], "class") == [42]


def test_a_total_with_no_countries_is_no_evidence_and_is_not_cached(services, clients, taxon, place):
    services.add(taxon("lion"), place("Kenya"), 9)
    hollow = {"count": 9, "facets": [{"field": "COUNTRY", "counts": []}]}
    services.script = lambda path, _: hollow if path == SEARCH else None
    with pytest.raises(ServiceDownError):
        records(clients["gbif"], taxon("lion"), [place("Kenya")])
    services.script = lambda *_: None
    assert records(clients["gbif"], taxon("lion"), [place("Kenya")]) == [9]


@pytest.mark.parametrize("key", ["gbif", "idigbio"])
def test_records_that_are_in_no_state_give_no_zero_and_are_not_cached(services, clients, taxon, place, key):
    services.add(taxon("moose"), place("US"), 9)
    assert records(clients[key], taxon("moose"), [place("Maine")]) == [None]
    services.add(taxon("moose"), place("Maine"), 2)
    assert records(clients[key], taxon("moose"), [place("Maine")]) == [2]


def test_the_latest_year_comes_with_the_count(services, clients, taxon, place):
    moose, maine, us = taxon("moose"), place("Maine"), place("US")
    for where, year in (("Maine", 1899), ("Maine", 1931), ("Maine", None), ("Idaho", 1988), ("Canada", 2020)):
        services.add(moose, place(where), 1, year)
    gbif, idigbio = (clients[key].counts(moose, ITSELF, [None, us, maine]) for key in ("gbif", "idigbio"))
    assert [idigbio[where].last_seen for where in (None, us, maine)] == ["2020", "1988", "1931"]
    assert [gbif[where].last_seen for where in (None, us, maine)] == ["", "1988", ""]
    assert len(searches(services)) == 1


@pytest.mark.parametrize(
    ("name", "title", "opening", "is_used"),
    [
        ("Andrena govinda", "Andrena", "Andrena is a genus of bees, such as Andrena govinda.", False),
        ("Andrena govinda", "Tawny bee", "The tawny bee (Andrena fulva) is like Andrena govinda.", False),
        ("Andrena govinda", "Govinda bee", "The govinda bee (Andrena govinda) is like Andrena fulva.", True),
        ("lion", "Tiger", "The tiger (Panthera tigris) is a cat.", False),
        ("lion", "Big cat", "A big cat is a cat that is big.", False),
        ("lion", "Lion", "The Asiatic lion (Panthera leo persica) lives in India.", False),
        ("lion", "African lion", "The African lion (Panthera leo) is a cat.", True),
        ("okapi", "Okapia", "Okapia is a genus with one species, Okapia johnstoni.", True),
        ("Panthera", "Panthera", "The genus has the tiger (Panthera tigris).", True),
    ],
)
def test_only_an_article_on_the_taxon_itself_is_used(services, clients, taxon, name, title, opening, is_used):
    services.redirects |= {taxon(name).name: title, taxon(name).page: title}
    services.articles[title] = f"{opening}\n\n== Range ==\nIt lives in Peru."
    assert bool(clients["wikipedia"].documents(taxon(name))) == is_used


@pytest.mark.parametrize("key", ["gbif", "idigbio"])
def test_the_check_fails_on_zero_records(services, clients, taxon, place, key):
    services.add(taxon("sugar maple"), place("Maine"), 12)
    with pytest.raises(UnusableInputError, match="no records"):
        clients[key].check()
