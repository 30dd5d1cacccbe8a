"""The docs' examples run, and their links and paths lead somewhere."""

import re
import sys
from types import ModuleType

import pytest

import surefinch
from assistant.pipelines.pipeline import Job
from retrieval.sources import SOURCES
from tests.conftest import ROOT

PAGES = {path: path.read_text(encoding="utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


def test_every_link_and_path_exists():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            linked = (page.parent / target).resolve() if target else page
            assert linked.exists(), f"{page.name}: {target}"
            headings = re.findall(r"(?m)^#+ (.*)", PAGES.get(linked, ""))
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, f"{page.name}: {anchor}"
        for path in re.findall(r"`((?:ui|assistant|measures|retrieval|scripts|benchmarks)/[\w/.]*)`", text):
            assert (ROOT / path).exists() or "bee_atlas" in path, f"{page.name}: {path}"


def test_the_worked_example_has_todays_numbers(agent):
    page = PAGES[ROOT / "docs" / "worked-example.md"]
    (verdict,) = agent.ask("Do sugar maples grow in Vermont?")
    (batch,) = agent.occurrence.gather([verdict.claim], Job())
    features = re.findall(r"\| `([\w.]+)` \| ([\d.]+) \|", page)
    assert features and f"{len(batch.evidence.columns)} features" in page
    for name, value in features:
        assert batch.evidence.columns[name][0] == pytest.approx(float(value), abs=0.005)
    assert all(f"| {step} | {log_odds:.2f} |" in page for step, log_odds in verdict.explanation.steps)
    assert all(str(reason.text) in page for reason in verdict.explanation.reasons)
    assert f"> {verdict.message}" in page and f"= {verdict.confidence:.2f}." in page


def test_the_example_source_is_cited_and_settles_a_question(own_dir, monkeypatch):
    (code,) = re.findall(r"(?s)```python\n(from retrieval.*?)```", PAGES[ROOT / "docs" / "architecture.md"])
    exec(code, vars(module := ModuleType("bee_atlas")))
    monkeypatch.setitem(sys.modules, "bee_atlas", module)
    monkeypatch.setitem(SOURCES, "bees", "bee_atlas:BeeAtlas")

    def ask(*without):
        settings = surefinch.Settings(quick=True, offline=True, data_dir=own_dir, without=without)
        return surefinch.Agent(settings).ask("Does Andrena govinda live in Iran?")[0]

    assert (ask().present, "Bee atlas" in [source.name for source in ask().sources]) == (True, True)
    assert ask("bees").outcome is surefinch.Outcome.WITHHELD
