import pytest

from retrieval.places.gazetteer import Level, area_of, gazetteer
from retrieval.places.names import place_names
from retrieval.resolution import Found, Unresolved

resolve = place_names().resolve


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ("Vermont", "US-VT"),
        ("vermont, united states", "US-VT"),
        ("us-vt", "US-VT"),
        ("NA", "NA"),
        ("The Netherlands", "NL"),
        ("Burma", "MM"),
        ("COTE D'IVOIRE", "CI"),
        ("Congo-Kinshasa", "CD"),
        ("DRC", "CD"),
        ("RDC", "CD"),
        ("Congo-Brazzaville", "CG"),
        ("Congo, Dem. Rep.", "CD"),
        ("Iran (Islamic Republic of)", "IR"),
        ("Lao PDR", "LA"),
        ("Georgia, USA", "US-GA"),
        ("Georgia (country)", "GE"),
        ("Bonaire, Saint Eustatius and Saba", "BQ"),
        ("Mexico", "MX"),
        ("México, Mexico", "MX-MEX"),
        ("Queensland", "AU-QLD"),
        ("Scotland", "GB-SCT"),
        ("Wyoming, United States", "US-WY"),
        ("Marion Co., TX", "US-48315"),
        ("DeBaca County, New Mexico", "US-35011"),
        ("St. Joseph County, Michigan", "US-26149"),
        ("Iowa, Iowa, United States", "US-19095"),
        ("Kings, New York, United States", "US-36047"),
    ],
)
def test_places_resolve(written, code):
    assert resolve(written).value.code == code


def test_every_country_and_county_resolves_from_its_own_label():
    names = place_names()
    places = [p for p in gazetteer().places if p.level in (Level.COUNTRY, Level.COUNTY, Level.REGION)]
    found = {place: resolve(names.unambiguous(place)) for place in places if place.code != "US-11001"}
    assert [place.label for place, result in found.items() if result != Found(place)] == []


@pytest.mark.parametrize("written", ["Georgia", "Congo", "Marion County", "Springfield", "Amazonas"])
def test_an_ambiguous_place_gets_choices_that_each_resolve(written):
    question = resolve(written)
    assert question.ambiguous
    assert len({resolve(choice).value for choice in question.choices}) == len(question.choices) > 1


@pytest.mark.parametrize("written", ["", "Zorbania", "Zorbania, France", "Texas, Canada", ",,,"])
def test_an_unknown_place_is_not_guessed(written):
    assert isinstance(resolve(written), Unresolved)


def test_did_you_mean():
    unknown = resolve("Vermnt")
    assert unknown.choices == ("Vermont, United States",)
    assert str(unknown.question) == "I don't know a place called “Vermnt”. Did you mean one of these?"


def test_an_unknown_locality_in_a_full_address_is_placed_in_its_county_with_a_note():
    found = resolve("Zorbania, Harris County, Texas")
    assert (found.value.level, found.value.parent.name) == (Level.LOCALITY, "Harris County")
    assert str(found.note).endswith("somewhere in Harris County, Texas, United States.")


def test_a_city_lies_in_its_county_and_is_not_the_county_of_its_name():
    city = resolve("Houston, Texas").value
    assert (city.level, city.parent.name) == (Level.LOCALITY, "Harris County")


def test_france_does_not_reach_south_america():
    assert gazetteer().lon[gazetteer().points(area_of(resolve("France").value.index))].min() > -6


def test_compass_parts_cross_the_date_line():
    east = gazetteer().points(area_of(resolve("Russia").value.index, "east"))
    assert (gazetteer().lon[east] < 0).any()
    assert not ((gazetteer().lon[east] > 0) & (gazetteer().lon[east] < 80)).any()
