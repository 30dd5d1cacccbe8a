"""Slow, limited and dropped requests, over real HTTP. Replies are held back by events, not by the clock."""

import json
import threading
from concurrent.futures import wait

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from assistant.agent import Agent
from assistant.batch import checkpointed
from assistant.settings import SERVICES, Settings
from assistant.sources import open_sources
from benchmarks.standins import HANG_UP, Raw
from retrieval.evidence import ITSELF
from retrieval.sources import SOURCES, fetch, http
from retrieval.sources.pacing import RateLimit, patiently
from ui.web import sessions

SEARCH = "/v1/occurrence/search"
BEE = "Andrena govinda"


@pytest.fixture
def only(services, own_dir):
    """Settings with one source."""

    def settings(key, **more):
        others = tuple(other for other in SOURCES if other != key)
        return Settings(quick=True, data_dir=own_dir, without=others, **services.addresses, **more)

    return settings


@pytest.fixture
def bees(services, taxon, place):
    services.add(taxon(BEE), place("Iran"), 400)
    services.add(taxon("Apis mellifera"), place("Iran"), 5_000)
    return services


@pytest.fixture
def held(bees, monkeypatch):
    """GBIF sends no counts until this event is set, and the deadline passes once it has been asked."""
    released, asked = threading.Event(), threading.Event()

    def hold(path, _):
        if path == SEARCH:
            asked.set()
            released.wait(60)

    def expire(futures, timeout):
        """Stands for `wait`, in which any deadline is up as soon as a count is being held."""
        while (waited := wait(futures, 0.01)).not_done:
            if timeout < fetch.LATE_SECONDS and asked.is_set() and not released.is_set():
                break
        return waited

    bees.script = hold
    monkeypatch.setattr(fetch, "wait", expire)
    yield released
    released.set()


@pytest.fixture
def waits(monkeypatch):
    """The pauses that were asked for. None is taken."""
    pauses = []
    monkeypatch.setattr(http.time, "sleep", lambda seconds: seconds and pauses.append(seconds))
    return pauses


def test_no_window_holds_more_turns_than_its_limit():
    limit = RateLimit({10: 2, 100: 5})
    assert [limit.reserve(0, 100) for _ in range(8)] == [0, 0, 10, 10, 20, 100, 100, None]
    assert limit.reserve(500, 0) == 0


@pytest.mark.parametrize(("contact", "sent"), [("", 10), ("portal@example.org", 12)])
def test_wikipedia_is_throttled_without_a_contact(services, only, library, taxon, contact, sent):
    sources = open_sources(only("wikipedia", contact=contact))
    cats = list(map(taxon, library.taxonomy.species_names(taxon("Felidae")).values()))[:12]
    outages = sources.about_subjects(cats, [], True).outages
    assert len(services.calls) == sent
    assert ["--contact" in str(outage) for outage in outages] == ([] if contact else [True])


@pytest.mark.parametrize("contact", ["", "portal@example.org"])
def test_the_check_advises_a_contact(services, only, taxon, contact):
    services.articles[taxon("sugar maple").page] = "A tree.\n\n== Sap ==\nIt is sweet."
    wikipedia = open_sources(only("wikipedia", contact=contact)).services["wikipedia"]
    assert ("--contact" in str(wikipedia.check()), bool(wikipedia.advice())) == (not contact, not contact)


def test_a_batch_waits_for_its_turn_and_for_as_long_as_it_is_asked_to(services, only, library, taxon, waits):
    faults = [Raw(429, b"[]", {"Retry-After": "77"})]
    services.script = lambda *_: faults.pop() if faults else None
    cats = list(map(taxon, library.taxonomy.species_names(taxon("Felidae")).values()))[:11]
    with patiently():
        results = open_sources(only("wikipedia")).about_subjects(cats, [], True)
    assert (results.errors, len(services.calls), len(waits), 77 in waits) == ((), 12, 3, True)


