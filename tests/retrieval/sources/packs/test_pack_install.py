"""Fetching, updating and removing packs, and what happens when that goes wrong."""

import hashlib
import os
import random
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from assistant.agent import Agent
from assistant.settings import Settings
from assistant.sources import open_sources
from retrieval.errors import UnusableInputError
from retrieval.sources.packs import store
from retrieval.sources.packs.catalogue import CATALOGUE, PublishedFile
from retrieval.sources.packs.download import download
from retrieval.sources.packs.first_run import due
from retrieval.sources.packs.install import install
from retrieval.sources.packs.store import Packs, open_packs
from tests.packs import MAMMALS, MirrorServer, install_packs, tree_map, unchecked, write_mammals
from ui.cli.first_run import Background, advise_once

QUESTION = "Does the snow leopard live in Kazakhstan?"
ALL_BUT_MAMMALS = ",".join(set(CATALOGUE) - {"mammals"})
NOISE = random.Random(0).randbytes(200_000)


@pytest.fixture
def files(mirror, tmp_path):
    """A mirror that the test may change."""
    return shutil.copytree(mirror, tmp_path / "mirror")


@pytest.fixture
def server(files):
    yield (server := MirrorServer(files))
    server.close()


@pytest.fixture
def packs(surefinch, own_dir):
    return lambda *arguments: surefinch("packs", *arguments, "--data-dir", own_dir)


@pytest.fixture
def noise(files):
    (files / "noise").write_bytes(NOISE)
    return PublishedFile("https://publisher.invalid/noise", f"sha256:{hashlib.sha256(NOISE).hexdigest()}")


def state(packs, name):
    return next(line for line in packs().stdout.splitlines() if line.startswith(f"{name} "))


def cited(agent):
    return [source["name"] for source in agent.ask(QUESTION, 0)[0].as_record()["sources"]]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_running_agent_sees_a_pack_added_updated_and_removed(packs, portal, server, files, own_dir):
    assert "not installed" in state(packs, "mammals") and "mammals" in due(own_dir, ())
    assert "6 species" in packs("add", "mammals", "--mirror", server.url).stdout
    assert "v9.1" in state(packs, "mammals") and "Mammal Diversity Database, v9.1" in cited(portal)
    assert (
        "up to date" in packs("add", "mammals", "--mirror", server.url).stdout and len(server.requests) == 1
    )
    assert "up to date" in packs("update", "--mirror", server.url).stdout

    write_mammals(files, version="v10.0")
    assert packs("update", "--mirror", server.url).returncode == 0
    assert "Mammal Diversity Database, v10.0" in cited(portal)
    assert len(list(own_dir.glob("packs/mammals/*/MDD.zip"))) == 1

    assert packs("remove", "mammals").returncode == 0
    assert not any("Mammal" in name for name in cited(portal)) and not list(own_dir.glob("packs/mammals/*/*"))
    assert "removed" in state(packs, "mammals") and "mammals" not in due(own_dir, ())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add"], "--offline downloads no pack"),
        (["add", "dragons"], "No pack is called “dragons”"),
        (["remove"], "Say which packs"),
        (["update", "birds", "--mirror", "."], "is not installed"),
        (["add", "birds", "--mirror", "no-such-folder"], "has no file AviList"),
        (["add", "--mirror", "ftp://127.0.0.1"], "--mirror"),
    ],
)
def test_a_command_that_cannot_run(packs, arguments, cause):
    result = packs(*arguments)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and cause in result.stderr


def test_each_bad_pack_costs_one_line_and_the_rest_are_installed(packs, server, files, own_dir):
    write_mammals(files, MAMMALS.replace("countryDistribution", "countries"))
    (files / CATALOGUE["birds"].files[0].name).write_text("<html>Please log in</html>")
    (files / "wcvp.zip").unlink()
    result = packs("add", "--mirror", server.url)
    causes = ("checksum", "no column “countryDistribution”", "could not be read", "(404)", "checksum")
    assert all(cause in line for cause, line in zip(causes, result.stderr.splitlines(), strict=True))
    assert result.returncode == 2
    assert [pack.key for pack in open_packs(own_dir).current()] == ["pack:introduced"]
    assert due(own_dir, ()) == ["us-trees"]  # What has just failed is not tried again at once.


