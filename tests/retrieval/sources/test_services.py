"""The clients over real HTTP. Replies are made up by the stand-in, except those that `recorded` replays."""

import json
import socket
import threading
import time

import pytest

from assistant.settings import Settings
from assistant.sources import open_sources
from assistant.verdict import Outcome
from benchmarks.standins import Raw, match
from retrieval.sources import fetch, http
from retrieval.sources.gbif_client import CATALOGUE_OF_LIFE
from retrieval.sources.source import ITSELF

BEE = "Does Andrena govinda live in Iran?"
SEARCH = "/v1/occurrence/search"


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
    return open_sources(Settings(data_dir=own_dir, **services.addresses))


def test_many_records_answer_what_the_pages_cannot_and_are_cited(bees, online, agent):
    (offline,), (verdict,) = agent.ask(BEE), online().ask(BEE)
    assert (offline.outcome, verdict.present) == (Outcome.WITHHELD, True)
    assert "400 records in Iran" in verdict.reasons[0].text
    gbif, idigbio = (next(s for s in verdict.sources if s.name == name) for name in ("GBIF", "iDigBio"))
    assert gbif.url.startswith(f"https://api.gbif.org{SEARCH}?")
    assert "country=IR" in gbif.url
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
    bees.calls.clear()
    assert (online().ask(BEE), bees.calls) == (first, [])
    monkeypatch.setattr(http, "KEPT_SECONDS", 0)
    online().ask(BEE)
    assert bees.calls


def test_a_damaged_cache_starts_again(bees, online, own_dir):
    first = online().ask(BEE)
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
        assert (verdict.present, verdict.confidence) == (offline.present, offline.confidence)
        assert all(name in " ".join(verdict.notes) for name in ("GBIF", "iDigBio", "Wikipedia"))


