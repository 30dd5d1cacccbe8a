import numpy as np
import pytest

from measures.open_qa import profile
from measures.open_qa.uncertainty import OPEN_MEASURES, QUICK_MEASURES
from measures.profile_file import SHIPPED
from measures.training.answers import LabelledQuestion, fit_answers
from measures.training.grading import Gold
from retrieval.errors import UnusableInputError
from tests.conftest import ROOT


@pytest.mark.parametrize("stage", [0, 1])
def test_more_uncertainty_never_raises_the_shipped_confidence(pipeline, stage):
    model, random = pipeline.models[stage], np.random.default_rng(0)
    names = model.trees.feature_names
    less = random.normal(size=(3000, len(names))) * 10.0 ** random.integers(-2, 2, (3000, len(names)))
    more = less + random.exponential(2, less.shape) * (random.random(less.shape) < 0.3)
    before, after = model.trees.margins(less), model.trees.margins(more)
    assert (after <= before + 1e-7).all() and (after < before).any()
    assert all((np.diff(curve) >= 0).all() for curve in model.curves.values())


def test_a_changed_topic_outdates_the_answer_profile(monkeypatch):
    monkeypatch.setitem(profile.FEATURE_DATA, "topics.toml", "changed")
    with pytest.raises(UnusableInputError, match=r"topics\.toml"):
        profile.load_answers(SHIPPED / profile.ANSWERS_FILE)


def test_the_declared_measures_are_the_columns_of_the_shipped_trees(pipeline):
    columns = [model.trees.feature_names for model in pipeline.models]
    assert columns == [QUICK_MEASURES, [measure.name for measure in OPEN_MEASURES]]


def test_a_refit_learns_how_often_answers_are_right(pipeline, library, taxon, about):
    """A third of these gold answers are changed, at random, so that nothing can tell which."""
    labelled, random = [], np.random.default_rng(0)
    for name in list(library.taxonomy.species_names(taxon("Hylidae")).values())[:400]:
        question = about(name, "rank", rank="family")
        gold = Gold(("Hylidae" if random.random() < 2 / 3 else "Ranidae",))
        labelled.append(
            LabelledQuestion(question.text, question, gold, pipeline.extractor.candidates(question))
        )
    model, _ = fit_answers(labelled, pipeline.models[0].support)
    assert 0.55 < model.choose(labelled[0].question, labelled[0].candidates).confidence < 0.72


def test_the_docs_list_every_measure():
    page = (ROOT / "docs" / "open-questions.md").read_text(encoding="utf-8")
    table = "\n".join(f"| `{m.name}` | {m.explanation} | {m.needs} |" for m in OPEN_MEASURES)
    assert table in page, f"Put this table in docs/open-questions.md:\n{table}"
