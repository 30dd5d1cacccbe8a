"""The conversation outlasts reloads, lost connections and restarts, and the newest threshold wins."""

import json

import pytest
from playwright.sync_api import expect

from tests.chat_page import ask, free_port, serving

LEOPARDS = "Do leopards live in Kenya?"
BOX, SLIDER = "#threshold input[type=number]", "#threshold input[type=range]"


@pytest.fixture(scope="module")
def address(command, library, data_dir):
    with serving(
        command, free_port(), "--quick", "--min-threshold", "0.6", "--data-dir", data_dir
    ) as address:
        yield address


def hold_replies(page, wanted):
    """The server acts on each such request at once, but the page waits until the test passes the reply on."""
    held = []

    def intercept(route):
        if wanted(route.request.post_data_json or {}):
            held.append((route, route.fetch()))
        else:
            route.continue_()

    page.route("**/api/chat/*", intercept)
    return held


def wait_for(page, held):
    for _ in range(600):
        if held:
            return held[0]
        page.wait_for_timeout(50)
    pytest.fail("The page sent no such request.")


def test_a_reload_and_back_keep_the_turns_and_the_threshold_until_the_visitor_starts_anew(visit, address):
    page = visit()
    ask(page, LEOPARDS)
    page.locator(BOX).fill("75")
    expect(page.locator(".card")).to_contain_text("You asked for 75%")
    page.reload()
    expect(page.locator(".verdict")).to_have_text(["Yes"])
    page.goto(f"{address}/api/openapi.json")
    page.go_back()
    expect(page.locator(BOX)).to_have_value("75")
    expect(ask(page, "What about Cuba?").locator(".verdict")).to_have_text("No")
    stored = page.evaluate("JSON.stringify([{...sessionStorage}, {...localStorage}])")
    assert (LEOPARDS in stored, "Panthera" in stored) == (True, False)

    page.get_by_role("button", name="Start a new conversation").click()
    expect(page.locator(".welcome")).to_be_visible()
    page.reload()
    expect(ask(page, "Are they in Namibia?")).to_contain_text("Which animal, plant or fungus")
    expect(page.locator(".turn")).to_have_count(1)


def test_a_connection_cut_in_mid_answer_loses_and_repeats_nothing(visit):
    page = visit()
    ask(page, LEOPARDS)
    held = hold_replies(page, lambda sent: len(sent.get("turns", ())) == 2 and not held)
    page.get_by_label("Your question").fill("What about Cuba?")
    page.keyboard.press("Enter")
    route, _ = wait_for(page, held)
    page.context.set_offline(True)
    route.abort("connectionreset")
    page.unroute("**/api/chat/*")
    expect(page.locator("#remark")).to_contain_text("connection is lost")
    page.get_by_label("Your question").fill("And Tanzania?")
    page.keyboard.press("Enter")
    page.context.set_offline(False)
    expect(page.locator(".verdict")).to_have_text(["Yes", "No", "Yes"])
    expect(page.locator("#remark")).to_be_empty()


def test_a_late_slider_reply_does_not_overwrite_a_newer_state(visit):
    page = visit()
    ask(page, LEOPARDS)
    held = hold_replies(page, lambda sent: sent.get("typed") == "100")
    page.locator(SLIDER).press("End")
    route, reply = wait_for(page, held)
    assert "Not sure" in reply.text()
    page.locator(BOX).fill("70")
    ask(page, "What about Cuba?")
    route.fulfill(response=reply)
    page.wait_for_timeout(500)
    assert page.locator(".verdict").all_inner_texts() == ["Yes", "No"]
    expect(page.locator(BOX)).to_have_value("70")


def test_a_restart_keeps_the_turns_and_what_they_were_about(browser, command, library, data_dir):
    page, server = browser.new_page(), (command, free_port(), "--quick", "--data-dir", data_dir)
    with serving(*server) as address:
        page.goto(address)
        ask(page, LEOPARDS)
        ask(page, "What about Cuba?")
    expect(page.locator(".verdict")).to_have_text(["Yes", "No"])
    with serving(*server):
        page.locator(BOX).fill("70")
        expect(page.locator(".card")).to_contain_text(["You asked for 70%"] * 2)
        ask(page, "And Tanzania?")
        expect(page.locator(".verdict")).to_have_text(["Yes", "No", "Yes"])
    page.close()


def test_a_threshold_in_a_link_or_in_the_box_is_read_as_meant(visit):
    page = visit(query="/?q=Do+leopards+live+in+Kenya%3F&threshold=0.9")
    card = page.locator(".card")
    expect(card).to_contain_text("You asked for 90%")
    expect(card.locator(".verdict")).to_have_text("Yes")
    expect(page.locator("#threshold")).to_contain_text("at least 60%")
    for typed, applied, remark in [
        ("83.9", "83.9", ""),
        ("150", "83.9", "from 0 to 100%"),
        ("", "83.9", "from 0 to 100%"),
        ("20", "60", "does not go below 60%"),
    ]:
        page.locator(BOX).fill(typed)
        expect(page.locator("#remark")).to_contain_text(remark)
        page.get_by_label("Your question").focus()
        expect(card).to_contain_text(f"You asked for {applied}%")
        expect(page.locator(BOX)).to_have_value(applied)


def test_typing_goes_on_while_answers_are_pending_and_the_files_match_the_page(visit):
    page = visit()
    page.get_by_label("Your question").focus()
    page.keyboard.type(f"{LEOPARDS}\nMy toddler ate a toadstool\nAre there koalas in Georgia?\nand")
    expect(page.locator(".card")).to_have_count(3)
    expect(page.get_by_label("Your question")).to_have_value("and")
    page.get_by_role("button", name="Georgia (country)").press("Enter")
    expect(page.locator(".card")).to_have_count(4)
    expect(page.get_by_label("Your question")).to_be_focused()
    ask(page, "leopard " * 300)
    badges = page.locator(".verdict").all_inner_texts()
    assert badges[:4] == ["Yes", "Get help · Pida ayuda", "One question", "No"]
    with page.expect_download() as download:
        page.locator(".downloads").last.get_by_role("link", name="JSON").click()
    saved = json.loads(download.value.path().read_text())
    assert [turn["input"]["message"] for turn in saved] == page.locator(".asked").all_inner_texts()
    assert {claim["threshold"] for turn in saved for claim in turn["claims"]} == {0.8}


def test_a_table_over_the_limit_is_named_and_not_sent(visit):
    page = visit()
    table = {"name": "$& <b>.csv", "mimeType": "text/csv", "buffer": b"x" * 5_000_001}
    page.locator("input[type=file]").set_input_files(table)
    expect(page.locator("#remark")).to_have_text("$& <b>.csv is larger than the limit of 5 MB.")
