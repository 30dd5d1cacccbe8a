"""The clients over real HTTP. Every reply is made up, in the shape that the service documents."""

import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest

from assistant.settings import Settings
from assistant.sources import open_sources
from assistant.verdict import Outcome
from benchmarks.standins import Raw, match
from retrieval.evidence import ITSELF
from retrieval.sources import SOURCES, cache, fetch, http
from retrieval.sources.gbif_names import CATALOGUE_OF_LIFE, usage_of

BEE = "Does Andrena govinda live in Iran?"
SEARCH = "/v1/occurrence/search"
MAMMAL = {"kingdom": "Animalia", "class": "Mammalia"}


def all_but(*keys):
    return tuple(key for key in SOURCES if key not in keys)


def keyed(key, name, lineage):
    return match(name, lineage, usage=match(name, lineage)["usage"] | {"key": key})


def undecided(*alternatives):
    """GBIF's reply when no match is best."""
    return {"diagnostics": {"matchType": "NONE", "confidence": 100, "alternatives": alternatives}}


@pytest.fixture
def bees(services, taxon, place):
    for name, where, count in (
        ("Andrena govinda", "Iran", 400),
        ("Andrena govinda", "India", 50),
        ("Apis mellifera", "Iran", 5_000),
        ("Apis mellifera", "India", 9_000),
    ):
        services.add(taxon(name), place(where), count)
    return services


@pytest.fixture
def sources(services, own_dir):
    others = all_but("gbif", "idigbio", "wikipedia")
    return open_sources(Settings(data_dir=own_dir, without=others, **services.addresses), cached=False)


@pytest.fixture
def gbif(sources):
    return sources.services["gbif"]


def test_many_records_answer_what_the_pages_cannot_and_are_cited(bees, online, agent):
    (offline,), (verdict,) = agent.ask(BEE), online().ask(BEE)
    assert (offline.outcome, verdict.present) == (Outcome.WITHHELD, True)
    assert "400 records in Iran" in str(verdict.explanation.reasons[0].text)
    gbif, idigbio = (next(s for s in verdict.sources if s.name == name) for name in ("GBIF", "iDigBio"))
    assert gbif.url.startswith("https://www.gbif.org/occurrence/search?")
    assert ("country=IR" in gbif.url, "limit" in gbif.url) == (True, False)
    assert idigbio.url.startswith("https://portal.idigbio.org/portal/search?rq=")
    assert "%22irn%22" in idigbio.url
    assert gbif.date == idigbio.date == time.strftime("%Y-%m-%d", time.gmtime())


def test_requests_identify_themselves_and_ask_only_for_wild_records(bees, online):
    online(contact="portal@example.org").ask(BEE)
    assert {headers["user-agent"].split(" ", 1)[1] for *_, headers in bees.calls} == {"(portal@example.org)"}
    for asked in (asked for path, asked, _ in bees.calls if path == SEARCH):
        assert (asked["occurrenceStatus"], asked["checklistKey"]) == (["PRESENT"], [CATALOGUE_OF_LIFE])
        assert not {"FOSSIL_SPECIMEN", "LIVING_SPECIMEN"} & set(asked["basisOfRecord"])


def test_a_repeat_makes_no_call_until_the_cache_expires(bees, online, monkeypatch):
    first = online().ask(BEE)
    assert first[0].present
    bees.calls.clear()
    assert (online().ask(BEE), bees.calls) == (first, [])
    monkeypatch.setattr(cache, "KEPT_SECONDS", 0)
    online().ask(BEE)
    assert bees.calls


