"""Real processes, really killed."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time

import psutil
import pytest

SPECIES = 60
# Even with usage reports off, Ray's dashboard process asks cloud metadata services and Ray's own host.
RAY_WITHOUT_DASHBOARD = """
from ray._private.node import Node
from ray.scripts.scripts import main
Node.start_api_server = lambda *arguments, **options: None
main()
"""


@pytest.fixture(scope="module")
def job(library, taxon, command, data_dir, tmp_path_factory):
    """A command line for each output, and what one undisturbed process writes."""
    folder = tmp_path_factory.mktemp("scale")
    names = list(library.taxonomy.species_names(taxon("Carnivora")).values())[:SPECIES]
    codes = [place.code for place in library.gazetteer.places if place.level == "country"]
    (folder / "in.csv").write_text("species,place\n" + "".join(f"{n},{c}\n" for n in names for c in codes))

    def batch(out, *options):
        return [
            *command,
            "batch",
            folder / "in.csv",
            "--out",
            folder / out,
            "--quick",
            "--data-dir",
            data_dir,
            *options,
        ]

    subprocess.run(batch("whole.csv"), check=True, capture_output=True)
    return folder, batch, (folder / "whole.csv").read_bytes()


def wait_for_progress(path, process):
    while not (path.exists() and json.loads(path.read_text())["rows"]):
        assert process.poll() is None
        time.sleep(0.01)


def test_a_killed_batch_resumes_with_no_row_lost_or_doubled(job):
    folder, batch, expected = job
    with subprocess.Popen(batch("killed.csv"), stderr=subprocess.DEVNULL) as first:
        wait_for_progress(folder / "killed.csv.progress", first)
        first.kill()
    assert not (folder / "killed.csv").exists()
    partial = folder / "killed.csv.partial"
    # A mark in the finished part shows that it is kept, and half a row stands for a cut write.
    partial.write_bytes(partial.read_bytes().replace(b"species", b"SPECIES", 1) + b"Canis lu")
    subprocess.run(batch("killed.csv"), check=True, capture_output=True)
    assert (folder / "killed.csv").read_bytes() == expected.replace(b"species", b"SPECIES", 1)
    assert [path.name for path in folder.glob("killed*")] == ["killed.csv"]


def test_other_settings_start_afresh(surefinch, tmp_path):
    (tmp_path / "in.csv").write_text("species,place\nkoala,Peru\n")
    (tmp_path / "out.jsonl.partial").write_text("old\n")
    (tmp_path / "out.jsonl.progress").write_text('{"job": "another", "rows": 1, "size": 4}')
    surefinch("batch", tmp_path / "in.csv", "--out", tmp_path / "out.jsonl", "--quick")
    (claim,) = json.loads((tmp_path / "out.jsonl").read_text())["claims"]
    assert (claim["place"], claim["present"]) == ("PE", False)


@pytest.fixture
def cluster():
    """A head node with two processors, on loopback, that calls nobody."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_TOKEN": secrets.token_hex()}
    environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On any system, this keeps it on loopback.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # Socket paths must be short.
        options = [f"--port={port}", f"--temp-dir={folder}", "--node-ip-address=127.0.0.1", "--num-cpus=2"]
        options += ["--include-dashboard=false", "--disable-usage-stats", "--object-store-memory=300000000"]
        start = [sys.executable, "-c", RAY_WITHOUT_DASHBOARD, "start", "--head", "--block", *options]
        head = psutil.Popen(
            start, env=environment | {"PYTHONUNBUFFERED": "1"}, stdout=subprocess.PIPE, text=True
        )
        try:
            assert any("Ray runtime started" in line for line in head.stdout)
            yield f"127.0.0.1:{port}", head, environment
        finally:
            for process in [*head.children(recursive=True), head]:
                process.kill()


def test_ray_gives_the_same_rows_though_a_worker_is_killed(job, cluster):
    (folder, batch, expected), (address, head, environment) = job, cluster
    with subprocess.Popen(batch("ray.csv", "--ray", address), env=environment) as process:
        wait_for_progress(folder / "ray.csv.progress", process)
        workers = [p for p in head.children(recursive=True) if "MapWorker" in " ".join(p.cmdline())]
        assert len(workers) == 2
        workers[0].kill()
        assert process.poll() is None
    assert process.returncode == 0
    assert (folder / "ray.csv").read_bytes() == expected
