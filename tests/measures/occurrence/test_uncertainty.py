import numpy as np
import pytest

from measures.history import KEYS, History
from measures.llm.reading import Reading
from measures.measure import MeasureInput
from measures.occurrence.uncertainty import MEASURES, Observations, Vote
from tests.conftest import ROOT


def test_the_papers_equations_on_a_worked_example():
    reading = Reading(
        yes=[0.6, 0.6, 0.6, 0.6, 0.6, 0.2, 0.2],
        no=[0.2, 0.2, 0.2, 0.2, 0.2, 0.6, 0.6],
        log_odds=[0.0] * 7,
        dropout_log_odds=[-50, 50],
        answer_perplexity=2.0,
        name_perplexity=9.0,
        quiz_accuracy={"genus": 0.75},
    )
    batch = Observations(np.array([True, False]), np.array([2.0, 2.0]), {}, [reading] * 2, Vote(1, -1, 0), {})
    expected = {
        "a1_dissenting_votes": [2, 6],
        "a2_split_vote": [0.5, 0.5],
        "a3_non_answers": [2, 2],
        "c1_phrasing_changes": [2, 2],
        "c2_phrasing_variance": [np.var([4, 4, 4, 4, 4, -4, -4], ddof=1)] * 2,
        "d1_misplaced_class": [np.nan] * 2,
        "d4_misplaced_genus": [2.5, 2.5],
        "dropout_variance": [0.25, 0.25],
        "evidence_doubt": [-2, 2],
    }
    measures = {measure.name: measure for measure in MEASURES}
    for name, values in expected.items():
        assert measures[name].take(batch) == pytest.approx(values, nan_ok=True), name


def test_history_is_by_group_and_missing_where_there_is_none(taxon, place):
    taxa, places = [taxon("lion")] * 20 + [taxon("oak")] * 20, [place("Kenya")] * 40
    history = History.of(taxa, places, np.arange(40) < 20)
    rates = history.error_rates([taxon("tiger"), taxon("Fagus")], [place("Kenya"), place("Texas")])
    assert set(rates) == set(KEYS)
    assert rates["family"] == pytest.approx([25 / 30, 5 / 30], abs=1e-3)
    assert rates["country"] == pytest.approx([0.5, np.nan], nan_ok=True)


@pytest.mark.parametrize("side", ["present", "absent"])
def test_more_uncertainty_never_raises_the_shipped_confidence(full_agent, side):
    trees = full_agent.occurrence.profiles.confidence[0].trees[side]
    assert trees.feature_names == [m.name for m in MEASURES if m.needs is not MeasureInput.RECORDS]
    random = np.random.default_rng(0)
    shape = (3000, len(trees.feature_names))
    less = random.normal(size=shape) * 10.0 ** random.integers(-3, 4, shape)
    more = less + np.abs(less) * random.exponential(2, shape) * (random.random(shape) < 0.3)
    before, after = trees.margins(less), trees.margins(more)
    assert (after <= before + 1e-6).all()
    assert (after < before).any()


def test_the_docs_list_every_measure():
    page = (ROOT / "docs" / "confidence.md").read_text(encoding="utf-8")
    table = "\n".join(f"| `{m.name}` | {m.explanation} | {m.needs} |" for m in MEASURES)
    assert table in page, f"Put this table in docs/confidence.md:\n{table}"
