import gzip
import io
import re
import sqlite3
import subprocess
import zipfile
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.map_records import imported_records, read_records
from assistant.verdict import Outcome
from retrieval.errors import UnusableInputError
from retrieval.evidence import ITSELF
from retrieval.library import open_library
from retrieval.sources.imports.importer import import_file
from retrieval.sources.imports.store import open_imports
from retrieval.tables import files
from tests.conftest import SHARED
from tests.files import DWC, described, meta, workbook, zipped

BEE = "Does Andrena govinda live in Iran?"
ROWS = [
    ("species", "country", "count"),
    ("Andrena govinda", "Iran", "1200"),
    ("Apis mellifera", "Iran", "5000"),
    ("Apis mellifera", "Côte d'Ivoire", "7"),
]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)


@pytest.fixture
def count(own_dir, taxon, place):
    def of(name, where):
        found = [s.counts(taxon(name), ITSELF, [place(where)]) for s in open_imports(own_dir).current()]
        return sum(one.records for some in found for one in some.values())

    return of


def test_an_import_is_used_at_once_cited_listed_and_removed(importing, portal, surefinch, own_dir):
    before = portal.ask(BEE)
    assert importing("bees.csv", CLEAN).stdout.startswith("Imported bees.csv")
    (verdict,) = portal.ask(BEE)
    assert (before[0].outcome, verdict.present) == (Outcome.WITHHELD, True)
    assert str(next(s for s in verdict.sources if s.name == "bees.csv").quote).startswith("1,200 records")
    assert "6,207 records" in surefinch("import", "--list", "--data-dir", own_dir).stdout
    assert surefinch("import", "--remove", "bees.csv", "--data-dir", own_dir).returncode == 0
    assert portal.ask(BEE) == before


def test_a_repeat_changes_nothing(importing, own_dir):
    importing("bees.csv", CLEAN)
    stored = {path: path.stat().st_mtime_ns for path in (own_dir / "imports").iterdir()}
    assert importing("copy.csv", CLEAN).stdout.startswith("Already imported bees.csv")
    assert {path: path.stat().st_mtime_ns for path in (own_dir / "imports").iterdir()} == stored


def test_a_corrected_file_replaces_the_old_one_unless_that_is_kept(importing, count):
    importing("bees.csv", CLEAN)
    importing("bees.csv", CLEAN.replace("1200", "12"))
    assert count("Andrena govinda", "Iran") == 12
    importing("bees.csv", CLEAN.replace("1200", "5"), "--keep")
    assert count("Andrena govinda", "Iran") == 17


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", CLEAN.replace(",", ";").replace("1200", "1.200").encode("cp1252")),
        ("t.csv", f"Bee survey 2026\n\n{CLEAN.upper()},,\n\n".replace("\n", "\r\n")),
        ("t.txt", CLEAN.replace(",", "\t").replace("species", "Scientific Name").encode("utf-16")),
        ("t.csv", CLEAN.replace("1200", '"1,200"').replace("govinda,Iran", "govinda Warncke 1974,IRN")),
        ("t.csv.gz", gzip.compress(CLEAN.encode())),
        (
            "t.xlsx",
            workbook([("Bees of the world",), (), ROWS[0], *((a, b, int(n)) for a, b, n in ROWS[1:])]),
        ),
        ("t.zip", zipped(download_csv=CLEAN.replace(",", "\t"))),
    ],
    ids=range(7),
)
def test_tables_as_people_save_them(importing, count, name, content):
    assert importing(name, content).returncode == 0
    assert (count("Andrena govinda", "Iran"), count("Apis", "CI")) == (1200, 7)


@pytest.mark.parametrize("records", [1, 2, 30])
def test_more_records_never_lower_confidence_and_one_never_clears_the_default(importing, portal, records):
    importing("few.csv", f"species,country,count\nAndrena govinda,Iran,{records}\n")
    (fewer,) = portal.ask(BEE, 0)
    importing("more.csv", f"species,country,count\nAndrena govinda,Iran,{records + 1}\n")
    (more,) = portal.ask(BEE, 0)
    assert (fewer.present, more.present) == (True, True)
    assert more.confidence >= fewer.confidence
    assert records > 1 or fewer.confidence < 0.8


