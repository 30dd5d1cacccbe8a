"""With the shipped evidence profile."""

import json
from dataclasses import replace

import pytest
from scipy.special import expit

from assistant.agent import Agent
from assistant.assessment import Prediction
from assistant.claims import OccurrenceClaim
from assistant.gate import gate
from assistant.pipelines.pipeline import Job
from assistant.settings import Settings
from assistant.verdict import Outcome


@pytest.fixture(scope="module")
def pairs(library):
    names = ["okapi", "oaks", "Andrena imaginata", "Amanita muscaria", "koala", "Bombus affinis"]
    places = [
        "Kenya",
        "Ohio",
        "Cook County, Illinois",
        "Europe",
        "Sumatra",
        "Chicago",
        "Queensland",
        "Baltic Sea",
    ]
    return [
        OccurrenceClaim(library.taxa.resolve(n), library.places.resolve(p)) for n in names for p in places
    ]


def test_a_yes_has_its_reasons_and_its_source(agent):
    (verdict,) = agent.ask("Do sugar maples grow in Vermont?")
    assert verdict.message == "Yes, the sugar maple (Acer saccharum) grows wild in Vermont."
    assert 0.8 <= verdict.confidence < 1
    assert any("eastern United States" in str(r.text) and r.raised for r in verdict.explanation.reasons)
    assert verdict.sources[0].url == "https://en.wikipedia.org/wiki/Acer_saccharum"
    assert "eastern United States" in verdict.sources[0].quote


def test_a_no_says_where_it_does_live(agent):
    (verdict,) = agent.ask("Do koalas live in Norway?")
    assert verdict.present is False
    assert "Queensland" in str(verdict.elsewhere)


def test_an_obscure_bee_is_withheld_with_what_is_missing(agent):
    (verdict,) = agent.ask("Does Andrena govinda live in Iran?")
    assert verdict.outcome is Outcome.WITHHELD
    assert "I have no page about Andrena govinda." in map(str, verdict.missing)
    assert "from its genus" in str(verdict.notes[0])


def test_a_negative_question_gets_no_bare_yes_or_no(agent):
    assert agent.ask("Is the koala absent from Norway?")[0].message.startswith("The koala")


@pytest.mark.parametrize(
    "question",
    ["Are there dodos in Mauritius?", "Do mammoths live in Russia?", "Is the great auk found in Iceland?"],
)
def test_an_extinct_species_is_absent_from_where_it_lived(agent, question):
    (verdict,) = agent.ask(question)
    assert verdict.present is False
    assert [reason.text.key for reason in verdict.explanation.reasons] == ["occurrence.objections.extinct"]


def test_a_place_that_the_page_excludes_is_a_no(agent):
    (verdict,) = agent.ask("Are there moles in Ireland?")
    assert (verdict.present, verdict.basis) == (False, "passage")


@pytest.mark.parametrize(
    ("species", "place", "is_native"),
    [
        ("brown anole", "Florida", False),
        ("brown anole", "Cuba", True),
        ("American bullfrog", "the USA", True),
    ],
)
def test_an_introduction_to_the_very_place_outweighs_a_page_that_only_finds_it_there(
    agent, species, place, is_native
):
    lives, native = (
        agent.ask(f"Is the {species} {words} {place}?")[0] for words in ("found in", "native to")
    )
    assert (lives.present, bool(native.present)) == (True, is_native)


def test_the_steps_of_scoring_end_in_the_confidence(agent):
    (verdict,) = agent.ask("Does the gelada live in Ethiopia?")
    names, log_odds = zip(*verdict.explanation.steps, strict=True)
    assert names == ("evidence model", "confidence model", "base rate", "objections")
    assert (verdict.present, verdict.confidence) == (True, pytest.approx(expit(log_odds[-1]), abs=1e-4))


def test_a_group_is_called_by_the_users_own_word(agent):
    assert agent.ask("Are there piranhas in Peru?")[0].message.startswith(
        "Yes, piranhas (Serrasalmidae) live"
    )


def test_a_city_inherits_absence_but_never_presence(agent):
    assert agent.ask("Are there koalas in Paris, Texas?")[0].present is False
    (verdict,) = agent.ask("Are there koalas in Sydney?", threshold=0)
    assert (verdict.outcome, verdict.confidence) == (Outcome.WITHHELD, None)
    assert agent.ask(str(verdict.choices[0]), threshold=0)[0].present is True


def test_a_state_is_as_surely_without_a_species_as_its_country(agent):
    state, country = (agent.ask(f"Are there koalas in {name}?")[0] for name in ("Bavaria", "Germany"))
    assert state.present is country.present is False
    assert state.confidence >= country.confidence


def test_a_higher_threshold_never_answers_more_and_withholding_gives_nothing_away(agent, pairs):
    assessments = agent.assess(pairs, Job(explain=True))
    predictions = [assessment for assessment in assessments if isinstance(assessment, Prediction)]
    answered = [sum(gate(a, t / 10).outcome is Outcome.ANSWERED for a in assessments) for t in range(11)]
    assert answered == sorted(answered, reverse=True)
    assert (answered[0], answered[-1]) == (len(predictions), 0) and len(predictions) > len(pairs) / 2
    for prediction in predictions:
        opposite = replace(prediction, present=not prediction.present, explanation=None, elsewhere=None)
        assert gate(prediction, 1) == gate(opposite, 1)
        record = gate(prediction, 0).as_record()
        assert record["reasons"] and " nan " not in json.dumps(record, allow_nan=False)


def test_an_assessment_does_not_depend_on_its_batch(agent, pairs):
    assert agent.assess(pairs) == [agent.assess([claim])[0] for claim in pairs]


def test_a_lower_prior_only_makes_presence_less_likely(agent, data_dir, pairs):
    rare = Agent(Settings(quick=True, offline=True, data_dir=data_dir, prior=0.07))

    def chances(of):
        return [a.confidence if a.present else 1 - a.confidence for a in of.assess(pairs[:5])]

    assert all(low <= even + 1e-9 for low, even in zip(chances(rare), chances(agent), strict=True))
    assert sum(chances(rare)) < sum(chances(agent))


def test_questions_are_not_traced_to_langsmith(agent, monkeypatch):
    from langsmith.utils import get_env_var, tracing_is_enabled

    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    get_env_var.cache_clear()
    seen, gather = [], agent.occurrence.gather
    monkeypatch.setattr(
        agent.occurrence, "gather", lambda *given: seen.append(tracing_is_enabled()) or gather(*given)
    )
    assert tracing_is_enabled()
    agent.ask("lions in Kenya?")
    get_env_var.cache_clear()
    assert seen == [False]
