import json
import runpy
from itertools import pairwise

import numpy as np
import pytest

from measures.training.grading import Gold
from tests.conftest import SHARED


@pytest.mark.parametrize(
    ("gold", "reply", "right"),
    [
        (Gold(("termites",)), "It eats ants and a termite or two.", True),
        (Gold(("termites",)), "It does not eat termites.", False),
        (Gold(("termites",)), "It cannot eat termites.", False),
        (Gold(("endangered",), ("critically endangered",)), "It is critically endangered.", False),
        (Gold(("critically endangered",), ("endangered",)), "It is critically endangered.", True),
        (Gold(("no",)), "No, it cannot.", True),
        (Gold(("no",)), "No idea", False),
        (Gold(("2 kg",), range=(1.5, 3, "kg")), "It is 40 cm long and weighs 1,800–2,400 g.", True),
        (Gold(("2 kg",), range=(1.5, 3, "kg")), "It weighs 2 lb.", False),
        (Gold(()), "Because of the cold.", False),
    ],
)
def test_grading(gold, reply, right):
    assert gold.accepts("What about it?", reply) == right


@pytest.mark.skipif(not (SHARED / "tools").exists(), reason="needs the labelled questions")
def test_grading_agrees_with_the_datas_own_grader():
    grade = runpy.run_path(str(SHARED / "tools" / "grade.py"))["grade"]
    lines = (SHARED / "data" / "questions" / "fit.jsonl").read_text(encoding="utf-8").splitlines()
    items = [item for item in map(json.loads, lines) if item["gold"] and item["topic"] != "yesno"]
    agreed = [
        Gold(tuple(item["gold"]), tuple(item["wrong"]), item.get("range")).accepts(item["question"], reply)
        == grade(item, reply)
        for item, other in pairwise(items)
        for reply in (item["reference"], other["reference"])
    ]
    assert np.mean(agreed) > 0.97