@pytest.mark.parametrize("rest", ["Cyanocitta cristata,Canada,40000000", "Pavo muticus,Thailand,90000"])
def test_a_few_records_among_very_many_are_strays(importing, portal, rest):
    """Whether the many are of other birds there, or the download holds no other."""
    importing("birds.csv", f"species,country,count\nPavo muticus,Canada,8\n{rest}\n")
    assert portal.ask("Does Pavo muticus live in Canada?", 0)[0].present is False


def test_records_do_not_make_a_species_native(importing, portal):
    importing("toads.csv", "species,country,records\nRhinella marina,Australia,50000\n")
    lives, native = (portal.ask(f"Is the cane toad {w} Australia?")[0] for w in ("found in", "native to"))
    assert (lives.present, native.present) == (True, False)


def test_coordinates_place_a_record_and_reach_the_map(importing, count, portal, taxon):
    importing("r.csv", 'species;lat;lon\nAcer rubrum;44,26;-72,58\nAcer rubrum;0;0\nAcer rubrum;"95";"10"\n')
    assert count("Acer rubrum", "Washington County, Vermont") == count("Acer", "US") == 1
    assert imported_records(taxon("Acer rubrum"), portal.sources).points == ((-72.58, 44.26),)


def test_a_table_for_a_map_gives_the_taxons_points_and_accounts_for_the_rest(tmp_path, taxon, library):
    rows = "Acer rubrum,44.26,-72.58,\nAcer rubrum,40,-80,absent\nBufo bufo,40.4,-3.7,\n"
    (path := tmp_path / "r.csv").write_text(f"species,lat,lon,occurrenceStatus\n{rows}")
    records, report = read_records(path, taxon("Acer rubrum"), library)
    assert records.points == ((-72.58, 44.26),)
    assert str(report) == "Records of it in r.csv: 1. Of other taxa: 1. Rows left out: 1 absence."
    with pytest.raises(UnusableInputError, match="no usable record of Apis mellifera"):
        read_records(path, taxon("Apis mellifera"), library)


@pytest.mark.parametrize("spot", ["44.26,−72.58", "44.26 N,72.58 W", "44°15′36″N,72°34.8′w"])
def test_coordinates_as_people_write_them(importing, count, spot):
    result = importing("r.csv", f"species,lat,lon\nAcer rubrum,{spot}\nAcer rubrum,about 44,(72.58)\n")
    assert (count("Acer rubrum", "Vermont"), "cannot be used: 1." in result.stdout) == (1, True)


def test_a_checklist_answers_for_what_it_has_and_for_what_it_rules_out(importing, portal):
    question = "Does Bufo bufo live in France?"
    assert portal.ask(question)[0].present
    importing("list.csv", "Species,Place,Status\nAndrena govinda,Iran,Native\nBufo bufo,France,absent\n")
    assert portal.ask(BEE)[0].present
    (toad,) = portal.ask(question)
    assert (toad.present, toad.confidence) == (False, None) and "your checklist" in toad.message
    assert "Listed as absent in France." in [str(source.quote) for source in toad.sources]


def test_a_bare_list_of_names_with_a_place(importing, portal):
    assert importing("list.txt", "Apis mellifera\nAndrena govinda\n", "--within", "Iran").returncode == 0
    assert portal.ask(BEE)[0].present


