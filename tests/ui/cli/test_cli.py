import json
import os
import re
import shutil
import socket
import subprocess
import sys

import pytest

from assistant.settings import DEFAULT_MODEL
from measures import profile_file
from measures.occurrence import profile
from retrieval.library import edition
from retrieval.sources import SOURCES
from retrieval.storage import INDEX_VERSION
from tests.conftest import ROOT

QUESTION = "Do sugar maples grow in Vermont?"


def assert_refused(result, cause):
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1


def test_ask_prints_the_documented_fields(surefinch):
    result = surefinch("ask", QUESTION, "--json", "--quick", "--offline")
    (claim,) = json.loads(result.stdout)["claims"]
    expected = {"kind": "occurrence", "taxon": "Acer saccharum", "place": "US-VT", "outcome": "answered"}
    assert claim.items() >= (expected | {"present": True, "native_only": False, "statements": []}).items()
    assert claim["answer"].startswith("Yes")
    assert set(claim["sources"][0]) == {"name", "url", "quote", "date"}


def test_the_environment_sets_options_and_flags_override_it(surefinch, monkeypatch):
    monkeypatch.setenv("SUREFINCH_QUICK", "1")
    monkeypatch.setenv("SUREFINCH_THRESHOLD", "1")
    withheld = surefinch("ask", QUESTION)
    assert (withheld.returncode, "not sure enough" in withheld.stdout) == (0, True)
    assert surefinch("ask", QUESTION, "--threshold", "0.5").stdout.startswith("Yes")


def test_a_blank_variable_is_unset_and_a_switch_takes_only_yes_or_no(surefinch, monkeypatch):
    monkeypatch.setenv("SUREFINCH_THRESHOLD", " ")
    monkeypatch.setenv("SUREFINCH_QUICK", " On ")
    assert surefinch("ask", QUESTION).stdout.startswith("Yes")
    monkeypatch.setenv("SUREFINCH_QUICK", "maybe")
    assert_refused(surefinch("ask", QUESTION), "SUREFINCH_QUICK must be 1 or 0")


def test_a_variable_is_held_to_its_options_choices(surefinch, monkeypatch, tmp_path):
    monkeypatch.setenv("SUREFINCH_BY", "town")
    assert_refused(surefinch("map", "lion", "--out", tmp_path / "map.csv"), "country, state or county")


def test_a_message_may_begin_with_a_dash(surefinch):
    assert surefinch("ask", f"- {QUESTION}", "--quick").stdout.startswith("Yes")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", ""], "empty"),
        (["ask", "leopard " * 300], "limit"),
        (["ask", QUESTION, "--threshold", "80"], "from 0 to 1"),
        (["ask", QUESTION, "--threshold", "nan"], "from 0 to 1"),
        (["ask", QUESTION, "--threshold", "high"], "--threshold"),
        (["--threshold", "0.99", "ask", QUESTION], "Options follow the command"),
        (["batch", "in.csv", "--out", "out.csv", "--prior", "0"], "prior"),
        (["ask", QUESTION, "--model", "openai:x", "--base-url", "localhost"], "must begin with http"),
        (["ask", QUESTION, "--without", "google"], "no source"),
        (["ask", QUESTION, "--base-url", "http://me:pw@localhost"], "no password"),
        (["import"], "Give a file"),
        (["refit", "no-such-folder"], "no .csv.gz tables"),
    ],
)
def test_bad_input(surefinch, arguments, cause):
    assert_refused(surefinch(*arguments), cause)


def test_the_documented_source_of_counts_is_cited_and_can_be_switched_off(surefinch, monkeypatch, tmp_path):
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"(?s)```python\n(# retrieval/sources/bee_traps.py.*?)```", page)
    (tmp_path / "bee_traps.py").write_text(code, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(SOURCES, "traps", "bee_traps:BeeTraps")
    ask = ("ask", "Does Andrena govinda live in Iran?", "--quick")
    answer = surefinch(*ask).stdout
    assert answer.startswith("Yes") and "Bee traps: 40 records" in answer
    assert "not sure enough" in surefinch(*ask, "--without", "traps").stdout


def test_a_port_in_use(surefinch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_refused(surefinch("--quick", "--port", taken.getsockname()[1]), "Cannot listen")


@pytest.mark.parametrize("name", [profile.EVIDENCE_FILE, profile.confidence_file(DEFAULT_MODEL)])
@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:]]
)
def test_a_damaged_profile(surefinch, tmp_path, name, damage):
    (tmp_path / "profiles").mkdir()
    (tmp_path / "profiles" / name).write_bytes(damage((profile_file.SHIPPED / name).read_bytes()))
    assert_refused(
        surefinch("ask", QUESTION, "--data-dir", tmp_path), f"{name} cannot be used: it is damaged"
    )


def test_an_answer_that_loads_pytorch_leaves_nothing_on_standard_error(command, agent, data_dir):
    agent.ask("What do aardvarks eat?")  # Any download shows its progress here.
    ask = [*command, "ask", "What do aardvarks eat?", "--quick", "--threshold", "0.6", "--data-dir", data_dir]
    done = subprocess.run(ask, capture_output=True, text=True)
    assert ("termites" in done.stdout, done.stderr) == (True, "")


def test_a_model_that_cannot_be_downloaded(command, library, data_dir, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": hub}
    result = subprocess.run(
        [*command, "ask", QUESTION, "--data-dir", data_dir], env=environment, capture_output=True, text=True
    )
    assert_refused(result, "could not be downloaded")


def test_a_killed_index_build_keeps_finished_work_and_is_taken_up_again(command, library, data_dir, tmp_path):
    shutil.copytree(data_dir / "index", tmp_path / "index")
    (ranges,) = (tmp_path / "index").glob(f"ranges-{INDEX_VERSION}-{edition()}.npz")
    ranges.write_bytes(ranges.read_bytes()[:1000])
    ask = [*command, "ask", QUESTION, "--quick", "--data-dir", tmp_path]
    with subprocess.Popen(ask, stderr=subprocess.PIPE) as first:
        assert b"Reading ranges" in first.stderr.read(40)
        first.kill()
    second = subprocess.run(ask, capture_output=True, text=True)
    assert second.stdout.startswith("Yes")
    assert "Reading ranges" in second.stderr
    assert "Indexing names" not in second.stderr


def test_help_loads_no_heavy_library():
    script = "import sys, ui.cli.main; ui.cli.main.build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "torch", "gradio", "xgboost", "jinja2", "pyproj"} & set(loaded)


def test_the_suite_refuses_data_services(refused_hosts):
    with pytest.raises(OSError, match="may not call"):
        # The event alone: nothing is sent.
        sys.audit("socket.getaddrinfo", "data-service.invalid", 443, 0, 0, 0)
    assert refused_hosts.read_text() == "data-service.invalid\n"
    refused_hosts.write_text("")
