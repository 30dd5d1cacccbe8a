"""Each sentence has the confidence that holds for it, or is its source's word and has none."""

import json

import pytest

from assistant.assessment import Assessment
from assistant.claims import Aspect
from assistant.gate import gate
from assistant.verdict import Outcome
from tests.made_up import predicted, word
from ui.render.cards import card
from ui.render.terminal import describe


@pytest.fixture
def ask(taxon, place):
    def gated(chance, where="Australia", threshold=0.8, **fields):
        return gate(predicted(taxon("cane toad"), place(where), chance, **fields), threshold)

    return gated


def said(verdict):
    return [(str(statement.text), statement.confidence) for statement in verdict.statements]


def everything(verdict):
    return json.dumps(verdict.as_record()) + card(verdict, True) + describe(verdict)


def test_the_origin_has_its_own_sentence_and_figure_and_its_own_threshold(ask):
    sure, stricter = (ask(0.97, native=0.1, introduced=0.87, threshold=t) for t in (0.8, 0.9))
    assert (sure.as_record()["origin"], sure.confidence, "introduc" in sure.message) == (
        "introduced",
        0.97,
        False,
    )
    assert said(sure) == [
        ("The cane toad (Rhinella marina) lives wild in Australia as an introduction.", 0.87)
    ]
    assert "87%" in card(sure, True) and "87%" in describe(sure)
    assert (stricter.present, stricter.origin, said(stricter)) == (True, None, [])


def test_not_native_says_that_it_is_introduced_only_if_that_is_sure(ask):
    sure, unsure = (ask(0.02, native_only=True, native=0.02, introduced=p) for p in (0.95, 0.5))
    assert sure.message.startswith("No, ") and (sure.present, sure.origin) == (False, None)
    assert ([figure for _, figure in said(sure)], said(unsure)) == ([0.95], [])


@pytest.mark.parametrize(
    ("chance", "native", "answer", "confidence"),
    [
        (0.99, 0.9, "is native to Australia", 0.9),
        (0.99, 0.04, "as an introduction", 0.95),
        (0.03, 0.01, "does not live wild", 0.97),
        (0.99, 0.5, "not sure enough whether", None),
    ],
)
def test_native_or_introduced(ask, chance, native, answer, confidence):
    verdict = ask(chance, aspect=Aspect.ORIGIN, native=native, introduced=chance - native)
    assert answer in verdict.message and verdict.confidence == confidence
    assert not verdict.message.startswith(("Yes", "No"))


def test_invasive_is_a_cited_word_with_no_confidence(ask, place):
    verdict = ask(0.6, aspect=Aspect.INVASIVE, words=(word("invasive", place("Australia")),))
    assert (
        verdict.message == "Yes, The Register gives the cane toad (Rhinella marina) as invasive in Australia."
    )
    assert (verdict.confidence, verdict.basis, verdict.sources[0].name) == (None, "checklist", "The Register")


def test_a_missing_row_never_means_not_invasive(ask, place):
    listed = (word("introduced", place("Australia")),)
    verdict = ask(0.97, aspect=Aspect.INVASIVE, native=0.01, introduced=0.96, words=listed)
    assert (verdict.outcome, verdict.present, verdict.confidence) == (Outcome.WITHHELD, None, None)
    assert "as an introduction" in said(verdict)[-1][0] and "settles nothing" in describe(verdict)


def test_invasive_in_a_country_is_not_invasive_in_each_of_its_states(ask, place):
    asked = {"aspect": Aspect.INVASIVE, "words": (word("invasive", place("Australia")),), "native": 0}
    assert ask(0.1, "Tasmania", introduced=0.1, **asked).outcome is Outcome.WITHHELD
    verdict = ask(0.9, "Queensland", introduced=0.9, **asked)
    assert verdict.message == "The Register gives the cane toad (Rhinella marina) as invasive in Australia."
    assert [figure for _, figure in said(verdict)] == [0.9]


def test_a_lost_population_is_no_longer_there_and_an_extinct_species_never_was(ask, place):
    lost, extinct = (ask(0.1, words=(word("former", where),)) for where in (place("Australia"), None))
    assert lost.message.startswith("No longer") and "The Register gives it as formerly" in lost.message
    assert extinct.message.startswith("No, ") and extinct.message.endswith("gives it as extinct.")
    assert (lost.present, lost.confidence, said(lost)) == (False, 0.9, [])
    kept = ask(0.1, words=(word("former", None, survives_in_captivity=True),))
    assert kept.message.endswith("extinct in the wild.")


