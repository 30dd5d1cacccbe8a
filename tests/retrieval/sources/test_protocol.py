"""Adding a source takes one class and one line."""

import pytest

from assistant.agent import Agent
from assistant.provenance import provenance
from assistant.settings import SERVICES, Settings
from assistant.verdict import Outcome
from retrieval.errors import UnusableInputError
from retrieval.evidence import ChecklistEntry, OccurrenceStatus, Origin
from retrieval.places.gazetteer import gazetteer
from retrieval.sources import SOURCES
from retrieval.sources.protocol import Source

BEE = "Does Andrena govinda live in Iran?"


class BeeAtlas(Source):
    name = "Bee atlas"
    trusted_checklists = True

    def checklist(self, taxon):
        countries = {"Andrena govinda": ["IR", "IN"]}.get(taxon.name, [])
        origin = Origin(self.name, "https://example.org/bees", "2026-05-01")
        return [ChecklistEntry(gazetteer().by_code[c], OccurrenceStatus.PRESENT, origin) for c in countries]


@pytest.fixture
def settings(data_dir, monkeypatch):
    monkeypatch.setitem(SOURCES, "bees", f"{__name__}:BeeAtlas")
    return lambda **more: Settings(quick=True, offline=True, data_dir=data_dir, **more)


def test_a_new_source_moves_an_answer_and_is_cited(agent, settings):
    (before,), (after,) = agent.ask(BEE), Agent(settings()).ask(BEE)
    assert (before.outcome, after.outcome, after.present) == (Outcome.WITHHELD, Outcome.ANSWERED, True)
    assert ("Bee atlas", "https://example.org/bees") in [(cited.name, cited.url) for cited in after.sources]
    assert provenance(settings())["Sources"].endswith("; Bee atlas")


def test_a_checklist_of_a_kind_that_was_not_fitted_gives_no_yes(agent, settings, monkeypatch):
    monkeypatch.setattr(BeeAtlas, "trusted_checklists", False)
    assert Agent(settings()).ask(BEE)[0].outcome is Outcome.WITHHELD


@pytest.mark.parametrize(("remote", "without"), [(False, ("bees",)), (True, ())])
def test_a_new_source_is_switched_off_like_any_other(agent, settings, monkeypatch, remote, without):
    monkeypatch.setattr(BeeAtlas, "remote", remote)
    (verdict,) = Agent(settings(without=without)).ask(BEE, 0)
    assert (verdict.outcome, [verdict]) == (Outcome.ANSWERED, agent.ask(BEE, 0))
    assert "Bee atlas" not in provenance(settings(without=without))["Sources"]


def test_doctor_and_the_settings_know_a_new_source(agent, settings):
    from assistant.doctor import checkup

    assert next(check for check in checkup(settings()) if str(check.name) == "Bee atlas").works
    with pytest.raises(UnusableInputError, match="imports, bees"):
        settings(without=("wasps",))


def test_every_remote_source_can_be_given_a_mirror(agent):
    assert tuple(key for key, cls in agent.sources.classes.items() if cls.remote) == SERVICES


def test_names_are_not_even_read_when_no_source_looks_them_up(agent):
    names = iter(["simbazi"])
    assert (agent.sources.names(names), list(names)) == ({}, ["simbazi"])
