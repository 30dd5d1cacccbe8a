"""Models behind a server: a real one on loopback, and a scripted one whose replies are made up."""

import logging
import math
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests

from assistant.agent import Agent
from assistant.settings import Settings
from assistant.verdict import Outcome
from benchmarks.standins import Raw
from measures.llm import endpoint
from measures.llm.hosted import HostedModel
from measures.llm.reading import Query, TaxonomyProbe
from tests.scripted_model import ScriptedModel, refusal

QUERY = Query("Acer rubrum", "Ohio", (TaxonomyProbe("genus", "Acer", "family", "Sapindaceae"),))
KEY = "sk-test-0123456789abcdef"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("SUREFINCH_API_KEY", KEY)
    monkeypatch.setattr(endpoint, "RETRIES", 0)
    scripted = ScriptedModel(lambda question: 0.6)
    yield scripted
    scripted.close()


@pytest.fixture
def hosted(server, own_dir):
    return Agent(Settings(model="openai:any", base_url=server.url, offline=True, data_dir=own_dir))


def test_log_probabilities_give_the_votes_in_one_call_each(server):
    reading = HostedModel("any", server.url).read(QUERY)
    assert (reading.yes, reading.no) == (pytest.approx([0.6] * 7), pytest.approx([0.4] * 7))
    assert not reading.sampled and reading.log_odds == pytest.approx([math.log(0.6 / 0.4)] * 7)
    assert reading.dropout_log_odds == [] and math.isnan(reading.name_perplexity)
    assert len(server.calls) == 1 + 7 + 1


@pytest.mark.parametrize(
    ("refused", "overridden"),
    [
        ({"logprobs": refusal(403, "You are not allowed to request logprobs from this model")}, {}),
        ({"n": refusal(400, "Unsupported", "n")}, {"logprobs": False}),
        ({}, {"n": 1, "logprobs": False}),
        ({}, {"top_logprobs": 1}),
    ],
    ids=["refuses log-probabilities", "refuses n", "ignores both", "lists one alternative"],
)
def test_without_them_the_votes_are_sampled(server, refused, overridden):
    def quirks(_, asked):
        fault = next((refused[name] for name in refused if name in asked), None)
        asked.update(overridden)
        return fault

    server.script = quirks
    reading = HostedModel("any", server.url).read(QUERY)
    assert reading.sampled
    assert [yes + no for yes, no in zip(reading.yes, reading.no, strict=True)] == pytest.approx([1] * 7)
    assert 0.3 < sum(reading.yes) / 7 < 0.9


def test_a_reasoning_model_gets_room_to_think(server):
    def reasoning(_, asked):
        for name in ("max_tokens", "temperature", "top_p"):
            if name in asked:
                return refusal(400, f"Unsupported parameter: '{name}'", name)
        if asked["max_completion_tokens"] < 500:
            return {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}
        return None

    server.script = reasoning
    assert sum(HostedModel("any", server.url).read(QUERY).yes) > 0


def test_replies_with_and_without_log_probabilities(server):
    def written(message, **more):
        choice = {"message": {"content": "Beetles."} | message, "finish_reason": "stop"} | more
        server.script = lambda *_: {"choices": [choice]}
        return HostedModel("any", server.url).write("Anything?", 0, 0, 0, 30)[0]

    tokens = [
        {"token": "Beetles.", "logprob": -0.4, "top_logprobs": [{"token": "Beetles.", "logprob": -0.4}]}
    ]
    assert written({}, logprobs={"content": tokens}).perplexity > 1
    assert math.isnan(written({}).perplexity)
    assert written({"reasoning": "It is asked what they eat."}).text == "Beetles."


