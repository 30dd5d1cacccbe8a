"""Many visitors at once, and who may come in."""

import asyncio
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import requests

from assistant.pipelines.occurrence.microbatch import MicroBatcher
from measures.llm.reading import Query
from ui.web import auth

LOGIN = ("class", "sécret:1")


def test_requests_share_batches_and_each_item_is_worked_on_once():
    batches, gate = [], threading.Barrier(12)

    def work(items):
        batches.append(items)
        threading.Event().wait(0.05)
        return [item * 10 for item in items]

    def ask(number):
        gate.wait()
        return pool([number % 6])

    pool = MicroBatcher(work, batch=4, remembered=100)
    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(ask, range(12))) == [[number % 6 * 10] for number in range(12)]
    assert sorted(item for batch in batches for item in batch) == list(range(6))
    assert len(batches) < 6


def test_a_pool_forgets_failures_and_old_items():
    calls = []

    def work(items):
        calls.extend(items)
        return [1 / (len(calls) - 1) for _ in items]

    pool = MicroBatcher(work, batch=1, remembered=2)
    with pytest.raises(ZeroDivisionError):
        pool(["a", "b"])
    assert [len(pool(list(items))) for items in ("abc", "c", "a")] == [3, 1, 1]
    assert calls == ["a", "a", "b", "c", "a"]


def test_no_reading_depends_on_its_batch_mates(full_agent, taxon, place):
    model = full_agent.language_model()
    queries = [
        Query.about(taxon(name), place(where)) for name in ("leopard", "oak") for where in ("Cuba", "Kenya")
    ]
    for together, alone in zip(model.read_all(queries), map(model.read, queries), strict=True):
        assert together.log_odds == pytest.approx(alone.log_odds, abs=0.1)
        assert together.dropout_log_odds == pytest.approx(alone.dropout_log_odds, abs=0.1)
        assert together.name_perplexity == pytest.approx(alone.name_perplexity, rel=0.1)


def test_past_the_queue_limit_the_api_says_that_it_is_busy(monkeypatch):
    monkeypatch.setattr(auth, "ANSWERS_AT_ONCE", 2)
    monkeypatch.setattr(auth, "LONGEST_QUEUE", 3)

    async def crowd():
        released = asyncio.Event()

        async def slow(scope, receive, send):
            await released.wait()
            await auth.JSONResponse({})(scope, receive, send)

        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(auth.RequestQueue(slow)), base_url="http://x"
        ) as web:
            asked = [asyncio.create_task(web.get("/ask")) for _ in range(7)]
            await asyncio.wait(asked[-1:])
            released.set()
            return [reply.status_code for reply in await asyncio.gather(*asked)], (
                await web.get("/ask")
            ).status_code

    assert asyncio.run(crowd()) == ([200] * 5 + [503] * 2, 200)


@pytest.mark.parametrize(
    ("options", "cause"), [([], "--login USER:PASSWORD, or --public"), (["--login", "me"], "USER:PASSWORD")]
)
def test_listening_beyond_this_machine_needs_a_login_or_a_flag(surefinch, options, cause):
    result = surefinch("--quick", "--host", "0.0.0.0", *options)
    assert (result.returncode, cause in result.stderr) == (2, True)


def test_a_class_behind_a_login_while_the_command_line_imports(command, own_dir, importing, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [
        "--quick",
        "--no-browser",
        "--port",
        str(port),
        "--data-dir",
        own_dir,
        "--login",
        ":".join(LOGIN),
    ]
    address, login = f"http://127.0.0.1:{port}", tuple(part.encode() for part in LOGIN)

    def ask(message):
        (claim,) = requests.post(f"{address}/api/ask", json={"message": message}, auth=login).json()["claims"]
        return claim

    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("is ready" in line for line in server.stderr)
            for path in ("/", "/config", "/api/openapi.json", "/api/map?species=leopard"):
                assert requests.get(address + path).status_code == 401
                assert requests.get(address + path, auth=("class", "wrong")).status_code == 401
                assert requests.get(address + path, auth=login).status_code == 200

            pairs = [
                (name, code)
                for name in ("Panthera pardus", "Bufo bufo", "Okapia johnstoni")
                for code in ["KE", "FR", "US", "CU", "JP"]
            ] * 2
            with ThreadPoolExecutor(len(pairs)) as threads:
                claims = list(
                    threads.map(ask, (f"Does {name} live in {NAMES[code]}?" for name, code in pairs))
                )
            assert [(claim["taxon"], claim["place"]) for claim in claims] == pairs
            assert [claim["present"] for claim in claims if claim["place"] == "CU"] == [False] * 6

            bee = "Does Andrena govinda live in Iran?"
            assert ask(bee)["present"] is None
            importing("bees.csv", "species,country,count\nAndrena govinda,Iran,900\n")
            assert ask(bee)["present"]

            (secret := tmp_path / "secret.csv").write_text("species\nPanthera pardus\n")
            for path in (f"/gradio_api/file={secret}", f"/api/brief?topic={secret}", "/api/import"):
                reply = requests.get(address + path, auth=login)
                assert (reply.ok, "Panthera" in reply.text) == (False, False)
        finally:
            server.terminate()


NAMES = {"KE": "Kenya", "FR": "France", "US": "the USA", "CU": "Cuba", "JP": "Japan"}
