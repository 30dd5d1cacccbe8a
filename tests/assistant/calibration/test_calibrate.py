"""`calibrate` and `evaluate`, on made-up labels: sedges in counties, where each genus keeps to one state."""

import json
import random
import re

import numpy as np
import pytest

from assistant.agent import Agent
from assistant.calibration.labelled import read_labelled, unlearned
from assistant.settings import Settings
from benchmarks.standins import Raw
from measures import profile_file
from measures.llm import endpoint
from measures.occurrence.confidence import within_guards
from measures.occurrence.uncertainty import PAPER
from measures.training.pairs import Pair
from retrieval.places.gazetteer import Level
from tests.scripted_model import ScriptedModel

GENERA = ("Carex", "Cyperus", "Juncus", "Rhynchospora")


@pytest.fixture(scope="module")
def truth(library, taxon):
    """Three presences in its genus's own state for each species, and three absences in the others'."""
    chance, labels = random.Random(0), {}
    states = [library.gazetteer.by_code[f"US-{code}"] for code in ("OH", "IN", "IL", "KY")]
    counties = {
        s: [p for p in library.gazetteer.places if p.parent is s and p.level is Level.COUNTY][:8]
        for s in states
    }
    for genus, home in zip(GENERA, states, strict=True):
        names = [name for name in library.taxonomy.species_names(taxon(genus)).values() if " x " not in name]
        elsewhere = [county for state in states if state is not home for county in counties[state]]
        for name in names[:30]:
            for present, among in ((True, counties[home]), (False, elsewhere)):
                labels |= {(name, county.label): present for county in chance.sample(among, 3)}
    return labels


@pytest.fixture
def labelled(truth, tmp_path):
    rows = "".join(f'{name},"{where}",{int(present)}\n' for (name, where), present in truth.items())
    (path := tmp_path / "labelled.csv").write_text(f"species,place,present\n{rows}")
    return path


@pytest.fixture
def oracle(truth, monkeypatch):
    def chance(question):
        name = re.search(rf"(?:{'|'.join(GENERA)}) [a-z-]+", question)
        where = re.search(r"[A-Z]\w+ County, \w+, United States", question)
        return 0.75 if name and where and truth.get((name[0], where[0])) else 0.3

    monkeypatch.setattr(endpoint, "RETRIES", 0)
    server = ScriptedModel(chance)
    yield server
    server.close()


def accuracy(agent, truth):
    pairs = random.Random(1).sample(sorted(truth), 40)
    return np.mean(
        [agent.ask(f"Does {n} grow in {where}?", 0)[0].present == truth[n, where] for n, where in pairs]
    )


def header(own_dir):
    (path,) = (own_dir / "profiles").iterdir()
    return profile_file.read_header(path)


def test_a_hosted_model_shows_its_cost_resumes_and_then_has_a_say(
    surefinch, labelled, oracle, own_dir, truth
):
    options = (
        "calibrate",
        labelled,
        "--model",
        "openai:any",
        "--base-url",
        oracle.url,
        "--data-dir",
        own_dir,
    )
    oracle.script = lambda *_: Raw(500) if len(oracle.calls) > 300 else None
    stopped = surefinch(*options, "--limit", 220)
    assert (stopped.returncode, "run this again" in stopped.stderr) == (2, True)
    first = int(re.search(r"That is ([\d,]+) calls", stopped.stderr)[1].replace(",", ""))
    oracle.script = lambda *_: None
    oracle.calls.clear()
    assert surefinch(*options, "--limit", 220).returncode == 0
    assert first - 320 < len(oracle.calls) < first - 200

    settings = {"model": "openai:any", "base_url": oracle.url, "offline": True, "data_dir": own_dir}
    agent = Agent(Settings(**settings))
    assert accuracy(agent, truth) > 0.9 > accuracy(Agent(Settings(quick=True, **settings)), truth)
    assert not {"dropout_variance", "name_perplexity"} & set(agent.occurrence.profiles.confidence[0].measures)
    lions = [
        Agent(Settings(quick=quick, **settings)).ask("Do lions live in Kenya?") for quick in (True, False)
    ]
    assert lions[0][0].confidence == lions[1][0].confidence  # Its profile covers no such pair.