def test_a_hang_costs_one_question_and_later_ones_make_no_call(bees, online, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(fetch, "FIRST_REPLY_SECONDS", 0.3)
    bees.script = lambda *_: released.wait(20) and Raw(500)
    (verdict,) = online().ask("Do lions live in Kenya?")
    assert (verdict.present, "could not be reached" in verdict.notes[0]) == (True, True)
    bees.calls.clear()
    assert "could not be reached" in online().ask("Do tigers live in India?")[0].notes[0]
    assert not [asked for _, asked, _ in bees.calls if "tig" in str(asked).lower()]
    released.set()


def test_no_network(own_dir, surefinch, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
    monkeypatch.delenv("SUREFINCH_OFFLINE")
    urls = [part for name in ("gbif", "idigbio", "wikipedia") for part in (f"--{name}-url", address)]
    result = surefinch("ask", "Do lions live in Kenya?", "--quick", "--data-dir", own_dir, *urls)
    assert result.stdout.startswith("Yes")
    assert "GBIF, Wikipedia and iDigBio could not be reached" in result.stdout


def test_a_short_retry_after_is_waited_out(bees, online, monkeypatch):
    waits, faults = [], [Raw(429, b"[]", {"Retry-After": "2"})]
    monkeypatch.setattr(http.time, "sleep", waits.append)
    bees.script = lambda path, _: faults.pop() if faults and path == SEARCH else None
    (verdict,) = online(without=("idigbio",)).ask(BEE)
    assert (verdict.present, 2 in waits) == (True, True)


def test_a_false_zero_changes_nothing(services, online, agent, taxon, place, recorded):
    services.add(taxon("lion"), place("Kenya"), 900)
    services.script = lambda path, _: (
        recorded("gbif/search_old_key_under_col_zero") if path == SEARCH else None
    )
    (verdict,) = online(without=("idigbio",)).ask("Do lions live in Kenya?")
    assert verdict.confidence == agent.ask("Do lions live in Kenya?")[0].confidence
    assert "GBIF" not in [source.name for source in verdict.sources]


def test_no_records_can_lower_a_yes_but_never_makes_a_no(bees, online, agent, taxon, place):
    bees.add(taxon("lion"), place("Tanzania"), 50_000)
    bees.add(taxon("red fox"), place("Kenya"), 900_000)
    bees.add(taxon("red fox"), place("Peru"), 900_000)
    ask = online().ask
    kenya, peru = (ask(f"Do lions live in {name}?", 0)[0] for name in ("Kenya", "Peru"))
    assert kenya.present
    assert kenya.confidence < agent.ask("Do lions live in Kenya?")[0].confidence
    assert peru.confidence == agent.ask("Do lions live in Peru?")[0].confidence


@pytest.mark.parametrize("off", ["gbif", "idigbio", "wikipedia"])
def test_a_source_that_is_switched_off_is_not_called(bees, online, off):
    online(without=(off,)).ask(BEE)
    called = {"idigbio" if "summary" in p else "wikipedia" if "php" in p else "gbif" for p, *_ in bees.calls}
    assert called == {"gbif", "idigbio", "wikipedia"} - {off}


def test_states_and_counties_are_counted_under_each_services_own_spelling(services, sources, taxon, place):
    moth, county = taxon("Actias luna"), place("De Baca County, New Mexico")
    services.add(moth, county, 3)
    services.add(moth, place("Marion County, Texas"), 7)
    places = [county, county.parent, place("Marion County, Ohio"), place("US"), None]
    for source in (sources.gbif, sources.idigbio):
        counts = source.counts(moth, ITSELF, places)
        assert [counts[where].records for where in places] == [3, 3, 0, 10, 10]


def test_a_whole_map_takes_one_facet_for_the_species(bees, online):
    verdict = online().map("Andrena govinda")
    assert "IR" in [cell.claim.place.code for cell in verdict.cells if cell.present]
    assert sum(asked.get("taxonKey") == ["Andrena govinda"] for _, asked, _ in bees.calls) == 1


def test_recorded_matches(services, sources, recorded, taxon):
    def usage(reply, name):
        services.script = lambda *_: recorded(f"gbif/{reply}")
        return sources.gbif.names.usage(
            taxon(name), reply
        )  # A checklist of its own keeps it out of the cache.

    exact = usage("match_v2_col_exact", "Calopteryx splendens")
    assert (exact.key, exact.groups["class"], exact.red_list) == ("Q2M4", ["H6", "Insecta"], "EN")
    assert usage("match_v2_col_class_higherrank", "Aves").key == "V2"
    assert usage("match_v2_homonym_verbose", "Calopteryx (Insecta)").key == "1427007"
    for reply in ("match_v2_none", "match_v2_homonym", "match_v2_higherrank_wrong_kingdom"):
        assert usage(reply, "Calopteryx splendens") is None


def test_a_recorded_synonym_leads_to_the_accepted_name(services, sources, recorded):
    services.script = lambda *_: recorded("gbif/match_v2_synonym")
    assert sources.gbif.names.resolve("Anastrophyllum minutum").value.name == "Sphenolobus minutus"


def test_recorded_facets_distributions_and_pages(services, sources, recorded, taxon, place):
    sparrow = taxon("Passer domesticus")
    services.add(sparrow, place("Canada"), 1)
    replies = {SEARCH: "gbif/facet_country", "/w/api.php": "wikipedia/page_missing"}
    replies["/v1/species/0/distributions"] = "gbif/distributions"
    services.script = lambda path, _: recorded(replies[path]) if path in replies else None
    assert sources.gbif.counts(sparrow, ITSELF, [place("Canada")])[place("Canada")].records == 213_827_437
    assert ("AU", "introduced") in {(item.place.code, item.status) for item in sources.gbif.listings(sparrow)}
    assert sources.wikipedia.article(sparrow) == []
    replies["/w/api.php"] = "wikipedia/extract_plaintext"
    titles = {chunk.title.partition(": ")[2] for chunk in sources.wikipedia.article(taxon("lion"))}
    assert "History" in titles
    assert "See also" not in titles
    assert sources.wikipedia.article(taxon("horse")) == []  # The page is about something else.


@pytest.mark.parametrize("name", ["error_404", "error_400_plain_text", "error_429"])
def test_recorded_errors(services, sources, recorded, taxon, name, monkeypatch):
    monkeypatch.setattr(http, "BACKOFF", 0)
    services.script = lambda *_: recorded(f"gbif/{name}")
    with pytest.raises(http.ServiceDownError):
        sources.gbif.counts(taxon("lion"), ITSELF, [None])


def test_a_common_name_that_only_gbif_knows(services, online, taxon, place):
    services.add(taxon("Panthera leo"), place("Kenya"), 900)
    rows = [("Panthera pardus", "False simbazi"), ("Panthera leo", "Simbazi")]
    found = {"results": [{"canonicalName": n, "vernacularNames": [{"vernacularName": v}]} for n, v in rows]}
    services.script = lambda path, _: found if path == "/v1/species/search" else None
    (verdict,) = online().ask("Do simbazis live in Kenya?")
    assert (verdict.claim.taxon.name, verdict.present) == ("Panthera leo", True)
    assert "GBIF gives" in verdict.notes[0]


def test_a_species_that_gbif_lumps_into_another_gets_none_of_its_records(services, sources, taxon):
    lumped = match("Canis rufus", {"kingdom": "Animalia"}, acceptedUsage={"key": "1", "name": "Canis lupus"})
    services.script = lambda *_: lumped
    assert sources.gbif.names.usage(taxon("Canis rufus")) is None


def test_a_checklist_or_an_article_can_lower_a_no_but_not_raise_a_yes(services, online, agent, taxon, place):
    services.add(taxon("lion"), place("Kenya"), 1)
    services.articles["Lion"] = "The lion is a cat.\n\n== Range ==\nIt also lives in Peru."
    listed = {"endOfRecords": True, "results": [{"country": "CL"}]}
    services.script = lambda path, _: listed if path.endswith("distributions") else None
    for country, source in (("Peru", "Wikipedia"), ("Chile", "GBIF")):
        question = f"Do lions live in {country}?"
        (verdict,) = online().ask(question)
        assert (agent.ask(question)[0].present, verdict.outcome) == (False, Outcome.WITHHELD)
        assert any(s.name == source and country in s.quote for s in online().ask(question, 0)[0].sources)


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
    urls = ("--gbif-url", services.url, "--idigbio-url", services.url, "--without", "wikipedia")
    lines = surefinch("doctor", "--quick", "--data-dir", own_dir, *urls).stdout.splitlines()
    said = {line[5:].partition(":")[0]: line for line in lines}
    assert said["GBIF"].startswith("ok   GBIF: 12 records")
    assert said["iDigBio"] == "FAIL iDigBio: iDigBio refused the request (403)"
    assert said["Wikipedia"].endswith("off")
    assert said["Reading models"].startswith("ok")
    assert json.dumps(lines).count("FAIL") == 1
