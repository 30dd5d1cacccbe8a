"""The shipped profiles on questions that people ask: with no packs, made-up ones, and imports."""

import pytest

from assistant.agent import Agent
from assistant.settings import Settings
from assistant.verdict import Outcome


@pytest.fixture(scope="module")
def packed(packs_dir):
    return Agent(Settings(quick=True, offline=True, data_dir=packs_dir))


def chance(agent, question):
    (verdict,) = agent.ask(question, 0)
    return verdict.confidence if verdict.present else 1 - verdict.confidence


@pytest.mark.parametrize(
    "question",
    [
        "Do moose live in Ireland?",
        "Do moose live in the UK?",
        "Do moose live in Japan?",
        "Are there bears in Denmark?",
    ],
)
def test_a_continent_on_its_page_is_no_yes_for_each_country(agent, question):
    assert chance(agent, question) < 0.8 < chance(agent, "Do moose live in Sweden?")


@pytest.mark.parametrize(
    "question",
    [
        "Does Rattus rattus live in Panama?",
        "Does Hemidactylus frenatus live in Honduras?",
        "Does Leucaena leucocephala grow in Tanzania?",
        "Does Harmonia axyridis live in Poland?",
    ],
)
def test_an_invasion_is_not_denied(agent, question):
    assert chance(agent, question) > 0.2 > chance(agent, "Do tigers live in Kenya?")


def test_a_lost_population_is_no_longer_there(agent):
    (verdict,) = agent.ask("Do wolves live in Ireland?", 0.5)
    assert verdict.present is False and verdict.message.startswith("No longer")


def test_a_pack_settles_what_the_page_leaves_open_and_is_cited_with_its_edition(packed, agent):
    question = "Does the snow leopard live in Kazakhstan?"
    (verdict,) = packed.ask(question)
    assert (verdict.present, verdict.basis) == (True, "checklist") and chance(agent, question) < 0.8
    assert "v9.1" in str(verdict.sources[0].name) and "Kazakhstan" in str(verdict.sources[0].quote)
    assert "Mammal Diversity Database" in str(verdict.explanation.reasons[0].text)


def test_only_a_complete_lists_silence_makes_a_no(packed, agent, packs_dir):
    (moose,) = packed.ask("Do moose live in Japan?")
    assert moose.present is False and "Not listed for Japan" in str(moose.sources[0].quote)
    assert "Sweden" in str(moose.elsewhere)
    others = ("amphibians", "mammals", "birds", "plants", "fishbase", "us-trees")
    register = Agent(Settings(quick=True, offline=True, data_dir=packs_dir, without=others))
    assert chance(register, "Does Rana catesbeiana live in Canada?") > 0.5


def test_a_range_in_prose_counts_for_a_species_and_for_its_group(packed, agent):
    for name in ("Tyto alba", "Tytonidae"):
        question = f"Does {name} live in Spain?"
        assert chance(packed, question) > max(0.8, chance(agent, question))


def test_a_pack_makes_an_extinct_species_absent(packed, agent):
    question = "Does Incilius periglenes live in Costa Rica?"
    (verdict,) = packed.ask(question)
    assert (verdict.present, verdict.basis) == (False, "checklist") and chance(agent, question) > 0.5


@pytest.mark.parametrize(("place", "origin"), [("Australia", "introduced"), ("Brazil", "native")])
def test_a_yes_has_its_origin(agent, place, origin):
    (verdict,) = agent.ask(f"Do cane toads live in {place}?", 0.7)
    assert (verdict.present, verdict.origin) == (True, origin)
    assert agent.ask(f"Are cane toads native to {place}?", 0.7)[0].present is (origin == "native")


@pytest.mark.parametrize("species", ["Morpho helenor", "Quercus costaricensis", "Panthera onca"])
def test_many_of_the_users_records_settle_a_province(portal, importing, species):
    question = f"Does {species} live in Cartago, Costa Rica?"
    assert portal.ask(question)[0].outcome is Outcome.WITHHELD
    rows = [f"{species},Costa Rica,{state},2024-05-01" for state in ["Cartago"] * 153 + ["Heredia"] * 900]
    importing("survey.csv", "\n".join(["species,country,stateProvince,eventDate", *rows]))
    (verdict,) = portal.ask(question)
    assert (verdict.present, verdict.basis) == (True, "records") and verdict.confidence >= 0.8


def test_a_map_never_contradicts_the_single_answer(packed):
    cells = packed.map("Vulpes vulpes", within="Asia", threshold=0).cells
    claims = [type(cell.claim)(cell.claim.taxon_name, cell.claim.place_name) for cell in cells]
    assert [cell.present for cell in cells] == [single.present for single in packed.assess(claims)]
    assert len({cell.present for cell in cells}) == 2


def test_a_map_and_a_list_cite_the_pack_that_they_rest_on(packed):
    for verdict in (packed.map("Panthera uncia"), *packed.ask("Which Felidae live in Kazakhstan?")):
        assert "Mammal Diversity Database, v9.1" in [str(source.name) for source in verdict.sources]


def test_the_notes_can_be_switched_off(agent, data_dir):
    question = "Does Equus caballus live in Namibia?"
    bare = Agent(Settings(quick=True, offline=True, data_dir=data_dir, without=("notes",)))
    assert chance(bare, question) < 0.8 < chance(agent, question)
    assert not [source for source in bare.ask(question, 0)[0].sources if "notes" in str(source.name)]