def test_own_counts_go_first_and_all_on_one_connection(bees, only, taxon, place, monkeypatch):
    monkeypatch.setattr("retrieval.sources.gbif.Gbif.at_once", 1)
    taxa = [taxon(BEE), taxon("Apis mellifera")]
    with patiently():
        open_sources(only("gbif")).about_pairs(taxa, [place("Iran")] * 2, False, False)
    keys = [asked["taxonKey"] for path, asked, _ in bees.calls if path == SEARCH]
    assert (keys, len(bees.connections)) == ([[BEE], ["Apis mellifera"], ["Insecta"]], 1)


def test_a_dropped_connection_is_tried_again(bees, only, taxon, waits):
    faults = [HANG_UP]
    bees.script = lambda path, _: faults.pop() if faults and path == SEARCH else None
    gbif = open_sources(only("gbif")).services["gbif"]
    assert (gbif.counts(taxon(BEE), ITSELF, [None])[None].records, faults) == (400, [])


def test_late_replies_land_in_the_cache_and_shut_nothing_off(bees, held, only, taxon, place):
    def ask():
        return open_sources(only("gbif")).about_pairs([taxon(BEE)], [place("Iran")], False, False)

    with fetch.late_calls() as late:
        assert "too slow" in str(ask().outages[0])
    held.set()
    assert fetch.any_arrives(late)
    bees.calls.clear()
    results = ask()
    assert results.counts["gbif"][taxon(BEE), ITSELF][place("Iran")].records == 400
    assert (results.errors, bees.calls) == ((), [])


def test_a_late_reply_improves_the_card(held, only):
    (app := FastAPI()).include_router(sessions.routes(Agent(only("gbif"))))
    client, turn = TestClient(app), {"id": "a" * 32, "message": f"Does {BEE} live in Iran?"}

    def until(is_reached):
        news = {"version": None}
        for _ in range(50):
            state = {"turns": [turn], "seen": news["version"], "threshold": 0}
            if is_reached(news := client.post(f"/chat/{'b' * 32}", json=state).json()):
                return news["working"], news["pieces"][turn["id"]][1]
        raise AssertionError(news)

    working, card = until(lambda news: news["turns"][0]["answered"])
    assert (working, "too slow" in card, "400 records" in card) == (True, True, False)
    held.set()
    _, card = until(lambda news: not news["working"])
    assert ("too slow" in card, "400 records" in card, "late reply" in card) == (False, True, True)


def test_a_batch_has_no_deadline(bees, only, tmp_path, monkeypatch):
    for deadline in ("FIRST_REPLY_SECONDS", "QUESTION_SECONDS"):
        monkeypatch.setattr(fetch, deadline, -1)
    (tmp_path / "in.csv").write_text(f"species,place\n{BEE},Iran\n")
    checkpointed.run_batch(tmp_path / "in.csv", tmp_path / "out.jsonl", only("gbif", threshold=0))
    (claim,) = json.loads((tmp_path / "out.jsonl").read_text())["claims"]
    assert ("400 records" in str(claim["sources"]), "went without" in str(claim)) == (True, False)


def test_one_refusal_costs_a_batch_no_other_reply(services, only, library, taxon):
    cats = list(map(taxon, library.taxonomy.species_names(taxon("Felidae")).values()))[:20]
    faults = [Raw(400)]
    services.script = lambda *_: faults.pop() if faults else None
    assert (
        len(open_sources(only("wikipedia", contact="a@example.org")).about_subjects(cats, [], True).chunks)
        == 19
    )


@pytest.mark.parametrize("told", [False, True])
def test_ray_workers_ask_only_mirrors_unless_told(services, own_dir, tmp_path, monkeypatch, told):
    given = []
    monkeypatch.setattr(checkpointed, "on_ray", lambda _work, settings, *_: given.append(settings) or [])
    (tmp_path / "in.csv").write_text("species,place\nlion,Kenya\n")
    others = tuple(key for key in SOURCES if key not in SERVICES)
    settings = Settings(quick=True, data_dir=own_dir, without=others, idigbio_url=services.url)
    _, notes = checkpointed.run_batch(tmp_path / "in.csv", tmp_path / "out.csv", settings, "cluster", told)
    assert set(SERVICES) - set(given[0].without) == (set(SERVICES) if told else {"idigbio"})
    assert bool(notes) != told
