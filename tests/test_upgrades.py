"""What earlier releases stored still opens, and still decides the answers.

released/imports and released/profiles are of format 1, as the release at commit 64f0548 wrote them, and
released/imports-2 is of format 2. Each import holds one row or one sentence, which the tests quote.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from assistant.agent import Agent
from assistant.settings import Settings
from assistant.verdict import Outcome
from measures import calibration, profile_file
from measures.occurrence import profile

RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def upgraded(own_dir, portal):
    """An agent whose data folder holds the imports of both formats."""
    for folder in ("imports", "imports-2"):
        shutil.copytree(RELEASED / folder, own_dir / "imports", dirs_exist_ok=True)
    return portal


def answer(agent, question, threshold=0):
    (verdict,) = agent.ask(question, threshold)
    assert verdict.outcome is Outcome.ANSWERED
    return verdict


def quotes(verdict, name):
    return [str(source.quote) for source in verdict.sources if source.name == name]


def test_records_lift_an_answer_over_the_threshold(upgraded, agent):
    question = "Does Andrena govinda live in Iran?"
    bee = answer(upgraded, question, 0.8)
    assert bee.present and answer(agent, question).confidence < 0.8
    assert quotes(bee, "bees.csv")[0].startswith("1,200 records")
    assert any("bees.csv was imported by an earlier release" in str(note) for note in bee.notes)


@pytest.mark.parametrize(("place", "status"), [("Oman", "present"), ("Yemen", "introduced")])
def test_a_checklist_turns_a_no_into_a_yes(upgraded, agent, place, status):
    question = f"Does Andrena govinda live in {place}?"
    bee = answer(upgraded, question)
    assert (answer(agent, question).present, bee.present) == (False, True)
    assert quotes(bee, f"{place.lower()}.csv") == [f"Listed as {status} in {place}."]


@pytest.mark.parametrize("question", ["Do zorbees live in Iran?", "Does Zorbus govindae live in Iran?"])
def test_a_common_name_and_a_synonym_name_their_species(upgraded, agent, question):
    assert answer(upgraded, question).as_record()["taxon"] == "Andrena govinda"
    assert agent.ask(question)[0].as_record()["taxon"] != "Andrena govinda"


def test_a_document_answers_an_open_question(upgraded):
    diet = answer(upgraded, "What does Andrena govinda eat?")
    assert "wild mustard" in diet.message
    assert quotes(diet, "notes.md") == ["It feeds on the pollen of wild mustard."]


def test_a_table_of_format_1_is_flagged_until_it_is_imported_again(upgraded, surefinch, importing, own_dir):
    """The release read this file's "no" as a presence."""

    def flagged():
        lines = surefinch("import", "--list", "--data-dir", own_dir).stdout.splitlines()
        assert len(lines) == 6
        return {line.split()[0] for line in lines if "Import the file again" in line}

    def listing():
        return quotes(answer(upgraded, "Does Vipera berus live in Ireland?"), "adders.csv")

    others = {"bees.csv", "oman.csv", "names.csv"}
    assert (flagged(), listing()) == (others | {"adders.csv"}, ["Listed as present in Ireland."])
    importing("adders.csv", "species,country,present,establishmentMeans\nVipera berus,Ireland,no,native\n")
    assert (flagged(), listing()) == (others, ["Listed as absent in Ireland."])


def test_a_profile_still_holds_back_what_it_doubted_and_the_command_that_renews_it_is_named(
    own_dir, agent, capsys
):
    """The release answered no with this profile, and yes without."""
    shutil.copytree(RELEASED / "profiles", own_dir / "profiles")
    question = "Does Carex flacca grow in Adams County, Ohio?"
    sedge, shipped = (
        answer(each, question)
        for each in (Agent(Settings(quick=True, offline=True, data_dir=own_dir)), agent)
    )
    assert sedge.present == shipped.present and sedge.confidence < shipped.confidence - 0.02
    assert "surefinch calibrate YOUR_LABELLED_FILE --quick" in capsys.readouterr().err
    (path,) = (own_dir / "profiles").iterdir()
    assert path.read_bytes() == (RELEASED / "profiles" / path.name).read_bytes()


def test_an_evidence_profile_of_format_1_still_judges_its_own_domains(own_dir, agent, capsys):
    """The file is laid out as the release wrote it, with a curve that gives every such pair 75%."""
    header, arrays = profile_file.load(profile_file.SHIPPED / profile.EVIDENCE_FILE)
    kept = {
        name: arrays[name] for name in arrays if name.startswith(("ranges/", "spec", "counties", "general"))
    }
    kept |= {"vocabulary": arrays["vocabularies/ranges"]}
    kept |= {"curves/land vertebrates/country/named": np.full_like(calibration.KNOTS, np.log(3))}
    earlier = {"format": 1, "about": {}, "index": header["index"], **header["ranges"]}
    profile_file.save(own_dir / "profiles" / profile.EVIDENCE_FILE, earlier, kept)
    upgraded = Agent(Settings(quick=True, offline=True, data_dir=own_dir))
    assert "surefinch refit" in capsys.readouterr().err
    assert answer(upgraded, "Does the gelada live in Ethiopia?").confidence == 0.75
    other = "Do sugar maples grow in Vermont?"
    assert answer(upgraded, other).confidence == answer(agent, other).confidence