def test_the_cache_keeps_only_the_newest_replies(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_KEPT", 2)
    replies = cache.ReplyCache(tmp_path / "replies.sqlite")
    for request in "abc":
        replies.put(request, None)
    assert [bool(replies.get(request)) for request in "abc"] == [False, True, True]


def test_a_damaged_cache_starts_again(bees, online, own_dir):
    first = online().ask(BEE)
    assert first[0].present
    for path in (own_dir / "cache").iterdir():
        path.write_bytes(b"not a database" * 100)
    assert online().ask(BEE) == first


@pytest.mark.parametrize(
    "fault",
    [
        Raw(429, b'["Slow down"]', {"Retry-After": "120"}),
        Raw(500),
        Raw(400, b"Bad request", {"Content-Type": "text/plain"}),
        Raw(200, b'{"count": 4', {"Content-Length": "500"}),
        Raw(200, b"<html>Sign in to the wifi</html>", {"Content-Type": "text/html"}),
        Raw(200, b'{"error": {"code": "internal"}}'),
        Raw(200, b"[]"),
        Raw(200),
    ],
)
def test_a_fault_gives_the_offline_answer_and_says_what_was_missing(bees, online, agent, fault, monkeypatch):
    monkeypatch.setattr(http, "BACKOFF", 0)
    bees.script = lambda *_: fault
    for question in (BEE, "Do lions live in Kenya?"):
        (offline,), (verdict,) = agent.ask(question, 0), online().ask(question, 0)
        assert verdict.outcome is Outcome.ANSWERED
        assert (verdict.present, verdict.confidence) == (offline.present, offline.confidence)
        assert all(name in " ".join(map(str, verdict.notes)) for name in ("GBIF", "iDigBio", "Wikipedia"))


def test_a_hang_costs_one_question_and_later_ones_make_no_call(bees, online, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(fetch, "FIRST_REPLY_SECONDS", 0.3)
    bees.script = lambda *_: released.wait(20) and Raw(500)
    (verdict,) = online().ask("Do leopards live in Kenya?")
    assert (verdict.present, "could not be reached" in str(verdict.notes[0])) == (True, True)
    bees.calls.clear()
    assert "could not be reached" in str(online().ask("Do tigers live in India?")[0].notes[0])
    assert not [asked for _, asked, _ in bees.calls if "tig" in str(asked).lower()]
    released.set()


def test_a_hung_service_does_not_delay_the_exit(services, own_dir):
    released = threading.Event()
    services.script = lambda *_: released.wait(60) and Raw(500)
    script = f"""
import pathlib, sys
from assistant.settings import Settings
from assistant.sources import open_sources
from retrieval.sources import fetch, http
fetch.FIRST_REPLY_SECONDS, http.READ_SECONDS = 0.2, 60
folder, others = pathlib.Path({str(own_dir)!r}), {all_but("gbif", "wikipedia")}
sources = open_sources(Settings(data_dir=folder, without=others, **{services.addresses}))
print(*sources.about_subjects([sources.library.taxa.resolve("lion").value], [], True).outages)
print("pygbif" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=40)
    released.set()
    assert printed == "Wikipedia could not be reached just now, so I went without it.\nFalse\n"


def test_the_client_library_is_imported_off_the_clock_and_not_for_cached_replies(
    bees, own_dir, taxon, place, monkeypatch
):
    def ask(import_client):
        sources = open_sources(Settings(data_dir=own_dir, without=all_but("gbif"), **bees.addresses))
        monkeypatch.setattr(sources.services["gbif"], "import_client", import_client)
        return sources.about_pairs([taxon("Andrena govinda")], [place("Iran")], False, False).consulted

    monkeypatch.setattr(fetch, "FIRST_REPLY_SECONDS", 0.5)
    assert ask(lambda: time.sleep(0.6) or import_module("pygbif")) == {"gbif"}
    assert ask(lambda: 1 / 0) == {"gbif"}


def test_only_a_few_requests_are_open_at_once(services, sources, library):
    open_now, peaks = [], []

    def count_open(*_):
        open_now.append(None)
        peaks.append(len(open_now))
        time.sleep(0.03)
        open_now.pop()

    services.script = count_open
    taxa = [library.taxa.resolve(name).value for name in ("lion", "tiger", "okapi", "koala", "emu", "moose")]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(sources.services["wikipedia"].documents, taxa)) == [[]] * 6
    assert 1 < max(peaks) <= 3


def test_slow_services_are_named_in_one_sentence(services, sources, taxon, place, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(fetch, "FIRST_REPLY_SECONDS", 0.3)
    monkeypatch.setattr(fetch, "QUESTION_SECONDS", 0.3)
    services.script = lambda path, _: None if "php" in path else released.wait(20) and Raw(500)
    results = sources.about_pairs([taxon("lion")], [place("Kenya")], False, False)
    released.set()
    assert list(map(str, results.outages)) == [
        "GBIF and iDigBio were too slow just now, so I went without them."
    ]
    assert results.consulted == {"wikipedia"}


def test_no_network(own_dir, surefinch, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
    monkeypatch.delenv("SUREFINCH_OFFLINE")
    urls = [part for name in ("gbif", "idigbio", "wikipedia") for part in (f"--{name}-url", address)]
    urls += ["--without", ",".join(all_but("gbif", "idigbio", "wikipedia"))]
    result = surefinch("ask", "Do leopards live in Kenya?", "--quick", "--data-dir", own_dir, *urls)
    assert result.stdout.startswith("Yes")
    assert "GBIF, Wikipedia and iDigBio could not be reached" in result.stdout


def test_a_short_retry_after_is_waited_out(bees, online, monkeypatch):
    waits, faults = [], [Raw(429, b"[]", {"Retry-After": "2"})]
    monkeypatch.setattr(http.time, "sleep", waits.append)
    bees.script = lambda path, _: faults.pop() if faults and path == SEARCH else None
    (verdict,) = online(without=("idigbio",)).ask(BEE)
    assert (verdict.present, 2 in waits) == (True, True)


def test_a_false_zero_changes_nothing(services, online, agent, taxon, place):
    services.add(taxon("leopard"), place("Kenya"), 900)
    services.script = lambda path, _: {"count": 0, "results": [], "facets": []} if path == SEARCH else None
    (verdict,) = online(without=("idigbio",)).ask("Do leopards live in Kenya?")
    assert verdict.present
    assert verdict.confidence == agent.ask("Do leopards live in Kenya?")[0].confidence
    assert "GBIF" not in [source.name for source in verdict.sources]


def test_no_records_in_a_well_recorded_place_count_against_but_do_not_overturn_the_page(
    bees, online, agent, taxon, place
):
    bees.add(taxon("leopard"), place("Tanzania"), 50_000)
    bees.add(taxon("red fox"), place("Kenya"), 900_000)
    bees.add(taxon("red fox"), place("Peru"), 900_000)
    ask = online().ask
    kenya, peru = (ask(f"Do leopards live in {name}?", 0)[0] for name in ("Kenya", "Peru"))
    assert (kenya.present, peru.present) == (True, False)
    assert kenya.confidence < agent.ask("Do leopards live in Kenya?")[0].confidence
    assert peru.confidence > agent.ask("Do leopards live in Peru?", 0)[0].confidence


@pytest.mark.parametrize("off", ["gbif", "idigbio", "wikipedia"])
def test_a_source_that_is_switched_off_is_not_called(bees, online, off):
    assert online(without=(off,)).ask(BEE, 0)[0].present
    called = {"idigbio" if "summary" in p else "wikipedia" if "php" in p else "gbif" for p, *_ in bees.calls}
    assert called == {"gbif", "idigbio", "wikipedia"} - {off}


def test_states_and_counties_are_counted_under_each_services_own_spelling(services, sources, taxon, place):
    moth, county = taxon("Actias luna"), place("De Baca County, New Mexico")
    services.add(moth, county, 3)
    services.add(moth, place("Marion County, Texas"), 7)
    places = [county, county.parent, place("Marion County, Ohio"), place("US"), None]
    for key, by_coordinates in (("gbif", [True] * 3 + [False] * 2), ("idigbio", [False] * 5)):
        counts = sources.services[key].counts(moth, ITSELF, places)
        assert [counts[where].records for where in places] == [3, 3, 0, 10, 10]
        assert [counts[where].by_coordinates for where in places] == by_coordinates


def test_a_whole_map_takes_one_facet_for_the_species(bees, online):
    verdict = online().map("Andrena govinda")
    assert "IR" in [cell.claim.place.code for cell in verdict.cells if cell.present]
    assert sum(asked.get("taxonKey") == ["Andrena govinda"] for _, asked, _ in bees.calls) == 1


def test_a_match_gives_the_taxons_key_groups_and_red_list_category(services, gbif, taxon):
    ratings = [{"datasetAlias": "CITES", "statusCode": "II"}, {"datasetAlias": "IUCN", "statusCode": "VU"}]
    services.script = lambda *_: match("Panthera leo", MAMMAL, additionalStatus=ratings)
    usage = usage_of(gbif, taxon("lion"))
    assert (usage.key, usage.groups["class"]) == ("Panthera leo", ["Mammalia", "Mammalia"])
    assert gbif.red_list(taxon("lion"))[0] == "VU"


def test_a_class_counts_though_it_is_matched_as_a_higher_rank(services, gbif, taxon):
    services.script = lambda *_: match("Mammalia", MAMMAL, "class", diagnostics={"matchType": "HIGHERRANK"})
    assert usage_of(gbif, taxon("Mammalia")).key == "Mammalia"


@pytest.mark.parametrize(
    "reply",
    [
        undecided(),
        match("Panthera", MAMMAL, "genus", diagnostics={"matchType": "HIGHERRANK"}),
        match("Panthera leo", {"kingdom": "Plantae"}),
        undecided(*(keyed(family, "Panthera leo", MAMMAL | {"family": family}) for family in "AB")),
        match("Panthera leo", MAMMAL, acceptedUsage={"key": "1", "name": "Panthera tigris"}),
    ],
    ids=["none", "only its genus", "another kingdom", "in two other families", "lumped into another species"],
)
def test_a_doubtful_match_is_no_match(services, gbif, taxon, reply):
    services.script = lambda *_: reply
    assert usage_of(gbif, taxon("lion")) is None


def test_homonyms_are_told_apart_by_kingdom_or_else_by_asking(services, gbif, taxon):
    plant, near = keyed("1", "Panthera leo", {"kingdom": "Plantae"}), keyed("2", "Panthera lea", MAMMAL)
    services.script = lambda *_: undecided(plant, near, keyed("3", "Panthera leo", MAMMAL))
    assert usage_of(gbif, taxon("lion")).key == "3"
    question = gbif.look_up("Panthera leo")
    assert question.choices == ("Panthera leo (Plantae)", "Panthera leo (Animalia)")
    assert "Panthera leo L. (Plantae); Panthera leo L. (Animalia)" in str(question.question)


def test_a_synonym_leads_to_the_accepted_name(services, gbif, taxon):
    services.script = lambda *_: match("Leo rex", MAMMAL, acceptedUsage={"key": "1", "name": "Panthera leo"})
    found = gbif.look_up("Leo rex")
    assert (found.value, str(found.note)) == (taxon("lion"), "GBIF gives “Leo rex” as Panthera leo.")


def test_an_article_loses_its_end_matter_and_must_be_about_the_taxon(services, sources, taxon):
    documents = sources.services["wikipedia"].documents
    assert documents(taxon("lion")) == []
    text = "Andrena is a genus of bees.\n\n== Habits ==\nThey dig.\n\n== See also ==\nWasps."
    services.articles |= {"Lion": text, "Andrena govinda": text}
    assert [chunk.title for chunk in documents(taxon("lion"))] == ["Lion: Habits"]
    assert documents(taxon("Andrena govinda")) == []


@pytest.mark.parametrize(
    ("reply", "tries", "cause", "remembered"),
    [
        (Raw(404, b'{"message": "No such thing"}'), 1, "refused the request (404)", False),
        (Raw(400, b"Bad parameter", {"Content-Type": "text/plain"}), 1, "refused the request (400)", False),
        (Raw(429, b'["Slow down"]'), 3, "asked me to wait", True),
        (Raw(503, b"", {"Retry-After": "60"}), 1, "is failing (503)", True),
    ],
)
def test_errors_are_retried_and_remembered_by_status(
    services, gbif, taxon, reply, tries, cause, remembered, monkeypatch
):
    monkeypatch.setattr(http, "BACKOFF", 0)
    services.script = lambda *_: reply
    for calls in (tries, tries if remembered else 2 * tries):
        with pytest.raises(http.ServiceDownError) as raised:
            gbif.counts(taxon("lion"), ITSELF, [None])
        assert (str(raised.value), len(services.calls)) == (f"GBIF {cause}", calls)


def test_a_common_name_that_only_gbif_knows(services, online, taxon, place):
    services.add(taxon("Panthera pardus"), place("Kenya"), 900)
    rows = [("Panthera onca", "False simbazi"), ("Panthera pardus", "Simbazi")]
    found = {"results": [{"canonicalName": n, "vernacularNames": [{"vernacularName": v}]} for n, v in rows]}
    services.script = lambda path, _: found if path == "/v1/species/search" else None
    (verdict,) = online().ask("Do simbazis live in Kenya?")
    assert (verdict.claim.taxon.name, verdict.present) == ("Panthera pardus", True)
    assert "GBIF gives" in str(verdict.notes[0])


def test_gbifs_checklist_or_an_article_stops_a_no(services, online, agent, taxon, place):
    services.add(taxon("leopard"), place("Kenya"), 1)
    services.articles["Leopard"] = "The leopard is a cat.\n\n== Range ==\nIt also lives in Cuba."
    listed = {"endOfRecords": True, "results": [{"country": "CL"}]}
    services.script = lambda path, _: listed if path.endswith("distributions") else None
    for country, source in (("Cuba", "Wikipedia"), ("Chile", "GBIF")):
        question = f"Do leopards live in {country}?"
        (verdict,) = online().ask(question)
        assert (agent.ask(question)[0].present, verdict.outcome) == (False, Outcome.WITHHELD)
        assert any(s.name == source and country in str(s.quote) for s in online().ask(question, 0)[0].sources)


def test_a_species_with_no_lead_is_answered_from_its_live_article(services, online, agent):
    services.articles["Sphenodon punctatus"] = (
        "The tuatara (Sphenodon punctatus) is a reptile endemic to New Zealand. The tuatara eats beetles, "
        "crickets and spiders.\n\n== Description ==\nIt is greenish brown.\n\n== References ==\nA book."
    )
    (verdict,) = online().ask("What do tuataras eat?", 0)
    assert "beetles" in verdict.message
    assert verdict.sources[0].url == "https://en.wikipedia.org/wiki/Sphenodon_punctatus"


def test_the_right_part_of_a_long_article_is_found(services, online):
    filler = "".join(f"\n\n== Part {n} ==\nThe okapi was drawn by artist number {n}." for n in range(60))
    services.articles["Okapi"] = (
        f"Lead.{filler}\n\n== Breeding ==\nThe okapi's pregnancy lasts about 440 days."
    )
    (verdict,) = online().ask("How long is an okapi pregnant?", 0)
    assert "440 days" in verdict.message
    assert verdict.sources[0].title == "Okapi: Breeding"


def test_doctor_says_what_works(services, surefinch, own_dir, taxon, place, monkeypatch):
    monkeypatch.delenv("SUREFINCH_OFFLINE")
    services.add(taxon("sugar maple"), place("Vermont"), 12)
    services.script = lambda path, _: Raw(403) if "summary" in path else None
    urls = ("--gbif-url", services.url, "--idigbio-url", services.url)
    urls += ("--without", ",".join(all_but("gbif", "idigbio")))
    lines = surefinch("doctor", "--quick", "--data-dir", own_dir, *urls).stdout.splitlines()
    by_name = {line[5:].partition(":")[0]: line for line in lines}
    assert by_name["GBIF"].startswith("ok   GBIF: 12 records")
    assert by_name["iDigBio"] == "FAIL iDigBio: iDigBio refused the request (403)"
    assert by_name["Wikipedia"].endswith("off")
    assert by_name["Reading models"].startswith("ok")
    assert sum(line.startswith("FAIL") for line in lines) == 1
