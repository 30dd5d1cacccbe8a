import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from retrieval.documents.search import Documents
from retrieval.errors import UnusableInputError
from retrieval.evidence import Chunk, Origin


@pytest.fixture(scope="module")
def documents(agent):
    return agent.open_qa.documents


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_keywords_search_every_page_or_one_groups(documents, taxon):
    assert any("apybara" in hit.text for hit in documents.keywords.search(["largest", "rodent"], 3))
    owls = taxon("Strigiformes")
    hits = documents.keywords.search(["largest"], 5, owls)
    assert len(hits) == 5 and all(owls.holds(hit.page) for hit in hits)


def test_search_syntax_is_only_text(documents):
    assert documents.keywords.search(['"', "NEAR(", "title:*", "-", "okapi"], 3) == documents.keywords.search(
        ["near", "title", "okapi"], 3
    )
    assert documents.keywords.search(['okapi" OR "lion'], 3) == []


def test_a_description_finds_a_page_without_its_name(documents, taxon):
    pages = documents.semantic_index.search("big gnawing mammals that live partly in water", 3)
    assert any(taxon("Rodentia").holds(page) for page in pages)


def test_a_chroma_server_gives_the_same_pages(documents, library, data_dir, tmp_path):
    port, text = free_port(), "eight-armed sea creature"
    expected = documents.semantic_index.search(text, 3)
    chroma = [Path(sys.executable).with_name("chroma"), "run", "--path", tmp_path, "--host", "127.0.0.1"]
    with subprocess.Popen([*chroma, "--port", str(port)], stdout=subprocess.DEVNULL) as server:
        try:
            for _ in range(150):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            remote = Documents(library.taxonomy, data_dir, f"http://127.0.0.1:{port}").semantic_index
            assert remote.search(text, 3) == expected
        finally:
            server.kill()
    with pytest.raises(UnusableInputError, match="Chroma server at 127"):
        remote.search(text, 3)


def test_a_chunk_is_shortlisted_by_another_form_of_a_word(documents):
    texts = [*(f"Specimen {number} has a grey back." for number in range(30)), "Flocks migrate each autumn."]
    chunks = [Chunk(text, "Crane", Origin("test", "", "2024-01")) for text in texts]
    assert documents.chunks.nearest("When is the migration?", ["migration"], chunks)[0] == chunks[-1]
