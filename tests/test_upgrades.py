"""What earlier releases stored still opens. The files in released/ were written by the code of format 1."""

import shutil
from pathlib import Path

import pytest

from assistant.agent import Agent
from assistant.settings import Settings

RELEASED = Path(__file__).with_name("released")
ADDERS = "species,country,present,establishmentMeans\nVipera berus,Ireland,no,native\n"


def test_imports_of_format_1_open_whole_and_ask_to_be_imported_again(surefinch, importing, own_dir, portal):
    shutil.copytree(RELEASED / "imports", own_dir / "imports")
    (bee,) = portal.ask("Does Andrena govinda live in Iran?")
    assert bee.present and any(source.quote.startswith("1,200 records") for source in bee.sources)
    assert "bees.csv" in " ".join(bee.notes)

    def outdated():
        return surefinch("import", "--list", "--data-dir", own_dir).stdout.count("again")

    assert outdated() == 2  # A document was never misread.
    importing("adders.csv", ADDERS)
    assert (outdated(), len(list(own_dir.glob("imports/*.sqlite")))) == (1, 3)
    (adder,) = portal.ask("Does Vipera berus live in Ireland?", 0)
    assert [s.quote for s in adder.sources if s.name == "adders.csv"] == ["Listed as absent in Ireland."]


def test_a_profile_of_format_1_is_kept_and_the_command_that_renews_it_is_named(own_dir, capsys):
    shutil.copytree(RELEASED / "profiles", own_dir / "profiles")
    agent = Agent(Settings(quick=True, offline=True, data_dir=own_dir))
    (verdict,) = agent.ask("Does Carex flacca grow in Adams County, Ohio?", 0)
    assert (verdict.present, verdict.confidence) == (False, pytest.approx(0.6083, abs=1e-4))
    assert "surefinch calibrate YOUR_LABELLED_FILE --quick" in capsys.readouterr().err
    (path,) = (own_dir / "profiles").iterdir()
    assert path.read_bytes() == (RELEASED / "profiles" / path.name).read_bytes()
