"""Training the three range networks, with or without a fold of the species."""

from collections.abc import Sequence

from tqdm import tqdm

from measures.occurrence.features import Features
from measures.occurrence.networks import Networks
from measures.occurrence.range_model import RangeModel, bag, described_bag
from measures.training import range_model
from measures.training.examples import Examples
from measures.training.pairs import FOLDS, Checklist, fold_of
from retrieval.text import Text

NARROW = 96
"""The width of the two smaller networks."""
PROSE_EPOCHS, SPREAD_EPOCHS = 40, 8
SPREAD_USES = 5
"""The introductions network drops rarer tokens, which would make it four times the size."""
EVERY_SPECIES = -1
"""In place of a fold, for the networks that ship."""


def fit_networks(
    examples: Examples, features: Features, folds: Sequence[int] = (*range(FOLDS), EVERY_SPECIES)
) -> dict[int, Networks]:
    """For each of `folds`, networks that were trained without its species."""
    gazetteer, descriptions = features.library.gazetteer, examples.results.descriptions
    bags = {c.taxon: bag(c.taxon, features) for c in (*examples.checklists, *examples.introductions)}
    described = [checklist for checklist in examples.checklists if checklist.taxon in descriptions]
    with_prose = {c.taxon: described_bag(bags[c.taxon], descriptions[c.taxon]) for c in described}

    def without(fold: int) -> Networks:
        def others(checklists: Sequence[Checklist]) -> list[Checklist]:
            return [checklist for checklist in checklists if fold_of(checklist.taxon) != fold]

        prose: RangeModel | None = None
        spread: RangeModel | None = None
        if some := others(described):
            prose = range_model.train(some, with_prose, gazetteer, NARROW, PROSE_EPOCHS)
        if some := others(examples.introductions):
            spread = range_model.train(some, bags, gazetteer, NARROW, SPREAD_EPOCHS, SPREAD_USES)
        ranges = range_model.train(
            others(examples.checklists), bags, gazetteer, range_model.WIDTH, range_model.EPOCHS
        )
        return Networks(ranges, prose, spread)

    return {fold: without(fold) for fold in tqdm(folds, str(Text("profiles.progress.range_models")))}
