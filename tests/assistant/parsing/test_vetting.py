"""No word is dropped, and a yes or a no rests on evidence about what was asked."""

import pytest

from assistant.claims import Kind
from assistant.verdict import Outcome


@pytest.mark.parametrize(
    "message",
    [
        "Are the scorpions in Costa Rica deadly?",
        "Are the frogs in Costa Rica blue?",
        "Were there dinosaurs in Costa Rica?",
        "Are the bears in Romania protected?",
    ],
)
def test_presence_does_not_answer_another_question(agent, message):
    (verdict,) = agent.ask(message, 0)
    assert verdict.kind in (Kind.OPEN, Kind.CLARIFY)
    assert "wild in" not in verdict.message


@pytest.mark.parametrize(
    ("message", "word"),
    [
        ("Which owls are nocturnal in Costa Rica?", "nocturnal"),
        ("List the critically endangered primates of Kenya", "critically endangered"),
        ("Brief on invasive owls in Australia", "invasive"),
    ],
)
def test_a_filter_that_cannot_be_applied_is_named_and_the_user_may_go_on_without_it(agent, message, word):
    (verdict,) = agent.ask(message)
    assert verdict.outcome in (Outcome.CLARIFY, Outcome.DECLINED) and word in verdict.message
    (plain,) = agent.ask(verdict.choices[-1], history=[message])
    assert (plain.kind in (Kind.LIST, Kind.BRIEF), plain.outcome) == (True, Outcome.ANSWERED)


@pytest.mark.parametrize(
    ("message", "meant"),
    [
        ("Is there a wild cat in Costa Rica?", "Felidae"),
        ("Where do red-eyed tree frogs live?", "Agalychnis callidryas"),
    ],
)
def test_a_name_with_two_meanings_offers_the_one_that_was_meant(agent, message, meant):
    (verdict,) = agent.ask(message)
    assert verdict.outcome is Outcome.CLARIFY
    assert any(meant in choice for choice in verdict.choices)


def test_a_longer_name_is_not_taken_for_the_group_that_it_ends_in(agent):
    (verdict,) = agent.ask("Where does the great spotted woodpecker live?")
    assert verdict.claim.taxon is None or verdict.claim.taxon.name == "Dendrocopos major"


@pytest.mark.parametrize("message", ["Are spiders insects?", "Are snakes lizards?"])
def test_a_sentence_that_only_shares_words_does_not_make_a_yes(agent, message):
    assert agent.ask(message)[0].message.startswith("No, ")


@pytest.mark.parametrize(
    ("message", "stray"),
    [("Why are flamingos pink?", "spoonbill"), ("Where do African elephants live?", "fossil")],
)
def test_an_answer_is_about_its_own_living_subject(agent, message, stray):
    (verdict,) = agent.ask(message, 0)
    assert verdict.outcome is Outcome.ANSWERED
    assert stray not in str(verdict.as_record()).lower()


def test_an_unlisted_name_earns_no_confident_yes_from_its_relatives(agent):
    (verdict,) = agent.ask("Does Incilius periglenes live in Costa Rica?", 0)
    assert verdict.present and verdict.confidence < 0.8
