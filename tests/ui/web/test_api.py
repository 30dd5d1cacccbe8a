import re

import pytest
from fastapi.testclient import TestClient

from assistant.agent import Agent
from assistant.settings import Settings
from ui.render import how_sure
from ui.web import transcript
from ui.web.api import build_api
from ui.web.conversation import Conversation, Turn
from ui.web.sessions import parse_threshold

JSON = {"Content-Type": "application/json"}
UNSURE = "Does Andrena govinda live in Iran?"


def talk(agent, *messages):
    """A pair is an uploaded table's name and content."""
    conversation = Conversation(agent)
    for number, message in enumerate(messages):
        name, content = message if isinstance(message, tuple) else (message, None)
        conversation.add(turn := Turn(str(number), name, content is not None, content))
        conversation.answer(turn)
    return conversation


@pytest.fixture(scope="module")
def client(agent):
    return TestClient(build_api(agent))


def test_ask_gives_what_the_python_interface_gives(client, agent):
    reply = client.post("/ask", json={"message": "and in Cuba?", "history": ["Do leopards live in Kenya?"]})
    (verdict,) = agent.ask("Do leopards live in Cuba?")
    assert verdict.present is False and reply.json()["claims"] == [verdict.as_record()]


def test_batch_keeps_order_and_gives_a_bad_row_its_own_outcome(client):
    rows = [
        {"species": "leopard", "place": "Cuba"},
        {"colour": 3},
        {"question": "Do leopards live in Kenya?"},
    ]
    answers = client.post("/batch", json={"rows": rows}).json()
    assert [answer["claims"][0]["present"] for answer in answers] == [False, None, True]


def test_maps_and_briefs(client):
    places = client.get("/map", params={"species": "okapi"}).json()["places"]
    assert len(places) > 240 and [place["place"] for place in places if place["present"]] == ["CD"]
    assert (
        client.get("/map", params={"species": "okapi", "format": "svg"}).headers["content-type"]
        == "image/svg+xml"
    )
    assert "Congo" in client.get("/brief", params={"topic": "okapi", "format": "html"}).text
    found = client.post(
        "/brief", params={"within": "Cuba", "name": "cats.2024.csv"}, content=b"species\nleopard\n"
    ).json()["findings"]
    assert (found[0]["taxon"], found[0]["present"]) == ("Panthera pardus", False)
    assert set(client.get("/openapi.json").json()["paths"]) == {"/ask", "/batch", "/map", "/brief"}


@pytest.mark.parametrize(
    ("path", "sent", "status"),
    [
        ("/ask", {"json": {"message": " "}}, 422),
        ("/ask", {"json": {"message": "leopards", "threshold": 80}}, 422),
        ("/ask", {"content": b'{"message": "leopards", "threshold": NaN}', "headers": JSON}, 422),
        ("/batch", {"json": {"rows": [{"question": "hi"}] * 51}}, 422),
        ("/brief?name=../x.csv", {"content": b"species\nleopard"}, 422),
        ("/brief", {"content": b"x" * 5_000_001}, 413),
    ],
)
def test_refusals(client, path, sent, status):
    reply = client.post(path, **sent)
    assert reply.status_code == status and reply.json()["detail"]


def test_nothing_goes_below_the_operators_minimum(data_dir):
    agent = Agent(Settings(threshold=0, quick=True, offline=True, min_threshold=0.9, data_dir=data_dir))
    client, conversation = TestClient(build_api(agent)), talk(agent, UNSURE)
    reply = client.post("/ask", json={"message": UNSURE, "threshold": 0})
    assert (reply.json()["claims"][0]["outcome"], reply.headers["surefinch-threshold"]) == ("withheld", "0.9")
    places = client.get("/map", params={"species": "leopard", "threshold": 0}).json()["places"]
    assert min(place["confidence"] for place in places if place["present"] is not None) >= 0.9
    saved = client.get(f"/files/{conversation.token}/conversation.html", params={"threshold": 0}).text
    assert "Not sure" in saved and "wild in Iran" not in saved


def test_a_file_needs_its_token_and_goes_with_its_conversation(client, agent):
    conversation = talk(agent, "Brief on okapis")
    address = f"/files/{conversation.turns[0].cards[0].token}/brief.docx"
    assert client.get(address).content.startswith(b"PK")
    assert client.get("/files/guess/brief.docx").status_code == 404
    conversation.turns.clear()
    assert client.get(address).status_code == 404


def test_the_link_to_a_follow_up_carries_what_it_follows(agent):
    conversation = talk(agent, "Do leopards live in Kenya?", "thanks", "and in Cuba?")
    first, second = conversation.turns[-1].link_messages
    (verdict,) = agent.ask(second, history=[first])
    assert (verdict.claim.taxon.name, verdict.claim.place.code, verdict.present) == (
        "Panthera pardus",
        "CU",
        False,
    )


def test_an_upload_after_a_map_is_told_apart_by_its_content(agent):
    tables = [("list.csv", b"species,place\nleopard,Kenya\n"), ("seen.csv", b"lat,lon\n1.5,28.5\n")]
    _, listed, mapped = talk(agent, "Where do okapis live?", *tables).cards
    assert (listed.assessment.claim.kind, mapped.assessment.claim.kind) == ("brief", "range")
    assert mapped.records.points == ((28.5, 1.5),)


def test_turns_and_lists_that_make_way_say_so(agent, monkeypatch):
    assert "Earlier ones are gone" in transcript.saved_html(talk(agent, *["thanks"] * 51), 0.8)
    monkeypatch.setattr("ui.web.conversation.REMEMBERED_ASSESSMENTS", 100)
    first, _ = talk(agent, "Where do okapis live?", "Where do leopards live?").turns
    assert 'data-say="Where do okapis live?"' in transcript.live_turn(first, 0.8, False, False)


@pytest.mark.parametrize(
    ("typed", "applied"),
    [("0.9", 0.9), ("90%", 0.9), (" 90 ", 0.9), ("83,9", 0.839), ("1", 0.01), ("0.5%", 0.005), ("nan", 0.7)],
)
def test_thresholds_as_people_write_them(agent, typed, applied):
    threshold, remark = parse_threshold(typed, 0.7, agent.settings)
    assert (threshold, bool(remark)) == (applied, typed == "nan")


def test_how_sure_rounds_no_mistake_away():
    for percent in range(50, 101):
        for panel in how_sure.view(percent / 100).split("<article>")[1:]:
            exact = re.search(r"right and ([\d,]+) wrong", panel)
            assert ("answers <b>0</b>" in panel) == (exact is None)
            assert "<b>0</b> wrong" not in panel or exact[1] == "0"


def test_a_list_downloads_at_the_threshold_in_its_link(client, agent):
    conversation = talk(agent, "Which bears live in India?")
    address = f"/files/{conversation.turns[0].cards[0].token}/list-ursidae.csv"
    assert address in transcript.live_turn(conversation.turns[0], 0.8, True, False)
    loose, strict = (client.get(address, params={"threshold": t}).text for t in (0.6, 1))
    assert "Melursus ursinus,sloth bear,IN,India,answered,true" in loose
    assert "Melursus ursinus,sloth bear,IN,India,withheld,," in strict and ",answered," not in strict