def test_names_synonyms_and_species_that_the_taxonomy_lacks(importing, portal):
    importing("n.csv", "scientificName,commonName,synonyms\nBufo bufo,zorpad,Zorbus bufo; Zorbus major\n")
    importing("r.csv", "species,family,country,count\nZorbus harenae,Andrenidae,Iran,900\n")
    for name in ("zorpads", "Zorbus major"):
        (toad,) = portal.ask(f"Do {name} live in France?")
        assert (toad.present, toad.claim.taxon.name) == (True, "Bufo bufo")
    (bee,) = portal.ask("Does Zorbus harenae live in Iran?", 0)
    assert (bee.present, bee.claim.taxon.parent.name) == (True, "Andrenidae")


def test_darwin_core_archives_of_events_and_of_taxa(importing, count, portal):
    constant = f'<field term="{DWC}/countryCode" default="DE"/>'
    events = meta(
        described("core", "Event", "e.txt", "stateProvince", default=constant),
        described("extension", "Occurrence", "o.txt", "scientificName", "occurrenceStatus"),
    )
    rows = '1,"Bufo bufo (Linnaeus, 1758)",present\n1,Bufo bufo,absent\n9,Bufo bufo,present\n'
    importing("events.zip", zipped(meta_xml=events, e_txt="1,Bavaria\n", o_txt=rows))
    assert count("Bufo bufo", "Bavaria") == 1
    taxa = meta(
        described("core", "Taxon", "t.txt", "scientificName"),
        described("extension", "Distribution", "d.txt", "countryCode"),
        described("extension", "VernacularName", "v.txt", "vernacularName"),
    )
    importing(
        "taxa.zip", zipped(meta_xml=taxa, t_txt="7,Andrena govinda\n", d_txt="7,IR\n", v_txt="7,zorbee\n")
    )
    assert portal.ask("Do zorbees live in Iran?")[0].present


@pytest.mark.parametrize("path", sorted((SHARED / "data" / "downloads").glob("*.zip")), ids=lambda p: p.stem)
def test_real_downloads_lose_no_row(path, own_dir):
    with zipfile.ZipFile(path) as archive:
        (name,) = [name for name in archive.namelist() if name == "occurrence.txt" or name.endswith(".csv")]
        rows = archive.read(name).count(b"\n") - 1
    summary = import_file(path, open_imports(own_dir)).stored.summary
    reported = re.findall(r"(?:Rows used:|left out:|;) ([\d,]+) ", summary[summary.index("Rows used") :])
    assert sum(int(number.replace(",", "")) for number in reported) == rows


def pdf(lines):
    from matplotlib.figure import Figure

    figure = Figure()
    for number, line in enumerate(lines):
        figure.text(0.02, 0.9 - number / 10, line)
    figure.savefig(content := io.BytesIO(), format="pdf")
    return content.getvalue()