def test_nothing_is_spent_on_a_remote_server_without_consent(surefinch, labelled, own_dir):
    result = surefinch("calibrate", labelled, "--model", "openai:any", "--data-dir", own_dir)
    assert (result.returncode, "tokens" in result.stderr, "--yes" in result.stderr) == (2, True, True)


def test_a_profile_learns_from_relatives_records_and_stands_down_without_them(
    surefinch, importing, labelled, own_dir, truth, agent
):
    importing(
        "r.csv",
        "species,place\n" + "".join(f'{n},"{where}"\n' for (n, where), there in truth.items() if there),
        *("--kind", "records"),
    )
    result = surefinch("calibrate", labelled, "--quick", "--data-dir", own_dir)
    assert (result.returncode, "labels repeat what the sources hold" in result.stderr) == (0, True)
    portal = Agent(Settings(quick=True, offline=True, data_dir=own_dir))
    assert "records_here" not in portal.occurrence.profiles.confidence[0].measures
    unseen = "Does Carex zerbeana grow in Adams County, Ohio?"
    assert portal.ask(unseen, 0.75)[0].present
    assert portal.ask(unseen.replace("Ohio", "Indiana"))[0].present is False
    surefinch("import", "--remove", "r.csv", "--data-dir", own_dir)
    assert portal.ask(unseen)[0].confidence == agent.ask(unseen)[0].confidence


def test_the_default_set_is_drawn_from_idigbio(
    surefinch, services, own_dir, truth, taxon, place, monkeypatch
):
    for name, where in (pair for pair, present in truth.items() if present):
        services.add(taxon(name), place(where), 2)
    options = ("--quick", "--limit", 240, "--data-dir", own_dir)
    assert "switched off" in surefinch("calibrate", *options).stderr
    monkeypatch.delenv("SUREFINCH_OFFLINE")
    result = surefinch("calibrate", *options, "--without", "gbif,wikipedia", "--idigbio-url", services.url)
    assert result.returncode == 0, result.stderr
    assert (header(own_dir)["scope"]["sources"], header(own_dir)["about"]["base_rate"]) == (["idigbio"], 0.5)
    (model,) = Agent(Settings(quick=True, offline=True, data_dir=own_dir)).occurrence.profiles.confidence
    assert {name[:2] for name in model.measures} >= {"e1", "e2", "e3", "e4", "e5", "e6"}
    assert not [name for name in model.measures if name.startswith("records_")]


def test_a_checklist_gets_as_many_absences_among_its_own_places(library, truth, tmp_path):
    listed = [pair for pair, present in truth.items() if present]
    (path := tmp_path / "list.csv").write_text(
        "Species;Place\n" + "".join(f"{n};{where}\n" for n, where in listed)
    )
    absent = {
        (pair.taxon.name, pair.place.label)
        for pair in read_labelled(path, library, draw_absences=True)
        if not pair.present
    }
    assert len(absent) > 0.9 * len(listed)
    assert (absent & set(listed), {where for _, where in absent} - {where for _, where in listed}) == (
        set(),
        set(),
    )


def test_absences_are_drawn_only_on_request(surefinch, labelled, own_dir):
    labelled.write_text(labelled.read_text().replace("present", "outcome", 1))
    result = surefinch("calibrate", labelled, "--quick", "--data-dir", own_dir)
    assert (result.returncode, "no “present” column" in result.stderr) == (2, True)


def test_a_profile_that_does_no_better_replaces_nothing(surefinch, labelled, own_dir, truth):
    options = ("calibrate", labelled, "--quick", "--data-dir", own_dir)
    assert surefinch(*options).stdout.startswith("Wrote")
    (path,) = (own_dir / "profiles").iterdir()
    before = path.read_bytes()
    assert surefinch(*options).stdout.startswith("Nothing was changed")
    assert path.read_bytes() == before