def test_a_failed_update_keeps_the_edition_in_use(packs, files, own_dir, portal):
    install_packs(own_dir, files, "mammals")
    (files / "MDD.zip").write_bytes(b"PK")
    assert "stays in use" in packs("update", "--mirror", files).stderr
    assert "Mammal Diversity Database, v9.1" in cited(portal)


def test_fishbase_is_fetched_only_on_request_and_shows_its_terms(packs, files, own_dir, monkeypatch):
    monkeypatch.setitem(CATALOGUE, "fishbase", unchecked("fishbase"))
    assert "fishbase" not in due(own_dir, ())
    terms, outcome = packs("add", "fishbase", "--mirror", files).stdout.splitlines()
    assert "CC BY-NC 3.0" in terms and "commercial" in terms and outcome.startswith("Installed fishbase")


def test_a_download_that_breaks_off_goes_on_from_there(server, noise, tmp_path):
    server.most_bytes = 20_000
    with pytest.raises(UnusableInputError, match="will resume"):
        download(noise, tmp_path, server.url)
    assert not (tmp_path / "noise").exists()
    server.most_bytes = None
    assert download(noise, tmp_path, server.url).read_bytes() == NOISE
    starts = [start for _, start in server.requests]
    assert starts == sorted(set(starts)) and starts[-1] > 60_000


def test_a_file_that_changed_meanwhile_is_not_spliced(server, noise, files, tmp_path):
    file, server.most_bytes = PublishedFile(noise.url), 20_000
    with pytest.raises(UnusableInputError):
        download(file, tmp_path, server.url)
    (files / "noise").write_bytes(NOISE[::-1])
    server.most_bytes = None
    assert download(file, tmp_path, server.url).read_bytes() == NOISE[::-1]


def test_a_server_that_is_down(noise, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(UnusableInputError, match="could not be reached"):
            download(noise, tmp_path, f"http://127.0.0.1:{closed.getsockname()[1]}")


def test_two_installs_at_once_download_once(server, own_dir, library):
    def add(_):
        return install(Packs(own_dir / "packs", library), CATALOGUE["mammals"], server.url)

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(add, range(2))) == [False, True]
    assert len(server.requests) == 1


def test_a_killed_install_leaves_no_pack_and_resumes(command, packs, server, files, own_dir):
    write_mammals(files, MAMMALS + "\n" * 100_000)
    server.most_bytes = 50_000
    server.is_open.clear()
    part = own_dir / "packs" / "mammals" / "incoming" / "MDD.zip.part"
    arguments = ["packs", "add", "mammals", "--mirror", server.url, "--data-dir", own_dir]
    with subprocess.Popen([*command, *arguments]) as process:
        until(lambda: part.exists() and part.stat().st_size)
        assert "being fetched" in state(packs, "mammals")
        process.kill()
    assert "not installed" in state(packs, "mammals")
    server.most_bytes = None
    server.is_open.set()
    assert packs("add", "mammals", "--mirror", server.url).returncode == 0 and server.requests[-1][1] > 0


def test_a_short_command_does_not_wait_and_the_packs_still_arrive(command, server, own_dir, portal):
    def ask():
        options = ["--quick", "--mirror", server.url, "--without", ALL_BUT_MAMMALS, "--data-dir", own_dir]
        environment = os.environ | {"SUREFINCH_MANUAL_PACKS": "0"}
        run = [*command, "ask", QUESTION, *options]
        return subprocess.run(run, env=environment, capture_output=True, text=True, check=True, timeout=25)

    with Packs(own_dir / "packs", portal.library).folders["mammals"].lock():  # This holds the fetching up.
        assert "Fetching the packs mammals in the background" in ask().stderr
        until(Background(own_dir).is_running)
    until(lambda: not Background(own_dir).is_running())
    assert "Mammal Diversity Database, v9.1" in cited(portal)
    later = ask()
    assert "Installed mammals" in later.stderr and "Fetching" not in later.stderr


