"""What each pack says, once its made-up files in tests/packs.py are read, linked and stored."""

import pytest

from assistant.agent import Agent
from assistant.claims import OpenClaim
from assistant.parsing.context import Context
from assistant.parsing.parser import parse
from assistant.pipelines.open_qa.red_list import asks_for_category
from assistant.provenance import provenance
from assistant.settings import Settings
from assistant.sources import open_sources
from retrieval.library import open_library
from retrieval.places.gazetteer import split_area
from retrieval.resolution import Found
from retrieval.sources.packs import indexing
from retrieval.sources.packs.catalogue import CATALOGUE
from retrieval.sources.packs.download import matches
from retrieval.sources.packs.store import open_packs
from retrieval.taxa.taxonomy import UNLISTED
from tests.conftest import SHARED
from tests.packs import install_packs


@pytest.fixture
def settings(packs_dir):
    return Settings(quick=True, offline=True, data_dir=packs_dir)


@pytest.fixture
def sources(settings):
    (sources := open_sources(settings)).packs()
    return sources


@pytest.fixture
def named(sources):
    return lambda name: sources.library.taxa.resolve(name).value


@pytest.fixture
def pack(packs_dir):
    return open_packs(packs_dir).get


def listed(entries):
    return " ".join(sorted(f"{e.place.code}:{e.status}{'~' if e.area else ''}" for e in entries))


@pytest.mark.parametrize(
    ("name", "species", "expected"),
    [
        ("amphibians", "Aquarana catesbeiana", "CA:present FR:introduced US:present"),
        ("amphibians", "Incilius periglenes", "CR:former"),
        ("amphibians", "Bufo fictus", "ES:present NA:present"),
        ("mammals", "Panthera uncia", "KZ:present MM:uncertain NP:present"),
        ("mammals", "Alces alces", "SE:present US-AK:present US-ME:uncertain US:present ZA:present"),
        ("mammals", "Alces americanus", ""),  # A subspecies, which must not be given Sweden.
        ("mammals", "Thylacinus cynocephalus", "AU:former"),
        ("mammals", "Canis lupus familiaris", ""),
        ("mammals", "Chinchilla lanigera", "CL:present"),
        ("plants", "Poa ficta", "AD:native~ BO:uncertain ES:native PE:former"),
        (
            "plants",
            "Poa annua",
            "AD:native~ EE:native~ ES:native LV:native~ MX-SIN:introduced~ MX-SON:introduced~ MX:introduced "
            "US-VT:introduced US:introduced",
        ),
        ("introduced", "Rana catesbeiana", "IT:invasive NA:introduced"),
        ("introduced", "Poa annua", "NZ:introduced"),  # It is listed under a synonym that only WCVP knows.
        ("introduced", "Canis lupus", ""),
        ("introduced", "Canis lupus familiaris", "FJ:introduced"),
        ("introduced", "Acer saccharum", ""),  # A typo is never linked.
        (
            "fishbase",
            "Salmo trutta",
            "CA-ON:native CA-YT:former CA:native CL:invasive JP:uncertain NO:present PE:uncertain",
        ),
        ("fishbase", "Salmo fictus", "PF:present"),
        ("mammals", "Carnivora", "ES:present KZ:present NP:present"),
        ("plants", "Clethra", "ES:introduced"),
    ],
)
def test_checklists(pack, named, name, species, expected):
    assert listed(pack(name).checklist(named(species))) == expected


def test_a_large_groups_stored_union_is_that_of_its_members(pack, named, own_dir, mirror, monkeypatch):
    monkeypatch.setattr(indexing, "LARGE_GROUP", 1)
    summed = open_packs(install_packs(own_dir, mirror, "amphibians")).get("amphibians")
    for group in map(named, ("Amphibia", "Bufonidae", "Bufo")):
        assert listed(summed.checklist(group)) == listed(pack("amphibians").checklist(group)) != ""
    assert summed.database.rows("SELECT 1 FROM listings WHERE taxon < 0")


def test_a_map_gives_counties_states_and_countries_but_not_its_holes(pack, taxon, place):
    places = {entry.place for entry in pack("us-trees").checklist(taxon("Acer saccharum"))}
    assert places >= set(map(place, ("Cerro Gordo County, Iowa", "Iowa", "Minnesota", "United States")))
    assert not places & set(map(place, ("Story County, Iowa", "Lyon County, Iowa", "Nebraska")))


def test_a_birds_range_has_a_line_for_each_subspecies(pack, named, library):
    def described(name):
        found = pack("birds").range_description(named(name))
        places = (library.gazetteer.places[split_area(mention.area)[0]] for mention in found.mentions)
        return found.text, {place.code for place in places}

    assert described("Tyto alba") == ("Spain and Portugal\nMadagascar", {"ES", "PT", "MG"})
    assert described("Tyto zorbensis") == ("Madagascar", {"MG"})
    assert pack("birds").range_description(named("Tyto")).text == "Tyto alba: Spain and Portugal; Madagascar"


@pytest.mark.parametrize(
    ("name", "species", "code"),
    [
        ("birds", "Strigops habroptila", "CR"),  # Another gender.
        ("birds", "Accipiter badius", "LC"),  # Another genus too.
        ("birds", "Raphus cucullatus", "EX"),
        ("mammals", "Thylacinus cynocephalus", "EX"),
        ("mammals", "Thylacinus", "EX"),
        ("mammals", "Panthera", None),
        ("mammals", "Canis lupus familiaris", None),
        ("amphibians", "Bufo fictus", None),  # A provisional category is not the Red List's.
    ],
)
def test_red_list(pack, taxon, name, species, code):
    assert (pack(name).red_list(taxon(species)) or [None])[0] == code


