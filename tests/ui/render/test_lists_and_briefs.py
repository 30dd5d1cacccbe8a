import csv

import docx
import pytest

from assistant.verdict import Outcome
from ui.exports.files import export
from ui.render.cards import card
from ui.render.terminal import describe


def test_a_list_gates_each_member_and_counts_the_rest(agent):
    (verdict,) = agent.ask("which bears live in India?")
    names = {cell.claim.taxon.name for cell in verdict.cells}
    assert "Melursus ursinus" in names and "Ursus maritimus" not in names
    assert all(cell.confidence >= 0.8 for cell in verdict.cells)
    caveat = str(verdict.notes[-1])
    assert "may be incomplete" in caveat and f"withheld {verdict.withheld}" in caveat
    (strict,) = agent.ask("which bears live in India?", threshold=1)
    assert (strict.outcome, strict.withheld) == (Outcome.WITHHELD, strict.claim.taxon.species)
    assert (strict.as_record()["members"], len(strict.unsure)) == ([], strict.withheld)


def test_each_member_of_a_list_is_a_yes_when_asked_about_alone(agent):
    (listed,) = agent.ask("list the oaks of Texas")
    asked = [agent.ask(f"Does {cell.claim.taxon.name} grow in Texas?", 0.5)[0] for cell in listed.cells]
    assert asked and all(verdict.present for verdict in asked)


@pytest.mark.parametrize(
    ("messages", "outcome", "words"),
    [
        (["Are there bears in Japan?", "which ones?"], Outcome.ANSWERED, "Ursidae"),
        (["What animals live in Fiji?"], Outcome.CLARIFY, "Which group"),
        (["What animals live in Fiji?", "amphibians"], Outcome.ANSWERED, "Fiji"),
        (["What animals live in Kenya?", "primates"], Outcome.ANSWERED, "species of"),
        (["Which birds are endemic to Costa Rica?"], Outcome.ANSWERED, "endemic species of birds"),
        (["which owls live in the Baltic Sea"], Outcome.WITHHELD, "any one species"),
    ],
)
def test_lists_in_conversation(agent, messages, outcome, words):
    (verdict,) = agent.ask(messages[-1], 0.6, messages[:-1])
    assert verdict.outcome is outcome and words in verdict.message


@pytest.fixture
def brief(surefinch, tmp_path):
    def run(topic, name="brief.csv", *options):
        result = surefinch("brief", topic, "--out", tmp_path / name, "--quick", "--offline", *options)
        if result.returncode:
            return result.stderr
        with (tmp_path / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file)) if name.endswith(".csv") else file.read()

    return run


def test_a_brief_has_its_parts_in_order_and_states_nothing_below_the_threshold(brief):
    page = brief("the snow leopard in Nepal", "brief.html")
    headings = [
        "Key findings",
        "Occurrence",
        "Conservation status",
        "Threats",
        "Map",
        "What is not known",
        "Sources",
        "To repeat",
    ]
    assert (found := [page.index(f"<h2>{heading}") for heading in headings]) == sorted(found)
    assert "expected to be wrong" in page and "September 2024" in page and "evidence " in page
    assert "<script" not in page and "src=" not in page
    stated = [
        row
        for row in brief("the snow leopard in Nepal", "brief.csv", "--threshold", "0.9")
        if row["confidence"]
    ]
    assert stated and all(
        float(row["confidence"]) >= 0.9 and row["likelihood"] and row["sources"] for row in stated
    )


def test_the_expected_errors_are_the_sum_of_the_doubts_and_quotations_are_counted_apart(brief):
    rows = [row for row in brief("bears in India") if row["taxon"] or row["section"] == "Reliability"]
    reliability = rows.pop()["statement"]
    doubts = [1 - float(row["confidence"]) for row in rows if row["confidence"]]
    quotations = [row for row in rows if not row["confidence"]]
    assert len(doubts) > 1 and {row["likelihood"] for row in quotations} == {"Quoted from Wikipedia"}
    assert f"makes {len(doubts)} statements" in reliability and f"wrong is {sum(doubts):.2f}." in reliability
    assert f"gives {len(quotations)} quotations" in reliability


