import csv
import json
import re
from xml.etree import ElementTree

import pytest

from assistant.gate import gate
from ui.render import maps
from ui.render.projection import WIDTH


@pytest.fixture
def draw(surefinch, tmp_path):
    def run(species, name, *options):
        result = surefinch("map", species, "--out", tmp_path / name, "--quick", "--offline", *options)
        return result.stderr if result.returncode else (tmp_path / name).read_bytes()

    return run


def rows_of(content):
    return {row["place"]: row for row in csv.DictReader(content.decode().splitlines())}


def test_a_world_map_has_a_row_for_every_country(draw):
    rows = rows_of(draw("leopard", "map.csv"))
    assert len(rows) > 240
    assert (rows["TZ"]["present"], rows["PE"]["present"], rows["NA"]["place_name"]) == (
        "true",
        "false",
        "Namibia",
    )
    for row in rows.values():
        assert (row["outcome"] == "answered") == (float(row["confidence"]) >= 0.8) == bool(row["present"])


@pytest.mark.parametrize(
    ("within", "by", "count", "member"),
    [
        ("United States", "", range(3109, 3150), "US-50001"),
        ("US", "state", [51], "US-HI"),
        ("Vermont", "", [14], "US-50001"),
        ("Mexico", "", range(32, 34), "MX-SON"),
        ("Sonora", "", range(32, 34), "MX-SON"),
        ("United Kingdom", "", [4], "GB-SCT"),
        ("Chicago", "", [102], "US-17031"),
        ("South America", "", range(12, 20), "PE"),
        ("Fiji", "", range(2, 6), "FJ-W"),
    ],
)
def test_the_units_of_a_map(agent, within, by, count, member):
    verdict = agent.map("Acer saccharum", within, by, threshold=0)
    assert len(verdict.cells) in count
    assert member in [cell.claim.place.code for cell in verdict.cells]
    drawn = ElementTree.fromstring(maps.svg(verdict)).findall(".//{*}path/{*}title")
    assert len(drawn) == len(verdict.cells)


def test_every_country_can_be_drawn(agent, library):
    for country in (place for place in library.gazetteer.places if place.level == "country"):
        drawing = maps.svg(agent.map("dodo", country.code, "state" if country.code == "US" else ""))
        paths = " ".join(re.findall(r' d="([^"]*)"', drawing))
        assert paths.startswith("M") and "nan" not in paths and "inf" not in paths, country.name


@pytest.mark.parametrize(("within", "north_west", "south_east"), [("", "CA", "AU"), ("Africa", "MA", "MG")])
def test_north_is_up_and_west_is_left(agent, library, within, north_west, south_east):
    page = maps.layout_of(agent.map("dodo", within))
    (left, top), (right, bottom) = (
        page.places[library.gazetteer.by_code[code].index].centre for code in (north_west, south_east)
    )
    assert 0 < left < right < WIDTH and 0 < top < bottom < page.height


def test_a_higher_threshold_only_takes_answers_away(agent):
    (whole,) = agent.assess([agent.map_claim("leopard")])
    low, high = (gate(whole, threshold).cells for threshold in (0.6, 0.95))
    assert {cell.present for cell in high} >= {False, None} and any(cell.present for cell in low)
    assert all(b.present in (a.present, None) for a, b in zip(low, high, strict=True))
    assert sum(cell.present is None for cell in high) > sum(cell.present is None for cell in low)
    assert {maps.colour(cell.present, cell.confidence) for cell in gate(whole, 1).cells} == {maps.NEUTRAL}


def test_a_map_does_not_rule_out_the_coasts_of_a_sea_creature(agent):
    def ruled_out(species):
        cells = [cell for cell in agent.map(species).cells if cell.claim.place.code in ("AU", "MX", "PH")]
        assert all(cell.confidence for cell in cells)
        return [cell.present is False for cell in cells]

    assert (ruled_out("whale shark"), ruled_out("okapi")) == ([False] * 3, [True] * 3)


def test_a_prairie_shrub_is_not_ruled_out_of_the_prairie_by_what_trees_do(agent):
    prairie, far_off = (agent.map("Amorpha canescens", place, "county").cells for place in ("Iowa", "Hawaii"))
    assert all(cell.confidence and not cell.present for cell in far_off)
    assert len(prairie) == 99 and all(cell.confidence and cell.present is not False for cell in prairie)


def test_exports(draw):
    assert draw("okapi", "map.PNG").startswith(b"\x89PNG")
    drawing = draw("okapi", "map.svg").decode()
    assert "Okapia johnstoni" in drawing and "Present in 1 place, absent from" in drawing
    features = json.loads(draw("okapi", "map.geojson", "--within", "Africa"))["features"]
    congo = next(feature for feature in features if feature["properties"]["place"] == "CD")
    ring = congo["geometry"]["coordinates"][0][0]
    assert congo["properties"]["present"] and ring[0] == ring[-1]
    assert all(12 < lon < 32 and -14 < lat < 6 for lon, lat in ring)


def test_records_are_laid_on_top_without_absences_or_other_species(draw, tmp_path):
    (tmp_path / "records.csv").write_text(
        "Field notes\n\nspecies;decimalLatitude;decimalLongitude;occurrenceStatus\n"
        "Panthera pardus;-2,3;34,8;PRESENT\nPanthera pardus;40;3;ABSENT\n"
        "Panthera onca;-3;-60;\nPanthera pardus;;;\n"
    )
    drawing = draw("leopard", "map.svg", "--records", tmp_path / "records.csv").decode()
    assert "Known records" in drawing
    assert drawing.count("h0") == 2  # One dot, and its halo.


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["robin", "map.png"], "Which “robin”"),
        (["leopard", "map.png", "--within", "Georgia"], "Georgia (country)"),
        (["leopard", "map.jpg"], "must end in"),
        (["leopard", "map.png", "--within", "Kenya", "--by", "county"], "can't map Kenya by county"),
        (["leopard", "map.png", "--refine"], "--quick rules out"),
    ],
)
def test_bad_requests(draw, arguments, cause):
    assert cause in draw(*arguments)


def test_refining_never_raises_a_confidence_or_turns_an_answer(full_agent):
    (whole,) = full_agent.assess([full_agent.map_claim("Acer saccharum", "Delaware")])
    steps = list(full_agent.refine(whole))
    assert [len(step.refined) for step in steps] == [1, 2, 3]
    for before, after in zip(whole.cells, steps[-1].cells, strict=True):
        assert after.present == before.present and 0.5 <= after.confidence <= before.confidence
