"""Twenty faults that people met in similar tools, by their numbers. Every reply and row here is made up."""

import pytest

from assistant.agent import Agent
from assistant.settings import Settings
from assistant.verdict import Outcome
from benchmarks.standins import match
from retrieval.evidence import ITSELF
from retrieval.sources.gbif_names import CATALOGUE_OF_LIFE
from retrieval.sources.imports.store import open_imports
from retrieval.tables.files import open_table
from retrieval.tables.headings import SPECIES_LIST

MATCH = "/v2/species/match"
PLANT, ANIMAL = {"kingdom": "Plantae"}, {"kingdom": "Animalia"}


def matching(services, reply):
    services.script = lambda path, asked: reply if path == MATCH and CATALOGUE_OF_LIFE in str(asked) else None


def unmatched(*alternatives):
    return {"diagnostics": {"matchType": "NONE", "confidence": 100, "alternatives": list(alternatives)}}


def synonym(name, accepted, lineage, **more):
    return match(name, lineage, acceptedUsage={"key": accepted, "name": accepted}, **more)


def counted_keys(services):
    return {
        key for path, asked, _ in services.calls if "occurrence" in path for key in asked.get("taxonKey", ())
    }


def read_as(agent, message):
    (verdict,) = agent.ask(message)
    claim = verdict.claim
    return claim.taxon and claim.taxon.name, claim.place and claim.place.code


@pytest.fixture
def counts(own_dir, taxon, place):
    def of(name, where=None):
        (stored,) = open_imports(own_dir).current()
        found = stored.counts(taxon(name), ITSELF, [where and place(where)])
        return sum(count.records for count in found.values())

    return of


def test_01_a_name_with_several_entries(services, online, taxon, place):
    snake = "Coronella austriaca"
    services.add(taxon(snake), place("France"), 9_000)
    matching(services, unmatched(synonym(snake, "Coronella girondica", ANIMAL), match(snake, ANIMAL)))
    (verdict,) = online(without=("idigbio",)).ask(f"Does {snake} occur in France?", 0)
    assert (verdict.present, counted_keys(services)) == (True, {snake})


def test_02_homonyms(services, online, agent):
    assert read_as(agent, "Is Ammophila arenaria found in Spain?") == ("Calamagrostis arenaria", "ES")
    grass, wasp = (match("Zorbus harenae", kingdom) for kingdom in (PLANT, ANIMAL))
    wasp["usage"]["key"] = "2"
    matching(services, unmatched(grass, wasp))
    (verdict,) = online().ask("Is Zorbus harenae found in Spain?")
    assert (verdict.outcome, len(verdict.choices)) == (Outcome.CLARIFY, 2)
    assert "Zorbus harenae L. (Plantae); Zorbus harenae L. (Animalia)" in verdict.message


def test_03_an_imperfect_author(services, online):
    name, code = read_as(online(), "Is Dryopteris borreri Newman in Ireland?")
    assert ("borreri" in name, code) == (True, "IE")
    assert not [asked for path, asked, _ in services.calls if "Newman" in str(asked)]


@pytest.mark.parametrize("sign", ["x ", "×"])
def test_04_a_hybrid_with_its_parents(services, online, sign):
    matching(services, match("Plantae", PLANT, "kingdom"))
    message = f"Does Fallopia {sign}bohemica (F. japonica x F. sachalinensis) grow in Belgium?"
    assert (read_as(online(), message)[0].endswith("x bohemica"), counted_keys(services)) == (True, set())


def test_05_a_subspecies_is_kept_or_its_loss_is_said(online):
    (verdict,) = online().ask("Is Aeonium canariense (L.) Webb & Berthel. subsp. latifolium in Spain?")
    assert verdict.claim.taxon.name.startswith("Aeonium canariense")
    assert "latifolium" in " ".join([verdict.claim.taxon.name, *map(str, verdict.notes)])


def test_06_a_dropped_letter(services, online):
    matching(services, match("Cissus", PLANT, "genus"))
    (verdict,) = online().ask("Is Cissus discolr found in Thailand?")
    assert "Cissus discolor" in " ".join(map(str, [*verdict.notes, *verdict.choices]))
    assert counted_keys(services) == set()


def test_07_a_near_spelling_is_another_species(services, online):
    matching(services, synonym("Papilio polixenes", "Oeneis polixenes", ANIMAL))
    assert read_as(online(), "Does Papilio polyxenes occur in Florida?")[0] == "Papilio polyxenes"
    assert counted_keys(services) == set()
    (verdict,) = online().ask("Does Pappilio pollyxenez occur in Florida?")
    assert (verdict.outcome, verdict.choices) == (Outcome.CLARIFY, ("Oeneis polixenes",))


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_08_letter_case(agent, case):
    assert read_as(agent, case("Lobaria pulmonaria in Norway?")) == ("Lobaria pulmonaria", "NO")


@pytest.mark.parametrize("letter", ["ë", "e\u0308"])
def test_09_diacritics(agent, letter):
    assert read_as(agent, f"Iso{letter}tes lacustris in Sweden?") == ("Isoetes lacustris", "SE")


def test_10_a_synonym_and_its_accepted_name_give_one_answer(services, online, taxon, place):
    shrub, older = "Rhamnus ilicifolia", "Ventia crocea ilicifolia"
    services.add(taxon(shrub), place("California"), 4_000)
    linked = synonym(older, shrub, services.lineages[taxon(shrub).name])
    services.script = lambda path, asked: linked if asked.get("scientificName") == [older] else None
    first, second = (
        online().ask(f"Is {name} in California?", 0)[0] for name in ("Ventia crocea subsp. ilicifolia", shrub)
    )
    assert (first.claim.taxon, first.present, first.confidence) == (taxon(shrub), True, second.confidence)