def test_a_brief_of_quotations_alone_is_answered_with_no_confidence(agent):
    verdict = agent.brief("the snow leopard in Nepal", threshold=1)
    assert (verdict.outcome, verdict.confidence) == (Outcome.ANSWERED, None)
    for shown in (card(verdict, True), describe(verdict), export(verdict, "html", agent.settings).decode()):
        assert "poaching" in shown and "Quoted from Wikipedia" in shown and "makes no statement" in shown
        assert "lives wild" not in shown and "meter" not in shown and "on average" not in shown


def test_a_brief_of_one_statement_on_one_row_says_so_in_the_singular(brief, tmp_path):
    (tmp_path / "list.csv").write_text("species,place\nAcer saccharum,Vermont\n")
    page = brief(tmp_path / "list.csv", "brief.html")
    assert "grows wild in Vermont" in page
    assert "makes one statement, which is" in page and "the one species" in page
    assert "No threat to the sugar maple was found in what was read" in page


def test_a_species_in_two_places_has_its_other_findings_once(agent):
    findings = agent.brief("kea in Peru and Spain").findings
    assert [finding.present for finding in findings if finding.section == "occurrence"] == [False, False]
    sections = [finding.section for finding in findings]
    assert sorted(sections) == ["occurrence", "occurrence", "reported", "status", "threats"]


def test_a_brief_on_a_place_names_no_species_that_is_not_answered_as_there(agent):
    verdict = agent.brief("Madagascar", threshold=0.9)
    there = {found.claim.taxon for found in verdict.findings if found.present}
    assert there and {found.claim.taxon for found in verdict.findings} == there
    assert agent.brief("Madagascar", threshold=1).findings == ()


@pytest.mark.parametrize(
    "content",
    [
        "Species of concern, 2026\n\nNo.;Scientific Name;Notes\n"
        "1;Panthera pardus;x\n;;\n2;=HYPERLINK(1);\n3;okapi;\n",
        "id,Beast\n1,Panthera pardus\n2,=HYPERLINK(1)\n\n3,okapi\n",
        "Panthera pardus\n=HYPERLINK(1)\nOKAPI\n",
    ],
)
def test_a_species_table_as_people_save_it(brief, tmp_path, content):
    (tmp_path / "list.csv").write_text(content)
    rows = brief(tmp_path / "list.csv", "brief.csv", "--within", "Tanzania", "--threshold", "0.5")
    assert {row["taxon"] for row in rows} == {"Panthera pardus", "Okapia johnstoni", ""}
    assert any("pardus) lives wild in Tanzania" in row["statement"] for row in rows)
    assert any(
        "HYPERLINK" in row["statement"] for row in rows if row["section"] == "Rows that could not be used"
    )
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_users_text_stays_text_in_a_document(agent, tmp_path):
    (table := tmp_path / "<b>list.csv").write_text("species\nleopard\n<img src=x>\x0b\n")
    verdict = agent.brief(table)
    assert "&lt;img" in card(verdict, True) and "<img" not in card(verdict, True)
    assert b"<img" not in (page := export(verdict, "html", agent.settings)) and b"<b>list" not in page
    (tmp_path / "brief.docx").write_bytes(export(verdict, "docx", agent.settings))
    paragraphs = [paragraph.text for paragraph in docx.Document(tmp_path / "brief.docx").paragraphs]
    assert "Key findings" in paragraphs and any("<img src=x>" in text for text in paragraphs)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("species\n" + "leopard\n" * 301, "more than 300 rows"),
        ("species\nzzqx\n", "no species"),
        ("x" * 5_000_001, "5 MB"),
    ],
    ids=["long", "unknown", "large"],
)
def test_tables_that_are_refused(brief, tmp_path, content, cause):
    (tmp_path / "list.csv").write_text(content)
    assert cause in brief(tmp_path / "list.csv")


@pytest.mark.parametrize(("topic", "cause"), [("the economy", "no living thing"), ("missing.csv", "no file")])
def test_topics_that_are_refused(brief, topic, cause):
    assert cause in brief(topic)
