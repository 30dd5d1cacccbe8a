import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xgboost

from measures.trees import Trees
from tests.conftest import ROOT

NAMES = ["a", "b.c", "d"]


@pytest.fixture(scope="module")
def values():
    random = np.random.default_rng(0)
    return np.where(random.random((400, 3)) < 0.2, np.nan, random.normal(size=(400, 3)))


@pytest.mark.parametrize("rounds", [0, 20])
def test_margins_and_shap_values_are_exactly_xgboosts(values, rounds):
    data = xgboost.DMatrix(values, np.nansum(values, axis=1) > 0.5, feature_names=NAMES)
    booster = xgboost.train({"objective": "binary:logistic"}, data, rounds)
    trees = Trees(booster.save_raw())
    assert trees.feature_names == NAMES
    assert np.array_equal(
        trees.shap_values(np.asfortranarray(values)), booster.predict(data, pred_contribs=True)
    )
    with ThreadPoolExecutor(4) as threads:
        margins = np.concatenate(list(threads.map(trees.margins, np.split(values, 400))))
    assert np.array_equal(margins, booster.predict(data, output_margin=True))


def test_bytes_that_are_no_model_are_an_error():
    with pytest.raises(RuntimeError):
        Trees(b"no trees")


def test_a_quick_answer_imports_no_fitting_library(library, data_dir):
    script = (
        "import sys; from ui.cli.main import main;"
        "main(['ask', 'Does Vulpes zerda live in Algeria?', '--quick', '--data-dir', sys.argv[1]]);"
        "print(*sys.modules)"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, data_dir], capture_output=True, text=True, cwd=ROOT
    )
    assert result.stdout.startswith("Yes")
    assert not {"xgboost", "sklearn", "pandas", "scipy.stats", "torch"} & set(result.stdout.split())
