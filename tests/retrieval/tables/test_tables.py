"""One reader for every table: what its rows come to, and that none goes missing."""

import gzip
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.calibration.labelled import read_labelled
from retrieval.errors import UnusableInputError
from retrieval.evidence import OccurrenceStatus
from retrieval.sources.imports.importer import read_file
from retrieval.tables import delimited
from retrieval.tables.statuses import cell_status
from tests.files import DWC, described, meta, rezipped, workbook, zipped

SHEET = "xl/worksheets/sheet1.xml"
SEEDED = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.fixture
def saved(tmp_path):
    def save(content, suffix="csv"):
        (path := tmp_path / f"table.{suffix}").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return path

    return save


@pytest.fixture
def held(saved, library):
    """What an import of the file would hold for each taxon and place: a status, or a number of records."""

    def read(content, suffix="csv", within=None):
        contents, _ = read_file(saved(content, suffix), library, None, within)
        taxa, places = list(contents.taxa), library.gazetteer.by_key
        rows = [*contents.listings, *((*key, records) for key, records in contents.counts.items())]
        return {(taxa[taxon].name, places[key].code, what) for taxon, key, what in rows}

    return read


@pytest.mark.parametrize(
    ("status", "cells"),
    [
        (
            OccurrenceStatus.PRESENT,
            ["reintroduced", "TRUE", "Present (breeding)", "✓"],
        ),
        (
            OccurrenceStatus.INTRODUCED,
            ["Non-native", "introducedAssistedColonisation", "cultivated and naturalised"],
        ),
        (
            OccurrenceStatus.ABSENT,
            ["Never present", "NOT FOUND", "F", "0.0"],
        ),
        (
            OccurrenceStatus.FORMER,
            ["extinct", "Regionally extinct", "formerly present", "native, extirpated"],
        ),
        (OccurrenceStatus.NATIVE, ["nativeReintroduced", "Native, not endemic", "Endémica"]),
        (OccurrenceStatus.INVASIVE, ["invasive", "widespreadInvasive", "Introduced, invasive"]),
        (OccurrenceStatus.UNCERTAIN, ["vagrant", "possibly extinct", "present?"]),
        (OccurrenceStatus.NOT_WILD, ["cultivated", "Casual", "introduced, captive"]),
        (
            OccurrenceStatus.UNKNOWN,
            ["Not Evaluated", "see notes", "present/absent", "not common", "-1", "LC"],
        ),
    ],
)
def test_statuses(status, cells):
    assert {cell: cell_status(cell) for cell in cells} == dict.fromkeys(cells, status)


TOAD, NEWT = "Bufo bufo", "Triturus cristatus"


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (f"species,country\n{TOAD},Spain", {(TOAD, "ES", "present")}),
        (
            f"species,country,present,establishmentMeans\n{TOAD},Malta,no,native\n{NEWT},Malta,,native",
            {(TOAD, "MT", "absent")},
        ),
        (f"species,country,status\n{TOAD},Spain,wild\n{NEWT},Spain,to do", {(TOAD, "ES", "present")}),
        (f"species,country,degreeOfEstablishment\n{TOAD},Malta,captive", set()),
        (f"species,lat,lon,occurrenceStatus\n{TOAD},40.4,-3.7,extinct", set()),
        (f"species,country,count\n{TOAD},Spain,0.0\n{NEWT},France,3", {(NEWT, "FR", 3)}),
        (f"species,country,date,organismQuantity\n{TOAD},Spain,2020-01-01,0", set()),
        (f"species,country,stateProvince,status\n{TOAD},France,Atlantis,absent", set()),
        (f"species,country,locality,status\n{TOAD},France,Ushant,absent", set()),
        (f"species,country,state,status\n{TOAD},United States,Ohio,absent", {(TOAD, "US-OH", "absent")}),
        (
            f"species,country,Date,Count\n{TOAD},Spain,2020-01-01,900\n{TOAD},Spain,2020-01-02,X",
            {(TOAD, "ES", 2)},
        ),
        (f"species,country,count\n{TOAD},Spain,1e+05\n{NEWT},Spain,0E+00", {(TOAD, "ES", 100_000)}),
        (f"species,country,state,county\n{TOAD},US,Ohio,Adams", {(TOAD, "US-39001", 1)}),
        (f"species,country,numberOfOccurrences\n{TOAD},Spain,17", {(TOAD, "ES", 17)}),
        (
            f'species,country\n{TOAD},"Egypt, Arab Rep."\n{TOAD},Slovak Republic',
            {(TOAD, c, "present") for c in ("EG", "SK")},
        ),
        (f"scientificName,locationID,occurrenceStatus\n{TOAD},TDWG:OHI,absent", {(TOAD, "US-OH", "absent")}),
    ],
)
def test_what_a_row_comes_to(held, table, expected):
    assert held(table) == expected