def test_a_bird_is_linked_by_its_english_name(pack, taxon):
    assert pack("birds").range_description(taxon("Apteryx haastii")).text == "New Zealand"


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("Aira zorba", "Poa annua"),
        ("Trutta zorba Smith, 1900", "Salmo trutta"),
        ("Alces fictus", "Alces alces"),
        ("Chinchilla zorba", "Chinchilla lanigera"),
        ("Bufo zorbus", "Zorbophryne prima"),
        ("ghost pards", "Panthera uncia"),
        ("leopardo de las nieves", "Panthera uncia"),
        ("Iguana verde", "Iguana iguana"),
        ("Rana mugidora", "Aquarana catesbeiana"),
    ],
)
def test_packs_bring_names(named, library, name, meant):
    assert named(name).name == meant
    assert getattr(library.taxa.resolve(name), "value", None) != named(name)


@pytest.mark.parametrize("name", ["lion", "Chile", "winter", "motor", "Poa erronea", "Salmo dubius"])
def test_a_pack_takes_over_no_name(sources, library, name):
    assert sources.library.taxa.resolve(name) == library.taxa.resolve(name)


def test_an_import_outranks_a_pack(own_dir, mirror, importing):
    install_packs(own_dir, mirror, "mammals")
    importing("names.csv", "species,common name\nLynx lynx,ghost pard\n")
    open_sources(Settings(offline=True, data_dir=own_dir)).current()
    assert open_library(own_dir).taxa.resolve("ghost pard").value.name == "Lynx lynx"


def test_a_species_that_the_taxonomy_lacks_is_placed_and_is_no_guess(sources, pack, named):
    found = sources.library.taxa.resolve("Zorbophryne prima")
    assert found == Found(found.value) and (found.value.id, found.value.parent.name) == (
        UNLISTED,
        "Bufonidae",
    )
    assert found.value in pack("amphibians").species()
    assert {t.name for t in sources.members(named("Anura"))} >= {"Zorbophryne prima", "Bufo fictus"}
    assert "Aquarana catesbeiana" not in {t.name for t in sources.members(named("Anura"))}
    assert sources.is_known(found.value) and not sources.is_known(named("Bufo ignotus"))


def test_the_taxa_listed_in_a_place(sources, named, place):
    def names(group, where):
        return {taxon.name for taxon in sources.listed_in(named(group), place(where))}

    assert names("Viridiplantae", "Spain") == {"Poa annua", "Poa ficta", "Clethra arborea"}
    assert names("Poaceae", "North America") == names("Poaceae", "Latvia") == {"Poa annua"}
    assert names("Poaceae", "Peru") == set()
    assert sources.growth_forms(map(named, ("Clethra arborea", "Pinus palustris", "lion"))) == [
        "shrub or tree", "tree", "",
    ]  # fmt: skip


def test_without_switches_off_one_pack_or_all_with_their_names(packs_dir):
    def in_use(*without):
        sources = open_sources(Settings(offline=True, data_dir=packs_dir, without=without))
        return {s.key for s in sources.current()}, isinstance(
            sources.library.taxa.resolve("ghost pard"), Found
        )

    every = {f"pack:{name}" for name in CATALOGUE}
    assert in_use("mammals") == (every - {"pack:mammals"}, False)
    assert in_use("packs") == (set(), False)
    assert in_use() == (every, True)


def test_answers_and_the_provenance_name_the_edition(settings):
    (verdict,) = Agent(settings).ask("Does the snow leopard live in Kazakhstan?", 0)
    assert "Mammal Diversity Database, v9.1" in [source["name"] for source in verdict.as_record()["sources"]]
    assert "Vascular Plants, 2026-05-28 (pack plants)" in " ".join(provenance(settings).values())


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("Is the kakapo endangered?", "Yes, the kākāpō is listed as critically endangered (AviList, v2025)."),
        ("Is the moose threatened?", "No, "),
        ("Is the snow leopard endangered?", "The snow leopard is listed as vulnerable"),
        ("Is the thylacine extinct?", "Yes, "),
    ],
)
def test_red_list_questions_are_answered_as_the_packs_word(settings, question, opening):
    (verdict,) = Agent(settings).ask(question, 0.99)
    assert verdict.as_record()["answer"].startswith(opening) and verdict.confidence is None


@pytest.mark.parametrize("question", ["Why is the kakapo endangered?", "Is the moose endangered in Poland?"])
def test_a_global_category_answers_no_other_question(library, question):
    (claim,) = parse(question, Context(), library)
    assert not (isinstance(claim, OpenClaim) and asks_for_category(claim.question))


@pytest.mark.skipif(not (SHARED / "data" / "packs").is_dir(), reason="needs the publishers' files")
def test_the_checksums_are_those_of_the_published_files():
    trees = CATALOGUE["us-trees"]
    files = [
        *(f for entry in CATALOGUE.values() for f in entry.files),
        *map(trees.map_file, trees.map_checksums),
    ]
    exact = [file for file in files if file.checksum and not file.mirrors_differ]
    assert exact and all(matches(file, SHARED / "data" / "packs" / file.name) for file in exact)
