"""A full disk, and damaged indexes."""

import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest

from retrieval.documents import keyword_index, vector_index
from retrieval.library import read_english
from retrieval.ranges.range_index import RangeIndex
from retrieval.storage import DAMAGE, INDEX_VERSION, Index, open_or_build
from retrieval.taxa.taxonomy import Taxonomy

ROWS = "species,place\n" + "Panthera leo,Kenya\n" * 400


def on_a_full_disk(*command):
    """No file may grow past 4 kB."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    return subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)


def test_a_full_disk_stops_an_import_and_keeps_the_others(command, importing, own_dir, tmp_path):
    importing("first.csv", "species,place\nBufo bufo,Spain\n")
    stored = list((own_dir / "imports").iterdir())
    (path := tmp_path / "second.csv").write_text(ROWS)
    result = on_a_full_disk(*command, "import", path, "--data-dir", own_dir)
    assert (result.returncode, result.stderr.count("\n"), "disk is full" in result.stderr) == (2, 1, True)
    assert list((own_dir / "imports").iterdir()) == stored


def test_a_full_disk_stops_a_batch_which_then_goes_on(command, surefinch, own_dir, tmp_path):
    (path := tmp_path / "in.csv").write_text(ROWS)
    (out := tmp_path / "out.jsonl").write_text("earlier results")
    options = ("batch", path, "--out", out, "--quick", "--data-dir", own_dir)
    result = on_a_full_disk(*command, *options)
    assert "out.jsonl" in result.stderr and "disk is full" in result.stderr
    assert (result.returncode, out.read_text()) == (2, "earlier results")
    assert (surefinch(*options).returncode, len(out.read_text().splitlines())) == (0, 400)


@pytest.mark.parametrize(
    "damage", [lambda content: b"", lambda content: content[: len(content) // 2], bytes.swapcase]
)
@pytest.mark.parametrize("index", ["taxa", "ranges", "words", "sentences", "vectors"])
def test_each_damaged_index_is_built_again(agent, library, data_dir, tmp_path, index, damage):
    agent.open_qa.warm_up()
    whole = max((data_dir / "index").glob(f"{index}-{INDEX_VERSION}*"), key=lambda path: path.stat().st_mtime)
    read = {
        "taxa": Taxonomy,
        "ranges": RangeIndex,
        "words": read_english,
        "sentences": lambda path: keyword_index.KeywordIndex(path, library.taxonomy),
        "vectors": vector_index.stored,
    }[index]
    with whole.open("rb") as file:
        (path := tmp_path / whole.name).write_bytes(damage(file.read(20_000_000)))
    with pytest.raises(DAMAGE):
        read(path)
    assert open_or_build(path, read, lambda draft: draft.symlink_to(whole))


def test_zeroed_pages_inside_an_index_are_built_again(tmp_path):
    def build(draft):
        with closing(sqlite3.connect(draft)) as database, database:
            database.execute("CREATE TABLE numbers (n)")
            database.executemany("INSERT INTO numbers VALUES (?)", zip(range(5_000)))

    build(path := tmp_path / "index.sqlite")
    path.write_bytes(path.read_bytes()[:8192].ljust(path.stat().st_size, b"\0"))
    opened = open_or_build(path, Index, build)
    assert opened.rows("SELECT count(*) FROM numbers") == [(5_000,)]
