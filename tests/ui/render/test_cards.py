"""Cards and terminal text, which must agree."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import ui
from assistant.assessment import Citation
from assistant.verdict import Outcome
from ui.locales.en import CATALOGUE
from ui.render.cards import card
from ui.render.terminal import describe


def words_of(html):
    return " ".join(re.sub("<[^>]*>", "", html).split())


@pytest.mark.parametrize("threshold", [0, 1])
def test_a_quotation_is_its_sources_word_at_any_threshold(agent, threshold):
    (verdict,) = agent.ask("Tell me about tardigrades", threshold)
    assert verdict.outcome is Outcome.ANSWERED and verdict.statements
    assert "meter" not in card(verdict, True)
    for shown in (words_of(card(verdict, True)), describe(verdict)):
        assert "water bears" in shown and "%" not in shown
        assert shown.count("Quoted from Wikipedia") == 1 + len(verdict.statements)


def test_a_high_confidence_that_is_withheld_falls_short_and_is_not_belittled(agent):
    question = "Do tigers live in India?"
    assert "Extremely likely to be right · 99%" in words_of(card(agent.ask(question)[0], True))
    shown = words_of(card(agent.ask(question, 1)[0], True))
    assert "99% sure, which falls short of your threshold" in shown and "You asked for 100%" in shown
    assert "Only" not in shown and "wild" not in shown


@pytest.mark.parametrize(
    ("message", "badge"),
    [
        ("Do sugar maples grow in Vermont?", "Yes"),
        ("Are there no koalas in Peru?", "Absent"),
        ("Which bears live in India?", "List"),
        ("Are there koalas in Georgia?", "One question"),
        ("list the dinosaurs of Peru", "Can&#39;t answer"),
        ("thanks", "Surefinch"),
    ],
)
def test_the_badge_names_the_kind_of_reply(agent, message, badge):
    (verdict,) = agent.ask(message)
    assert f'<span class="verdict">{badge}</span>' in card(verdict, True)


def test_a_list_of_one_is_in_the_singular(agent):
    (verdict,) = agent.ask("Which Phascolarctidae live in Australia?", 0.5)
    assert [cell.claim.taxon.name for cell in verdict.cells] == ["Phascolarctos cinereus"]
    assert "sure of this one" in card(verdict, True) and "sure of this one" in describe(verdict)


def test_no_field_of_a_verdict_can_add_markup(agent):
    (verdict,) = agent.ask("Tell me about tardigrades")
    text = '"><img src=x>'
    source = Citation(text, text, text, text, "2026-01-02")
    statements = tuple(replace(s, text=text, sources=(source,)) for s in verdict.statements)
    fields = dict.fromkeys(("notes", "missing", "choices"), (text,))
    shown = card(replace(verdict, text=text, sources=(source,), statements=statements, **fields), True)
    assert statements and "<img" not in shown and shown.count("&lt;img") > 8


def test_every_key_in_a_template_is_in_the_catalogue():
    templates = Path(ui.__file__).with_name("templates").glob("*.html")
    keys = {key for path in templates for key in re.findall(r'Text\("([^"]+)"', path.read_text("utf-8"))}
    assert len(keys) > 40 and all(map(CATALOGUE.entry, keys))
