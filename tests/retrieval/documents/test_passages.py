import pytest

from retrieval.documents.passages import Passage, sentences


def test_sentences_keep_abbreviations_and_drop_a_cut_ending_only_if_asked():
    whole = ["It was named by J. E. Gray near Mt. Kenya.", "It weighs 5 g.", "It is called 'bob'."]
    text = " ".join([*whole, "It feeds on ..."])
    assert sentences(text, complete=True) == whole
    assert sentences(text) == [*whole, "It feeds on ..."]


def test_an_empty_text_keeps_its_position_so_that_the_next_is_not_taken_for_an_opening():
    assert sentences("", "It lives in Peru.") == ["", "It lives in Peru."]


@pytest.mark.parametrize(
    ("page", "text", "expected"),
    [
        ("okapi", "It eats leaves.", "The okapi eats leaves."),
        ("okapi", "Its tongue is long.", "The okapi's tongue is long."),
        ("okapi", "It is thought that few remain.", "It is thought that few remain."),
        ("okapi", "They hatch in May.", "They hatch in May."),
        ("Octopoda", "They have beaks.", "Octopuses have beaks."),
    ],
)
def test_a_pronoun_becomes_the_pages_subject_only_where_it_must_be_that(taxon, page, text, expected):
    assert Passage(taxon(page), 1, text).standalone == expected
