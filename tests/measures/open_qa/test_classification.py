import pytest

from measures.open_qa.classification import from_classification


@pytest.mark.parametrize(
    ("name", "group", "opening"),
    [
        ("okapi", "", "The okapi belongs to the class Mammalia"),
        ("bats", "", "Bats belong to the class Mammalia"),
        ("bats", "Mammalia", "Yes, bats belong to Mammalia"),
        ("okapi", "Aves", "No, the okapi does not belong to Aves (birds)."),
    ],
)
def test_the_verb_agrees_with_the_subject(about, library, taxon, name, group, opening):
    if group:
        question = about(name, others=(taxon(group),), membership=True, statement=f"{name} is {group}.")
    else:
        question = about(name, "rank", rank="class")
    (answer,) = from_classification(question, library.taxonomy)
    assert answer.text.startswith(opening)
