import tomllib
import unicodedata

import pytest

from retrieval.library import STATUS_FILE
from retrieval.resolution import Found, Unresolved
from retrieval.taxa.names import Imported, TaxonNames
from retrieval.taxa.spelling import WORDS
from retrieval.taxa.taxonomy import UNLISTED


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Acer saccharum", "Acer saccharum"),
        ("  ACER   SACCHARUM ", "Acer saccharum"),
        ("acer_saccharum", "Acer saccharum"),
        ("Acer saccharum Marshall", "Acer saccharum"),
        ("Panthera leo (Linnaeus, 1758)", "Panthera leo"),
        ("Quercus spp.", "Quercus"),
        ("Quercus L.", "Quercus"),
        ("Sugar Maples", "Acer saccharum"),
        ("grey wolves", "Canis lupus"),
        ("Canada geese", "Branta canadensis"),
        ("bears", "Ursidae"),
        ("oaks", "Quercus"),
        ("gorillas", "Gorilla"),
        ("monkeys", "Simiiformes"),
        ("hippos", "Hippopotamus amphibius"),
        ("horse", "Equus caballus"),
        ("Isoëtes lacustris", "Isoetes lacustris"),
        (unicodedata.normalize("NFD", "Isoëtes lacustris"), "Isoetes lacustris"),
        ("Dryopteris borreri Newman", "Dryopteris borreri"),
        ("Reynoutria × bohemica", "Reynoutria x bohemica"),
        ("Reynoutria ×bohemica", "Reynoutria x bohemica"),
        ("Aeonium canariense (L.) Webb & Berthel. subsp. latifolium", "Aeonium canariense subsp. latifolium"),
        ("Papilio polyxenes", "Papilio polyxenes"),
    ],
)
def test_names_resolve_without_comment(library, written, name):
    found = library.taxa.resolve(written)
    assert (found.value.name, found.note) == (name, None)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Fallopia japonica", "Reynoutria japonica"),
        ("Fallopia x bohemica (F. japonica x F. sachalinensis)", "Reynoutria x bohemica"),
        ("Felis concolor", "Puma concolor"),
        ("Cissus discolr", "Cissus discolor"),
        ("Acer saccharum subsp. imaginarium", "Acer saccharum"),
    ],
)
def test_a_substitution_is_disclosed(library, written, name):
    found = library.taxa.resolve(written)
    assert found.value.name == name
    assert str(found.note).startswith(("I read “", "I don't know the subspecies"))


def test_an_unlisted_binomial_is_placed_in_its_genus(library):
    found = library.taxa.resolve("Andrena imaginata")
    taxon = found.value
    assert (taxon.id, taxon.name, taxon.parent.name) == (UNLISTED, "Andrena imaginata", "Andrena")
    assert str(found.note).endswith("so I judged it from its genus, Andrena.")


def test_a_synonym_with_an_unknown_variety_gets_both_notes(library):
    note = str(library.taxa.resolve("Fallopia japonica var. imaginaria").note)
    assert "as Reynoutria japonica. I don't know the subspecies or variety “imaginaria”" in note


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        ("Rana aff. temporaria", "in doubt"),
        ("Quercus robur x Quercus petraea", "a cross"),
        ("Bufo bufo auct. non L.", "misapplied"),
    ],
)
def test_a_name_that_only_mentions_a_species_is_not_that_species(library, written, reason):
    assert reason in str(library.taxa.resolve(written).question)


@pytest.mark.parametrize("word", ["diet", "weight", "description", "measurements"])
def test_a_heading_in_bold_is_not_a_name(library, word):
    assert library.taxa.exact(word) is None


def test_an_imported_name_may_be_of_a_genus_that_the_taxonomy_lacks(library):
    names = TaxonNames(library.taxonomy)
    names.adopt({"zorbrat": [Imported("Abditomys", (), "zorb rat")]})
    genus = names.resolve("zorb rats").value
    assert (genus.id, genus.name, genus.rank) == (UNLISTED, "Abditomys", "genus")


def test_a_shared_epithet_in_a_large_family_is_not_the_same_species(library):
    assert library.taxa.resolve("Melipona salti").value.name == "Melipona salti"


def test_groups_place_an_unknown_genus_and_settle_homonyms(library):
    assert isinstance(library.taxa.resolve("Floribundus maximus"), Unresolved)
    assert (
        library.taxa.resolve("Floribundus maximus", ("plantae", "rosaceae")).value.parent.name == "Rosaceae"
    )
    assert library.taxa.resolve("Morus", ("animalia",)).value.ranked["class"].name == "Aves"


@pytest.mark.parametrize("written", ["robin", "Morus", "black bear", "zebra", "badgers", "panther"])
def test_an_ambiguous_name_gets_choices_that_each_resolve(library, written):
    question = library.taxa.resolve(written)
    assert question.ambiguous
    assert (
        len({library.taxa.resolve(choice).value for choice in question.choices}) == len(question.choices) > 1
    )


@pytest.mark.parametrize("written", ["sugar mapel", "Acr saccharum"])
def test_did_you_mean(library, written):
    assert library.taxa.resolve(written).choices[0] == "Acer saccharum (sugar maple)"


@pytest.mark.parametrize("written", ["", "?", "unicorns", "oak wizard", "'; DROP TABLE taxa; --", "😀"])
def test_what_is_no_name_is_not_guessed(library, written):
    assert isinstance(library.taxa.resolve(written), Unresolved)


def test_the_word_lists_name_real_taxa(library):
    everyday = [name for names in WORDS["names"].values() for name in names.split(" / ")]
    assert [name for name in everyday if library.taxa.exact(name) is None] == []
    listed = [
        name for names in tomllib.loads(STATUS_FILE.read_text(encoding="utf-8")).values() for name in names
    ]
    assert [name for name in listed if not isinstance(library.taxa.exact(name), Found)] == []