def test_a_table_waits_for_the_packs(surefinch, files, own_dir, tmp_path, monkeypatch):
    (table := tmp_path / "in.csv").write_text("species,place\nPanthera uncia,Nepal\n")
    options = ["--quick", "--mirror", files, "--without", ALL_BUT_MAMMALS, "--data-dir", own_dir]

    def answered(name):
        assert surefinch("batch", table, "--out", tmp_path / name, "--threshold", 0, *options).returncode == 0
        return (tmp_path / name).read_text()

    assert "Mammal Diversity Database" not in answered("manual.jsonl")
    monkeypatch.delenv("SUREFINCH_MANUAL_PACKS")
    assert "Mammal Diversity Database" in answered("out.jsonl")


def test_a_map_is_fetched_when_a_question_needs_it(server, files, own_dir, taxon, place, capsys):
    install(open_packs(own_dir), unchecked("us-trees"), server.url)
    (files / "pine.geojson").write_text("{}")

    def listed(species, **options):
        sources = open_sources(Settings(offline=True, data_dir=own_dir, **options))
        results = sources.about_pairs([taxon(species)], [place("Iowa")], many=False, wide=False)
        return {entry.place for entry in results.listings[taxon(species)].get("pack:us-trees", ())}

    assert not listed("Acer saccharum") and len(server.requests) == 1
    assert not listed("Pinus palustris", mirror=server.url) and capsys.readouterr().err.count("\n") == 1
    assert place("Iowa") in listed("Acer saccharum", mirror=server.url)
    (files / "pine.geojson").write_text(tree_map((-84, 31, -83, 32, 1)))
    assert place("US-GA") in listed("Pinus palustris", mirror=server.url)
    assert place("Iowa") in listed("Acer saccharum", mirror=server.url)
    assert [name for name, _ in server.requests].count("maple.geojson") == 1


def test_a_backbone_that_comes_later_links_the_other_packs_names(files, own_dir, taxon):
    table = "species,countryCode_alpha2,isInvasive\nAlces fictus,FJ,NULL\n"
    (files / CATALOGUE["introduced"].files[0].name).write_text(table)
    install_packs(own_dir, files, "introduced")
    assert not open_packs(own_dir).get("introduced").has(taxon("Alces alces"))
    install_packs(own_dir, files, "mammals")
    assert open_packs(own_dir).get("introduced").has(taxon("Alces alces"))


@pytest.mark.parametrize("change", ["upgrade", "truncated", "overwritten"])
def test_an_index_is_built_again_from_the_kept_files(files, own_dir, library, taxon, monkeypatch, change):
    (index,) = install_packs(own_dir, files, "amphibians").glob("packs/amphibians/*/index-*")
    stored = index.read_bytes()
    if change == "upgrade":
        index.write_bytes(b"")
        monkeypatch.setattr(store, "index_name", lambda: "index-next.sqlite")
    else:  # The first pages, which are read on opening, survive being overwritten.
        index.write_bytes(
            stored[:99] if change == "truncated" else stored[:12_288].ljust(len(stored), b"\xff")
        )
    shutil.rmtree(files)
    assert Packs(own_dir / "packs", library).get("amphibians").checklist(taxon("Incilius periglenes"))


def test_a_damaged_pack_costs_one_line_and_adding_it_mends_it(packs, files, own_dir, capsys):
    install_packs(own_dir, files, "mammals")
    for path in own_dir.glob("packs/mammals/*/*"):
        path.write_bytes(b"damaged")
    (own_dir / "packs" / "mammals" / "manifest.json").touch()  # So that it is opened afresh.
    agent = Agent(Settings(quick=True, offline=True, data_dir=own_dir))
    assert cited(agent) == cited(agent) != []
    (line,) = capsys.readouterr().err.splitlines()
    assert "mammals is damaged" in line and "damaged" in state(packs, "mammals")
    with pytest.raises(UnusableInputError, match="mammals is damaged"):
        agent.sources.enabled["packs"].check()
    assert packs("add", "mammals", "--mirror", files).returncode == 0
    assert "Mammal Diversity Database, v9.1" in cited(agent)
    assert "v9.1" in str(agent.sources.enabled["packs"].check())


def test_the_first_online_run_advises_giving_a_contact(services, own_dir, capsys):
    def advice(**more):
        advise_once(Settings(data_dir=own_dir, **services.addresses, **more))
        return capsys.readouterr().err

    assert advice(contact="me@example.org") == ""
    assert "--contact" in advice()
    assert advice() == ""
