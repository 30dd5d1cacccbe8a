import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from retrieval.documents.passages import Passage, sentences
from retrieval.documents.search import Documents
from retrieval.errors import UnusableInputError


@pytest.fixture(scope="module")
def documents(agent):
    return agent.open_qa.documents


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_sentences_keep_abbreviations_and_drop_a_cut_ending():
    text = "It was named by J. E. Gray near Mt. Kenya. It weighs 5 g. It is called 'bob'. It feeds on ..."
    assert sentences(text) == [
        "It was named by J. E. Gray near Mt. Kenya.",
        "It weighs 5 g.",
        "It is called 'bob'.",
    ]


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


def test_keywords_search_every_page_or_one_groups(documents, taxon):
    assert any("apybara" in hit.text for hit in documents.keywords.search(["largest", "rodent"], 3))
    owls = taxon("Strigiformes")
    hits = documents.keywords.search(["largest"], 5, owls)
    assert len(hits) == 5 and all(owls.holds(hit.page) for hit in hits)


def test_search_syntax_is_only_text(documents):
    assert documents.keywords.search(['"', "NEAR(", "title:*", "-"], 3) is not None
    assert documents.keywords.search(['okapi" OR "lion'], 3) == []


def test_meaning_finds_a_page_without_its_name(documents, taxon):
    pages = documents.meaning.search("big gnawing mammals that live partly in water", 3)
    assert any(taxon("Rodentia").holds(page) for page in pages)


def test_a_chroma_server_gives_the_same_pages(documents, library, data_dir, tmp_path):
    port, text = free_port(), "eight-armed sea creature"
    expected = documents.meaning.search(text, 3)
    chroma = [Path(sys.executable).with_name("chroma"), "run", "--path", tmp_path, "--host", "127.0.0.1"]
    with subprocess.Popen([*chroma, "--port", str(port)], stdout=subprocess.DEVNULL) as server:
        try:
            for _ in range(150):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            remote = Documents(library.taxonomy, data_dir, f"http://127.0.0.1:{port}").meaning
            assert remote.search(text, 3) == expected
        finally:
            server.kill()
    with pytest.raises(UnusableInputError, match="Chroma server at 127"):
        remote.search(text, 3)


def test_a_heading_in_bold_is_not_a_name(library):
    assert [library.taxa.exact(word) for word in ("diet", "weight", "description", "measurements")] == [
        None
    ] * 4