def test_no_profile_can_rule_out_a_widely_introduced_species(agent, taxon, place):
    taxa, pipeline = [taxon("Rattus rattus"), taxon("Panthera leo")], agent.occurrence
    evidence = pipeline.profiles.evidence.predict(taxa, [place("Panama")] * 2, pipeline.features)
    assert within_guards(np.array([-5.0, -5.0]), evidence) == pytest.approx([0, -5], abs=0.01)


def test_species_that_the_shipped_models_learned_are_left_out(agent, taxon, place):
    learned = agent.occurrence.profiles.learned
    names = agent.library.taxonomy.species_names(taxon("Anatidae")).values()
    pairs = [Pair(taxon(name), place("Peru"), True, "") for name in list(names)[:60] if taxon(name)]
    assert 0 < len(unlearned(pairs, learned)) < len(pairs)


def test_a_profile_is_refitted_on_its_own_rows_when_the_shipped_models_change(
    surefinch, labelled, own_dir, portal, capsys
):
    surefinch("calibrate", labelled, "--quick", "--data-dir", own_dir)
    labelled.unlink()
    question, (path,) = "Does Carex flacca grow in Adams County, Ohio?", (own_dir / "profiles").iterdir()
    (before,) = Agent(portal.settings).ask(question, 0)
    current, arrays = profile_file.stored_rows(path)
    profile_file.save(path, current | {"evidence": "an earlier release's"}, arrays)
    (after,) = Agent(portal.settings).ask(question, 0)
    assert (after.present, after.confidence) == (bool(before.present), pytest.approx(before.confidence))
    assert ("refitting" in capsys.readouterr().err, header(own_dir)["evidence"]) == (
        True,
        current["evidence"],
    )


def test_too_few_pairs(surefinch, labelled, own_dir):
    result = surefinch("calibrate", labelled, "--quick", "--limit", 50, "--data-dir", own_dir)
    assert (result.returncode, "at least 200 pairs" in result.stderr) == (2, True)


def test_evaluate_reports_each_family_and_the_papers_method(surefinch, labelled, oracle, own_dir, tmp_path):
    model = ("--model", "openai:any", "--base-url", oracle.url, "--data-dir", own_dir)
    result = surefinch("evaluate", labelled, "--limit", 200, "--out", tmp_path / "report.html", *model)
    right = {name: float(value) for name, value in re.findall(r"\| (.*?) \| (\d\.\d+) ", result.stdout)}
    assert (
        right["Refitted, with the paper's twenty alone"]
        > 0.95
        > right["Refitted, without the language model"]
    )
    assert (len(PAPER), "Refitted, without “phrasing”" in right) == (20, True)
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert not (own_dir / "profiles").exists()


@pytest.mark.parametrize("quick", [True, False])
def test_open_questions_are_calibrated_on_gold_answers(
    surefinch, library, taxon, oracle, own_dir, tmp_path, quick
):
    """Half of the gold answers are made wrong, so confidence must fall."""
    species = list(library.taxonomy.species_names(taxon("Carex")).values())[:70]
    lines = [
        {"question": f"What family is {name} in?", "gold": ["Cyperaceae" if n % 2 else "Poaceae"]}
        for n, name in enumerate(species)
    ]
    (path := tmp_path / "gold.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    options = ["--quick"] * quick + ["--model", "openai:any", "--base-url", oracle.url, "--data-dir", own_dir]

    def confidence():
        asked = surefinch("ask", "What family is Carex nigra in?", "--json", "--threshold", 0, *options)
        (claim,) = json.loads(asked.stdout)["claims"]
        assert "Cyperaceae" in claim["answer"]
        return claim["confidence"]

    before = confidence()
    assert surefinch("calibrate", path, *options).returncode == 0
    assert confidence() < 0.75 < before
