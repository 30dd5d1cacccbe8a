import csv
import json

import openpyxl
import pytest

CLEAN = 'species,place,note\nPanthera leo,NA,007\nIsoëtes lacustris,"Vermont, United States",b\n'
READ_AS = [("Panthera leo", "NA"), ("Isoetes lacustris", "US-VT")]


@pytest.fixture
def batch(surefinch, tmp_path):
    def run(content, name="in.csv", out="out.jsonl"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = surefinch("batch", tmp_path / name, "--out", tmp_path / out, "--quick", "--offline")
        if result.returncode:
            assert not (tmp_path / out).exists()
            return result.stderr
        with (tmp_path / out).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file) if out.endswith(".csv") else map(json.loads, file))

    return run


def read_as(lines):
    return [(claim["taxon"], claim["place"]) for line in lines for claim in line["claims"]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Species;PLACE ;note\nPanthera leo;NA;007\nIsoëtes lacustris;Vermont, United States;b\n",
        "species\tplace\nPanthera leo\tNA\nIsoëtes lacustris\tVermont, United States",
        "Our field list, 2024\n,,\n" + CLEAN.replace("007\n", "007\n\n,,\n"),
        CLEAN.replace("species,place", "Scientific name, Place"),
    ],
)
def test_tables_as_people_save_them(batch, content):
    assert read_as(batch(content)) == READ_AS


def test_a_workbook_with_a_cover_sheet(batch, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in [["A title"], [], *csv.reader(CLEAN.splitlines())]:
        sheet.append(row)
    book.save(tmp_path / "in.xlsx")
    assert read_as(batch(None, "in.xlsx")) == READ_AS


def test_bad_rows_get_their_own_outcome_in_order(batch):
    lines = batch(
        "species,place\ngelada,Ethiopia\nnonesuch,Kenya\nlion,\nlion,Vermont, United States\nkoala,Norway\n"
    )
    assert [line["claims"][0]["outcome"] for line in lines] == [
        "answered",
        "clarify",
        "clarify",
        "declined",
        "answered",
    ]
    assert "more cells than the header" in lines[3]["claims"][0]["message"]


def test_json_lines_with_history_and_bad_lines(batch):
    rows = [
        {"id": 1, "message": "and Norway?", "history": ["lions in Kenya?"]},
        {"question": ""},
        {"question": 5},
        [1],
    ]
    lines = batch("\n".join(map(json.dumps, rows)) + "\n{oops\n", "in.jsonl")
    assert lines[0]["input"] == rows[0]
    assert read_as(lines[:1]) == [("Panthera leo", "NO")]
    assert [line["claims"][0]["outcome"] for line in lines[1:]] == ["declined"] * 4


def test_csv_output_has_a_row_for_each_claim_and_keeps_text_as_text(batch):
    rows = batch('question,present,note,lon\n"geladas in Ethiopia or Norway?",1,=1+1,-3.5\n', out="out.csv")
    assert [(row["place"], row["present"]) for row in rows] == [("ET", "true"), ("NO", "false")]
    assert (rows[0]["input_present"], rows[0]["note"], rows[0]["lon"]) == ("1", "'=1+1", "-3.5")


def test_a_plain_list_of_questions_needs_no_quotes(batch):
    assert read_as(batch("Question\nAre there lions in Vermont, USA?\n")) == [("Panthera leo", "US-VT")]


def test_half_a_character_does_not_stop_the_run(batch):
    (line,) = batch(json.dumps({"species": "Acer \ud83d", "place": "\ud83d"}), "in.jsonl")
    assert line["claims"][0]["outcome"] == "clarify"


def test_a_family_column_places_an_unknown_genus(batch):
    (line,) = batch("species,place,kingdom,family\nFloribundus maximus,Peru,plantae,rosaceae\n")
    assert line["claims"][0]["confidence"] is not None


@pytest.mark.parametrize(
    ("content", "name", "out", "cause"),
    [
        ("species,where\nlion,Kenya\n", "in.csv", "o.csv", "no “place” column"),
        ("", "in.csv", "o.csv", "no header"),
        (None, "in.csv", "o.csv", "no file"),
        (CLEAN, "in.csv", "o.txt", ".csv or .jsonl"),
        (CLEAN, "in.csv", "nowhere/o.csv", "no folder"),
        (b"not a zip", "in.xlsx", "o.csv", "not a readable xlsx"),
        ('species,place\nlion,"Kenya\nkoala,Peru\n', "in.csv", "o.csv", "quote"),
    ],
)
def test_unusable_input_gets_one_line_that_names_the_cause(batch, content, name, out, cause):
    error = batch(content, name, out)
    assert cause in error
    assert error.count("\n") == 1


def test_the_input_is_never_overwritten(surefinch, tmp_path):
    (path := tmp_path / "in.csv").write_text(CLEAN, encoding="utf-8")
    assert surefinch("batch", path, "--out", path, "--quick").returncode == 2
    assert path.read_text(encoding="utf-8") == CLEAN


def test_new_columns_follow_the_released_ones(batch):
    (row,) = batch("species,place,origin\nAcer saccharum,Vermont,my own\n", out="out.csv")
    assert list(row)[-4:] == ["sources", "origin", "basis", "introduced_only"]
    assert row["input_origin"] == "my own" and row["basis"]
