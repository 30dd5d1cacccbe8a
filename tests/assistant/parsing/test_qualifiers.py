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
        "Did lions once live in Greece?",
        "Are the bears in Romania protected?",
    ],
)
def test_presence_does_not_answer_another_question(agent, message):
    (verdict,) = agent.ask(message)
    assert verdict.present is None
    assert "wild in" not in verdict.message


@pytest.mark.parametrize(
    ("message", "word"),
    [
        ("Which birds are endemic to Costa Rica?", "endemic"),
        ("List the critically endangered mammals of Kenya", "critically endangered"),
        ("Which owls live in Panama but not in Costa Rica?", "but not"),
        ("Brief on invasive species in Australia", "invasive"),
    ],
)
def test_a_filter_that_cannot_be_applied_is_named_and_the_user_may_go_on_without_it(agent, message, word):
    (verdict,) = agent.ask(message)
    assert (verdict.outcome, word in verdict.message, verdict.cells) == (Outcome.CLARIFY, True, ())
    (plain,) = agent.ask(verdict.choices[0], history=[message])
    assert plain.claim.kind in (Kind.LIST, Kind.BRIEF)


@pytest.mark.parametrize(
    ("message", "meant"),
    [
        ("Are there wild cats in Costa Rica?", "Felidae"),
        ("Where do red-eyed tree frogs live?", "Agalychnis callidryas"),
        ("Where does the great spotted woodpecker live?", "Dendrocopos major"),
    ],
)
def test_a_name_gives_the_taxon_that_was_meant_or_a_question(agent, message, meant):
    (verdict,) = agent.ask(message)
    assert verdict.outcome is Outcome.CLARIFY or verdict.claim.taxon.name == meant


@pytest.mark.parametrize(
    ("message", "right"),
    [("Are spiders insects?", "No"), ("Are snakes lizards?", "No"), ("do sloths swim", "Yes")],
)
def test_a_sentence_that_only_shares_words_settles_nothing(agent, message, right):
    (verdict,) = agent.ask(message)
    assert verdict.outcome is not Outcome.ANSWERED or verdict.message.startswith(right)


@pytest.mark.parametrize(
    ("message", "stray"),
    [("Why are flamingos pink?", "spoonbill"), ("Where do African elephants live?", "fossil")],
)
def test_an_answer_is_about_its_own_living_subject(agent, message, stray):
    (verdict,) = agent.ask(message, 0)
    assert stray not in str(verdict.as_record()).lower()


def test_an_unlisted_name_earns_no_confident_yes_from_its_relatives(agent):
    assert agent.ask("Does Incilius periglenes live in Costa Rica?")[0].outcome is Outcome.WITHHELD
