"""A filter that no model is calibrated on keeps the species that a pack's word puts in it."""

import pytest

from assistant.agent import Agent
from assistant.parsing.context import Context
from assistant.settings import Settings
from assistant.verdict import Outcome


@pytest.fixture(scope="module")
def reader(packs_dir):
    return Agent(Settings(quick=True, offline=True, data_dir=packs_dir))


@pytest.fixture
def assessed(reader):
    """The species that are assessed for a list, each with the sources' words on it."""

    def of(message):
        (whole,) = reader.assess_message(message, Context())
        return {cell.claim.taxon.name: [str(fact.text) for fact in cell.facts] for cell in whole.cells}

    return of


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("Which threatened Felidae live in Nepal?", {"Panthera uncia"}),
        ("Which endangered rodents live in Chile?", {"Chinchilla lanigera"}),
        ("Which deer of least concern live in Sweden?", {"Alces alces"}),
        ("Which threatened species live in Kazakhstan?", {"Panthera uncia"}),
        ("Which invasive frogs live in Italy?", {"Rana catesbeiana"}),
        ("Which invasive fish live in Chile?", {"Salmo trutta"}),
    ],
)
def test_the_species_that_a_filter_keeps(assessed, taxon, message, kept):
    assert set(assessed(message)) == {taxon(name).name for name in kept}


def test_a_pack_decides_what_is_endemic_where_it_has_the_species(assessed):
    assert assessed("Which Canidae are endemic to Spain?") == {
        "Canis lupus": ["Mammal Diversity Database gives the wolf as native only to Spain."]
    }
    assert "Tyto alba" not in assessed("Which birds are endemic to Madagascar?")


def test_combined_filters_each_cite_their_source(assessed):
    (facts,) = assessed("Which critically endangered endemic parrots live in New Zealand?").values()
    assert "critically endangered" in facts[0] and "native only to New Zealand" in facts[1]
    assert all(fact.startswith("AviList gives") for fact in facts)


def test_a_large_group_draws_on_the_packs(assessed):
    assert "Poa ficta" in assessed("Which plants grow in Spain?")
    trees = assessed("Which trees grow in Spain?")
    assert "Clethra arborea" in trees and "Poa annua" not in trees


def test_a_list_with_no_row_for_a_place_does_not_say_that_there_are_no_invaders(reader):
    (verdict,) = reader.ask("Which invasive frogs live in Namibia?")
    assert verdict.outcome is Outcome.DECLINED and "does not mean that there are none" in verdict.message


def test_a_brief_keeps_to_its_filter(reader):
    verdict = reader.brief("critically endangered birds in New Zealand", threshold=0.5)
    assert {finding.claim.taxon.name for finding in verdict.findings} == {"Strigops habroptila"}
    assert "critically endangered birds" in verdict.message