@pytest.mark.parametrize(
    ("asked", "lost_from", "outcome"),
    [
        ("Australia", "Tasmania", Outcome.ANSWERED),
        ("Oceania", "Fiji", Outcome.ANSWERED),
        ("Tasmania", "Australia", Outcome.WITHHELD),
        ("Australia", None, Outcome.WITHHELD),
    ],
)
def test_it_used_to_live_only_where_a_source_says_so(ask, place, asked, lost_from, outcome):
    verdict = ask(0.3, asked, aspect=Aspect.FORMER, words=(word("former", lost_from and place(lost_from)),))
    assert (verdict.outcome, verdict.confidence) == (outcome, None)


def test_absent_is_not_taken_for_extinct(ask, place):
    absent = ask(0.05, aspect=Aspect.EXTINCT)
    assert absent.message.startswith("The cane toad") and "ever lived there" in str(absent.notes[-1])
    by_word = ask(0.4, aspect=Aspect.EXTINCT, words=(word("former", place("Australia")),))
    assert (by_word.message[:3], by_word.present, by_word.confidence) == ("Yes", False, None)


def test_a_withheld_answer_is_the_same_whatever_the_sources_said(ask, place):
    there = ask(
        0.7, native=0.01, introduced=0.69, basis="checklist", words=(word("invasive", place("Australia")),)
    )
    gone = ask(0.3, native=0.3, introduced=0, words=(word("former", place("Australia")),))
    assert everything(there) == everything(gone) == everything(ask(0.7))


@pytest.mark.parametrize(
    ("chance", "confidence", "disputed"), [(0.95, 0.95, False), (0.6, None, False), (0.1, None, True)]
)
def test_the_users_checklist_is_believed(ask, place, chance, confidence, disputed):
    verdict = ask(chance, words=(word("introduced", place("Queensland"), "x.csv"),))
    assert (
        verdict.message
        == "Yes, your checklist, x.csv, gives the cane toad (Rhinella marina) as introduced in Queensland."
    )
    assert (verdict.present, verdict.origin, verdict.basis) == (True, "introduced", "checklist")
    assert (verdict.confidence, verdict.sources[0].name) == (confidence, "x.csv")
    assert ("other evidence disagrees" in describe(verdict)) == disputed


@pytest.mark.parametrize(
    ("status", "listed_for", "asked", "fields", "present"),
    [
        ("absent", "Australia", "Tasmania", {}, False),
        ("absent", "Tasmania", "Australia", {}, None),
        ("present", "Australia", "Tasmania", {}, None),
        ("present", "Australia", "Australia", {"native_only": True}, None),
        ("introduced", "Australia", "Australia", {"native_only": True}, False),
        ("introduced", "Tasmania", "Australia", {"native_only": True}, None),
        ("native", "Australia", "Australia", {"introduced_only": True}, False),
        ("uncertain", "Australia", "Australia", {}, None),
    ],
)
def test_a_checklists_word_goes_no_further_than_it_says(
    ask, place, status, listed_for, asked, fields, present
):
    assert ask(0.6, asked, words=(word(status, place(listed_for), "x.csv"),), **fields).present is present


def test_checklists_that_conflict_are_both_named_and_neither_is_believed(ask, place):
    words = tuple(
        word(s, place("Australia"), name) for s, name in (("present", "a.csv"), ("absent", "b.csv"))
    )
    unsure, sure = ask(0.6, words=words), ask(0.9, words=words)
    assert (unsure.outcome, sure.confidence) == (Outcome.WITHHELD, 0.9)
    assert all("a.csv" in str(v.notes[-1]) and "b.csv" in str(v.notes[-1]) for v in (unsure, sure))


def test_a_sure_origin_against_the_users_own_is_said(ask, place):
    verdict = ask(0.99, native=0.01, introduced=0.98, words=(word("native", place("Australia"), "x.csv"),))
    assert (verdict.origin, verdict.confidence) == ("native", None)
    assert "98% sure" in str(verdict.notes[-1])


def test_a_checklists_name_stays_text(ask, place):
    shown = card(ask(0.6, words=(word("present", place("Australia"), "<img src=x>.csv"),)), True)
    assert "&lt;img" in shown and "<img" not in shown


@pytest.mark.parametrize("aspect", Aspect)
def test_a_withheld_town_does_not_show_that_it_had_a_prediction(taxon, place, aspect):
    leaning_no = predicted(taxon("cane toad"), place("Chicago"), 0.3, aspect=aspect)
    leaning_yes = Assessment(claim=leaning_no.claim, sources=leaning_no.sources)
    assert everything(gate(leaning_no, 0.8)) == everything(gate(leaning_yes, 0.8))
