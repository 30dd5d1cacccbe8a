"""The evidence model as it was calibrated, for scoring on the calibration species.

The shipped range model went on to learn those species, and would seem better on them than it is.
"""

from dataclasses import replace
from pathlib import Path

from assistant.agent import Agent
from assistant.settings import Settings
from measures.occurrence.range_model import bag
from measures.training import range_model
from measures.training.pairs import CALIBRATION_FOLD, fold_of, read_checklists
from retrieval.sources import PACKS


def agent_without_calibration_species(data: Path) -> Agent:
    """An offline --quick agent whose range model is trained afresh without the calibration species."""
    agent = Agent(Settings(quick=True, offline=True, without=(PACKS,)))
    profiles, features = agent.occurrence.profiles, agent.occurrence.features
    checklists = [c for c in read_checklists(data, agent.library) if fold_of(c.taxon) != CALIBRATION_FOLD]
    bags = {checklist.taxon: bag(checklist.taxon, features) for checklist in checklists}
    ranges = range_model.train(checklists, bags, agent.library.gazetteer)
    profiles.evidence = replace(
        profiles.evidence, networks=replace(profiles.evidence.networks, ranges=ranges)
    )
    return agent