@pytest.mark.parametrize("status", [400, 401, 404, 429])
def test_the_key_is_never_shown(server, surefinch, own_dir, status, caplog):
    caplog.set_level(logging.INFO)
    server.script = lambda *_: refusal(status, f"Quota or key: {KEY}, in org-secret1")
    options = ("--model", "openai:any", "--base-url", server.url, "--data-dir", own_dir)
    result = surefinch("ask", "What do aardvarks eat?", *options)
    stored = "".join(p.read_text(errors="replace") for p in own_dir.rglob("*") if p.is_file())
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert not [s for s in (KEY, "secret1") if s in result.stderr + caplog.text + stored]


@pytest.mark.parametrize("has_own_key", [True, False])
def test_what_was_set_for_openai_goes_to_no_other_host(server, monkeypatch, has_own_key):
    for variable in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "for-openai-alone")
    if not has_own_key:
        monkeypatch.delenv("SUREFINCH_API_KEY")
    HostedModel("any", server.url).read(QUERY)
    sent = str([headers for *_, headers in server.calls])
    assert ("for-openai-alone" in sent, KEY in sent) == (False, has_own_key)


def test_a_key_alone_selects_nothing_and_openai_needs_one(surefinch, own_dir):
    assert Settings().model.startswith("HuggingFaceTB")
    result = surefinch("ask", "What do aardvarks eat?", "--model", "openai:gpt", "--data-dir", own_dir)
    assert (result.returncode, "OPENAI_API_KEY" in result.stderr) == (2, True)


def test_with_no_profile_its_votes_do_not_count_and_its_drafts_are_checked(server, hosted, agent):
    maple, aardvark = "Do sugar maples grow in Vermont?", "What do aardvarks eat?"
    (voted,), (quick,) = hosted.ask(maple), agent.ask(aardvark, 0)
    assert voted.outcome is quick.outcome is Outcome.ANSWERED
    assert (voted.confidence, server.calls) == (agent.ask(maple)[0].confidence, [])
    server.says = "Aardvarks eat ants and termites."
    assert (hosted.ask(aardvark, 0)[0].message, len(server.calls)) == (server.says, 1)
    server.says = "Aardvarks eat ants, termites and 40 kinds of cheese."
    hosted.open_qa.draft.cache_clear()
    (verdict,) = hosted.ask(aardvark, 0)
    assert (verdict.message, verdict.confidence) == (quick.message, quick.confidence)
    server.script = lambda *_: Raw(500)
    hosted.open_qa.draft.cache_clear()
    (verdict,) = hosted.ask(aardvark, 0)
    assert (verdict.message, "language model is failing" in str(verdict.notes[0])) == (quick.message, True)


def test_it_rewords_a_message_that_the_parser_cannot_parse(server, hosted):
    server.says = "Do giant anteaters live in Brazil?"
    (verdict,) = hosted.ask("¿Viven los osos hormigueros gigantes en Brasil?")
    assert (verdict.present, server.says in str(verdict.notes[0])) == (True, True)
    server.says = "none"
    assert hosted.ask("What is the capital of France?")[0].confidence is None


def test_a_real_compatible_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = [Path(sys.executable).with_name("transformers"), "serve", SMALL_MODEL, "--device", "cpu"]
    options = ["--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    environment = os.environ | {"HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen([*serve, *options], stdout=log, stderr=log, env=environment) as process,
    ):
        try:
            while process.poll() is None:
                try:
                    requests.get(f"http://127.0.0.1:{port}/health", timeout=5)
                    break
                except requests.ConnectionError:
                    time.sleep(0.5)
            assert process.poll() is None, (tmp_path / "log").read_text()
            model = HostedModel(SMALL_MODEL, f"http://127.0.0.1:{port}/v1")
            reading = model.read(Query("Acer rubrum", "Ohio"))
            greedy, *samples = model.write(
                "The okapi eats leaves.\n\nWhat does the okapi eat?", 2, 5, 0.1, 12
            )
        finally:
            process.kill()
    assert (len(reading.yes), sum(reading.yes) + sum(reading.no) > 1) == (7, True)
    assert ("okapi" in greedy.text.lower(), len(samples)) == (True, 2)
    assert reading.dropout_log_odds == []
