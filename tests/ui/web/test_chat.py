"""The real page, with the real language model, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.chat_page import ask, free_port, serving


@pytest.fixture(scope="module")
def address(command, library, data_dir):
    with serving(command, free_port(), "--data-dir", data_dir) as address:
        yield address


def test_ask_then_regate_the_whole_conversation(visit):
    page = visit()
    page.get_by_role("button", name="Do sugar maples grow in Vermont?").click()
    maple = page.locator(".card").first
    expect(maple.locator(".verdict")).to_have_text("Yes")
    expect(maple.locator(".confidence")).to_contain_text("likely", ignore_case=True)
    expect(maple.locator(".raised").first).to_be_visible()
    expect(maple.get_by_role("link").first).to_have_attribute(
        "href", "https://en.wikipedia.org/wiki/Acer_saccharum"
    )
    bee = ask(page, "Does Andrena govinda live in Iran?")
    expect(bee).to_contain_text("What is missing")
    assert "wild in Iran" not in page.content()

    page.locator("#threshold input[type=range]").press("Home")
    expect(bee).to_contain_text("wild in Iran")
    page.locator("#threshold input[type=range]").press("End")
    expect(page.locator(".verdict")).to_have_text(["Not sure", "Not sure"])
    assert "wild in" not in page.locator("#conversation").inner_html()


def test_open_answers_are_gated_beside_occurrence(visit):
    page = visit()
    diet, place = ask(page, "What do aardvarks eat, and are there any in Peru?").all()
    expect(diet).to_contain_text("termites")
    expect(diet.locator(".read-as")).to_contain_text("What does the aardvark eat?")
    expect(place.locator(".verdict")).to_have_text("No")
    quotation = ask(page, "Tell me more about it")
    expect(quotation.locator(".quoted")).to_have_text("Quoted from Wikipedia")
    expect(quotation.locator(".meter")).to_have_count(0)
    page.locator("#threshold input[type=range]").press("End")
    expect(page.locator(".verdict")).to_have_text(["Not sure", "Not sure", "Quotation"])
    assert "termites" not in diet.inner_html()


def test_progress_shows_while_the_model_works(visit):
    page = visit()
    page.get_by_label("Your question").fill("Do okapis live in Ghana, Togo, Benin or Mali?")
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.get_by_role("status").filter(has_text="Asking the language model")).to_be_visible()
    expect(page.locator(".verdict")).to_have_text(["No"] * 4)


def test_a_choice_settles_a_question_on_a_phone(visit):
    page = visit(width=360)
    ask(page, "Are there koalas in Georgia?").get_by_role("button", name="Georgia (country)").click()
    expect(page.locator(".card").nth(1).locator(".verdict")).to_have_text("No")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.get_by_label("Your question")).to_be_in_viewport()


def test_text_stays_text_and_bad_messages_are_explained(visit):
    page = visit()
    text = '<img src=x onerror="window.hit=1"> **b** ![](/x) ${window.hit=1} {{value}} `a` @children'
    ask(page, text)
    expect(page.locator(".asked")).to_have_text(text)
    assert page.evaluate("window.hit") is None
    assert page.locator("#conversation img").count() == 0
    expect(ask(page, " ")).to_contain_text("empty")
    expect(ask(page, "leopard " * 1000)).to_contain_text("the limit is 1,000")


def test_visitors_do_not_share_a_conversation(visit):
    expect(ask(visit(), "Do leopards live in Kenya?").locator(".verdict")).to_have_text("Yes")
    other = visit()
    expect(ask(other, "Are they in Namibia?")).to_contain_text("Which animal, plant or fungus")
    expect(other.locator(".turn")).to_have_count(1)


def tab_to(page, target):
    """Reach it with the keyboard alone."""
    for _ in range(80):
        page.keyboard.press("Shift+Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail("The keyboard cannot reach it.")


def test_a_visitor_maps_a_species_by_keyboard(visit, tmp_path):
    page = visit()
    card = ask(page, "Where do okapis live?")
    expect(card.locator("figcaption")).to_contain_text("Present in 1 place,")
    address = card.locator("object").evaluate("element => element.data")
    assert "Democratic Republic of the Congo: Present" in page.request.get(address).text()
    tab_to(page, card.get_by_text("The map as a table"))
    page.keyboard.press("Enter")
    expect(card.frame_locator("iframe").get_by_role("row").nth(1)).to_contain_text("Congo")
    tab_to(page, card.get_by_role("link", name="CSV"))
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert "Okapia johnstoni,CD" in download.value.path().read_text()

    tab_to(page, card.get_by_role("button", name="Refine with the language model"))
    page.keyboard.press("Enter")
    expect(card.get_by_role("status")).to_contain_text(re.compile(r"checked [1-9]"))
    card.get_by_role("button", name="Stop").press("Enter")
    expect(card.get_by_role("button", name="Refine with the language model")).to_be_visible()

    (tmp_path / "seen.csv").write_text("lat,lon\n1.5,28.5\n")
    page.locator("input[type=file]").set_input_files(tmp_path / "seen.csv")
    expect(page.locator("figcaption").last).to_contain_text("Known records")
    page.locator("#threshold input[type=range]").press("End")
    expect(card.locator("figcaption")).to_contain_text("Present in 0 places, absent from 0")


def test_a_class_opens_a_link_looks_at_the_evidence_and_sees_how_sure(visit):
    page = visit(query="/?q=Do+leopards+live+in+Kenya%3F&threshold=70")
    card = page.locator(".card")
    expect(card).to_contain_text("You asked for 70%")
    expect(page.get_by_role("link", name="Link to this question")).to_have_attribute(
        "href", re.compile("threshold=70")
    )
    tab_to(page, card.get_by_text("See the evidence"))
    page.keyboard.press("Enter")
    expect(card.locator(".votes")).to_have_count(7)
    expect(card.locator(".spread")).to_be_visible()
    with page.expect_download() as download:
        page.locator(".downloads").last.get_by_role("link", name="HTML").press("Enter")
    assert "wild in Kenya" in download.value.path().read_text()

    tab_to(page, page.get_by_role("tab", name="How sure?"))
    page.keyboard.press("Enter")
    unsure = page.locator(".hundred").first.locator(".unsure")
    expect(unsure.first).to_be_visible()
    assert unsure.count() < 50
    page.locator("#threshold input[type=range]").press("End")
    expect(unsure).to_have_count(100)


def test_a_policymaker_uploads_a_table_and_takes_away_a_brief(visit, tmp_path):
    page = visit()
    (tmp_path / "park.csv").write_text("Park list\n\nSpecies,Place\nleopard,Kenya\nzzqx,Kenya\n")
    page.on("filechooser", lambda chooser: chooser.set_files(tmp_path / "park.csv"))
    tab_to(page, page.get_by_role("button", name="Table…"))
    page.keyboard.press("Enter")
    card = page.locator(".card")
    expect(card).to_contain_text("wild in Kenya")
    expect(card).to_contain_text("zzqx")
    tab_to(page, card.get_by_role("link", name="DOCX"))
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.path().read_bytes().startswith(b"PK")
    expect(ask(page, "Which bears live in India?").locator(".members")).to_contain_text("sloth bear")
