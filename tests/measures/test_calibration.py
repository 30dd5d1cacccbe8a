import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from measures import calibration
from measures.metrics import Scores


def overconfident(seed, rows):
    random = np.random.default_rng(seed)
    truth = random.normal(0, 2.5, rows)
    return np.where(truth > 0, 2 * truth, 1.5 * truth) + 0.5, random.random(rows) < expit(truth)


@pytest.mark.parametrize("seed", range(3))
def test_calibration_turns_a_broken_promise_into_a_kept_one(seed):
    margin, present = overconfident(seed, 5000)
    curve = calibration.fit_capped(margin, present)
    margin, present = overconfident(seed + 100, 20_000)
    assert not all(p.kept for p in Scores.of(3 * margin, present).precisions())
    scores = Scores.of(calibration.apply(curve, margin), present)
    assert all(precision.kept for precision in scores.precisions())
    assert scores.calibration_error < 0.02 < Scores.of(margin, present).calibration_error
    assert (np.diff(curve) >= 0).all()


def test_the_logistic_fit_is_scikit_learns_until_a_bound_holds_it():
    random = np.random.default_rng(0)
    terms, row_weights = random.normal(size=(300, 2)), random.uniform(0.5, 2, 300)
    outcome = random.random(300) < expit(terms @ [1.5, -1])
    expected = (
        LogisticRegression(alpha=5, fit_intercept=False, tol=1e-8).fit(terms, outcome, row_weights).coef_[0]
    )
    free = calibration.fit_logistic(terms, outcome, [(None, None)] * 2, row_weights, prior_variance=0.2)
    assert free == pytest.approx(expected, abs=1e-3)
    raising, held = calibration.fit_logistic(terms, outcome, [(0, None)] * 2)
    assert raising > 0.5 and held == 0


def test_confidence_is_no_more_than_the_rows_support():
    few, many = (calibration.supported(np.arange(n), np.ones(n, dtype=bool)) for n in (10, 100_000))
    assert few < 0.92
    assert many == 0.99


def test_the_most_cautious_curve_is_undecided_where_the_curves_disagree():
    curve = calibration.most_cautious([calibration.KNOTS + 1, calibration.KNOTS - 1])
    assert calibration.apply(curve, np.array([-3, 0.5, 3])) == pytest.approx([-2, 0, 2], abs=0.01)


def test_scores_on_a_worked_example():
    scores = Scores(
        predicted=np.array([True, True, False, False, False]),
        confidence=np.array([0.97, 0.82, 0.82, 0.61, np.nan]),
        present=np.array([True, False, False, False, False]),
    )
    assert scores.accuracy == pytest.approx(3 / 5)
    assert scores.answered(0.8) == pytest.approx(3 / 5)
    assert scores.answered_at(0.95) == pytest.approx(1 / 5)
    assert scores.calibration_error == pytest.approx((0.03 + 0.64 + 0.39) / 4)


def test_many_right_answers_on_two_species_support_little():
    confidence, right = np.linspace(0.6, 0.99, 400), np.ones(400, bool)
    assert calibration.supported(confidence, right, np.arange(400) % 2) == pytest.approx(2 / 3)
    assert calibration.supported(confidence, right, np.arange(400)) == calibration.HIGHEST_CONFIDENCE
