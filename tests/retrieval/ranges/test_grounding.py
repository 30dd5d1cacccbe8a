import pytest

from retrieval.ranges.grounding import traits


@pytest.fixture
def ground(library):
    def read(sentence):
        mentions = library.grounder.ground(f"It is a frog. {sentence}")
        return {library.gazetteer.area_name(m.area): m.role.name.lower() for m in mentions}

    return read


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("It is found in Peru and northern Chile.", {"Peru": "native", "northern Chile": "native"}),
        ("It lives in Papua New Guinea.", {"Papua New Guinea": "native"}),
        ("It lives in southern Africa.", {"Southern Africa": "native"}),
        (
            "It ranges from Maine south to northern Florida.",
            {"Maine": "native", "northern Florida": "native"},
        ),
        ("It is native to Peru and was introduced to Fiji.", {"Peru": "native", "Fiji": "introduced"}),
        ("It is an invasive species in Florida.", {"Florida": "introduced"}),
        ("In Spain, the species has become established.", {"Spain": "introduced"}),
        ("It breeds in Canada and winters in Cuba.", {"Canada": "native", "Cuba": "seasonal"}),
        ("It formerly occurred in Japan.", {"Japan": "doubtful"}),
        (
            "It lives in Europe, although none are found in Ireland.",
            {"Europe": "native", "Ireland": "doubtful"},
        ),
        (
            "It lives in Mexico (except Sonora) and Belize.",
            {"Mexico": "native", "Sonora": "doubtful", "Belize": "native"},
        ),
        ("It lives in Kenya and is cultivated in Italy.", {"Kenya": "native", "Italy": "doubtful"}),
        ("It is found north of Mexico.", {"Mexico": "aside"}),
        ("It was found by a British naturalist.", {}),
        ("It is found along the Colorado River.", {"Colorado River": "native"}),
    ],
)
def test_places_and_roles(ground, sentence, expected):
    assert ground(sentence) == expected


@pytest.mark.parametrize(("neighbour", "code"), [("Alabama", "US-GA"), ("Armenia", "GE")])
def test_georgia_is_read_from_its_company(library, place, neighbour, code):
    mentions = library.grounder.ground(f"It is found in Georgia and {neighbour}.")
    assert (
        library.gazetteer.points(mentions[0].area).tolist()
        == library.gazetteer.entries[place(code).index]["points"]
    )


def test_a_country_that_only_locates_a_state_is_a_container(library):
    mentions = library.grounder.ground("It is endemic to Utah in the United States.")
    assert [(m.container, m.exclusive) for m in mentions] == [(False, True), (True, True)]


def test_local_extinction_is_not_extinction():
    assert "extinct" in traits("The quagga is an extinct subspecies of zebra.")
    assert "extinct" not in traits("It became extinct in Britain long ago.")


def test_a_checklists_range_is_read_clause_by_clause(library):
    text = "Caribbean slope of Honduras to Panama; formerly Trinidad\nwinters in Peru"
    mentions = library.grounder.ground_range(text)
    assert [(library.gazetteer.area_name(m.area), m.role.name, m.span, m.sentence) for m in mentions] == [
        ("Honduras", "NATIVE", False, 0),
        ("Panama", "NATIVE", True, 0),
        ("Trinidad and Tobago", "DOUBTFUL", False, 0),
        ("Peru", "SEASONAL", False, 1),
    ]
