"""Counts, dates and sightings are given as their sources' word, with no confidence."""

import pytest

from assistant.verdict import Outcome
from ui.render.cards import card
from ui.render.terminal import describe

PARK = "Corcovado National Park"


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        (
            "How many records of lions are there in Kenya?",
            "Your import, seen.csv, holds 2 records of the lion (Panthera leo) in Kenya.",
        ),
        (
            "How many lion records do we have?",
            "Your import, seen.csv, holds 3 records of the lion (Panthera leo).",
        ),
        (
            "When was the lion last recorded in Kenya?",
            "in Kenya that your import, seen.csv, holds is from 3 May 2019.",
        ),
        ("When was the lion last seen?", "is from 2021."),
        ("When was the lion last seen in Peru?", "holds 0 records"),
    ],
)
def test_records_are_counted_and_dated_from_an_import(importing, portal, message, answer):
    rows = ("KE,2019-05-03,present", "KE,2001-01-01,present", "KE,2024-01-01,absent", "TZ,2021,present")
    header = "species,basisOfRecord,countryCode,eventDate,occurrenceStatus\n"
    importing("seen.csv", header + "".join(f"Panthera leo,HumanObservation,{row}\n" for row in rows))
    (verdict,) = portal.ask(message, 1)
    assert answer in verdict.message and answer in card(verdict, True).replace("<i>", "").replace("</i>", "")
    assert (verdict.outcome, verdict.confidence, verdict.basis) == (Outcome.ANSWERED, None, "records")


def test_each_service_has_its_own_count(services, online, taxon, place):
    services.add(taxon("lion"), place("Kenya"), 153, year=2020)
    (verdict,) = online().ask("How many records of the lion in Kenya?")
    assert "GBIF holds 153 records" in describe(verdict) and "iDigBio holds 153 records" in describe(verdict)


def test_with_no_records_it_says_what_would_help(agent):
    (verdict,) = agent.ask("How many records of the lion in Kenya?")
    assert verdict.outcome is Outcome.WITHHELD and "surefinch import" in str(verdict.missing[0])


@pytest.fixture
def visitor(services, online, taxon):
    park = services.inaturalist.add_place(f"{PARK}, CR", 8.55, -83.55)
    for name, count in (("Panthera onca", 12), ("Ara macao", 900), ("Crax rubra", 300)):
        services.inaturalist.observe(taxon(name), park, count)
    return online(without=("gbif", "idigbio", "wikipedia"))


@pytest.mark.parametrize(
    ("messages", "facts"),
    [
        ([f"Are there jaguars in {PARK}?"], ["iNaturalist has 12 observations of the jaguar"]),
        ([f"Are there jaguars in {PARK}, Costa Rica?"], ["iNaturalist has 12 observations of the jaguar"]),
        ([f"Which birds live in {PARK}?"], ["of 2 species of birds", "(Ara macao): 900 observations"]),
        ([f"Are there jaguars in {PARK}?", "what about the scarlet macaw?"], ["has 900 observations"]),
    ],
)
def test_a_park_gets_what_has_been_observed_there(visitor, messages, facts):
    (verdict,) = visitor.ask(messages[-1], history=messages[:-1])
    assert all(fact in describe(verdict) for fact in facts) and "iNaturalist" in card(verdict, True)
    assert (verdict.outcome, verdict.present, verdict.confidence) == (Outcome.ANSWERED, None, None)


def test_observations_do_not_say_whether_it_is_native(visitor):
    (verdict,) = visitor.ask(f"Is the jaguar native to {PARK}, Costa Rica?")
    assert verdict.outcome is Outcome.WITHHELD


@pytest.mark.parametrize("message", [f"Are there jaguars in {PARK}?", f"Which owls live in {PARK}?"])
def test_offline_a_park_leads_to_a_question_that_can_be_answered(agent, message):
    assert "Which country" in agent.ask(message)[0].message
    (placed,) = agent.ask("Costa Rica", history=[message])
    assert placed.outcome is Outcome.WITHHELD and "online" in describe(placed)
    (wider,) = agent.ask(str(placed.choices[0]), 0.6)
    assert (wider.outcome, wider.claim.place.code) == (Outcome.ANSWERED, "CR")
