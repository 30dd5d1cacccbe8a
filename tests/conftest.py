import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from assistant.agent import Agent
from assistant.settings import Settings
from benchmarks.standins import Services
from retrieval.library import open_library
from tests.packs import install_packs, write_mirror

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
OFFLINE = Path(__file__).with_name("offline")
REFUSED = Path(tempfile.mkdtemp(), "refused-hosts")
for variable in [name for name in os.environ if name.startswith(("SUREFINCH_", "OPENAI_"))]:
    del os.environ[variable]
os.environ.update(SUREFINCH_OFFLINE="1", SUREFINCH_MANUAL_PACKS="1")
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
    """A data folder that is kept between runs, as building the indexes takes a minute."""
    return pytestconfig.cache.mkdir("surefinch")


@pytest.fixture(scope="session")
def library(data_dir):
    return open_library(data_dir)


@pytest.fixture(scope="session")
def agent(data_dir):
    return Agent(Settings(quick=True, offline=True, data_dir=data_dir))


@pytest.fixture(scope="session")
def full_agent(data_dir):
    return Agent(Settings(offline=True, data_dir=data_dir))


@pytest.fixture(scope="session")
def taxon(library):
    return lambda name: library.taxa.resolve(name).value


@pytest.fixture(scope="session")
def place(library):
    return lambda name: library.places.resolve(name).value


@pytest.fixture
def surefinch(library, data_dir, capsys, monkeypatch):
    """Runs the command in this process, and returns its status and what it printed."""
    from ui.cli.main import main

    monkeypatch.setenv("SUREFINCH_DATA_DIR", str(data_dir))

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def command():
    return [sys.executable, "-m", "ui"]


@pytest.fixture
def own_dir(library, data_dir, tmp_path):
    """A data folder with no imports, profiles or cached replies, on the shared indexes."""
    (folder := tmp_path / "data").mkdir()
    (folder / "index").symlink_to(data_dir / "index")
    return folder


@pytest.fixture
def services():
    server = Services()
    yield server
    server.close()


@pytest.fixture
def online(services, own_dir):
    """Makes a --quick agent whose services are the stand-in."""
    return lambda **more: Agent(Settings(**{"quick": True, "data_dir": own_dir} | services.addresses | more))


@pytest.fixture
def importing(surefinch, own_dir, tmp_path):
    """Writes a file, and runs `surefinch import` on it."""

    def run(name, content, *options):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return surefinch("import", path, "--data-dir", own_dir, *options)

    return run


@pytest.fixture(scope="module")
def browser():
    executable = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None and not os.environ.get("CI"):
        pytest.skip("needs Chromium on PATH, or its path in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture
def visit(browser, address):
    """Opens the page of the module's server, and fails if the page calls any other."""
    pages, requests = [], []

    def open_page(width=1200, query=""):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address + query)
        expect(page.locator(".turn" if query else ".welcome")).to_be_visible(timeout=60_000)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert [url for url in requests if not url.startswith((address, "data:", "blob:"))] == []


@pytest.fixture
def portal(own_dir):
    """An agent that was already running when the import was made."""
    return Agent(Settings(quick=True, offline=True, data_dir=own_dir))


@pytest.fixture(scope="session")
def mirror(tmp_path_factory):
    """A folder with the made-up files of tests/packs.py."""
    return write_mirror(tmp_path_factory.mktemp("mirror"))


@pytest.fixture(scope="session")
def packs_dir(library, data_dir, mirror, tmp_path_factory):
    """A data folder with every made-up pack installed. Tests must not change it."""
    folder = tmp_path_factory.mktemp("with-packs")
    (folder / "index").symlink_to(data_dir / "index")
    return install_packs(folder, mirror)