def test_11_a_common_name_is_chosen_by_agreement(importing, own_dir):
    rows = ["Cuereta blanca", "White Digger", "White digger"]
    importing(
        "names.csv", "species,vernacularName,language\n" + "".join(f"Andrena govinda,{n},eng\n" for n in rows)
    )
    agent = Agent(Settings(quick=True, offline=True, data_dir=own_dir))
    assert agent.ask("Do cuereta blancas live in Iran?")[0].claim.taxon.common_name == "White Digger"


def test_12_a_threat_category_is_attributed_and_not_asserted(services, online):
    status = [{"datasetAlias": "IUCN", "statusCode": "CR"}]
    matching(services, match("Oxalis corniculata", PLANT, additionalStatus=status))
    (verdict,) = online().ask("Is Oxalis corniculata endangered?")
    assert "critically" not in verdict.message
    assert any("GBIF gives" in note and "synonym" in note for note in map(str, verdict.notes))


def test_12_a_category_that_disputes_the_page_withholds_the_answer(services, online, agent):
    question = "What is the conservation status of the Ethiopian wolf?"
    status = [{"datasetAlias": "IUCN", "statusCode": "LC"}]
    matching(services, match("Canis simensis", ANIMAL, additionalStatus=status))
    alone, disputed = (one.ask(question, 0.6)[0] for one in (agent, online()))
    assert (alone.outcome, disputed.outcome, disputed.confidence) == (Outcome.ANSWERED, Outcome.WITHHELD, 0.5)


def test_13_georgia(services, online, taxon, place):
    services.add(taxon("Sabal minor"), place("Georgia (country)"), 1)
    services.add(taxon("Sabal minor"), place("Georgia, USA"), 900)
    ask = online().ask
    assert ask("Does Sabal minor occur in Georgia?")[0].outcome is Outcome.CLARIFY
    assert ask("Does Sabal minor occur in Georgia, USA?", 0)[0].present
    (verdict,) = ask("Does Sabal minor occur in Georgia (country)?", 0)
    assert verdict.present is False or verdict.confidence < 0.8


def test_14_namibia(importing, counts):
    result = importing(
        "r.csv", "species,countryCode\nWelwitschia mirabilis,NA\nWelwitschia mirabilis,\nAcer rubrum,N.A."
    )
    assert "3 records; 2 of them with no country" in result.stdout
    assert (counts("Welwitschia mirabilis", "Namibia"), counts("Acer rubrum", "Namibia")) == (1, 0)


def test_15_the_two_congos(agent):
    names = ("Congo-Kinshasa", "DRC", "RDC", "Congo-Brazzaville", "Congo")
    assert [read_as(agent, f"Is Pan paniscus in {name}?")[1] for name in names] == [
        "CD",
        "CD",
        "CD",
        "CG",
        None,
    ]


def test_16_a_state_by_name_and_by_shape(importing, counts, services, online, taxon, place):
    rows = ("Florida,", "Florida (FL),USA.10_1", ",USA.10_1")
    result = importing(
        "r.csv", "species,stateProvince,level1Gid\n" + "".join(f"Sabal minor,{r}\n" for r in rows)
    )
    assert (
        counts("Sabal minor", "Florida"),
        "1 of them placed in a state by its GADM id" in result.stdout,
    ) == (
        3,
        True,
    )
    services.add(taxon("Sabal minor"), place("Florida"), 2)
    (verdict,) = online().ask("Is Sabal minor in Florida?")
    assert "coordinates" in next(str(source.quote) for source in verdict.sources if source.name == "GBIF")


def test_17_counties(agent):
    names = (
        "Marion County, Texas",
        "De Baca County, New Mexico",
        "DeBaca County, New Mexico",
        "Marion County",
    )
    codes = [read_as(agent, f"Is Actias luna in {name}?")[1] for name in names]
    assert codes == ["US-48315", "US-35011", "US-35011", None]


def test_18_absences(importing, counts):
    result = importing("r.csv", "species,countryCode,occurrenceStatus\n" + "Upupa epops,SJ,ABSENT\n" * 2)
    assert (counts("Upupa epops", "SJ"), "2 absences" in result.stdout) == (0, True)


def test_19_fossils_gardens_and_zoos(importing, counts, own_dir):
    rows = ("FOSSIL_SPECIMEN,", "LIVING_SPECIMEN,", "PRESERVED_SPECIMEN,city zoo")
    header = "species,countryCode,basisOfRecord,locality\n"
    result = importing("r.csv", header + "".join(f"Panthera leo,GB,{row}\n" for row in rows))
    assert (counts("lion", "GB"), "1 fossil; 1 captive" in result.stdout) == (1, True)
    agent = Agent(Settings(quick=True, offline=True, data_dir=own_dir))
    (verdict,) = agent.ask("Do lions live in the United Kingdom?", 0)
    assert verdict.present is False or verdict.confidence < 0.8


def test_20_literal_quotes(importing, counts, tmp_path):
    lines = (
        "species\tlocality\tcountryCode",
        'Bufo bufo\t"old mill pond\tDE',
        'Rana temporaria\t5" pipe, north bank\tDE',
    )
    importing("r.csv", "\n".join(lines))
    assert (counts("Bufo bufo", "DE"), counts("Rana temporaria", "DE")) == (1, 1)
    with open_table(tmp_path / "r.csv", SPECIES_LIST) as table:
        assert [row.given["locality"] for row in table.rows] == ['"old mill pond', '5" pipe, north bank']