DIET = "It feeds on the pollen of wild mustard."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", "Andrena govinda\n\nIt feeds on the pollen\nof wild mustard.\n"),
        (
            "notes.md",
            f"# Bees\n\n## *Apis cerana*\n\nIt feeds on nectar.\n\n## Andrena govinda\n\n### Diet\n\n{DIET}",
        ),
        ("Andrena_govinda.html", f"<script>It feeds on cake.</script><h2>Diet</h2><p>{DIET}</p>"),
        ("notes.pdf", pdf(["Andrena govinda", DIET])),
        ("pages.tsv", f'species\ttext\nAndrena govinda\t"It is a bee.\n\n{DIET}"\n'),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_documents_answer_open_questions(importing, portal, agent, name, content):
    assert importing(name, content).returncode == 0
    portal.open_qa.passage_models, portal.open_qa.extractor = (
        agent.open_qa.passage_models,
        agent.open_qa.extractor,
    )
    portal.open_qa.documents, portal.open_qa.candidates = (
        agent.open_qa.documents,
        agent.open_qa.candidates,
    )
    (verdict,) = portal.ask("What does Andrena govinda eat?", 0)
    assert "wild mustard" in verdict.message
    assert (verdict.sources[0].name, verdict.sources[0].quote) == (name, DIET)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "animal,where\nlion,Kenya\n", "no “species” column"),
        ("t.csv", "species,colour\nPanthera leo,tawny\n", "needs a column with a place"),
        ("t.csv", "species,country\nZzyzx qq,Kenya\n", "“Zzyzx qq”"),
        ("t.csv", 'species,country\nPanthera leo,"Kenya\nBufo bufo,Spain\n', "quote that opens on line 2"),
        ("t.zip", zipped(t_csv=CLEAN)[:60], "not a readable zip"),
        ("t.zip", zipped(meta_xml="<archive"), "meta.xml cannot be read"),
        (
            "t.zip",
            zipped(meta_xml=meta(described("core", "Occurrence", "o.txt", "species", "country"))),
            "lacks o.txt",
        ),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:40], "cut short"),
        ("t.pdf", "%PDF-1.4 and no more", "not a readable PDF"),
        ("t.md", "", "no text"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_used_stores_nothing(importing, own_dir, name, content, cause):
    result = importing(name, content)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr
    assert not list(own_dir.glob("imports/*"))


def test_an_archive_that_unpacks_past_the_limit(importing, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_UNPACKED", 10_000)
    assert "unpacks to more than" in importing("t.zip", zipped(t_csv=CLEAN + " " * 20_000)).stderr


def test_a_kill_loses_nothing_that_was_stored(importing, command, own_dir, tmp_path, count):
    importing("bees.csv", CLEAN)
    (big := tmp_path / "big.csv").write_text("species,country\n" + "Bufo bufo,Spain\n" * 50)
    # It is killed at the worst moment: with its rows written, but not yet in their place.
    dying = "import os, ui.cli.main as cli; os.fsync = lambda _: os.kill(os.getpid(), 9); cli.run()"
    assert subprocess.run([command[0], "-c", dying, "import", big, "--data-dir", own_dir]).returncode == -9
    assert (count("Andrena govinda", "Iran"), count("Bufo bufo", "Spain")) == (1200, 0)
    importing("big.csv", big.read_bytes())
    assert count("Bufo bufo", "Spain") == 50


@pytest.mark.parametrize("damage", ["cut", "empty", "newer"])
def test_a_damaged_or_newer_import_is_named_and_can_be_removed(importing, surefinch, own_dir, damage):
    importing("bees.csv", CLEAN)
    (path,) = (own_dir / "imports").iterdir()
    if damage != "newer":
        path.write_bytes(path.read_bytes()[: 300 * (damage == "cut")])
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99")
    open_library.cache_clear()
    result = surefinch("ask", BEE, "--quick", "--data-dir", own_dir)
    assert (result.returncode, f"--remove {path.stem}" in result.stderr) == (2, True)
    assert ("Upgrade" in result.stderr) == (damage == "newer")
    assert surefinch("import", "--remove", path.stem, "--data-dir", own_dir).returncode == 0


CELLS = st.sampled_from(
    [
        "species",
        "country",
        "count",
        "lat",
        "lon",
        "status",
        "text",
        "synonym",
        "Bufo bufo",
        "NA",
        "1e99",
        "nan",
    ]
) | st.text('",;\t\n\r=-.\0\x1bé 1x<>/¶', max_size=6)


def test_any_table_or_page_is_imported_or_refused(own_dir, tmp_path):
    @settings(max_examples=250, derandomize=True, deadline=None, database=None)
    @given(
        st.lists(st.lists(CELLS, max_size=4), max_size=4),
        st.sampled_from(",\t"),
        st.sampled_from(["csv", "html", "md", "txt"]),
    )
    def check(rows, separator, suffix):
        lines = [["species", *rows[0]], *(["Bufo bufo", *row] for row in rows[1:])] if rows else []
        (path := tmp_path / f"t.{suffix}").write_text("\n".join(map(separator.join, lines)), encoding="utf-8")
        try:
            stored = import_file(path, open_imports(own_dir)).stored
        except UnusableInputError as error:
            assert path.name in str(error)
        else:
            assert stored.summary
            stored.path.unlink()

    check()
