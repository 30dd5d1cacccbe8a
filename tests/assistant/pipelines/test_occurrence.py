"""With the shipped evidence profile."""

import json
from dataclasses import replace

import pytest

from assistant.agent import Agent
from assistant.claims import Claim, Kind
from assistant.gate import gate
from assistant.settings import Settings
from assistant.verdict import Outcome


@pytest.fixture(scope="module")
def pairs(library):
    names = ["lion", "oaks", "Andrena imaginata", "Amanita muscaria", "koala", "Bombus affinis"]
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
        Claim(Kind.OCCURRENCE, library.taxa.resolve(n), library.places.resolve(p))
        for n in names
        for p in places
    ]


def test_a_yes_has_its_reasons_and_its_source(agent):
    (verdict,) = agent.ask("Do sugar maples grow in Vermont?")
    assert verdict.message == "Yes, the sugar maple (Acer saccharum) grows wild in Vermont."
    assert 0.8 <= verdict.confidence < 1
    assert any("eastern United States" in reason.text and reason.raised for reason in verdict.reasons)
    assert verdict.sources[0].url == "https://en.wikipedia.org/wiki/Acer_saccharum"
    assert "eastern United States" in verdict.sources[0].quote


def test_a_no_says_where_it_does_live(agent):
    (verdict,) = agent.ask("Do koalas live in Norway?")
    assert verdict.present is False
    assert "Queensland" in verdict.elsewhere or "Australia" in verdict.elsewhere


def test_an_obscure_bee_is_withheld_with_what_is_missing(agent):
    (verdict,) = agent.ask("Does Andrena govinda live in Iran?")
    assert verdict.outcome is Outcome.WITHHELD
    assert "I have no page about Andrena govinda." in verdict.missing
    assert "from its genus" in verdict.notes[0]


def test_a_negative_question_gets_no_bare_yes_or_no(agent):
    assert agent.ask("Is the koala absent from Norway?")[0].message.startswith("The koala")


@pytest.mark.parametrize(
    ("question", "wrong"),
    [
        ("Are there moles in Ireland?", True),
        ("Do hippos live in Colombia?", False),
        ("Are there raccoons in Germany?", False),
        ("Are there beavers in Chile?", False),
        ("Are there dodos in Mauritius?", True),
        ("Do mammoths live in Russia?", True),
        ("Do thylacines live in Australia?", True),
        ("Are cane toads native to Australia?", True),
        ("Are Burmese pythons native to Florida?", True),
    ],
)
def test_exceptions_introductions_and_extinctions_get_no_confident_wrong_answer(agent, question, wrong):
    (verdict,) = agent.ask(question)
    assert verdict.confidence is not None
    assert verdict.present is not wrong


def test_an_established_species_is_present(agent):
    assert agent.ask("Are there Burmese pythons in Florida?")[0].present is True


def test_a_city_inherits_absence_but_never_presence(agent):
    assert agent.ask("Are there koalas in Paris, Texas?")[0].present is False
    (verdict,) = agent.ask("Are there koalas in Sydney?", threshold=0)
    assert (verdict.outcome, verdict.confidence) == (Outcome.WITHHELD, None)
    assert agent.ask(verdict.choices[0], threshold=0)[0].present is True


def test_a_state_is_as_surely_without_a_species_as_its_country(agent):
    state, country = (agent.ask(f"Are there koalas in {name}?")[0] for name in ("Bavaria", "Germany"))
    assert state.present is country.present is False
    assert state.confidence >= country.confidence


def test_a_higher_threshold_never_answers_more_and_withholding_gives_nothing_away(agent, pairs):
    assessments = agent.assess(pairs)
    answered = [sum(gate(a, t / 10).outcome is Outcome.ANSWERED for a in assessments) for t in range(11)]
    assert answered == sorted(answered, reverse=True)
    assert (answered[0], answered[-1]) == (sum(a.confidence is not None for a in assessments), 0)
    for assessment in (a for a in assessments if a.confidence):
        opposite = replace(assessment, present=not assessment.present, reasons=(), elsewhere="")
        assert gate(assessment, 1) == gate(opposite, 1)
        json.dumps(gate(assessment, 0).as_record(), allow_nan=False)


def test_an_assessment_does_not_depend_on_its_batch(agent, pairs):
    assert agent.assess(pairs) == [agent.assess([claim])[0] for claim in pairs]


def test_every_kind_of_pair_can_be_explained(agent, pairs):
    for claim in pairs:
        *_, (assessment,) = agent.run({"claims": [claim], "explain": True})
        assert bool(assessment.reasons) == (assessment.confidence is not None)
        assert not any("{" in reason.text or "nan" in reason.text.split() for reason in assessment.reasons)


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
