import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from assistant.agent import Agent
from assistant.settings import Settings
from retrieval.library import open_library

OFFLINE = Path(__file__).with_name("offline")
REFUSED = Path(tempfile.mkdtemp(), "refused-hosts")
for variable in [name for name in os.environ if name.startswith("SUREFINCH_")]:
    del os.environ[variable]
os.environ.update(REFUSED_HOSTS_LOG=str(REFUSED), PYTHONPATH=str(OFFLINE), GRADIO_ANALYTICS_ENABLED="False")
runpy.run_path(str(OFFLINE / "sitecustomize.py"))


@pytest.fixture(autouse=True)
def refused_hosts():
    """Fails a test that called out, even if the caller swallowed the error."""
    REFUSED.write_text("")
    yield REFUSED
    assert REFUSED.read_text() == ""


@pytest.fixture(scope="session")
def data_dir(pytestconfig):
    """Kept between runs, as building the indexes takes a minute."""
    return pytestconfig.cache.mkdir("surefinch")


@pytest.fixture(scope="session")
def library(data_dir):
    return open_library(data_dir)


@pytest.fixture(scope="session")
def agent(data_dir):
    return Agent(Settings(quick=True, data_dir=data_dir))


@pytest.fixture(scope="session")
def full_agent(data_dir):
    return Agent(Settings(data_dir=data_dir))


@pytest.fixture(scope="session")
def taxon(library):
    return lambda name: library.taxa.resolve(name).value


@pytest.fixture(scope="session")
def place(library):
    return lambda name: library.places.resolve(name).value


@pytest.fixture
def surefinch(library, data_dir, capsys, monkeypatch):
    """Runs the command in this process, and returns its status and what it printed."""
    from ui.cli import main

    monkeypatch.setenv("SUREFINCH_DATA_DIR", str(data_dir))

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def command():
    return [sys.executable, "-m", "ui"]