@pytest.mark.parametrize(
    "name", ["Bufo aff. bufo", "Bufo cf. bufo", "Bufo bufo auct. non L.", "Bufo bufo x spinosus"]
)
def test_a_name_that_is_set_apart_is_not_the_species(held, name):
    assert held(f"species,country\n{name},Malta\n{NEWT},France") == {(NEWT, "FR", "present")}


def test_a_misapplied_name_is_no_synonym(saved, library):
    rows = f"Bufo vulgaris,{TOAD},synonym\nBufo spinosus,{TOAD},misapplied\n"
    contents, _ = read_file(
        saved(f"scientificName,acceptedName,taxonomicStatus\n{rows}"), library, None, None
    )
    assert [name for name, *_ in contents.names] == ["Bufo vulgaris"]


def test_records_take_their_place_from_the_option(held, place):
    assert held(f"species,date,count\n{TOAD},2020-01-01,4", within=place("Spain")) == {(TOAD, "ES", 1)}


def test_a_default_fills_the_empty_cells_of_its_column(held):
    core = described("core", "Occurrence", "o.txt", "scientificName", "country", "occurrenceStatus")
    core = core.replace('/country"', '/country" default="Spain"').replace(
        'Status"', 'Status" default="absent"'
    )
    rows = f"1,{TOAD},,present\n2,{TOAD},France,present\n3,{NEWT},Malta,\n"
    assert held(zipped(meta_xml=meta(core), o_txt=rows), "zip") == {(TOAD, "ES", 1), (TOAD, "FR", 1)}


def test_every_sheet_and_member_is_read_whatever_size_it_declares(held):
    both = {(TOAD, "ES", "present"), (NEWT, "FR", "present")}
    sheets = [[("species", "country"), row] for row in ((TOAD, "Spain"), (NEWT, "France"))]
    stale = rezipped(workbook(*sheets), SHEET, lambda xml: xml.replace(b'"A1:B2"', b'"A1:A1"'))
    members = zipped(a_csv=f"species,country\n{TOAD},Spain", b_csv=f"Country;Taxon\nFrance;{NEWT}")
    assert held(stale, "xlsx") == held(members, "zip") == both


@pytest.mark.parametrize(
    "table",
    [
        "Genus,Species,Country,Present\nLoxodonta,africana,Kenya,1\nLoxodonta,africana,Peru,0",
        "Species,Scientific name,Country,is_present\n"
        "Tembo,Loxodonta africana,Kenya,T\nTembo,Loxodonta africana,Peru,F",
        "Name;Latin;place;label\nTembo;Loxodonta africana;Kenya;1\nTembo;Loxodonta africana;Peru;0",
    ],
)
def test_every_command_reads_a_table_the_same_way(table, saved, held, agent, library, surefinch, tmp_path):
    elephant, path = "Loxodonta africana", saved(table)
    assert held(table) == {(elephant, "KE", "present"), (elephant, "PE", "absent")}
    assert [(p.taxon.name, p.place.code, p.present) for p in read_labelled(path, library)] == [
        (elephant, "KE", True),
        (elephant, "PE", False),
    ]
    assert [(row.taxon.name, row.place.code) for row in agent.brief_claim(path).rows] == [
        (elephant, "KE"),
        (elephant, "PE"),
    ]
    surefinch("batch", path, "--out", tmp_path / "out.jsonl", "--quick")
    assert re.findall(r'"taxon": ?"(.*?)", ?"place": ?"(.*?)"', (tmp_path / "out.jsonl").read_text()) == [
        (elephant, "KE"),
        (elephant, "PE"),
    ]


def test_a_summary_counts_in_the_singular_and_names_what_it_passed_over(saved, library):
    records = (
        f"species,country,date,status\n{TOAD},Spain,2020,\n{TOAD},Spain,2021,absent\nZzyzx qq,Spain,2020,"
    )
    path = saved(zipped(a_csv=records, b_csv="title\nSurvey", c_xlsx=""), "zip")
    assert str(read_file(path, library, None, None)[1]) == (
        "1 record. Taxa: 1. Rows used: 1 of 3. Rows left out: 1 absence; 1 with a name that I don't know. "
        "Not recognised, for example: “Zzyzx qq”. "
        "“b.csv” was not read, as it lacks a “species” or “scientificName” column (lines: 2). "
        "“c.xlsx” was not read. Unpack it first."
    )


