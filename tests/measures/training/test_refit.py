"""The whole refit, on labels made up from the countries that some frogs' and lizards' pages name."""

import csv
import gzip
import random

import numpy as np
import pytest

from assistant.agent import Agent
from assistant.settings import Settings
from assistant.sources import open_sources
from measures import profile_file
from measures.llm.reading import Reading
from measures.occurrence import profile
from measures.occurrence.evidence_model import EvidenceModel
from measures.training import evidence, examples, grids, origin, range_model, refit
from measures.training.everyday import everyday_pairs
from measures.training.pairs import fold_of
from retrieval.errors import UnusableInputError
from retrieval.places.gazetteer import Level, split_area

MODEL = "scripted/oracle"


def write(path, header, rows):
    path.parent.mkdir(exist_ok=True)
    with gzip.open(path, "wt", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture(scope="module")
def fitted(library, taxon, data_dir, tmp_path_factory):
    """A quarter of the labels are flipped. Only the scripted language model knows which."""
    folder, chance, truth, trained_on = tmp_path_factory.mktemp("fit"), random.Random(0), {}, {}
    leaks = []
    countries = [place for place in library.gazetteer.places if place.level is Level.COUNTRY]
    for source, group in (
        ("familiar", taxon("Hylidae")),
        ("reptiles", taxon("Iguania")),
        ("birds", taxon("Tyrannidae")),
    ):
        pairs, checklist = [], []
        for number, name in library.taxonomy.species_names(group).items():
            areas = library.range_index.areas.numbers[
                library.range_index.mentions["area"][library.range_index.rows(number, number)]
            ]
            named = [
                p for area in areas if (p := library.gazetteer.places[split_area(area)[0]]) in countries
            ][:3]
            checklist += [(name, country.code, "present") for country in named]
            for country in [*named, *chance.sample(countries, len(named))]:
                present = truth[name, country.label] = (country in named) != (chance.random() < 0.25)
                pairs.append((name, country.code, country.code, int(present)))
        write(folder / "fit" / f"{source}.csv.gz", ("species", "place", "place_code", "present"), pairs)
        write(folder / "checklists" / f"{source}.csv.gz", ("species", "place_code", "status"), checklist)

    def read(query):
        yes = 0.9 if truth.get((query.species, query.place)) else 0.7
        return Reading([yes] * 7, [1 - yes] * 7, [1.0] * 7, [0.9, 1.1], 1.2, 50.0, {})

    def train(checklists, *rest, train=range_model.train):
        model = train(checklists, *rest)
        trained_on[id(model)] = {fold_of(checklist.taxon) for checklist in checklists}
        return model

    def predict(model, taxa, *rest, predict=EvidenceModel.predict):
        leaks.append(trained_on[id(model.networks.ranges)] & set(map(fold_of, taxa)))
        return predict(model, taxa, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(refit, "stored_readings", lambda queries, *_: list(map(read, queries)))
        patch.setattr(refit, "QUOTAS", dict.fromkeys(("familiar", "reptiles", "birds"), 400))
        patch.setattr(range_model, "train", train)
        patch.setattr(EvidenceModel, "predict", predict)
        patch.setattr(range_model, "EPOCHS", 4)
        patch.setattr(grids, "ROUNDS", 20)
        patch.setattr(grids, "ROWS_PER_SOURCE", 4000)
        patch.setitem(evidence.SPECIALIST, "rounds", 40)
        patch.setitem(origin.TREES, "rounds", 10)
        patch.setattr(examples, "everyday_pairs", lambda library: everyday_pairs(library)[-200:])
        sources = open_sources(Settings(offline=True, data_dir=data_dir))
        list(refit.refit(folder, folder / "profiles", sources, MODEL, None, folder / "readings.jsonl"))
    (folder / "index").symlink_to(data_dir / "index")
    return folder, truth, read, leaks


def test_no_profile_is_fitted_on_species_that_its_range_model_has_seen(fitted):
    *_, leaks = fitted
    assert leaks and not any(leaks)


def test_noisy_labels_give_modest_confidence_and_an_informed_model_raises_it(fitted):
    folder, truth, read, _ = fitted
    quick, full = (Agent(Settings(0, mode, MODEL, offline=True, data_dir=folder)) for mode in (True, False))
    full.occurrence.take_readings = lambda queries: list(map(read, queries))
    pairs = random.Random(1).sample(sorted(truth), 60)

    def run(agent):
        verdicts = [agent.ask(f"Does {name} live in {place}?")[0] for name, place in pairs]
        scored = [
            (v.present == truth[pair], v.confidence)
            for v, pair in zip(verdicts, pairs, strict=True)
            if v.confidence
        ]
        assert len(scored) > len(pairs) * 0.8
        return np.mean(scored, axis=0)

    (quick_right, quick_confidence), (full_right, _) = run(quick), run(full)
    assert quick_confidence == pytest.approx(0.75, abs=0.06)
    assert full_right > quick_right + 0.05  # Not all: it cannot overturn the generalist's answers.


def test_a_confidence_profile_is_not_used_on_another_evidence_profile(fitted):
    folder, *_ = fitted
    with pytest.raises(UnusableInputError, match="another evidence profile"):
        profile.load_confidence(
            folder / "profiles" / profile.confidence_file(MODEL), profile_file.SHIPPED / profile.EVIDENCE_FILE
        )