def test_too_many_lines_are_refused_before_any_is_read(saved, library, monkeypatch):
    monkeypatch.setattr(delimited, "MOST_LINES", 1_000)
    with pytest.raises(UnusableInputError, match="limit"):
        read_file(
            saved(gzip.compress(b"species,country\n" + b"a,b\n" * 2_000), "csv.gz"), library, None, None
        )


ROWS = st.lists(
    st.tuples(
        st.sampled_from([TOAD, NEWT, "Bufo aff. bufo", "Zzyzx qq", "NA"]),
        st.sampled_from(["Spain", "FR", "Atlantis", ""]),
        st.sampled_from(["present", "absent", "casual", "vagrant", "later", ""]),
        st.sampled_from(["1", "0", "2.5", "many", "", "1,stray cell"]),
    ),
    max_size=12,
)


@pytest.mark.parametrize("last", ["count", "locality", "notes"])
@pytest.mark.parametrize("form", ["csv", "xlsx", "zip", "archive"])
def test_rows_in_are_rows_used_and_rows_reported(saved, library, form, last):
    header = ("scientificName", "country", "occurrenceStatus", last)

    def text(rows):
        return "".join(f"{','.join(row)}\n" for row in rows)

    def file_of(rows):
        halves = [[header, *rows[::2]], [header, *rows[1::2]]]
        if form == "archive":  # Every third row points to no event.
            parts = (
                described("core", "Event", "e.txt", "year"),
                described("extension", "Occurrence", "o.txt", *header),
            )
            linked = text((str(number % 3), *row) for number, row in enumerate(rows))
            return saved(zipped(meta_xml=meta(*parts), e_txt="0,2020\n1,2021\n", o_txt=linked), "zip")
        if form == "zip":
            return saved(zipped(a_csv=text(halves[0]), b_csv=text(halves[1])), form)
        return saved(workbook(*halves) if form == "xlsx" else text([header, *rows]), form)

    @settings(SEEDED, max_examples=40)
    @given(ROWS)
    def check(rows):
        rows = [(TOAD, "Spain", "present", "1"), *rows]
        contents, summary = read_file(file_of(rows), library, None, None)
        reported = re.findall(r"(?:left out:|;) (\d+) ", str(summary).partition("Rows used")[2])
        assert contents.rows.used + sum(map(int, reported)) == len(rows)
        assert f"Rows used: {contents.rows.used} of {len(rows)}." in str(summary)

    check()


ARCHIVE = meta(
    described(
        "core",
        "Taxon",
        "t.txt",
        "scientificName",
        default=f'<field term="{DWC}/family" default="Bufonidae"/>',
    ),
    described("extension", "Distribution", "d.txt", "countryCode", "occurrenceStatus"),
)
WHOLE = {
    "meta.xml": zipped(meta_xml=ARCHIVE, t_txt=f"1,{TOAD}\n", d_txt="1,ES,present\n"),
    SHEET: workbook([("species", "country"), (TOAD, "Spain")]),
}


@pytest.mark.parametrize("member", [*WHOLE, None])
def test_a_damaged_file_is_read_or_refused_in_one_line(saved, library, member):
    """An attribute or an element is changed, or else some bytes of the zip itself."""

    @SEEDED
    @given(st.integers(0, 10_000), st.sampled_from([b"", b'""', b'"-1"', b'"x"', b'"99"', b'"\\t"', b"\xff"]))
    def check(number, other):
        def change(content):
            spans = [
                m.span()
                for m in re.finditer(rb'"[^"]*"|<[^<]*/>| \w+="[^"]*"' if member else rb"(?s).", content)
            ]
            start, end = spans[number % len(spans)]
            return content[:start] + other + content[end:]

        content = rezipped(WHOLE[member], member, change) if member else change(WHOLE["meta.xml"])
        try:
            _, summary = read_file(saved(content, "xlsx" if member == SHEET else "zip"), library, None, None)
        except UnusableInputError as error:
            assert "\n" not in str(error)
        else:
            assert "Rows used" in str(summary)

    check()
